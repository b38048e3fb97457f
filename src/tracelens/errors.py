"""Errors that are the user's to fix. Each is shown as its message alone, with exit status 2."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class TracelensError(Exception):
    """An error that the user can fix. Its message names the file and the cause."""


class LogError(TracelensError):
    """A log could not be read."""


class NotALogError(LogError):
    """The file is in no known log format. Inside a folder, it is passed over only if it plainly is no log."""


class PartOfAnotherLog(NotALogError):
    """The file is read with the log that it belongs to, such as a subagent's file with its parent's."""


class Problem(NamedTuple):
    file: Path
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class SuiteError(TracelensError):
    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def suggest(name: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one, or else the first few."""
    from difflib import get_close_matches

    names = sorted(valid)
    if nearest := get_close_matches(name, names, n=1, cutoff=0.5):
        return f"; did you mean '{nearest[0]}'?"
    return f"; known: {', '.join(names[:20])}{', …' if len(names) > 20 else ''}" if names else ""


def refuse_newer(record: object, field: str, known: int, where: object) -> None:
    """Call it before validating a stored record, since a newer version may have any shape."""
    version = str(record.get(field)) if isinstance(record, dict) else ""
    if version.isdecimal() and float(version) > known:
        raise TracelensError(f"{where}: written by a newer tracelens, as version {version}; upgrade to read it")
