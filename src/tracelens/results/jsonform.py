"""A RunResult as the line that `tracelens check --json` prints, and back. docs/ci.md lists the fields."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType

from tracelens.evidence.model import Evidence
from tracelens.jsondata import in_pieces
from tracelens.masking import mask, masked
from tracelens.results.check import LAYERS, Check, CheckId, Family, Kind, Place, Status
from tracelens.results.judging import Answer, Question, Ruling
from tracelens.results.result import Heading, RunResult, group_roots
from tracelens.suite.model import Origin, Suite
from tracelens.suite.references import ALLOWLIST_ID, REDUNDANCY_ID
from tracelens.suite.schema import Layer, Severity
from tracelens.trace.model import Gap, Trace

VERSION = 1
_KIND_OF_ID = {ALLOWLIST_ID: "allowlist", REDUNDANCY_ID: "redundancy"}
_QUESTION_NOT_SAVED = Question("", None, None)


class _CheckFields(Struct, omit_defaults=True, gc=False):
    id: str
    kind: Kind
    layer: Layer
    status: Status
    message: str
    calls: list[int]
    roots: Sequence[str]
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


class ResultFields(Heading, Struct, kw_only=True, tag_field="tracelens_result", tag=VERSION):
    verdict: Status
    layers: dict[Layer, Status]
    roots: list[str]
    incomplete: list[str] = []
    truth_delay: float | None = None
    checks: list[_CheckFields]


def to_json(result: RunResult) -> bytes:
    """One line, without its line break."""
    return b"".join(json_parts(result))


def json_parts(result: RunResult) -> Iterator[bytes]:
    """That line, a batch of checks at a time, so that a large run need not be held in both forms."""
    group_of = {root.id: group.roots[0].id for group in result.groups for root in group.roots}
    fields = ResultFields(
        **result.heading(),
        course=result.course,
        verdict=result.verdict,
        layers=result.layers,
        roots=[root.id for root in result.roots],
        incomplete=[mask(gap.reason) for gap in result.trace.gaps],
        truth_delay=result.truth_delay,
        checks=[],
    )
    fields.labels = masked(fields.labels)
    return in_pieces(fields, (_fields_of(check, result, group_of) for check in result.checks))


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
    group_of = {check.id: check.group for check in saved.checks if check.group}
    result.groups = group_roots(result.roots, result.checks, lambda root: group_of.get(root.id, root.id))
    result.warnings = [check for check in result.checks if check.status == "warn"]
    return result


def _check_of(saved: _CheckFields) -> Check:
    entry, key, _ = CheckId.parse(saved.id)
    origin = Origin(entry, saved.layer, critical=saved.critical, severity=saved.severity)
    check = Check(origin, saved.kind, saved.status, saved.message, key, saved.calls, recovered=saved.recovered)
    if check.id != saved.id:
        raise msgspec.ValidationError(f"{saved.id!r} is not the id of a check of the kind {saved.kind!r}")
    if saved.judged:
        check.rulings = [Ruling(_QUESTION_NOT_SAVED, answer) for answer in saved.judged]
    if check.is_flag:
        check.roots, check.fold, check.because = saved.roots, saved.fold, saved.because
        check.place, check.counted_as, check.evidence = saved.place or None, saved.family, saved.evidence or "not saved"
    return check


def _unlisted_roots(saved: ResultFields) -> Iterator[_CheckFields]:
    """People cut `checks` down to keep saved results small. What failed must not be lost with them."""
    listed = {check.id for check in saved.checks} if saved.roots else ()
    failing = [layer for layer in LAYERS if saved.layers.get(layer) == "fail"]
    for root in saved.roots:
        if root not in listed:
            kind = CheckId.parse(root).kind or _KIND_OF_ID.get(root, "rule")
            yield _CheckFields(root, msgspec.convert(kind, Kind), (failing or LAYERS)[-1], "fail", "", [], [root])
