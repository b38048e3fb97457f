"""Bounds on gathering evidence, far above real use. docs/evidence.md states them."""

SCRIPT_SECONDS = 300.0
CONNECT_SECONDS = 5
ANSWER_SECONDS = 20.0
ATTEMPTS = 4
LONGEST_WAIT_SECONDS = 60.0
QUERY_SECONDS = 30.0
QUERY_ROWS = 1_000_000
QUERY_BYTES = 256 * 2**20
FILE_BYTES = 512 * 2**20
