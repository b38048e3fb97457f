"""Checking a judge against a reviewer, on a stratified sample of its verdicts."""
