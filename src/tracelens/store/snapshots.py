"""A RunResult frozen in the store, so that every reviewer sees the same, needs no files and runs no code."""

import zlib
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from tracelens.engine.places import assign_places
from tracelens.errors import TracelensError
from tracelens.evidence.model import Evidence, Rows
from tracelens.jsondata import gc_paused
from tracelens.results.check import Check, CheckId
from tracelens.results.result import RunResult
from tracelens.store import tables
from tracelens.store.database import Store
from tracelens.suite.compare import ABSENT, Matcher, written
from tracelens.suite.model import Suite

# Of the suite and the evidence, only a name, a path and the state's rows would mean anything on another machine.
_KEPT_WHOLE: dict[str, Any] = {one.name: one.type for one in fields(RunResult) if one.name not in ("suite", "evidence")}


class _Recorded(Matcher):
    """A matcher that was read back from the store. It can be displayed, but cannot match anything."""

    def __init__(self, spelling: Any, phrase: str) -> None:
        self._spelling, self._phrase = spelling, phrase

    def written(self) -> Any:
        return self._spelling

    def __str__(self) -> str:
        return self._phrase


def freeze(result: RunResult) -> bytes:
    frozen = {name: getattr(result, name) for name in _KEPT_WHOLE}
    frozen["checks"] = [
        dict(
            asdict(check),
            id=check.id,
            evidence=result.evidence_digest(check) if check.place or check.is_flag else "",
            expected=written(check.expected),
            differences=[replace(d, expected=_packed(d.expected), actual=_packed(d.actual)) for d in check.differences],
        )
        for check in result.checks
    ]
    frozen["suite"], frozen["suite_path"] = result.suite.name, "/".join(result.suite.path.absolute().parts[-2:])
    frozen["state"] = {name: rows for name, rows in result.evidence.state.items() if isinstance(rows, list)}
    return zlib.compress(msgspec.json.encode(frozen, enc_hook=repr), 3)


def thaw(data: bytes) -> RunResult:
    with gc_paused():
        frozen = msgspec.json.decode(zlib.decompress(data), type=dict[str, msgspec.Raw])
        kinds = _KEPT_WHOLE | {"suite": str, "suite_path": str, "state": dict[str, Rows]}
        kinds["checks"] = list[dict[str, Any]]
        parts = {name: msgspec.json.decode(frozen[name], type=kinds[name]) for name in frozen.keys() & kinds.keys()}
        # A version 1 store has a check's key only as a part of its id.
        checks = [check | {"key": CheckId.parse(check["id"]).key} for check in parts["checks"]]
        parts["checks"] = msgspec.convert(checks, list[Check])
    suite = Suite(name=parts.pop("suite"), path=Path(parts.pop("suite_path")))
    result = RunResult(suite=suite, evidence=Evidence(state=parts.pop("state")), **parts)
    for difference in (difference for check in result.checks for difference in check.differences):
        difference.expected, difference.actual = _unpacked(*difference.expected), _unpacked(*difference.actual)
    assign_places(result.checks, result.trace)  # a version 1 store has none
    return result


def load_result(store: Store, snapshot: str) -> RunResult:
    try:
        return thaw(store.rows(tables.snapshots, key=snapshot)[0].data)
    except (LookupError, TypeError, zlib.error, msgspec.DecodeError) as error:
        raise TracelensError(f"{store.location}: the review store holds a damaged run: {error}") from None


def _packed(value: Any) -> tuple[Any, ...]:
    if value is ABSENT:
        return ()
    return (written(value), str(value)) if isinstance(value, Matcher) else (written(value),)


def _unpacked(value: Any = ABSENT, phrase: str | None = None) -> Any:
    return value if phrase is None else _Recorded(value, phrase)
