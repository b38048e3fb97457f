"""An evaluation frozen in the store, so that every reviewer sees the same, needs no files and runs no code."""

import zlib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tracelens.evidence.model import Evidence, Rows
from tracelens.jsondata import gc_paused
from tracelens.results.result import Check, Evaluation
from tracelens.suite.compare import ABSENT, Matcher, written
from tracelens.suite.model import Suite
from tracelens.trace.model import Trace


class _Snapshot(Struct):
    trace: Trace
    suite: str
    suite_path: str
    """Its folder and file. The rest would mean nothing on another machine."""
    checks: list[Check]
    owners: dict[int, str]
    labels: dict[str, str]
    state: dict[str, Rows]


class _Recorded(Matcher):
    """A matcher that can be shown, and no longer run."""

    def __init__(self, spelling: Any, phrase: str) -> None:
        self._spelling, self._phrase = spelling, phrase

    def written(self) -> Any:
        return self._spelling

    def __str__(self) -> str:
        return self._phrase


def freeze(evaluation: Evaluation) -> bytes:
    suite = evaluation.suite
    checks = [
        replace(
            check,
            expected=written(check.expected),
            differences=[replace(d, expected=_packed(d.expected), actual=_packed(d.actual)) for d in check.differences],
        )
        for check in evaluation.checks
    ]
    snapshot = _Snapshot(
        trace=evaluation.trace,
        suite=suite.name,
        suite_path="/".join(suite.path.absolute().parts[-2:]),
        checks=checks,
        owners=evaluation.owners,
        labels=evaluation.labels,
        state={name: rows for name, rows in evaluation.evidence.state.items() if isinstance(rows, list)},
    )
    return zlib.compress(msgspec.json.encode(snapshot, enc_hook=repr), 3)


def thaw(data: bytes) -> Evaluation:
    """Its suite has only a name and a path."""
    with gc_paused():
        snapshot = msgspec.json.decode(zlib.decompress(data), type=_Snapshot)
    for difference in (difference for check in snapshot.checks for difference in check.differences):
        difference.expected, difference.actual = _unpacked(*difference.expected), _unpacked(*difference.actual)
    suite = Suite(name=snapshot.suite, path=Path(snapshot.suite_path))
    evidence = Evidence(state=dict(snapshot.state))
    return Evaluation(snapshot.trace, suite, evidence, snapshot.checks, snapshot.owners, snapshot.labels)


def _packed(value: Any) -> tuple[Any, ...]:
    if value is ABSENT:
        return ()
    return (written(value), str(value)) if isinstance(value, Matcher) else (written(value),)


def _unpacked(value: Any = ABSENT, phrase: str | None = None) -> Any:
    return value if phrase is None else _Recorded(value, phrase)
