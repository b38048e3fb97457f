"""The lines that `tracelens check --json` prints: reading them back, and telling whether any are missing."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from tracelens.errors import LogError, TracelensError
from tracelens.jsondata import as_text
from tracelens.results.jsonform import VERSION, from_json
from tracelens.results.result import RunResult
from tracelens.runs.unchecked import Unchecked
from tracelens.text import show, some
from tracelens.trace.logs.logfile import LogFile


class UncheckedLine(Struct, kw_only=True):
    """In a file of results, a line for something that `check` could not check."""

    tracelens_result: int = VERSION
    unchecked: str


class _Sequence(Struct):
    line: int
    last: bool = False


def numbered(line: bytes, number: int, *, last: bool) -> bytes:
    """A result's JSON with its place in the output. Only a `check` that checked everything marks a line as last."""
    ending = b',"sequence":{"line":%d%b}}' % (number, b',"last":true' * last)
    return b"".join((memoryview(line)[:-1], ending))  # a slice of the bytes would copy a large line once more


def mark_as_begun(descriptor: int) -> None:
    """Keeps a new file of results from being empty if its command is killed, since `cat` leaves no sign of such a file.

    The file's position stays at its start, and the mark is shorter than any real line, so the first one covers it.
    """
    if os.name == "posix":
        from fcntl import F_GETFL, fcntl

        if not (os.fstat(descriptor).st_size or fcntl(descriptor, F_GETFL) & os.O_APPEND):
            os.pwrite(descriptor, msgspec.json.encode(UncheckedLine(unchecked="")) + b"\n", 0)


def holds_results(log: LogFile) -> bool:
    try:
        head = log.head
    except (LogError, OSError):
        return False
    return any("tracelens_result" in record or {"verdict", "layers", "checks"} <= record.keys() for record in head)


def read_results(log: LogFile, *, only_whole: bool = True) -> Iterator[RunResult | Unchecked]:
    """A result that cannot be read is a run that would go uncounted, so it is reported after those that can.

    So are lines that are missing, unless `only_whole` is off because the caller counts the runs itself.
    """
    damage: list[str] = []
    sequences, is_explained = [], False
    for number, record in enumerate(log.records(lambda reason, at_end: damage.append(reason)), 1):
        version = record.get("tracelens_result", VERSION)
        if version != VERSION:
            raise TracelensError(
                f"{log.name}: these results are of version {show(version)}; this tracelens reads {VERSION}"
            )
        try:
            if "unchecked" in record:
                is_explained = True
                cause = msgspec.convert(record, UncheckedLine).unchecked or "the command had not given a result yet"
                yield Unchecked(f"when {log.name} was saved: {cause}")
            else:
                sequences += [msgspec.convert(record["sequence"], _Sequence)] if "sequence" in record else []
                yield from_json(_with_text_labels(record))
        except msgspec.ValidationError as error:
            damage.append(f"record {number} is not a result of `tracelens check --json`: {error}")
    if damage:
        yield Unchecked(f"{log.name}: {some(damage, separator='; ')}")
    elif only_whole and not is_explained and not _is_whole(sequences):
        yield Unchecked(
            f"{log.name}: these results are incomplete: the command was stopped or could not check everything, "
            "or lines were lost (if you left lines out on purpose, drop the field `sequence` from the rest)"
        )


def _is_whole(sequences: list[_Sequence]) -> bool:
    """Whether the lines make up whole outputs of `check`, each from line 1 to a last one, in whatever order."""
    lengths = [one.line for one in sequences if one.last]
    if sum(lengths) != len(sequences):
        return False
    return Counter(one.line for one in sequences) == Counter(n for length in lengths for n in range(1, length + 1))


def _with_text_labels(record: dict[str, Any]) -> dict[str, Any]:
    """Whoever adds a label to saved results is likely to write "trial": 1."""
    if not isinstance(labels := record.get("labels"), dict):
        return record
    return record | {"labels": {name: as_text(one) for name, one in labels.items()}}
