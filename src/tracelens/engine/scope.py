"""The names that a suite's expressions can use."""

from typing import Any

from tracelens.engine.facts import Facts
from tracelens.errors import SuiteError
from tracelens.evidence.model import Evidence
from tracelens.suite.expressions import OF_THE_RUN, Unavailable, Unknown
from tracelens.suite.expressions.selections import SELECTIONS
from tracelens.suite.model import Suite
from tracelens.suite.runview import RunView
from tracelens.suite.templates import Template
from tracelens.suite.truth_paths import misspelt_truth


def base_scope(evidence: Evidence) -> dict[str, Any]:
    return {"inputs": evidence.inputs, "truth": evidence.truth}


def run_scope(suite: Suite, evidence: Evidence, facts: Facts | None = None) -> dict[str, Any]:
    """With no run, what depends on one is unknown."""
    if problems := list(dict.fromkeys(misspelt_truth(suite, evidence.truth))):
        raise SuiteError(*problems)
    scope, run = base_scope(evidence), RunView(facts) if facts else None
    scope[SELECTIONS] = {}
    for name in OF_THE_RUN & suite.names_used:
        try:
            scope[name] = getattr(run, name) if run else Unknown("depends on the run")
        except Unavailable as missing:
            scope[name] = Unknown(str(missing))
    return with_named(scope, suite.let)


def with_named(scope: dict[str, Any], let: dict[str, Template]) -> dict[str, Any]:
    """Adds the values of a `let` to the scope. Each sees those before it."""
    for name, template in let.items():
        try:
            scope[name] = template.bind(scope)
        except Unavailable as missing:
            scope[name] = Unknown(str(missing))
    return scope
