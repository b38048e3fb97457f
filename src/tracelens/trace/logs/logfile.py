"""A log file as a sequence of JSON records, whichever way it was saved."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import IO, Any

from tracelens.errors import LogError, NotALogError
from tracelens.jsondata import decode
from tracelens.trace import limits
from tracelens.trace.accounting.second_look import SecondLook
from tracelens.trace.logs.documents import fault_in, values_in
from tracelens.trace.logs.lines import Lines
from tracelens.trace.logs.records import records_in, records_of
from tracelens.trace.logs.source import STDIN, Source

Record = dict[str, Any]
OnDamage = Callable[[str, bool], None]
"""Is told what is missing, and whether the log ends there."""


_HEAD_RECORDS, _HEAD_BYTES = 200, 4 * limits.BLOCK
_DIAGNOSTIC = re.compile(
    rb"(?i)\W{0,8}(\d{4}-\d\d-\d\d|warn|error|info|debug|note|node:)(?!.*\{\"(type|parentUuid)\":)"
)
# The start of a record, its end, one of its fields, or bytes that no program prints.
_PART_OF_A_RECORD = re.compile(rb'^\s*(\{|\[\s*([\[{]|$))|\}[\]\s]*$|"\w+"\s*:|[\x00-\x06\x0e-\x1a]')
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


class LogFile:
    def __init__(self, path: Path, *, main: "LogFile | None" = None) -> None:
        self.path = path
        self.name = "stdin" if path == STDIN else os.fsencode(path).decode(errors="replace")
        self.notes: dict[str, None] = {} if main is None else main.notes
        """What was passed over and changes no check, in order."""
        self.side_files: dict[str, None] = {} if main is None else main.side_files
        """Those that were read, relative to the main log's folder."""
        self.sought: dict[Path, None] = {} if main is None else main.sought
        """The side files that were looked for, whether or not they were there."""
        self.second_look: SecondLook | None = None
        """It sees every record that is read from the log or from its side files."""
        self._source = Source(path, self.name)
        self._main = main
        self._position = self._skipped = self._first_line = 0
        self._stretch: Lines | None = None
        self._goes_on = False
        self._damaged: tuple[str, str | None] | None = None
        """The latest line, if it is damaged. It is reported late, when it is known whether the log goes on."""

    @classmethod
    def in_memory(cls, data: bytes, name: str) -> "LogFile":
        """Like standard input, it has no side files."""
        log = cls(STDIN)
        log.name, log._source = name, Source(STDIN, name, data)
        return log

    @property
    def place(self) -> str:
        """Where the latest record came from."""
        return self._where(self._position, "line" if self._document is None else "record")

    @cached_property
    def folder(self) -> Path:
        return Path(os.path.abspath(self.path)).parent  # noqa: PTH100 (`resolve` would follow links)

    @property
    def is_document(self) -> bool:
        """It was written whole, or is a single line so far."""
        return self._document is not None

    @property
    def is_zip(self) -> bool:
        return self._source.is_zip

    def open(self) -> IO[bytes]:
        """The bytes as they are stored."""
        return self._source.open()

    def unknown_format(self) -> UnknownFormat:
        from tracelens.trace.logs.triage import what_it_looks_like

        if all(block.isspace() or not block for block in self._source.blocks()):
            return UnknownFormat(f"{self.name}: the file is empty", self)
        lines = self._opening_lines if self._document is None else []
        damaged = next((number for number, line in lines if not records_in(line)), None)
        remark = f", and line {damaged} is not a JSON record" if damaged and self.head else ""
        look = what_it_looks_like(self.opening, self.head[0] if self.head else None)
        return UnknownFormat(f"{self.name}: not a log in any known format{remark}; {look}", self)

    @cached_property
    def opening(self) -> bytes:
        """The first part of `content`."""
        return next(self._source.blocks(), b"")

    def content(self) -> bytes:
        """Decompressed, and with text in UTF-8."""
        return limits.join_limited(self._source.blocks(), self.name, "the file")

    def text(self) -> str:
        self.mark_used()
        return self.content().decode(errors="replace")

    def look_at(self, value: object) -> None:
        """Shows the second look a part of the log that did not come from `records`."""
        if look := (self._main or self).second_look:
            look.see(value)

    def pass_over(self, value: object) -> None:
        """Says that the calls in this part of the log are not the agent's, such as a scorer's or a fork's history."""
        if look := (self._main or self).second_look:
            look.excuse(value)

    def side(self, reference: str | Path, root: Path | None = None) -> "LogFile | None":
        """A file that this log refers to. Logs can come from anyone, so a reference is followed only to a regular
        file under the main log's folder (or `root`, for a harness that has its own tree), and never through a link."""
        main = self._main or self
        root = root or main.folder
        path = Path(os.path.normpath(self.folder / reference))
        self.sought[path] = None
        try:
            below = path.relative_to(root)
            if main.path == STDIN or not path.is_file() or path.resolve() != root.resolve() / below:
                return None
        except (OSError, ValueError, RuntimeError):  # a name that is too long, is outside or holds NUL; a loop of links
            return None
        return LogFile(path, main=main)

    def mark_used(self) -> None:
        if self._main:
            self.side_files[Path(os.path.relpath(self.path, self._main.folder)).as_posix()] = None

    @cached_property
    def head(self) -> list[Record]:
        """Enough records to tell the format by."""
        if self._document is not None:
            return list(islice(self._document_records(), _HEAD_RECORDS))
        return [record for _, line in self._opening_lines for record in records_in(line)]

    @property
    def is_whole_head(self) -> bool:
        """The head holds every record."""
        return self._document is not None and len(self.head) < _HEAD_RECORDS

    def peek(self) -> Iterator[Record]:
        """The records of a log with one to a line, read no further than they are asked for."""
        return (record for _, line in self._lines.from_the_json() for record in records_in(line))

    def records(self, on_damage: OnDamage) -> Iterator[Record]:
        """One for each line, for each element of a document that is a list, or for the document."""
        self.mark_used()
        look = (self._main or self).second_look
        return look.watching(self._records(on_damage)) if look else self._records(on_damage)

    @contextmanager
    def confined_to(self, stretch: Lines, *, is_last: bool) -> Iterator[None]:
        """Inside, `records` gives those of these lines, as following on from the stretch before."""
        self._stretch, self._goes_on = stretch, not is_last
        yield
        self._stretch, self._goes_on = None, False

    def _records(self, on_damage: OnDamage) -> Iterator[Record]:
        if not self._stretch:
            self._skipped, self._damaged = 0, None
        if self._document is None:
            return self._line_records(on_damage)
        if self._first_line > 1:
            self.notes[f"{self._where(self._first_line)} is where the JSON starts; the text above it was skipped"] = (
                None
            )
        return self._document_records(on_damage)

    def _where(self, number: int, unit: str = "line") -> str:
        return f"{unit} {number}" if self._main is None else f"{unit} {number} of {Path(self.name).name}"

    # Lines

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self._source.blocks, self.name)

    @cached_property
    def _opening_lines(self) -> list[tuple[int, bytes]]:
        if self.is_zip or b"\0" in self.opening[:16]:
            return []
        lines, size = [], 0
        for number, line in islice(self._lines.from_the_json(), _HEAD_RECORDS):
            lines.append((number, line))
            if (size := size + len(line)) > _HEAD_BYTES and len(lines) >= 10:
                break
        return lines

    def _line_records(self, on_damage: OnDamage) -> Iterator[Record]:
        damaged = self._damaged
        for first, batch in (self._stretch or self._lines).batches():
            for number, line in enumerate(batch, first):
                if not line or line.isspace():
                    continue
                try:
                    value, fault = decode(line), None
                except ValueError as error:
                    self._refuse_if_too_deep(error, f"line {number}")
                    is_misencoded = isinstance(error, UnicodeError) and line.rstrip().endswith(b"}")
                    value, fault = None, "not valid UTF-8" if is_misencoded else None
                is_json = type(value) is dict or type(value) is list
                if not is_json and self._is_only_prose(line, number):
                    continue
                if damaged:
                    on_damage(f"{damaged[0]} is {damaged[1] or 'damaged'}", False)
                self._position, damaged = number, None if is_json else (self._where(number), fault)
                if type(value) is dict:
                    yield value
                elif records := records_of(value):
                    yield from records
                elif value and is_json:
                    on_damage(f"{self.place} is not a JSON object", False)
        if self._goes_on:
            self._damaged = damaged
        elif damaged:
            on_damage(f"{damaged[0]} is {damaged[1] or 'cut short'}", self._main is None)
        elif self._source.cut_short:
            on_damage(f"the compressed file {Path(self.name).name} is cut short", self._main is None)

    def _is_only_prose(self, line: bytes, number: int) -> bool:
        """Whether a line that is not JSON could not have been a record. Such a line gets a note, and is not a gap."""
        self._skipped += 1
        if self._skipped > limits.MAX_SKIPPED_LINES:
            raise LogError(f"{self.name}: more than {limits.MAX_SKIPPED_LINES:,} lines are not JSON")
        if not _DIAGNOSTIC.match(line) and _PART_OF_A_RECORD.search(line):
            return False
        self.notes[f"{self._where(number)} is not JSON and was skipped"] = None
        return True

    def _refuse_if_too_deep(self, error: ValueError, where: str) -> None:
        if "too deeply" in str(error):
            raise LogError(f"{self.name}: {where} is nested deeper than the limit of {limits.MAX_DEPTH}") from None

    # Documents

    @cached_property
    def _document(self) -> Sequence[Any] | None:
        """The records of a file that does not have one to a line."""
        lines = self._opening_lines
        if not lines:
            return None
        if len(lines) == 1:
            data = lines[0][1]
        elif records_in(lines[0][1]) or any(records_in(a) and records_in(b) for (_, a), (_, b) in pairwise(lines)):
            return None
        else:
            data = limits.join_limited(self._source.blocks(), self.name, "a JSON document")
            data = data.split(b"\n", lines[0][0] - 1)[-1]
            limits.check_values(data, self.name, "the JSON document")
        try:
            values = values_in(data)
        except ValueError as error:
            self._refuse_if_too_deep(error, "the JSON")
            if any(line.startswith(b"{") and records_in(line) for _, line in lines):
                return None
            failure = LogError if _LOG_FIELD.search(data) else NotALogError
            raise failure(f"{self.name}: {fault_in(error, lines[0][0])}") from None
        # A single line may be all that is left of a longer log, whose remains must then be reported.
        if len(lines) == 1 and (lines[0][0] > 1 or self._source.cut_short):
            return None
        self._first_line = lines[0][0]
        del self._opening_lines  # they may be all of the file
        return values

    def _document_records(self, on_damage: OnDamage | None = None) -> Iterator[Record]:
        position = 0
        try:
            for position, value in enumerate(self._document or (), 1):
                self._position = position
                if type(value) is dict:
                    yield value
                elif records := records_of(value):
                    yield from records
                elif value and on_damage:  # such as an object that was saved as its repr
                    on_damage(f"{self.place} is not a JSON object", False)
        except ValueError as error:
            self._refuse_if_too_deep(error, "the JSON")
            raise LogError(f"{self.name}: record {position + 1} is damaged: {error}") from None
