"""Every finding about one suite."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from tracelens.authoring.lint.evidence import database_findings, evidence_findings
from tracelens.authoring.lint.findings import Finding, invalid
from tracelens.authoring.lint.overlaps import Overlaps
from tracelens.authoring.lint.rules import rule_findings
from tracelens.authoring.lint.steps import step_findings
from tracelens.authoring.lint.subject import Subject
from tracelens.authoring.premises import Premises
from tracelens.engine.materialize import materialize
from tracelens.engine.scope import run_scope
from tracelens.errors import SuiteError
from tracelens.suite.expressions import Unavailable, Unknown
from tracelens.suite.loading import load_suite


def lint(name: str, premises: Premises | None = None) -> list[Finding]:
    """By file and line. Raises TracelensError only if the suite cannot be found or opened, or an input is bad."""
    try:
        subject = Subject(load_suite(name))
    except SuiteError as error:
        return [invalid(problem) for problem in error.problems]
    passes: list[Callable[[Subject], Iterable[Finding]]] = [
        _whole_suite,
        step_findings,
        Overlaps,
        rule_findings,
        evidence_findings,
        lambda subject: database_findings(subject, premises and premises.database),
        lambda subject: _expansion(subject, premises or Premises()),
    ]
    findings: list[Finding] = []
    for find in passes:
        try:
            for finding in find(subject):
                findings.append(finding)
        except SuiteError as error:
            findings += map(invalid, error.problems)
    return sorted(dict.fromkeys(findings), key=lambda finding: (finding.file, finding.line))


def _whole_suite(subject: Subject) -> Iterator[Finding]:
    suite = subject.suite
    suggestion = "add a step, or draft some with `tracelens init`"
    if not suite.entries() and not suite.allow.patterns:
        yield subject.finding("never-passes", None, (), "the suite names no tool, so any call fails it", suggestion)
    elif not suite.entries() and "*" in suite.allow.patterns:
        yield subject.finding("never-fails", None, (), "the suite allows every tool and asks for nothing", suggestion)
    for n, routes in enumerate(suite.routes):
        if len({frozenset(route) for route in routes}) < len(routes):
            yield subject.finding(
                "ambiguous", None, ("routes", n), "two of these routes have the same steps", "remove one"
            )


def _expansion(subject: Subject, premises: Premises) -> Iterator[Finding]:
    """What shows only once values are filled in, as far as they are known."""
    suite = subject.suite
    evidence = premises.evidence(suite)
    if premises.run_truth and suite.truth_script and isinstance(evidence.truth, Unknown):
        yield subject.finding(
            "invalid", None, ("truth",), evidence.truth.reason, "correct the script, or what it calls"
        )
    scope = run_scope(suite, evidence)
    for entry in (*suite.rules, *suite.state):
        for template in entry.templates():
            try:
                with suppress(Unavailable):
                    template.bind(scope | {name: Unknown("from the run") for name in template.names - scope.keys()})
            except SuiteError as error:
                yield from map(invalid, error.problems)
    for bundle in materialize(suite, scope).values():
        if not bundle.copies and not bundle.left_out and bundle.step.for_each and bundle.step.for_each.names:
            message = "for_each gives no items with these inputs, so there are no copies"
            yield subject.finding(
                "note", bundle.step, ("for_each",), message, "check that the truth is not empty by mistake"
            )
