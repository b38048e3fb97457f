"""Data goes to stdout; progress and errors go to stderr."""

import sys

import msgspec

from tracelens.text import printable


def complain(problem: object) -> None:
    print(f"tracelens: {printable(str(problem))}", file=sys.stderr)


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")
    sys.stdout.buffer.flush()
