"""Annotation queues: named samples of flags that several reviewers work through."""
