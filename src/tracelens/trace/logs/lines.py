"""A log's bytes as numbered lines, within the limits."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, compress, islice

from tracelens.errors import LogError
from tracelens.trace import limits

Line = tuple[int, bytes]

_PREAMBLE_LINES = 1000
_OPENS_JSON = re.compile(rb"\s*(\{\s*([\"}]|$)|\[\s*([\[{\]]|$))")
_OPENS_EVENTS = re.compile(rb"\s*(event: ?[\w.]+\s+)?data: ?\{")
_EVENT_FRAMING = re.compile(rb"\A(data: ?(\[DONE\])?|(event|id|retry|):.*)")
_DIAGNOSTIC = re.compile(
    rb"(?i)\W{0,8}(\d{4}-\d\d-\d\d|warn|error|info|debug|note|node:)(?!.*\{\"(type|parentUuid)\":)"
)
# The start of a record, its end, one of its fields, or bytes that no program prints.
_PART_OF_A_RECORD = re.compile(rb'^\s*(\{|\[\s*([\[{]|$))|\}[\]\s]*$|"\w+"\s*:|[\x00-\x06\x0e-\x1a]')


def numbered_lines(blocks: Iterable[bytes], name: str, first: int = 1) -> Iterator[Line]:
    """The lines that are not blank. Of server-sent events that were saved as they came, only the data is left."""
    number, unfinished, size, is_framed = first, list[bytes](), 0, False
    for block in chain(blocks, [b"\n"]):
        if number == 1 and not unfinished:
            is_framed = bool(_OPENS_EVENTS.match(block))
        lines = block.split(b"\n")
        unfinished.append(lines[0])
        limits.check_size(size := size + len(lines[0]), limits.MAX_LINE, name, f"line {number}")
        if len(lines) == 1:
            continue
        lines[0], unfinished = b"".join(unfinished), [lines.pop()]
        size = len(unfinished[0])
        limits.check_values(lines[0], name, f"line {number}")  # the others fit in a block
        if is_framed:
            lines = [_EVENT_FRAMING.sub(b"", line, 1) for line in lines]
        yield from compress(enumerate(lines, number), map(bytes.strip, lines))
        if (number := number + len(lines)) > limits.MAX_LINES + 1:
            raise LogError(f"{name}: the log is over the limit of {limits.MAX_LINES:,} lines")


def from_the_json(lines: Iterator[Line]) -> Iterator[Line]:
    """From the first line that could open a log, so past whatever a harness printed above it."""
    for number, line in islice(lines, _PREAMBLE_LINES):
        if _OPENS_JSON.match(line):
            yield from chain([(number, line)], lines)
        elif b"\0" in line:
            return


def is_only_prose(line: bytes) -> bool:
    """Whether a line that is not JSON could not have been a record."""
    return bool(_DIAGNOSTIC.match(line)) or not _PART_OF_A_RECORD.search(line)
