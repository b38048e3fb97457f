"""The five checks on each copy of a step: presence, arguments, execution, order and count.

Where the log has a gap, a check that the missing calls could change is undecided.
"""

from dataclasses import dataclass
from math import inf
from typing import Any

from tracelens.engine.actions import did
from tracelens.engine.checks.context import Context
from tracelens.engine.checks.sequence import Sequence
from tracelens.engine.checks.wording import ending, never_did, no_result, numbered, wanted_call
from tracelens.engine.materialize import ALL_ARGUMENTS, Copy, active_copies
from tracelens.engine.pairing.fitting import UnknownCopies
from tracelens.results.check import Check, Kind, Place, Status
from tracelens.suite.callview import no_arguments
from tracelens.suite.compare import ABSENT, Difference, field_differences
from tracelens.suite.model import Step
from tracelens.suite.toolset import ToolIndex
from tracelens.text import plural, some
from tracelens.trace.model import Call


@dataclass(frozen=True)
class StepCalls:
    step: Step

    def evaluate(self, run: Context) -> list[Check]:
        """Each copy also keeps its own checks, for the search for roots."""
        bundle, kinds, copies = run.plan[self.step.id], kinds_of(self.step), run.shared(_CopyChecker)
        for copy in bundle.copies:
            if bundle.off_route:
                _add_all(copy, kinds, "n/a", "another route was taken")
            elif copy.unknown:
                _add_all(copy, kinds, "n/a" if copy.inapplicable and not run.gap else "undecided", copy.unknown)
                copy.checks.presence.calls = [call.index for call in copy.calls]
            elif copy.calls:
                copies.made(copy, kinds)
            else:
                copies.missing(copy, kinds)
        return [check for copy in bundle.copies for check in copy.checks]


def _spread_doubt(run: Context) -> None:
    """A copy is in doubt if its calls could be an unknown copy's, or a call without arguments could be its."""
    unknown = UnknownCopies(run.plan)
    blind = [call for call in run.trace.calls if not call.args_known]
    if not unknown.copies and not blind:
        return
    copies = active_copies(run.plan)
    blinded = ToolIndex(copy.tools for copy in copies).sort_calls(blind)
    for copy in copies:
        if other := next(filter(None, map(unknown.claimant, copy.calls)), None):
            copy.unknown = f"its calls could be those of {other.step.id}: {other.unknown}"
        elif copy.where and copy.tools in blinded:
            copy.unknown = no_arguments(blinded[copy.tools][-1])


class _CopyChecker:
    def __init__(self, run: Context) -> None:
        _spread_doubt(run)
        self._gap, self._sequence = run.gap, run.shared(Sequence)

    def missing(self, copy: Copy, kinds: list[Kind]) -> None:
        wanted, is_required = wanted_call(copy.tools, copy.where), copy.step.least > 0
        if self._gap:
            _add_all(copy, kinds, "undecided", self._gap)
        elif is_required:
            _add_all(copy, kinds, "fail", f"{wanted} was not called")
            copy.checks.presence.message = f"{never_did(copy.tools, copy.where, wanted)}, which the task asks for"
            copy.checks.count.status = "n/a"
        else:
            _add_all(copy, kinds, "n/a", f"{wanted} was not called")
        if is_required:
            copy.checks.presence.expected = {"call": str(copy.tools), "where": copy.where, "args": copy.args}
            copy.checks.presence.missing_at = self._sequence.place_missing(copy)
            copy.checks.presence.place = None if self._gap else self._sequence.due(copy)
        else:
            _add(copy, "presence", "pass", "optional, and not called")

    def made(self, copy: Copy, kinds: list[Kind]) -> None:
        successes, unanswered = copy.successes, []
        if len(successes) == len(copy.calls):
            successes = copy.calls  # so that its checks share one list of calls
        else:
            unanswered = [call for call in copy.calls if call.status == "pending"]
        _add(copy, "presence", "pass", "called", copy.calls)
        may_fail = not copy.step.least and copy.step.spec.failed == "ignore"
        if may_fail and not (successes or unanswered or self._gap):
            _add_all(copy, kinds[1:], "n/a", "optional, and its failed calls are ignored", copy.calls)
            return
        if "arguments" in kinds:
            self._arguments(copy, successes, unanswered)
        self._execution(copy, successes, unanswered)
        if "order" in kinds:
            self._order(copy, copy.last_call)
        self._count(copy, successes, unanswered)

    def _arguments(self, copy: Copy, successes: list[Call], unanswered: list[Call]) -> None:
        calls = successes or [copy.last_call]
        if copy.inapplicable:
            _add(copy, "arguments", "undecided" if self._gap else "n/a", self._gap or copy.inapplicable, calls)
            return
        wrong, differences = [], []
        for call in calls:
            if found := _differences(copy, call):
                wrong.append(call)
                differences += found
        check = _add(copy, "arguments", "pass", "as expected", wrong or calls)
        check.expected = copy.args
        if wrong:
            check.differences = differences
            conclude(check)
        # A call that the log lacks could be a wrong one, or the good retry of a failed one.
        doubt = self._gap
        if successes and unanswered and not doubt:
            doubt = next((no_result(call) for call in unanswered if _differences(copy, call)), "")
        if doubt and (check.status == "pass" or not successes):
            check.status, check.message, check.differences = "undecided", doubt, ()
        elif doubt and check.status == "undecided":  # it must outlast a judge's approval
            check.differences = [*check.differences, Difference((), None, None, undecided=doubt)]

    def _execution(self, copy: Copy, successes: list[Call], unanswered: list[Call]) -> None:
        if successes is copy.calls:
            _add(copy, "execution", "pass", "succeeded", successes)
        elif successes:
            failed = [call for call in copy.calls if call.status != "ok" and call.issued < successes[-1].issued]
            message = f"recovered after call {failed[-1].index} {ending(failed[-1])}" if failed else "succeeded"
            _add(copy, "execution", "pass", message, copy.calls).recovered = bool(failed)
        elif not copy.step.most:
            _add(copy, "execution", "n/a", "no call is meant to succeed", copy.calls)
        elif self._gap or unanswered:
            _add(copy, "execution", "undecided", self._gap or no_result(unanswered[0]), copy.calls)
        else:
            last = copy.last_call
            message = f"{did(last)}, but that call ({last.index}) {ending(last)}"
            _add(copy, "execution", "fail", message, copy.calls)

    def _order(self, copy: Copy, call: Call) -> None:
        late, doubt = self._sequence.overtaken(copy, call)
        if self._gap or not late:
            doubt = self._gap or doubt
            _add(copy, "order", "undecided" if doubt else "pass", doubt or "in order", [call])
            return
        other, owner = late[0]
        how = "before" if call.issued < other.issued else "together with" if call.issued == other.issued else "during"
        message = f"{did(call)} too soon: call {call.index} came {how} call {other.index}, and had to wait for {owner}"
        check = _add(copy, "order", "fail", message, [call, *(one.call for one in late)])
        check.expected = {"after": [one.by for one in late]}

    def _count(self, copy: Copy, successes: list[Call], unanswered: list[Call]) -> None:
        least, most, made = copy.step.least, copy.step.most, len(successes)
        could_be = inf if self._gap else made + len(unanswered)
        if made > most or (made and could_be < least):
            bounds = f"at least {least}" if most == inf else str(least) if least == most else f"{least} to {most}"
            got = f"{plural(made, 'successful call')} to {successes[0].tool}"
            allowed = int(min(most, made))
            message = f"made {got}, where the task asks for {bounds} ({numbered(successes)})"
            check = _add(copy, "count", "fail", message, successes[allowed:] + successes[:allowed])
            check.expected = {"count": bounds}
            check.place = Place(call=check.calls[0]) if made > most else self._sequence.due(copy)
        elif could_be > most or (made < least and (made or self._gap)):
            _add(copy, "count", "undecided", self._gap or no_result(unanswered[0]), copy.calls)
        elif made:
            _add(copy, "count", "pass", "as many as expected", successes)
        else:
            _add(copy, "count", "n/a", "none succeeded")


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


def _differences(copy: Copy, call: Call) -> list[Difference]:
    if not call.args_known:
        return [Difference((), copy.args, ABSENT, undecided=no_arguments(call))]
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


def _add_all(copy: Copy, kinds: list[Kind], status: Status, message: str, calls: list[Call] | None = None) -> None:
    for kind in kinds:
        _add(copy, kind, status, message, calls)


def _add(copy: Copy, kind: Kind, status: Status, message: str, calls: list[Call] | None = None) -> Check:
    if calls is copy.calls and kind != "presence":
        indexes = copy.checks.presence.calls
    else:
        indexes = [call.index for call in calls] if calls else []
    check = Check(copy.step.origin, kind, status, message, copy.key, indexes)
    setattr(copy.checks, kind, check)
    return check
