"""Rules: invariants over whatever calls were made."""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from typing import Any

from msgspec import to_builtins

from tracelens.evaluate.checks.wording import arguments, brief, ending
from tracelens.evaluate.facts import Facts
from tracelens.evaluate.result import Check, Status
from tracelens.evaluate.scope import incompleteness, with_named
from tracelens.jsondata import digest, fingerprint
from tracelens.suite.callview import CallView
from tracelens.suite.compare import carries
from tracelens.suite.expressions import Unavailable, Unknown
from tracelens.suite.index import PatternIndex
from tracelens.suite.model import Neighbour, Rule, bind_all
from tracelens.suite.schema import listed
from tracelens.suite.templates import Template
from tracelens.text import clip
from tracelens.trace.model import Call

_Scopes = dict[Check, tuple[Call, dict[str, Any]]]


class RuleChecks:
    def __init__(self, scope: dict[str, Any], facts: Facts) -> None:
        self._base, self._facts, self._trace = scope, facts, facts.trace
        self._gap = incompleteness(facts.trace)

    @cached_property
    def _calls_digest(self) -> str:
        """Makes a tag on a rule about all the calls go stale when they change."""
        return digest([(call.tool, call.args, call.status) for call in self._trace.calls if not call.is_housekeeping])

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
        for call in self._trace.calls:
            if (statuses and call.status not in statuses) or call not in rule.each:
                continue
            if call.args_known and not carries(where, call.args):
                continue
            scope = with_named({**base, "call": CallView(call, self._facts)}, about_the_call)
            try:
                if not rule.when.bind(scope):
                    continue
                doubt = (
                    f"the log does not hold the arguments of call {call.index}" if where and not call.args_known else ""
                )
            except Unavailable as missing:
                doubt = str(missing)
            check = _check(rule, f"{rule.id}[{call.index}]", call)
            checks.append(check)
            if doubt:
                _set(check, "undecided", doubt)
            elif rule.spec.never:
                what = f", which {ending(call)}" if call.status != "ok" else ""
                self._fail(check, rule, scope, f"expected no such call; got {brief(call)}{what}")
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
            if not rule.expect.bind(scope):
                values = _values_in(rule.expect, scope)
                code = clip(" ".join(rule.expect.raw.strip().strip("{}").split()), 160)
                found = f"got {arguments(values)}" if values else "it is false"
                check.expected = {**check.expected, "values": values}
                if "calls" in rule.expect.names:
                    check.expected["of calls"] = self._calls_digest
                self._fail(check, rule, scope, f"expected {code}{subject}; {found}")
        except Unavailable as missing:
            _set(check, "undecided", str(missing))

    def _neighbours(self, rule: Rule, neighbour: Neighbour, scopes: _Scopes, *, before: bool) -> None:
        """Indexes what each call asks for, and passes the run's calls through that once."""
        asking: dict[bytes, list[Check]] = defaultdict(list)
        wanted: dict[bytes, dict[str, Any]] = {}
        for check, (_, scope) in scopes.items():
            if check.status != "fail":
                try:
                    where = bind_all(neighbour.where, scope)
                except Unavailable as missing:
                    _set(check, "undecided", str(missing))
                    continue
                asking[key := fingerprint(where)].append(check)
                wanted[key] = where
        keys, index = list(wanted), PatternIndex(list(wanted.values()))
        others = [call for call in self._trace.calls if call.status == "ok" and call in neighbour.tools]
        best: dict[bytes, Call] = {}
        for other in sorted(others, key=lambda call: call.returned or 0) if before else reversed(others):
            for key in (keys[n] for n in index.candidates(other.args)):
                if key not in best and carries(wanted[key], other.args):
                    best[key] = other
        blind = next((f"the log does not hold the arguments of call {c.index}" for c in others if not c.args_known), "")
        for key, checks in asking.items():
            for check in checks:
                (call, scope), found = scopes[check], best.get(key)
                if found and (found.returned_before(call) if before else call.returned_before(found)):
                    check.calls.append(found.index)
                elif doubt := self._doubt(call, before) or (blind if wanted[key] else ""):
                    _set(check, "undecided", doubt)
                else:
                    side = "before" if before else "after"
                    seen = f"call {found.index} came too {'late' if before else 'early'}" if found else "there was none"
                    sought = f"{neighbour.tools}({arguments(wanted[key])})" if wanted[key] else str(neighbour.tools)
                    check.expected["sought"] = {"call": str(neighbour.tools), "where": wanted[key]}
                    self._fail(check, rule, scope, f"expected a successful {sought} {side} {brief(call)}; {seen}")

    def _doubt(self, call: Call, before: bool) -> str:
        if any(gap.tick < call.issued or not before for gap in self._trace.gaps):
            return self._gap
        return "" if before or call.returned is not None else f"the log has no result for call {call.index}"

    def _fail(self, check: Check, rule: Rule, scope: dict[str, Any], message: str) -> None:
        with suppress(Unavailable):
            message = clip(" ".join(str(rule.message.bind(scope)).split()), 400) if rule.message else message
        _set(check, "fail", message)


def _check(rule: Rule, check_id: str, call: Call | None = None) -> Check:
    spec = rule.spec
    asked = {
        "expect": spec.expect,
        "never": spec.never,
        "preceded_by": spec.preceded_by,
        "followed_by": spec.followed_by,
    }
    expected = {name: to_builtins(value) for name, value in asked.items() if value}
    return Check(check_id, "rule", rule.origin, "pass", "holds", [call.index] if call else [], expected=expected)


def _set(check: Check, status: Status, message: str) -> Check:
    check.status, check.message = status, message
    return check


def _values_in(template: Template, scope: dict[str, Any]) -> dict[str, Any]:
    """The values that an expression names, to show why it is false."""
    values = {}
    for path in template.expressions[0].paths:
        value, depth = scope, 0
        with suppress(LookupError, TypeError, Unavailable):
            for name in path:
                value, depth = value[name], depth + 1
        is_calls = isinstance(value, list) and value and isinstance(value[0], CallView)
        if depth and not is_calls and not isinstance(value, CallView | Unknown):
            values[".".join(path[:depth])] = value
    return values
