"""A log's bytes as numbered lines, within the limits."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from tracelens.errors import LogError
from tracelens.trace import limits

_PREAMBLE_LINES = 1000
_OPENS_JSON = re.compile(rb"\s*(\{\s*([\"}]|$)|\[\s*([\[{\]]|$))")
_OPENS_EVENTS = re.compile(rb"\s*(event: ?[\w.]+\s+)?data: ?\{")
_EVENT_FRAMING = re.compile(rb"\A(data: ?(\[DONE\])?|(event|id|retry|):.*)")


class Lines:
    def __init__(self, blocks: Callable[[], Iterable[bytes]], name: str, first: int = 1) -> None:
        """`first` is the number of the line that the blocks start with."""
        self._blocks, self._name, self._first = blocks, name, first
        self._is_event_stream: bool | None = None if first == 1 else False
        self._lines_checked = 0

    def batches(self) -> Iterator[tuple[int, list[bytes]]]:
        """Batches of lines, each with the number of its first. The last batch is what follows the last newline."""
        number, unfinished, size = self._first, list[bytes](), 0
        for block in self._blocks():
            lines = block.split(b"\n")
            unfinished.append(lines[0])
            if (size := size + len(lines[0])) > limits.MAX_LINE:
                raise limits.LimitError(self._name, f"line {number}", limits.MAX_LINE)
            if len(lines) > 1:
                lines[0], unfinished = b"".join(unfinished), [lines.pop()]
                size = len(unfinished[0])
                self._check_values(lines[0], number)
                yield number, self._unframed(lines)
                if (number := number + len(lines)) > limits.MAX_LINES:
                    raise LogError(f"{self._name}: the log is over the limit of {limits.MAX_LINES:,} lines")
        unfinished = [b"".join(unfinished)]
        self._check_values(unfinished[0], number)
        yield number, self._unframed(unfinished)

    def _unframed(self, lines: list[bytes]) -> list[bytes]:
        """Strips the framing from server-sent events that were saved as they came, and leaves their data."""
        if self._is_event_stream is None:
            self._is_event_stream = bool(_OPENS_EVENTS.match(b"\n".join(line[:100] for line in lines[:3])))
        return [_EVENT_FRAMING.sub(b"", line, 1) for line in lines] if self._is_event_stream else lines

    def _check_values(self, line: bytes, number: int) -> None:
        if number > self._lines_checked:  # a log is read more than once
            limits.check_values(line, self._name, f"line {number}")
            self._lines_checked = number

    def from_the_json(self) -> Iterator[tuple[int, bytes]]:
        """From the first line that could open a log, so past whatever a harness printed above it."""
        lines = (pair for first, batch in self.batches() for pair in enumerate(batch, first) if pair[1].strip())
        for number, line in islice(lines, _PREAMBLE_LINES):
            if _OPENS_JSON.match(line):
                yield from chain([(number, line)], lines)
            elif b"\0" in line:
                return
