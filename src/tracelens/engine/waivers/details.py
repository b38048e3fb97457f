"""The extra facts about a failure, such as exit codes, that must match for a waiver to apply.

They are kept apart from the evidence digest, because adding to that digest would make every stored tag stale.
"""

from collections import Counter
from typing import Any

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.rules import calls_digest
from tracelens.engine.materialize import Link
from tracelens.jsondata import digest
from tracelens.results.check import Check
from tracelens.results.result import RunResult
from tracelens.suite.callview import CallView
from tracelens.suite.expressions import Unknown, followed
from tracelens.suite.model import Rule
from tracelens.suite.templates import paths_read


def note_details(result: RunResult, run: Context) -> None:
    """Identical failures of a rule are numbered, so that to waive one is not to waive all."""
    flags = [check for check in result.checks if check.is_flag and not check.restates_missing_call]
    if not flags:
        return
    details, seen = _Details(run), Counter[object]()
    for check in flags:
        own = digest([run.trace.calls[index].exit_code for index in check.calls], details.behind(check))
        failure = (check.origin.id, result.evidence_digest(check), own) if check.kind == "rule" else check
        check.details = digest(own, seen[failure])
        seen[failure] += 1


class _Details:
    def __init__(self, run: Context) -> None:
        self._run = run
        self._rules = {rule.id: rule for rule in run.suite.rules}
        self._paths: dict[Rule, list[tuple[str, ...]]] = {}
        self._of_run: dict[tuple[str, ...], str] = {}
        self._of_link: dict[Link, str] = {}
        self._missing = {c.shortfall: c for bundle in run.plan.values() for c in bundle.copies if c.is_short}

    def behind(self, check: Check) -> list[str]:
        if copy := self._missing.get(check):
            return [self._calls_so_far(link) for link in copy.needs]
        if check.kind != "rule" or not (rule := self._rules.get(check.origin.id)):
            return []
        if rule not in self._paths:
            self._paths[rule] = sorted(
                paths_read(filter(None, (rule.when, rule.expect)), self._run.suite.let | rule.let)
            )
        return [self._value(path, check) for path in self._paths[rule]]

    def _calls_so_far(self, link: Link) -> str:
        """A digest of the calls of a step, and of all the steps that it builds on."""
        if not self._of_link:
            for bundle in self._run.plan.values():  # in dependency order
                for copy in bundle.copies:
                    made = sorted({digest(call.tool, call.args) for call in copy.successes or copy.calls})
                    self._of_link[copy] = digest(made, [self._of_link[other] for other in copy.needs])
                self._of_link[bundle] = digest(sorted(self._of_link[copy] for copy in bundle.copies))
        return self._of_link[link]

    def _value(self, path: tuple[str, ...], check: Check) -> str:
        run = self._run
        if path[0] == "call":
            # Positions and timings differ between runs that fail in just the same way.
            if not check.calls or path[1:2] in ((), ("index",), ("turn",), ("duration",)):
                return ""
            return digest(_look_up(CallView(run.trace.calls[check.calls[0]], run.facts), path[1:]))
        if path[0] == "message":
            at = check.place.message if check.place else None
            return "" if at is None else digest(run.trace.messages[at].text)
        if path[0] == "calls":
            return run.shared(calls_digest)
        if path not in self._of_run:
            said = [(message.role, message.text) for message in run.trace.messages] if path[0] == "messages" else None
            self._of_run[path] = digest(said or _look_up(run.scope, path))
        return self._of_run[path]


def _look_up(value: Any, path: tuple[str, ...]) -> Any:
    value, _ = followed(value, path)
    return None if isinstance(value, Unknown | CallView) else value
