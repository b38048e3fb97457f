"""Data goes to stdout; progress and errors go to stderr."""

import os
import sys

import msgspec

from tracelens.masking import masked
from tracelens.text import printable


def has_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def complain(problem: object) -> None:
    print(f"tracelens: {printable(str(problem))}", file=sys.stderr)


def print_json(value: object) -> None:
    """One line, with credentials masked. Bytes are JSON that has been masked already."""
    line = value if isinstance(value, bytes) else msgspec.json.encode(masked(msgspec.to_builtins(value)))
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def say(*lines: str) -> None:
    print(printable("\n".join(lines)))
