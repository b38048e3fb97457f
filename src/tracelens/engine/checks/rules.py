"""Rules: invariants over whatever calls were made."""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from typing import Any

from msgspec import to_builtins

from tracelens.engine.checks.wording import arguments, brief, ending, no_result, wanted_call
from tracelens.engine.facts import Facts
from tracelens.engine.scope import incompleteness, with_named
from tracelens.errors import SuiteError
from tracelens.jsondata import digest, fingerprint
from tracelens.results.check import Check, Family, Status
from tracelens.suite.callview import CallView, no_arguments
from tracelens.suite.compare import carries
from tracelens.suite.expressions import Unavailable
from tracelens.suite.index import PatternIndex
from tracelens.suite.model import Neighbour, Rule, bind_all
from tracelens.suite.schema import listed
from tracelens.suite.toolset import ToolIndex, ToolSet
from tracelens.text import clip
from tracelens.trace.model import Call

_Scopes = dict[Check, tuple[Call, dict[str, Any]]]


class RuleChecks:
    def __init__(self, rules: list[Rule], scope: dict[str, Any], facts: Facts) -> None:
        self._base, self._facts, self._trace = scope, facts, facts.trace
        self._gap = incompleteness(facts.trace)
        index = ToolIndex(tools for rule in rules for tools in rule.toolsets())
        self._calls_to = index.sort_calls(facts.trace.calls if rules else [])
        self._likely = self._likely_calls(rules)

    def _likely_calls(self, rules: list[Rule]) -> dict[Rule, list[Call]]:
        """The calls that could meet each rule's `where`, found without trying every rule on every call."""
        wheres: dict[ToolSet, dict[Rule, dict[str, Any]]] = defaultdict(dict)
        for rule in rules:
            with suppress(Unavailable, SuiteError):  # these count only if the rule's `when` lets it be decided
                if rule.each and rule.where:
                    wheres[rule.each][rule] = bind_all(rule.where, self._base)
        likely: dict[Rule, list[Call]] = {rule: [] for of_tools in wheres.values() for rule in of_tools}
        for tools, of_tools in wheres.items():
            rivals, index = list(of_tools), PatternIndex(list(of_tools.values()))
            for call in self._calls_to[tools]:
                for n in index.candidates(call.args) if call.args_known else range(len(rivals)):
                    likely[rivals[n]].append(call)
        return likely

    @cached_property
    def _calls_digest(self) -> str:
        """Makes a tag on a rule about all the calls go stale when they change."""
        calls = (call for call in self._trace.calls if not call.is_housekeeping)
        return digest([(call.tool, call.args, call.status, call.result_text) for call in calls])

    def decide(self, rule: Rule) -> list[Check]:
        about_the_run = {name: value for name, value in rule.let.items() if "call" not in value.names}
        scope, whole = with_named(dict(self._base), about_the_run), _check(rule, rule.id)
        try:
            if "call" not in rule.when.names and not rule.when.bind(scope):
                return []
            if rule.each is None:
                self._expect(whole, rule, scope, "")
                return [whole]
            checks = self._each(rule, scope)
        except Unavailable as missing:
            return [_set(whole, "undecided", str(missing))]
        if self._gap:  # the missing part may hold more calls that the rule is about
            return [*checks, _set(whole, "undecided", self._gap)]
        return checks or [_set(whole, "pass" if rule.spec.never else "n/a", "no such call was made")]

    def _each(self, rule: Rule, base: dict[str, Any]) -> list[Check]:
        assert rule.each is not None
        where, statuses = bind_all(rule.where, base), listed(rule.spec.status)
        about_the_call = {name: value for name, value in rule.let.items() if "call" in value.names}
        checks, still_open = [], _Scopes()
        for call in self._likely.get(rule, self._calls_to[rule.each]):
            doubt = ""
            if statuses and call.status not in statuses:
                if call.status != "pending" or "ok" not in statuses:
                    continue
                doubt = no_result(call)
            if where and not call.args_known:
                doubt = no_arguments(call)
            elif not carries(where, call.args):
                continue
            scope = with_named({**base, "call": CallView(call, self._facts)}, about_the_call)
            try:
                if not rule.when.bind(scope):
                    continue
            except Unavailable as missing:
                doubt = str(missing)
            check = _check(rule, f"{rule.id}[{call.index}]", call)
            checks.append(check)
            if doubt:
                _set(check, "undecided", doubt)
            elif rule.spec.never:
                what = "was made" if call.status == "ok" else ending(call).rstrip(".")
                self._fail(check, rule, scope, f"{brief(call)} {what}; expected no such call")
            else:
                self._expect(check, rule, scope, f" for {brief(call)}")
                still_open[check] = call, scope
        if rule.preceded_by:
            self._neighbours(rule, rule.preceded_by, still_open, before=True)
        if rule.followed_by:
            self._neighbours(rule, rule.followed_by, still_open, before=False)
        return checks

    def _expect(self, check: Check, rule: Rule, scope: dict[str, Any], subject: str) -> None:
        if rule.expect is None:
            return
        try:
            if rule.expect.bind(scope):
                return
        except Unavailable as missing:
            _set(check, "undecided", str(missing))
            return
        (expression,) = rule.expect.expressions
        values = check.expected["values"] = expression.values_in(scope)
        if "calls" in rule.expect.names:
            check.expected["of calls"] = self._calls_digest
        found = f"got {arguments(values)}" if values else "it is false"
        self._fail(check, rule, scope, f"expected {clip(expression.source, 160)}{subject}; {found}")

    def _neighbours(self, rule: Rule, neighbour: Neighbour, scopes: _Scopes, *, before: bool) -> None:
        wheres: dict[Check, dict[str, Any]] = {}
        for check, (_, scope) in scopes.items():
            try:
                if check.status != "fail":
                    wheres[check] = bind_all(neighbour.where, scope)
            except Unavailable as missing:
                _set(check, "undecided", str(missing))
        others = self._calls_to[neighbour.tools]
        succeeded = [call for call in others if call.status == "ok"]
        unanswered = [call for call in others if call.status == "pending"]
        # Of the calls that would do, only the one furthest to the right side matters.
        best = _first_carrying(wheres, sorted(succeeded, key=lambda c: (c.returned or 0) if before else -c.issued))
        possible = _first_carrying(wheres, sorted(unanswered, key=lambda c: c.issued if before else -c.issued))
        blind = next((no_arguments(call) for call in succeeded + unanswered if not call.args_known), "")
        for check, where in wheres.items():
            (call, scope), found, maybe = scopes[check], best.get(check), possible.get(check)
            if found:
                check.calls.append(found.index)
            if found and (found.returned_before(call) if before else call.returned_before(found)):
                continue
            if doubt := self._doubt(call, maybe, before) or (blind if where else ""):
                _set(check, "undecided", doubt)
                continue
            side = "before" if before else "after"
            seen = f"call {found.index} came too {'late' if before else 'early'}" if found else "there was none"
            check.expected["sought"] = {"call": str(neighbour.tools), "where": where}
            sought = wanted_call(neighbour.tools, where)
            self._fail(check, rule, scope, f"expected a successful {sought} {side} {brief(call)}; {seen}")

    def _doubt(self, call: Call, unanswered: Call | None, before: bool) -> str:
        """Why the neighbour that the log does not show may have been there all the same."""
        if any(gap.tick < call.issued or not before for gap in self._trace.gaps):
            return self._gap
        if unanswered and (unanswered.issued < call.issued if before else unanswered.issued > call.issued):
            return no_result(unanswered)
        return "" if before or call.returned is not None else no_result(call)

    def _fail(self, check: Check, rule: Rule, scope: dict[str, Any], message: str) -> None:
        # A tag or a waiver holds only while the values that picked the call out stay the same.
        if "call" in rule.when.names and (values := rule.when.expressions[0].values_in(scope)):
            check.expected["when"] = values
        with suppress(Unavailable):
            message = clip(" ".join(str(rule.message.bind(scope)).split()), 400) if rule.message else message
        _set(check, "fail", message)


def _first_carrying(wheres: dict[Check, dict[str, Any]], calls: list[Call]) -> dict[Check, Call]:
    """For each check, the first of the calls that meets its `where`. The calls pass through an index once."""
    if not calls:
        return {}
    alike: dict[bytes, list[Check]] = defaultdict(list)
    for check, where in wheres.items():
        alike[fingerprint(where)].append(check)
    groups = list(alike.values())
    index = PatternIndex([wheres[group[0]] for group in groups])
    first: dict[Check, Call] = {}
    for call in calls:
        for group in (groups[n] for n in index.candidates(call.args)):
            if group[0] not in first and carries(wheres[group[0]], call.args):
                first.update(dict.fromkeys(group, call))
    return first


def _check(rule: Rule, check_id: str, call: Call | None = None) -> Check:
    spec = rule.spec
    asked = {
        "expect": spec.expect,
        "never": spec.never,
        "preceded_by": spec.preceded_by,
        "followed_by": spec.followed_by,
    }
    expected = {name: to_builtins(value) for name, value in asked.items() if value}
    calls = [call.index] if call else []
    return Check(check_id, "rule", rule.origin, "pass", "holds", calls, expected=expected, counted_as=_family(rule))


def _family(rule: Rule) -> Family:
    if rule.preceded_by:
        return "order"
    if rule.followed_by:
        return "missing"
    return "data" if rule.expect and rule.origin.layer != "trajectory" else "rule"


def _set(check: Check, status: Status, message: str) -> Check:
    check.status, check.message = status, message
    return check
