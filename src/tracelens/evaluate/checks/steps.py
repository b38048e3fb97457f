"""The five checks on each copy of a step: presence, arguments, execution, order and count."""

from collections import defaultdict
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

from tracelens.evaluate.checks.wording import arguments, ending, numbered
from tracelens.evaluate.materialize import ALL_ARGUMENTS, Copy, Link, Plan, active_copies
from tracelens.evaluate.result import Check, Kind, Status
from tracelens.evaluate.scope import incompleteness
from tracelens.suite.compare import ABSENT, Difference, carries, field_differences
from tracelens.suite.model import Step
from tracelens.suite.toolset import ToolIndex, ToolSet
from tracelens.text import plural, some
from tracelens.trace.model import Call, Trace


class _Before(NamedTuple):
    """What a link's calls mean for the copies that follow it."""

    last: tuple[Call, str] | None
    """The call that came back last, and its copy's id."""
    unanswered: tuple[Call, str] | None
    unknown: str
    next_index: int


class StepChecks:
    def __init__(self, plan: Plan, trace: Trace, strays: list[Call]) -> None:
        self._plan, self._trace, self._strays = plan, trace, strays
        self._gap = incompleteness(trace)
        self._before: dict[Link, _Before] = {}
        self._missing_at: dict[Copy, int] = {}

    def decide(self) -> None:
        """Fills in each copy's checks."""
        self._spread_doubt()
        for bundle in self._plan.values():
            kinds = kinds_of(bundle.step)
            for copy in bundle.copies:
                if bundle.off_route or copy.unknown:
                    status: Status = "n/a" if bundle.off_route or (copy.inapplicable and not self._gap) else "undecided"
                    for kind in kinds:
                        _add(copy, kind, status, "another route was taken" if bundle.off_route else copy.unknown)
                elif copy.calls:
                    self._made(copy, kinds)
                else:
                    self._missing(copy, kinds)

    def _spread_doubt(self) -> None:
        """A copy is in doubt if its calls could be an unknown copy's, or a call without arguments could be its."""
        copies = active_copies(self._plan)
        unknown = list({copy.step: copy for copy in copies if copy.unknown}.values())
        blind = [call for call in self._trace.calls if not call.args_known]
        if not unknown and not blind:
            return
        index = ToolIndex(copy.tools for copy in copies)
        blinded = {tools: call for call in blind for tools in index.holding(call)}
        for copy in copies:
            if copy.where and copy.tools in blinded:
                copy.unknown = f"the log does not hold the arguments of call {blinded[copy.tools].index}"
            for other in unknown:
                where = other.where if other.key is None else {}
                if any(call in other.tools and carries(where, call.args) for call in copy.calls):
                    copy.unknown = f"its calls could be those of {other.step.id}: {other.unknown}"

    def _missing(self, copy: Copy, kinds: list[Kind]) -> None:
        wanted = f"{copy.tools}({arguments(copy.where)})" if copy.where else str(copy.tools)
        status: Status = "undecided" if self._gap else "fail" if copy.step.least else "n/a"
        if copy.step.least:
            presence = _add(copy, "presence", status, self._gap or f"expected a call to {wanted}; none was made")
            presence.expected = {"call": str(copy.tools), "where": copy.where, "args": copy.args}
            at = max((self._summary(link).next_index for link in copy.links), default=0)
            presence.missing_at = self._missing_at[copy] = at
        else:
            _add(copy, "presence", "pass", "optional, and not called")
        for kind in kinds[1:]:
            _add(
                copy,
                kind,
                "n/a" if kind == "count" and not self._gap else status,
                self._gap or f"{wanted} was not called",
            )

    def _made(self, copy: Copy, kinds: list[Kind]) -> None:
        successes = copy.successes
        _add(copy, "presence", "pass", "called", copy.calls)
        may_fail = not copy.step.least and copy.step.spec.failed == "ignore" and not self._gap
        if may_fail and all(call.status in ("error", "denied") for call in copy.calls):
            for kind in kinds[1:]:
                _add(copy, kind, "n/a", "optional, and its failed calls are ignored", copy.calls)
            return
        if "arguments" in kinds:
            self._arguments(copy, successes or copy.calls[-1:])
        self._execution(copy, successes)
        if "order" in kinds:
            self._order(copy, (successes or copy.calls)[-1])
        self._count(copy, successes)

    def _arguments(self, copy: Copy, calls: list[Call]) -> None:
        if copy.inapplicable:
            _add(copy, "arguments", "undecided" if self._gap else "n/a", self._gap or copy.inapplicable, calls)
            return
        found = [(call, differing) for call in calls if (differing := argument_differences(copy, call))]
        check = _add(copy, "arguments", "pass", "as expected", [call for call, _ in found] or calls)
        check.expected = copy.args
        if found:
            check.differences = [difference for _, differing in found for difference in differing]
            conclude(check)
        # A missing call could be a wrong one, or the good retry of a failed one.
        if self._gap and (check.status == "pass" or calls[0].status != "ok"):
            check.status, check.message, check.differences = "undecided", self._gap, []
        elif self._gap and check.status == "undecided":
            check.differences.append(Difference((), None, None, undecided=self._gap))

    def _execution(self, copy: Copy, successes: list[Call]) -> None:
        last = copy.calls[-1]
        if successes:
            failed = [call for call in copy.calls if call.status != "ok" and call.issued < successes[-1].issued]
            message = f"recovered after call {failed[-1].index} {ending(failed[-1])}" if failed else "succeeded"
            _add(copy, "execution", "pass", message, copy.calls).recovered = bool(failed)
        elif not copy.step.most:
            _add(copy, "execution", "n/a", "no call is meant to succeed", copy.calls)
        elif self._gap or any(call.status == "pending" for call in copy.calls):
            _add(copy, "execution", "undecided", self._gap or "the log has no result for its call", copy.calls)
        else:
            message = f"expected {last.tool} to succeed; call {last.index} {ending(last)}"
            _add(copy, "execution", "fail", message, copy.calls)

    def _order(self, copy: Copy, call: Call) -> None:
        late, doubt = [], self._gap
        for link in copy.links:
            before = self._summary(link)
            doubt = doubt or before.unknown
            if before.last and not before.last[0].returned_before(call):
                late.append(before.last)
            elif before.unanswered and before.unanswered[0].issued >= call.issued:
                late.append(before.unanswered)
            elif before.unanswered:
                doubt = doubt or f"the log does not say when call {before.unanswered[0].index} came back"
        if late and not self._gap:
            other, owner = late[0]
            how = (
                "before" if call.issued < other.issued else "together with" if call.issued == other.issued else "during"
            )
            message = f"expected after {owner} came back; call {call.index} was issued {how} its call {other.index}"
            check = _add(copy, "order", "fail", message, [call, *(other for other, _ in late)])
            check.expected = {"after": [owner for _, owner in late]}
        else:
            _add(copy, "order", "undecided" if doubt else "pass", doubt or "in order", [call])

    def _count(self, copy: Copy, successes: list[Call]) -> None:
        least, most, made = copy.step.least, copy.step.most, len(successes)
        unanswered = len(copy.calls) > made and sum(call.status == "pending" for call in copy.calls)
        could_be = inf if self._gap else made + unanswered
        if made > most or 0 < made <= could_be < least:
            bounds = f"at least {least}" if most == inf else str(least) if least == most else f"{least} to {most}"
            got = f"{plural(made, 'successful call')} to {successes[0].tool}"
            message = f"expected {bounds}, got {got}: {numbered(successes)}"
            at_fault_first = successes[int(min(most, made)) :] + successes[: int(min(most, made))]
            _add(copy, "count", "fail", message, at_fault_first).expected = {"count": bounds}
        elif could_be > most or (made < least <= could_be and (made or self._gap)):
            _add(copy, "count", "undecided", self._gap or "the log has no result for one of its calls", copy.calls)
        else:
            _add(
                copy, "count", "pass" if made else "n/a", "as many as expected" if made else "none succeeded", successes
            )

    @cached_property
    def _misaimed(self) -> dict[Copy, list[Call]]:
        """Where a tool has one missing call and one stray, the stray stands for it in `order`."""
        missing: dict[ToolSet, list[Copy]] = defaultdict(list)
        for copy in active_copies(self._plan) if self._strays else ():
            if copy.step.least and not copy.calls:
                missing[copy.tools].append(copy)
        index, strays = ToolIndex(missing), defaultdict[ToolSet, list[Call]](list)
        for call in (call for call in self._strays if call.status == "ok"):
            for tools in index.holding(call):
                strays[tools].append(call)
        return {missing[tools][0]: calls for tools, calls in strays.items() if len(calls) == len(missing[tools]) == 1}

    def _summary(self, link: Link) -> _Before:
        if link not in self._before:
            calls = [(call, copy.id) for copy in link.copies for call in copy.calls or self._misaimed.get(copy, ())]
            self._before[link] = _Before(
                max(
                    (one for one in calls if one[0].returned is not None),
                    key=lambda one: one[0].returned or 0,
                    default=None,
                ),
                max((one for one in calls if one[0].returned is None), key=lambda one: one[0].issued, default=None),
                next((copy.unknown for copy in link.copies if copy.unknown and not copy.inapplicable), ""),
                max([0, *(call.index + 1 for call, _ in calls), *(self._missing_at.get(c, 0) for c in link.copies)]),
            )
        return self._before[link]


def kinds_of(step: Step) -> list[Kind]:
    """A check that could not fail is not made."""
    kinds: dict[Kind, Any] = {
        "presence": True,
        "arguments": step.args or step.spec.exact,
        "execution": True,
        "order": step.needs or step.after,
        "count": True,
    }
    return [kind for kind, applies in kinds.items() if applies]


def argument_differences(copy: Copy, call: Call) -> list[Difference]:
    if not call.args_known:
        return [
            Difference((), copy.args, ABSENT, undecided=f"the log does not hold the arguments of call {call.index}")
        ]
    found = field_differences(copy.args, call.args)
    if copy.step.spec.exact and ALL_ARGUMENTS not in copy.args:
        named = copy.args.keys() | copy.where.keys()
        found += [Difference((name,), ABSENT, value) for name, value in call.args.items() if name not in named]
    return found


def conclude(check: Check) -> None:
    """Sets a check's status and message from its differences. One certain difference outweighs any doubt."""
    certain = [difference for difference in check.differences if not difference.undecided]
    check.status = "fail" if certain else "undecided" if check.differences else "pass"
    if check.differences:
        check.message = some(certain or check.differences, separator="; ")


def _add(copy: Copy, kind: Kind, status: Status, message: str, calls: list[Call] | None = None) -> Check:
    indexes = [call.index for call in calls] if calls else []
    check = copy.checks[kind] = Check(f"{copy.id}.{kind}", kind, copy.step.origin, status, message, indexes)
    return check
