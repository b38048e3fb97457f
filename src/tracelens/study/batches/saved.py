"""Reading back what `tracelens check --json` printed."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from tracelens.errors import LogError, TracelensError
from tracelens.evaluate.export import VERSION, RunRecord
from tracelens.jsondata import decode
from tracelens.text import show, some
from tracelens.trace.logfile import LogFile


def holds_results(log: LogFile) -> bool:
    try:
        head = log.head
    except (LogError, OSError):
        return False
    return any("tracelens_result" in record or {"verdict", "layers", "checks"} <= record.keys() for record in head)


def is_lost_share(path: Path) -> bool:
    """An empty file among saved results is what a `check` leaves that could check nothing."""
    if path.suffix not in (".json", ".jsonl") or not path.is_file() or path.stat().st_size:
        return False
    return any(holds_results(LogFile(other)) for other in path.parent.glob(f"*{path.suffix}") if other.is_file())


def read_results(log: LogFile) -> Iterator[RunRecord | TracelensError]:
    """A result that cannot be read is a run that would go uncounted, so an error follows those that can."""
    damage: list[str] = []
    for number, record in enumerate(log.records(lambda reason, at_end: damage.append(reason)), 1):
        version = record.get("tracelens_result", VERSION)
        if version != VERSION:
            raise TracelensError(
                f"{log.name}: these results are of version {show(version)}; this tracelens reads {VERSION}"
            )
        try:
            yield msgspec.convert(record, RunRecord)
        except msgspec.ValidationError as error:
            damage.append(f"record {number} is not a result of `tracelens check --json`: {error}")
    if damage:
        yield TracelensError(f"{log.name}: {some(damage, separator='; ')}")


def with_unchecked(line: bytes, unchecked: list[str]) -> bytes:
    """A saved result that also tells what its command could not check."""
    return msgspec.json.encode(decode(line) | {"unchecked": unchecked}) if line and unchecked else line
