"""An evaluation frozen in the store, so that every reviewer sees the same, needs no files and runs no code."""

import zlib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tracelens.evaluate.result import Check, Evaluation
from tracelens.evidence.model import Evidence
from tracelens.jsondata import gc_paused
from tracelens.suite.compare import ABSENT, written
from tracelens.suite.model import Suite
from tracelens.suite.toolset import toolset
from tracelens.trace.model import Trace


class _Snapshot(Struct):
    trace: Trace
    suite: str
    suite_path: str
    checks: list[Check]
    owners: dict[int, str]
    labels: dict[str, str]
    truth_at: float | None
    state_at: float | None


def freeze(evaluation: Evaluation) -> bytes:
    suite, evidence = evaluation.suite, evaluation.evidence
    checks = [
        replace(
            check,
            expected=written(check.expected),
            differences=[replace(d, expected=written(d.expected), actual=written(d.actual)) for d in check.differences],
        )
        for check in evaluation.checks
    ]
    parts = suite.name, str(suite.path.absolute()), checks, evaluation.owners, evaluation.labels
    snapshot = _Snapshot(evaluation.trace, *parts, evidence.truth_at, evidence.state_at)
    return zlib.compress(msgspec.json.encode(snapshot, enc_hook=repr), 3)


def thaw(data: bytes) -> Evaluation:
    """Its suite has only a name and a path, and its matchers are as the suite wrote them."""
    with gc_paused():
        snapshot = msgspec.json.decode(zlib.decompress(data), type=_Snapshot)
    for difference in (difference for check in snapshot.checks for difference in check.differences):
        difference.expected, difference.actual = _absent(difference.expected), _absent(difference.actual)
    suite = Suite(
        name=snapshot.suite,
        description="",
        path=Path(snapshot.suite_path),
        inputs={},
        truth_script=None,
        steps=[],
        rules=[],
        state=[],
        routes=[],
        allow=toolset(),
        writes=None,
        error_when=None,
    )
    evidence = Evidence(truth_at=snapshot.truth_at, state_at=snapshot.state_at)
    return Evaluation(snapshot.trace, suite, evidence, snapshot.checks, snapshot.owners, snapshot.labels)


def _absent(value: Any) -> Any:
    return ABSENT if value == written(ABSENT) else value
