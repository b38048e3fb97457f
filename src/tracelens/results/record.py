"""An evaluation as the line that `tracelens check --json` prints. Reports are made from this and nothing else."""

from collections import defaultdict
from typing import Literal

from msgspec import Struct, field

from tracelens.engine.tool_errors import tool_errors
from tracelens.evidence.timing import truth_delay
from tracelens.jsondata import digest
from tracelens.results.judging import Answer
from tracelens.results.result import Check, Evaluation, Kind, Status
from tracelens.suite.schema import Layer, RuleSpec
from tracelens.text import one_line
from tracelens.trace.model import Usage

VERSION = 1

Family = Literal["data", "missing", "allowlist", "surplus", "order", "rule"]
FAMILY_OF_KIND: dict[Kind, Family] = {
    "arguments": "data",
    "state": "data",
    "presence": "missing",
    "execution": "missing",
    "allowlist": "allowlist",
    "redundancy": "surplus",
    "count": "surplus",
    "scope": "surplus",
    "order": "order",
    "rule": "rule",
}


class CheckRecord(Struct, omit_defaults=True, gc=False):
    id: str
    kind: Kind
    layer: Layer
    status: Status
    message: str
    calls: list[int]
    roots: list[str]
    critical: bool = False
    recovered: bool = False
    judged: list[Answer] = []
    family: Family | None = None
    """Of a root."""
    group: str = ""
    """Of a root: the first root of those that are the same mistake in several copies of a step."""
    evidence: str = ""
    """Of a root: Evaluation.evidence_digest, which tells whether a reviewer's tag still applies."""


class ErrorCounts(Struct):
    """One tool's failed calls. An external one is also counted as recovered or unrecovered."""

    recovered: int = 0
    unrecovered: int = 0
    external: int = 0
    first: str = ""
    """What the first of them said."""


class RunRecord(Struct, kw_only=True):
    tracelens_result: int = VERSION
    run: str
    source: str = ""
    """The file, and the run's position in it if it holds several."""
    key: str = ""
    content: str = ""
    """A digest of the run itself. Distinct runs may share a key."""
    suite: str = ""
    suite_digest: str = ""
    labels: dict[str, str] = {}
    verdict: Status
    layers: dict[Layer, Status]
    roots: list[str]
    incomplete: list[str] = []
    tool_errors: dict[str, ErrorCounts] = {}
    usage: Usage = field(default_factory=Usage)
    duration: float | None = None
    truth_delay: float | None = None
    """Seconds from the end of the run to the taking of its truth."""
    checks: list[CheckRecord]


def run_record(evaluation: Evaluation, source: str = "") -> RunRecord:
    trace, suite = evaluation.trace, evaluation.suite
    errors = defaultdict[str, ErrorCounts](ErrorCounts)
    for error in tool_errors(evaluation):
        counts = errors["shell" if error.call.kind == "shell" else error.call.tool]
        counts.recovered += error.recovered
        counts.unrecovered += not error.recovered
        counts.external += error.external
        counts.first = counts.first or one_line(error.call.result_text)
    rules = {rule.id: rule.spec for rule in suite.rules}
    group_of = {root.id: group.roots[0].id for group in evaluation.groups for root in group.roots}
    return RunRecord(
        run=trace.run,
        source=source,
        key=trace.key,
        content=digest(
            trace.key, trace.started_at, trace.usage, [(call.tool, call.args, call.status) for call in trace.calls]
        ),
        suite=suite.name,
        suite_digest=digest([entry.spec for entry in (*suite.steps, *suite.rules, *suite.state)]),  # type: ignore[attr-defined]
        labels=evaluation.labels,
        verdict=evaluation.verdict,
        layers=evaluation.layers,
        roots=[root.id for root in evaluation.roots],
        incomplete=[gap.reason for gap in trace.gaps],
        tool_errors=dict(errors),
        usage=trace.usage,
        duration=trace.duration,
        truth_delay=truth_delay(evaluation.evidence),
        checks=[_check_record(check, evaluation, rules, group_of) for check in evaluation.checks],
    )


def _check_record(
    check: Check, evaluation: Evaluation, rules: dict[str, RuleSpec], group_of: dict[str, str]
) -> CheckRecord:
    origin = check.origin
    record = CheckRecord(
        check.id,
        check.kind,
        origin.layer,
        check.status,
        check.message,
        check.calls,
        check.roots,
        origin.critical,
        check.recovered,
    )
    if check.rulings:
        record.judged = [ruling.answer for ruling in check.rulings]
    if check.is_root:
        record.family = _family_of_rule(rules[origin.id]) if check.kind == "rule" else FAMILY_OF_KIND[check.kind]
        record.group, record.evidence = group_of[check.id], evaluation.evidence_digest(check)
    return record


def _family_of_rule(rule: RuleSpec) -> Family:
    if rule.preceded_by:
        return "order"
    if rule.followed_by:
        return "missing"
    return "data" if rule.expect and rule.layer != "trajectory" else "rule"
