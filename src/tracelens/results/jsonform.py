"""A RunResult as the line that `tracelens check --json` prints, and back. docs/ci.md lists the fields."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType, field

from tracelens.evidence.model import Evidence
from tracelens.masking import mask, masked
from tracelens.results.check import LAYERS, Check, CheckId, Family, Kind, Place, Status
from tracelens.results.judging import Answer, Question, Ruling
from tracelens.results.result import ErrorCounts, RunResult
from tracelens.suite.model import Origin, Suite
from tracelens.suite.references import ALLOWLIST_ID, REDUNDANCY_ID
from tracelens.suite.schema import Layer, Severity
from tracelens.trace.model import Gap, Trace, Usage

VERSION = 1
_BATCH = 1000
_QUESTION_NOT_SAVED = Question("", None, None)


class _CheckFields(Struct, omit_defaults=True, gc=False):
    id: str
    kind: Kind
    layer: Layer
    status: Status
    message: str
    calls: list[int]
    roots: list[str]
    critical: bool = False
    recovered: bool = False
    severity: Severity = "fail"
    judged: list[Answer] = []
    place: Place | UnsetType | None = UNSET
    fold: str = ""
    because: str = ""
    family: Family | None = None
    group: str = ""
    evidence: str = ""


class ResultFields(Struct, kw_only=True):
    tracelens_result: int = VERSION
    run: str
    source: str = ""
    key: str = ""
    course: str = ""
    content: str = ""
    suite: str = ""
    suite_digest: str = ""
    full_suite_digest: str = ""
    labels: dict[str, str] = {}
    verdict: Status
    layers: dict[Layer, Status]
    roots: list[str]
    incomplete: list[str] = []
    tool_errors: dict[str, ErrorCounts] = {}
    usage: Usage = field(default_factory=Usage)
    duration: float | None = None
    truth_delay: float | None = None
    checks: list[_CheckFields]


def to_json(result: RunResult) -> bytes:
    """One line, without its line break."""
    return b"".join(json_parts(result))


def json_parts(result: RunResult) -> Iterator[bytes]:
    """That line, a batch of checks at a time, so that a large run need not be held in both forms."""
    trace = result.trace
    group_of = {root.id: group.roots[0].id for group in result.groups for root in group.roots}
    fields = ResultFields(
        run=trace.run,
        source=result.source,
        key=trace.key,
        course=result.course,
        content=result.content,
        suite=result.suite.name,
        suite_digest=result.suite_digest,
        full_suite_digest=result.full_suite_digest,
        labels=masked(result.labels),
        verdict=result.verdict,
        layers=result.layers,
        roots=[root.id for root in result.roots],
        incomplete=[mask(gap.reason) for gap in trace.gaps],
        tool_errors=result.tool_errors,
        usage=trace.usage,
        duration=trace.duration,
        truth_delay=result.truth_delay,
        checks=[],
    )
    yield msgspec.json.encode(fields).removesuffix(b"]}")
    for start in range(0, len(result.checks), _BATCH):
        batch = [_fields_of(check, result, group_of) for check in result.checks[start : start + _BATCH]]
        yield b"," * bool(start) + msgspec.json.encode(batch)[1:-1]
    yield b"]}"


def _fields_of(check: Check, result: RunResult, group_of: dict[str, str]) -> _CheckFields:
    origin = check.origin
    fields = _CheckFields(
        check.id,
        check.kind,
        origin.layer,
        check.status,
        check.message,
        check.calls,
        check.roots,
        origin.critical,
        check.recovered,
        origin.severity,
    )
    if check.rulings:
        fields.judged = [ruling.answer for ruling in check.rulings]
    if check.is_flag:
        fields.place, fields.fold, fields.because = check.place, check.fold, check.because
        if check.is_root or check.status == "warn":
            fields.family, fields.group = check.family, group_of.get(check.id, "")
            fields.evidence = result.evidence_digest(check)
    return fields


def from_json(data: dict[str, Any]) -> RunResult:
    """From a decoded line. Raises msgspec.ValidationError if it is not a result."""
    saved = msgspec.convert(data, ResultFields)
    gaps = [Gap(reason) for reason in saved.incomplete]
    trace = Trace(run=saved.run, key=saved.key, format="", usage=saved.usage, duration=saved.duration, gaps=gaps)
    result = RunResult(
        trace,
        Suite(name=saved.suite, path=Path()),
        Evidence(),
        [*map(_check_of, saved.checks), *map(_check_of, _unlisted_roots(saved))],
        labels=saved.labels,
        source=saved.source,
        content=saved.content,
        suite_digest=saved.suite_digest,
        full_suite_digest=saved.full_suite_digest,
        tool_errors=saved.tool_errors,
        truth_delay=saved.truth_delay,
    )
    result.course, listed = saved.course, result.layers
    result.unlisted = {layer: status for layer, status in saved.layers.items() if listed[layer] not in (status, "fail")}
    result.layers = listed | result.unlisted
    # Without the run's calls and messages, places cannot be put in order again.
    rank = {root: position for position, root in enumerate(saved.roots)}
    result.roots = sorted((one for one in result.checks if one.is_root), key=lambda root: rank.get(root.id, len(rank)))
    result.warnings = [check for check in result.checks if check.status == "warn"]
    return result


def _check_of(saved: _CheckFields) -> Check:
    origin = Origin(CheckId.parse(saved.id).entry, saved.layer, critical=saved.critical, severity=saved.severity)
    check = Check(saved.id, saved.kind, origin, saved.status, saved.message, saved.calls)
    if saved.roots or saved.recovered or saved.judged:
        check.roots, check.recovered = saved.roots, saved.recovered
        check.rulings = [Ruling(_QUESTION_NOT_SAVED, answer) for answer in saved.judged]
    if check.is_flag:
        check.place, check.fold, check.because = saved.place or None, saved.fold, saved.because
        check.counted_as, check.group = saved.family, saved.group or saved.id
        check.evidence = saved.evidence or "not saved"
    return check


def _unlisted_roots(saved: ResultFields) -> Iterator[_CheckFields]:
    """People cut `checks` down to keep saved results small. What failed must not be lost with them."""
    listed = {check.id for check in saved.checks} if saved.roots else ()
    failing = [layer for layer in LAYERS if saved.layers.get(layer) == "fail"]
    for root in saved.roots:
        if root not in listed:
            kind = CheckId.parse(root).kind or {ALLOWLIST_ID: "allowlist", REDUNDANCY_ID: "redundancy"}.get(
                root, "rule"
            )
            yield _CheckFields(root, msgspec.convert(kind, Kind), (failing or LAYERS)[-1], "fail", "", [], [root])
