"""Drafting, linting and mutation-testing suites."""
