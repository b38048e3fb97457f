"""Reading back what `tracelens check --json` printed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from tracelens.errors import LogError, TracelensError
from tracelens.jsondata import encode
from tracelens.results.jsonform import VERSION, from_json
from tracelens.results.result import RunResult
from tracelens.text import show, some
from tracelens.trace.logfile import LogFile


class Hole(Struct, kw_only=True):
    """A line for what the command could not check, so that a part of a share is never taken for all of it."""

    tracelens_result: int = VERSION
    unchecked: str


def holds_results(log: LogFile) -> bool:
    try:
        head = log.head
    except (LogError, OSError):
        return False
    return any("tracelens_result" in record or {"verdict", "layers", "checks"} <= record.keys() for record in head)


def is_lost_share(path: Path) -> bool:
    """An empty file among saved results is what a `check` leaves that never started."""
    if path.suffix not in (".json", ".jsonl") or not path.is_file() or path.stat().st_size:
        return False
    return any(holds_results(LogFile(other)) for other in path.parent.glob(f"*{path.suffix}") if other.is_file())


def read_results(log: LogFile) -> Iterator[RunResult | TracelensError]:
    """A result that cannot be read is a run that would go uncounted, so an error follows those that can."""
    damage: list[str] = []
    for number, record in enumerate(log.records(lambda reason, at_end: damage.append(reason)), 1):
        version = record.get("tracelens_result", VERSION)
        if version != VERSION:
            raise TracelensError(
                f"{log.name}: these results are of version {show(version)}; this tracelens reads {VERSION}"
            )
        try:
            if "unchecked" in record:
                yield TracelensError(f"when {log.name} was saved: {msgspec.convert(record, Hole).unchecked}")
            else:
                yield from_json(_with_text_labels(record))
        except msgspec.ValidationError as error:
            damage.append(f"record {number} is not a result of `tracelens check --json`: {error}")
    if damage:
        yield TracelensError(f"{log.name}: {some(damage, separator='; ')}")


def _with_text_labels(record: dict[str, Any]) -> dict[str, Any]:
    """Whoever adds a label to saved results is likely to write "trial": 1."""
    if not isinstance(labels := record.get("labels"), dict):
        return record
    return record | {"labels": {name: one if isinstance(one, str) else encode(one) for name, one in labels.items()}}
