"""Rules and conditions whose outcome is settled before any run."""

from collections.abc import Iterator

from tracelens.authoring.lint.findings import Finding
from tracelens.authoring.lint.subject import Subject, covers, tools_named
from tracelens.suite.expressions import FROM_TRACE, tree
from tracelens.suite.model import Rule
from tracelens.suite.schema import listed
from tracelens.suite.templates import Template


def settled(condition: Template) -> bool | None:
    """The value of a condition, if it is the same in every run."""
    if not condition.names:
        return bool(condition.bind({}))
    return tree.settled(condition.expressions[0].parsed.tree)


def rule_findings(subject: Subject) -> Iterator[Finding]:
    for entry in subject.suite.entries():
        if settled(entry.when) is False:
            yield subject.finding(
                "never-fails",
                entry,
                ("when",),
                "its when is never true, so it is never checked",
                "correct the condition, or remove the entry",
            )
    for rule in subject.suite.rules:
        yield from _expectation(subject, rule)
        yield from _neighbours(subject, rule)
        if rule.spec.never:
            yield from _ban(subject, rule)


def _expectation(subject: Subject, rule: Rule) -> Iterator[Finding]:
    if rule.expect is None:
        return
    suggestion = "compare something from the run: call, calls or answer"
    value = settled(rule.expect)
    if value:
        yield subject.finding("never-fails", rule, ("expect",), "expect is true in every run", suggestion)
    elif value is False and rule.when.raw is True:  # with a when, it is a way to say that this must not happen
        suggestion = "to forbid these calls, write never: true" if rule.each else suggestion
        yield subject.finding("never-passes", rule, ("expect",), "expect is false in every run", suggestion)
    elif "truth" in rule.expect.names and not (rule.expect.names | rule.when.names) & FROM_TRACE and not rule.each:
        yield subject.finding(
            "never-fails",
            rule,
            ("expect",),
            "expect looks only at the truth, so nothing that the agent does can fail it",
            suggestion,
        )


def _neighbours(subject: Subject, rule: Rule) -> Iterator[Finding]:
    if rule.each is None or rule.when.raw is not True or (rule.spec.status and "ok" not in listed(rule.spec.status)):
        return
    for key, neighbour, end in (("preceded_by", rule.preceded_by, "first"), ("followed_by", rule.followed_by, "last")):
        if neighbour and rule.each.covers(neighbour.tools) and covers(rule.where, neighbour.where):
            message = f"each {neighbour.tools} call that could satisfy it is held to it too, so the {end} always fails"
            yield subject.finding(
                "never-passes", rule, (key,), message, f"name another tool in {key}, or narrow each with where"
            )


def _ban(subject: Subject, rule: Rule) -> Iterator[Finding]:
    assert rule.each is not None
    for key in ("expect", "preceded_by", "followed_by"):
        if getattr(rule, key):
            message = f"never: true fails every such call, so {key} cannot let one pass"
            yield subject.finding("never-passes", rule, (key,), message, f"remove never, or {key}")
    if rule.when.raw is not True or (rule.spec.status and "ok" not in listed(rule.spec.status)):
        return
    for step in subject.suite.steps:
        tools = tools_named(step)
        carried = {**step.where, **step.args} if isinstance(step.args, dict) else step.where
        if tools and subject.is_always_required(step) and rule.each.covers(tools) and covers(rule.where, carried):
            message = (
                f"it forbids the call that step {step.id} (line {step.origin.line}) requires, so no run passes both"
            )
            yield subject.finding(
                "never-passes", rule, ("never",), message, "narrow the rule with where, or remove the step"
            )
