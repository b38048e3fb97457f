"""A log file as a sequence of JSON records, whichever way it was saved."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from tracelens.errors import LogError, NotALogError
from tracelens.jsondata import decode
from tracelens.trace import limits
from tracelens.trace.accounting.second_look import SecondLook
from tracelens.trace.logs.documents import fault_in, values_in
from tracelens.trace.logs.lines import Line, from_the_json, is_only_prose, numbered_lines
from tracelens.trace.logs.records import records_in, records_of
from tracelens.trace.logs.source import STDIN, Source

Record = dict[str, Any]
OnDamage = Callable[[str, bool], None]
"""Is told what is missing, and whether the log ends there."""

_HEAD_RECORDS, _HEAD_BYTES = 200, 4 * limits.BLOCK
# Of a JSON file that cannot be parsed, only this tells whether it was a log or, say, an editor's settings.
_LOG_FIELD = re.compile(
    rb'"(role|call_id|session_id|sessionId|thread_id|resourceSpans|simulations|traj|eval_id|tracelens_trace|ATIF-v.*?)"'
)


class UnknownFormat(NotALogError):
    """No built-in reader takes this log.

    The error carries the open file for a caller that knows other formats, since a pipe cannot be opened again.
    """

    def __init__(self, message: str, log: "LogFile | None" = None) -> None:
        super().__init__(message)
        self.log = log

    def __reduce__(self) -> tuple[Any, ...]:
        return UnknownFormat, self.args


class LogFile(Source):
    def __init__(self, path: Path, data: bytes | None = None, main: "LogFile | None" = None) -> None:
        """`main` is given for a side file. The main log keeps the next four attributes for all of its files."""
        super().__init__(path, data)
        self.notes: dict[str, None] = {}
        """What was passed over and changes no check, in order."""
        self.side_files: dict[str, None] = {}
        """Those that were read, relative to the log's folder."""
        self.sought: set[Path] = set()
        """The side files that were looked for, whether or not they were there."""
        self.second_look: SecondLook | None = None
        """It sees every record that is read."""
        self._main = main
        self._position = self._skipped = 0
        self._damaged: tuple[str, str | None] | None = None
        """The latest line, if it is damaged. It is reported late, when it is known whether the log goes on."""

    @classmethod
    def in_memory(cls, data: bytes, name: str) -> "LogFile":
        """Like standard input, it has no side files."""
        log = cls(STDIN, data)
        log.name = name
        return log

    @property
    def main(self) -> "LogFile":
        return self._main or self

    @property
    def place(self) -> str:
        """Where the latest record came from."""
        return self._where(self._position, "record" if self.is_document else "line")

    def _where(self, number: int, unit: str = "line") -> str:
        return f"{unit} {number} of {Path(self.name).name}" if self._main else f"{unit} {number}"

    @cached_property
    def folder(self) -> Path:
        return Path(os.path.abspath(self.path)).parent  # noqa: PTH100 (`resolve` would follow links)

    def side(self, reference: str | Path, root: Path | None = None) -> "LogFile | None":
        """A file that this log refers to. Logs can come from anyone, so a reference is followed only to a regular
        file under the main log's folder (or `root`, for a harness that has its own tree), and never through a link."""
        root = root or self.main.folder
        path = Path(os.path.normpath(self.folder / reference))
        self.main.sought.add(path)
        try:
            below = path.relative_to(root)
            if self.main.path == STDIN or not path.is_file() or path.resolve() != root.resolve() / below:
                return None
        except (OSError, ValueError, RuntimeError):  # a name that is too long, is outside or holds NUL; a loop of links
            return None
        return LogFile(path, main=self.main)

    def mark_used(self) -> None:
        if self._main:
            self._main.side_files[Path(os.path.relpath(self.path, self._main.folder)).as_posix()] = None

    def text(self) -> str:
        self.mark_used()
        return self.content().decode(errors="replace")

    def look_at(self, value: object) -> None:
        """Shows the second look a part of the log that did not come from `records`."""
        if look := self.main.second_look:
            look.see(value)

    def pass_over(self, value: object) -> None:
        """Says that the calls in this part of the log are not the agent's, such as a scorer's or a fork's history."""
        if look := self.main.second_look:
            look.excuse(value)

    @cached_property
    def head(self) -> list[Record]:
        """Enough records to tell the format by."""
        if not self.is_document:
            return [record for _, line in self.opening_lines for record in records_in(line)]
        return list(
            islice((record for value in self._document_values() for record in records_of(value)), _HEAD_RECORDS)
        )

    @property
    def is_document(self) -> bool:
        """It was written whole, or is a single line so far."""
        return self._document is not None

    @property
    def is_whole_head(self) -> bool:
        """The head holds every record."""
        return self.is_document and len(self.head) < _HEAD_RECORDS

    def peek(self) -> Iterator[Record]:
        """The records of a log with one to a line, read no further than they are asked for."""
        return (record for _, line in from_the_json(self._lines()) for record in records_in(line))

    def records(self, on_damage: OnDamage, lines: Iterable[Line] | None = None, ends: bool = True) -> Iterator[Record]:
        """One for each line, for each element of a document that is a list, or for the document.

        A log that grows is read a few `lines` at a time, which follow on from those that were given before.
        `ends` says that they are its last.
        """
        self.mark_used()
        if lines is None:
            lines, self._skipped, self._damaged = self._lines(), 0, None
        look = self.main.second_look
        for value in self._document_values() if self.is_document else self._line_values(lines, on_damage, ends):
            records = (value,) if type(value) is dict else records_of(value)
            if value and not records:  # such as an object that was saved as its repr
                on_damage(f"{self.place} is not a JSON object", False)
            for record in records:
                if look:
                    look.see(record)
                yield record

    def _lines(self) -> Iterator[Line]:
        return numbered_lines(self.blocks(), self.name)

    @cached_property
    def opening_lines(self) -> list[Line]:
        if self.is_zip or b"\0" in self.opening[:16]:
            return []
        lines, size = [], 0
        for number, line in islice(from_the_json(self._lines()), _HEAD_RECORDS):
            lines.append((number, line))
            if (size := size + len(line)) > _HEAD_BYTES and len(lines) >= 10:
                break
        return lines

    def _line_values(self, lines: Iterable[Line], on_damage: OnDamage, ends: bool) -> Iterator[Any]:
        for number, line in lines:
            try:
                value, fault = decode(line), None
            except ValueError as error:
                self._refuse_if_too_deep(error, f"line {number}")
                is_misencoded = isinstance(error, UnicodeError) and line.rstrip().endswith(b"}")
                value, fault = None, "not valid UTF-8" if is_misencoded else None
            is_json = type(value) is dict or type(value) is list
            if not is_json:
                self._skipped += 1
                if self._skipped > limits.MAX_SKIPPED_LINES:
                    raise LogError(f"{self.name}: more than {limits.MAX_SKIPPED_LINES:,} lines are not JSON")
                if is_only_prose(line):
                    self.main.notes[f"{self._where(number)} is not JSON and was skipped"] = None
                    continue
            if self._damaged:
                on_damage(f"{self._damaged[0]} is {self._damaged[1] or 'damaged'}", False)
            self._position, self._damaged = number, None if is_json else (self._where(number), fault)
            if is_json:
                yield value
        if ends and self._damaged:
            on_damage(f"{self._damaged[0]} is {self._damaged[1] or 'cut short'}", self._main is None)
        elif self.cut_short:
            on_damage(f"the compressed file {Path(self.name).name} is cut short", self._main is None)

    def _refuse_if_too_deep(self, error: ValueError, where: str) -> None:
        if "too deeply" in str(error):
            raise LogError(f"{self.name}: {where} is nested deeper than the limit of {limits.MAX_DEPTH}") from None

    @cached_property
    def _document(self) -> Sequence[Any] | None:
        """The values in a file that does not have a record on each line."""
        lines = self.opening_lines
        if not lines:
            return None
        first_line, data = lines[0]
        if len(lines) > 1:
            if records_in(data) or any(records_in(a) and records_in(b) for (_, a), (_, b) in pairwise(lines)):
                return None
            data = limits.join_limited(self.blocks(), self.name, "a JSON document").split(b"\n", first_line - 1)[-1]
            limits.check_values(data, self.name, "the JSON document")
        try:
            values = values_in(data)
        except ValueError as error:
            self._refuse_if_too_deep(error, "the JSON")
            if any(line.startswith(b"{") and records_in(line) for _, line in lines):
                return None
            failure = LogError if _LOG_FIELD.search(data) else NotALogError
            raise failure(f"{self.name}: {fault_in(error, first_line)}") from None
        # A single line may be all that is left of a longer log, whose remains must then be reported.
        if len(lines) == 1 and (first_line > 1 or self.cut_short):
            return None
        if first_line > 1:
            self.main.notes[f"{self._where(first_line)} is where the JSON starts; the text above it was skipped"] = None
        self.opening_lines = []  # they may be all of the file
        return values

    def _document_values(self) -> Iterator[Any]:
        self._position = 0
        try:
            for value in self._document or ():
                self._position += 1
                yield value
        except ValueError as error:
            self._refuse_if_too_deep(error, "the JSON")
            raise LogError(f"{self.name}: record {self._position + 1} is damaged: {error}") from None
