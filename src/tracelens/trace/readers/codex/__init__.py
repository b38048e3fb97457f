"""Codex's rollouts and `exec --json` output."""
