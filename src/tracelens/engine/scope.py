"""The names that a suite's expressions can use."""

from typing import Any

from tracelens.engine.facts import Facts
from tracelens.evidence.model import Evidence
from tracelens.suite.callview import CallView
from tracelens.suite.expressions import Unavailable, Unknown
from tracelens.suite.model import Suite
from tracelens.suite.templates import Template
from tracelens.trace.model import Trace


def base_scope(evidence: Evidence) -> dict[str, Any]:
    return {"inputs": evidence.inputs, "truth": evidence.truth}


def run_scope(suite: Suite, evidence: Evidence, facts: Facts | None = None) -> dict[str, Any]:
    """With no run, what depends on one is unknown."""
    missing = Unknown(incompleteness(facts.trace) if facts else "depends on the run")
    scope = base_scope(evidence) | dict.fromkeys(("calls", "said", "answer"), missing)
    if facts and not any(gap.at_end for gap in facts.trace.gaps):
        scope["answer"] = facts.trace.answer or Unknown("the log holds no answer of the agent's")
    if facts and not facts.trace.gaps:
        scope["said"] = [said.text for said in facts.trace.messages if said.role == "agent" and said.parent is None]
        scope["calls"] = [CallView(call, facts) for call in facts.trace.calls if not call.is_housekeeping]
    return with_named(scope, suite.let)


def with_named(scope: dict[str, Any], let: dict[str, Template]) -> dict[str, Any]:
    """Adds the values of a `let` to the scope. Each sees those before it."""
    for name, template in let.items():
        try:
            scope[name] = template.bind(scope)
        except Unavailable as missing:
            scope[name] = Unknown(str(missing))
    return scope


def incompleteness(trace: Trace) -> str:
    return f"the log is incomplete: {trace.gaps[0].reason}" if trace.gaps else ""
