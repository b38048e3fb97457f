"""Reading back what `tracelens check --json` printed."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from tracelens.errors import NotALogError, TracelensError
from tracelens.evaluate.export import VERSION, RunRecord
from tracelens.jsondata import decode
from tracelens.trace.logfile import LogFile


def holds_results(path: Path) -> bool:
    try:
        head = [] if path.is_dir() else LogFile(path).head
    except (NotALogError, OSError):
        return False
    return any("tracelens_result" in record or {"verdict", "layers", "checks"} <= record.keys() for record in head)


def read_results(path: Path) -> Iterator[RunRecord | TracelensError]:
    """A result that cannot be read is a run that would go uncounted, so each is given as an error in its place."""
    log, damage = LogFile(path), list[str]()
    for number, record in enumerate(log.records(lambda reason, at_end: damage.append(reason)), 1):
        version = record.get("tracelens_result", VERSION)
        if version != VERSION:
            raise TracelensError(f"{log.name}: these results are of version {version}; this tracelens reads {VERSION}")
        try:
            yield msgspec.convert(record, RunRecord)
        except msgspec.ValidationError as error:
            damage.append(f"record {number} is not a result of `tracelens check --json`: {error}")
    yield from (TracelensError(f"{log.name}: {reason}") for reason in damage)


def with_unchecked(line: bytes, unchecked: list[str]) -> bytes:
    """A saved result that also tells what its command could not check."""
    return msgspec.json.encode(decode(line) | {"unchecked": unchecked}) if line and unchecked else line
