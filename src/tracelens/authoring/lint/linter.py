"""Runs all of lint's checks on one suite."""

from collections.abc import Iterator

from tracelens.authoring.lint.evidence import database_findings, evidence_findings
from tracelens.authoring.lint.findings import Finding, finding, invalid
from tracelens.authoring.lint.overlaps import overlap_findings
from tracelens.authoring.lint.rules import rule_findings
from tracelens.authoring.lint.steps import step_findings
from tracelens.authoring.premises import Premises
from tracelens.engine.materialize import materialize
from tracelens.engine.scope import run_scope
from tracelens.errors import SuiteError
from tracelens.suite.expressions import Unavailable, Unknown
from tracelens.suite.loading import load_suite
from tracelens.suite.model import Suite


def lint(name: str, premises: Premises | None = None) -> list[Finding]:
    """By file and line. Raises TracelensError only if the suite cannot be found or opened, or an input is bad."""
    try:
        suite = load_suite(name)
    except SuiteError as error:
        return [invalid(problem) for problem in error.problems]
    premises = premises or Premises()
    findings: list[Finding] = []
    for found in (
        _whole_suite(suite),
        step_findings(suite),
        overlap_findings(suite),
        rule_findings(suite),
        evidence_findings(suite),
        database_findings(suite, premises.given.database),
        _expansion(suite, premises),
    ):
        try:
            findings.extend(found)  # those before an error are kept
        except SuiteError as error:
            findings += map(invalid, error.problems)
    return sorted(dict.fromkeys(findings), key=lambda one: (one.file, one.line))


def _whole_suite(suite: Suite) -> Iterator[Finding]:
    suggestion = "add a step, or draft some with `tracelens init`"
    if not suite.entries() and not suite.allow.patterns:
        yield finding("never-passes", suite, (), "the suite names no tool, so any call fails it", suggestion)
    elif not suite.entries() and "*" in suite.allow.patterns:
        yield finding("never-fails", suite, (), "the suite allows every tool and asks for nothing", suggestion)
    for n, routes in enumerate(suite.routes):
        if len({frozenset(route) for route in routes}) < len(routes):
            yield finding("ambiguous", suite, ("routes", n), "two of these routes have the same steps", "remove one")


def _expansion(suite: Suite, premises: Premises) -> Iterator[Finding]:
    """What shows only once values are filled in, as far as they are known."""
    evidence = premises.evidence(suite)
    if premises.run_truth and suite.truth_script and isinstance(evidence.truth, Unknown):
        yield finding("invalid", suite, ("truth",), evidence.truth.reason, "correct the script, or what it calls")
    scope = run_scope(suite, evidence)
    for entry in (*suite.rules, *suite.state):
        for template in entry.templates():
            try:
                template.bind(scope | {name: Unknown("from the run") for name in template.names - scope.keys()})
            except Unavailable:
                continue
            except SuiteError as error:
                yield from map(invalid, error.problems)
    for bundle in materialize(suite, scope).values():
        if not bundle.copies and not bundle.left_out and bundle.step.for_each and bundle.step.for_each.names:
            message = "for_each gives no items with these inputs, so there are no copies"
            yield finding("note", bundle.step, ("for_each",), message, "check that the truth is not empty by mistake")
