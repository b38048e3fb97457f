"""Where output goes: data to stdout or to the files that the user named, and progress and errors to stderr."""

import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

import msgspec

from tracelens.errors import TracelensError
from tracelens.files import Replaceable, check_output, is_our_document, write_file
from tracelens.masking import masked
from tracelens.render.styled import progress_bar
from tracelens.text import clip, printable

STDOUT = Path("-")
_QUIET_SECONDS, _REDRAW_SECONDS = 0.5, 0.1


def has_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def complain(problem: object) -> None:
    print(f"tracelens: {printable(str(problem))}", file=sys.stderr)


def print_json(value: object) -> None:
    """One line, with credentials masked. Bytes are JSON that has been masked already."""
    line = value if isinstance(value, bytes) else msgspec.json.encode(masked(msgspec.to_builtins(value)))
    sys.stdout.buffer.writelines((line, b"\n"))
    sys.stdout.buffer.flush()


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def say(*lines: str) -> None:
    print(printable("\n".join(lines)))


def print_answer(data: object, lines: Iterable[str], *, as_json: bool) -> None:
    if as_json:
        print_json(data)
    else:
        say(*lines)


def prepare_outputs(*paths: Path | None, as_json: bool) -> bool:
    """Finds what is wrong with them before the work is done. Returns whether stdout is left for text."""
    if paths.count(STDOUT) + as_json > 1:
        raise TracelensError("only one kind of output can go to stdout; name a file for the others")
    files = [path for path in paths if path and path != STDOUT]
    for path in files:
        if [other.resolve() for other in files].count(path.resolve()) > 1:
            raise TracelensError(f"{path}: it is named for two kinds of output")
        check_output(path)
    return not as_json and STDOUT not in paths


def write_output(path: Path, parts: Iterable[str], replaceable: Replaceable = is_our_document) -> None:
    if path != STDOUT:
        write_file(path, parts, replaceable)
        return
    sys.stdout.buffer.writelines(part.encode(errors="replace") for part in parts)
    sys.stdout.buffer.flush()


def write_data(text: str, path: Path | None, replaceable: Replaceable = is_our_document) -> None:
    """To a file, or else to stdout: exactly, unless that is a terminal."""
    path = path or STDOUT
    write_output(path, [printable(text) if path == STDOUT and sys.stdout.isatty() else text], replaceable)


def write_rows(
    as_csv: Callable[[], str],
    as_jsonl: Callable[[], str],
    path: Path | None,
    form: str | None,
    replaceable: Replaceable,
) -> None:
    """In the format that was asked for, or else the one that the file's name suggests."""
    if form == "csv" or (not form and path and path.suffix.lower() == ".csv"):
        mark = "" if path in (None, STDOUT) else "\ufeff"  # without it, Excel does not read the file as UTF-8
        write_data(mark + as_csv(), path, replaceable)
    else:
        write_data(as_jsonl(), path, replaceable)


class Progress:
    """One line on stderr, if that is a terminal. Unless it is wanted `at_once`, only once the work turns out long."""

    def __init__(self, *, at_once: bool = False) -> None:
        self._on_screen = False
        self._due = time.monotonic() + _QUIET_SECONDS * (not at_once) if sys.stderr.isatty() else float("inf")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def show(self, text: str) -> None:
        if time.monotonic() >= self._due:
            self._due, self._on_screen = time.monotonic() + _REDRAW_SECONDS, True
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            print(f"\r\x1b[K{clip(text, width - 1)}", end="", file=sys.stderr, flush=True)

    def count(self, doing: str, done: int, total: int) -> None:
        self.show(f"{doing} {progress_bar(done / total)} {done:,} of {total:,}")

    def clear(self, *, for_stdout: bool = False) -> None:
        """Makes way for other output, until the next `show`."""
        if self._on_screen and (not for_stdout or sys.stdout.isatty()):
            self._due, self._on_screen = 0, False
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
