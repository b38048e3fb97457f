"""The checks that a suite expands to, with their links."""

from collections.abc import Iterator
from math import inf
from typing import Any

from msgspec import Struct

from tracelens.engine.checks.steps import kinds_of
from tracelens.engine.engine import paired_plan
from tracelens.engine.facts import Facts
from tracelens.engine.materialize import Bundle, Copy, Link, Plan, linked, materialize
from tracelens.engine.scope import run_scope
from tracelens.evidence.model import Evidence
from tracelens.results.check import NAMED_BY_ENTRY_ALONE, Kind
from tracelens.suite.compare import written
from tracelens.suite.expressions import Scope, Unavailable
from tracelens.suite.matchers import NotKnown
from tracelens.suite.model import Entry, Rule, StateQuery, Suite
from tracelens.suite.references import ALLOWLIST_ID, REDUNDANCY_ID
from tracelens.suite.schema import DEMANDS, Layer
from tracelens.suite.templates import Template
from tracelens.text import one_line, plural, show
from tracelens.trace.model import Trace

VERSION = 1
_ABOUT = {"presence": ("call", "where"), "arguments": ("args",), "execution": (), "order": (), "count": ("count",)}
"""The parts of what a copy expects that each of its checks is about."""


class Planned(Struct, kw_only=True):
    """A copy of a step, a step's scope, a rule, a state query, or a check on the whole run."""

    id: str
    kinds: list[Kind]
    layer: Layer = "trajectory"
    line: int | None = None
    expected: dict[str, Any] = {}
    """What is not known without a run, or without the truth, stays as the suite writes it."""
    needs: list[str] = []
    after: list[str] = []
    """A link is a copy's id, or ID[*] for every copy of a step."""
    not_expanded: str = ""

    def check_ids(self) -> list[str]:
        return [f"{self.id}.{kind}" if kind not in NAMED_BY_ENTRY_ALONE else self.id for kind in self.kinds]


def expand(suite: Suite, evidence: Evidence, trace: Trace | None = None) -> list[Planned]:
    """With a trace, the steps that take their items from its results are expanded too."""
    scope = run_scope(suite, evidence, Facts(trace, suite) if trace else None)
    plan = paired_plan(trace, suite, evidence) if trace else materialize(suite, scope)
    final: list[Rule | StateQuery] = [*suite.rules, *suite.state]
    return [
        *(planned for bundle in plan.values() for planned in _step(bundle)),
        Planned(id=ALLOWLIST_ID, kinds=["allowlist"], expected={"allow": suite.allow.patterns}),
        Planned(id=REDUNDANCY_ID, kinds=["redundancy"]),
        *(_final(entry, plan, scope) for entry in final if _is_included(entry, scope)),
    ]


def _name(link: Link) -> str:
    return link.id if isinstance(link, Copy) else link.step.id + ("[*]" if link.step.for_each else "")


def _filled(values: dict[str, Any], templates: dict[str, Template] | Template) -> Any:
    if isinstance(templates, Template):
        return templates.raw if any(isinstance(value, NotKnown) for value in values.values()) else written(values)
    return {
        name: templates[name].raw if isinstance(value, NotKnown) else written(value) for name, value in values.items()
    }


def _step(bundle: Bundle) -> Iterator[Planned]:
    step = bundle.step
    origin: dict[str, Any] = {"layer": step.origin.layer, "line": step.origin.line}
    for copy in bundle.copies:
        expected = {
            "call": step.call.raw if copy.unknown else str(copy.tools),
            "where": _filled(copy.where, step.where),
            "args": _filled(copy.args, step.args),
            "count": {"min": step.least, "max": None if step.most == inf else step.most},
        }
        yield Planned(
            id=_name(bundle) if copy.key is None else copy.id,
            kinds=kinds_of(step),
            expected=expected,
            needs=list(map(_name, copy.needs)),
            after=list(map(_name, copy.after)),
            not_expanded=copy.unknown,
            **origin,
        )
    if bundle.copies or step.for_each:
        yield Planned(id=step.id, kinds=["scope"], **origin)


def _is_included(entry: Entry, scope: Scope) -> bool:
    try:
        return not entry.when.names <= scope.keys() or bool(entry.when.bind(scope))
    except Unavailable:
        return True


def _final(entry: Rule | StateQuery, plan: Plan, scope: Scope) -> Planned:
    planned = Planned(id=entry.id, kinds=["rule"], layer=entry.origin.layer, line=entry.origin.line)
    planned.needs = list(map(_name, linked(plan, entry.needs)))
    if isinstance(entry, StateQuery):
        try:
            rows = written(entry.rows.bind(scope))
        except Unavailable:
            rows = entry.rows.raw
        planned.kinds, planned.expected = ["state"], {"query": entry.spec.query, "rows": rows}
        return planned
    asked = ("each", "each_message", "where", "status", *DEMANDS)
    given = entry.spec.model_dump()
    planned.expected = {name: given[name] for name in asked if given[name]}
    if entry.each or entry.spec.each_message:
        planned.id = f"{entry.id}[*]"
        planned.not_expanded = f"there is one check for each such {'call' if entry.each else 'message'} in a run"
    return planned


def expansion_json(suite: Suite, expansion: list[Planned]) -> dict[str, Any]:
    checks = [
        {
            "id": check_id,
            "kind": kind,
            "layer": planned.layer,
            "line": planned.line,
            "expected": {name: planned.expected[name] for name in _ABOUT.get(kind, planned.expected)},
            "needs": planned.needs,
            "after": planned.after,
            "not_expanded": planned.not_expanded or None,
        }
        for planned in expansion
        for kind, check_id in zip(planned.kinds, planned.check_ids(), strict=True)
    ]
    return {"tracelens_expansion": VERSION, "suite": suite.name, "checks": checks}


def expansion_lines(suite: Suite, expansion: list[Planned]) -> Iterator[str]:
    for planned in expansion:
        ids = planned.check_ids()
        title = ids[0] if len(ids) == 1 else f"{planned.id}.{{{','.join(planned.kinds)}}}"
        yield one_line(title, 200) + ("" if planned.layer == "trajectory" else f"  ({planned.layer})")
        facts = {**planned.expected, "needs": ", ".join(planned.needs), "after": ", ".join(planned.after)}
        for name, value in facts.items():
            if (value or name == "rows") and value != {"min": 1, "max": 1}:
                yield f"    {name:<6} {one_line(value if isinstance(value, str) else show(value, 150), 150)}"
        if planned.not_expanded:
            yield f"    not expanded: {one_line(planned.not_expanded, 200)}"
    total, left = sum(len(planned.kinds) for planned in expansion), sum(bool(p.not_expanded) for p in expansion)
    more = f"; {left:,} marked not expanded may give more" if left else ""
    yield f"\n{suite.name}: {plural(total, 'check')}{more}"
