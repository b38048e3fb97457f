"""The extra facts about a failure, such as exit codes, that must match for a waiver to apply.

They are kept apart from the evidence digest, because adding to that digest would make every stored tag stale.
"""

from collections import Counter
from functools import cache, lru_cache, partial
from typing import Any

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.rules import SUBJECTS, calls_digest
from tracelens.engine.materialize import Link
from tracelens.jsondata import digest
from tracelens.results.check import Check
from tracelens.results.result import RunResult
from tracelens.suite.callview import CallView
from tracelens.suite.expressions import Unknown, followed
from tracelens.suite.model import Rule, Suite
from tracelens.suite.templates import paths_read


def note_details(result: RunResult, run: Context) -> None:
    """Identical failures of a rule are numbered, so that to waive one is not to waive all."""
    flags = [check for check in result.checks if check.is_flag and not check.restates_missing_call]
    if not flags:
        return
    short = {copy.shortfall: copy for bundle in run.plan.values() for copy in bundle.copies if copy.is_short}
    rules, of_the_run = {rule.id: rule for rule in run.suite.rules}, cache(partial(_of_the_run, run))
    seen = Counter[object]()
    for check in flags:
        if check.kind == "rule":
            paths = _paths(rules[check.origin.id], run.suite)
            behind = [_of_subject(check, run, path) if path[0] in SUBJECTS else of_the_run(path) for path in paths]
        else:
            behind = [run.shared(_calls_so_far)[link] for link in short[check].needs] if check in short else []
        own = digest([run.trace.calls[index].exit_code for index in check.calls], behind)
        failure = (check.origin.id, result.evidence_digest(check), own) if check.kind == "rule" else check
        check.details = digest(own, seen[failure])
        seen[failure] += 1


def _calls_so_far(run: Context) -> dict[Link, str]:
    """A digest of the calls of each step, and of all the steps that it builds on."""
    digests: dict[Link, str] = {}
    for bundle in run.plan.values():  # in dependency order
        for copy in bundle.copies:
            made = sorted({digest(call.tool, call.args) for call in copy.successes or copy.calls})
            digests[copy] = digest(made, [digests[other] for other in copy.needs])
        digests[bundle] = digest(sorted(digests[copy] for copy in bundle.copies))
    return digests


@lru_cache(maxsize=4096)
def _paths(rule: Rule, suite: Suite) -> list[tuple[str, ...]]:
    return sorted(paths_read(filter(None, (rule.when, rule.expect)), suite.let | rule.let))


def _of_subject(check: Check, run: Context, path: tuple[str, ...]) -> str:
    if path[0] == "message":
        at = check.place.message if check.place else None
        return "" if at is None else digest(run.trace.messages[at].text)
    # Positions and timings differ between runs that fail in just the same way.
    if not check.calls or path[1:2] in ((), ("index",), ("turn",), ("duration",)):
        return ""
    return digest(_look_up(CallView(run.trace.calls[check.calls[0]], run.facts), path[1:]))


def _of_the_run(run: Context, path: tuple[str, ...]) -> str:
    if path[0] == "calls":
        return run.shared(calls_digest)
    said = [(message.role, message.text) for message in run.trace.messages] if path[0] == "messages" else None
    return digest(said or _look_up(run.scope, path))


def _look_up(value: Any, path: tuple[str, ...]) -> Any:
    value, _ = followed(value, path)
    return None if isinstance(value, Unknown | CallView) else value
