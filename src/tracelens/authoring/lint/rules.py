"""Finds the rules and conditions that would come out the same in every run."""

import ast
from collections.abc import Iterator

from tracelens.authoring.lint.findings import Finding, finding
from tracelens.authoring.lint.static import accepts, covers, is_always_required, tools_named
from tracelens.suite.expressions import FROM_TRACE, tree
from tracelens.suite.model import Rule, Suite
from tracelens.suite.schema import listed
from tracelens.suite.templates import Template


def settled(condition: Template) -> bool | None:
    """The value of a condition, if it is the same in every run."""
    if not condition.names:
        return bool(condition.bind({}))
    return tree.settled(condition.expressions[0].parsed.tree)


def rule_findings(suite: Suite) -> Iterator[Finding]:
    for entry in suite.entries():
        if settled(entry.when) is False:
            message = "its when is never true, so it is never checked"
            yield finding("never-fails", entry, ("when",), message, "correct the condition, or remove the entry")
        if entry.origin.critical and entry.origin.severity == "warn":
            message = "it can only warn, so critical has no effect"
            yield finding("ambiguous", entry, ("critical",), message, "remove critical, or severity")
    for rule in suite.rules:
        yield from _expectation(rule)
        yield from _judged(rule)
        yield from _python(suite, rule)
        if rule.spec.never:
            yield from _exceptions_to_a_ban(rule)
        # These matter only if the rule is sure to be asked about a call that succeeded.
        if rule.when.raw is True and "ok" in listed(rule.spec.status or "ok"):
            yield from _neighbours(rule)
            yield from _ban(suite, rule) if rule.spec.never else ()


def _expectation(rule: Rule) -> Iterator[Finding]:
    if rule.expect is None:
        return
    suggestion = "compare something from the run: call, calls or answer"
    value = settled(rule.expect)
    is_about_the_run = rule.each or rule.spec.each_message or (rule.expect.names | rule.when.names) & FROM_TRACE
    if value:
        yield finding("never-fails", rule, ("expect",), "expect is true in every run", suggestion)
    elif value is False and rule.when.raw is True:  # with a when, it is a way to say that this must not happen
        suggestion = "to forbid these calls, write never: true" if rule.each else suggestion
        yield finding("never-passes", rule, ("expect",), "expect is false in every run", suggestion)
    elif "truth" in rule.expect.names and not is_about_the_run:
        message = "expect looks only at the truth, so nothing that the agent does can fail it"
        yield finding("never-fails", rule, ("expect",), message, suggestion)


def _judged(rule: Rule) -> Iterator[Finding]:
    if rule.about and not rule.about.names & FROM_TRACE:
        message = "about holds nothing from the run, so the judge gives every run the same answer"
        suggestion = 'show it what the agent did or said, as in about: "{{ answer }}"'
        yield finding("never-fails", rule, ("judge", "about"), message, suggestion)


def _python(suite: Suite, rule: Rule) -> Iterator[Finding]:
    """The file is only read. A function that is imported or decorated could be anything, and is passed over."""
    if rule.python is None:
        return
    name, path = rule.python.name, rule.python.path
    for node in ast.parse(suite.files[path] or b"").body:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) or node.name != name or node.decorator_list:
            continue
        if isinstance(node, ast.AsyncFunctionDef) or not accepts(node, 1):
            message = f"{name} must be a plain function of one argument"
            yield Finding(str(path), node.lineno, "invalid", message, f"write def {name}(run)")
        elif not any(isinstance(one, ast.Yield | ast.YieldFrom | ast.Return) for one in ast.walk(node)):
            message = f"{name} neither yields nor returns, so it reports no failure"
            yield Finding(str(path), node.lineno, "never-fails", message, "yield Failure(message, at=call)")


def _neighbours(rule: Rule) -> Iterator[Finding]:
    for key, neighbour, end in (("preceded_by", rule.preceded_by, "first"), ("followed_by", rule.followed_by, "last")):
        if rule.each and neighbour and rule.each.covers(neighbour.tools) and covers(rule.where, neighbour.where):
            message = f"each {neighbour.tools} call that could satisfy it is held to it too, so the {end} always fails"
            yield finding(
                "never-passes", rule, (key,), message, f"name another tool in {key}, or narrow each with where"
            )


def _exceptions_to_a_ban(rule: Rule) -> Iterator[Finding]:
    for key in ("expect", "preceded_by", "followed_by"):
        if getattr(rule, key):
            message = f"never: true fails every such call or message, so {key} cannot let one pass"
            yield finding("never-passes", rule, (key,), message, f"remove never, or {key}")


def _ban(suite: Suite, rule: Rule) -> Iterator[Finding]:
    if rule.each is None:
        message = f"it forbids every message from the {rule.spec.each_message}"
        yield finding("never-passes", rule, ("never",), message, "pick out the forbidden messages with when")
        return
    for step in suite.steps:
        tools = tools_named(step)
        carried = step.where | step.named_args
        if tools and is_always_required(step, suite) and rule.each.covers(tools) and covers(rule.where, carried):
            message = (
                f"it forbids the call that step {step.id} (line {step.origin.line}) requires, so no run passes both"
            )
            yield finding("never-passes", rule, ("never",), message, "narrow the rule with where, or remove the step")
