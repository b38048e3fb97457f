"""The five checks on each copy of a step: presence, arguments, execution, order and count.

Where the log has a gap, a check that the missing calls could change is undecided.
"""

from dataclasses import dataclass
from math import inf
from typing import Any

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.deciding import conclude, settle
from tracelens.engine.checks.sequence import Sequence
from tracelens.engine.checks.spelling import spellcheck_copy
from tracelens.engine.checks.wording import did, ending, in_words, no_result, numbered, wanted_call
from tracelens.engine.materialize import ALL_ARGUMENTS, Copy, active_copies
from tracelens.engine.pairing.fitting import UnknownCopies
from tracelens.results.check import Check, Kind, Place, Status
from tracelens.suite.callview import no_arguments
from tracelens.suite.compare import ABSENT, Difference, field_differences
from tracelens.suite.model import Step
from tracelens.suite.toolset import ToolIndex
from tracelens.text import plural
from tracelens.trace.model import Call


@dataclass(frozen=True)
class StepCalls:
    step: Step

    def evaluate(self, run: Context) -> list[Check]:
        """Each copy also keeps its own checks, for the search for roots."""
        run.shared(_spread_doubt)
        bundle, kinds = run.plan[self.step.id], kinds_of(self.step)
        for copy in bundle.copies:
            if bundle.off_route:
                _add_all(copy, kinds, "n/a", "another route was taken", [])
                continue
            if copy.unknown:
                _add_all(copy, kinds, "n/a" if copy.inapplicable and not run.gap else "undecided", copy.unknown, [])
                copy.checks.presence.calls = [call.index for call in copy.calls]
            elif copy.calls:
                _check_made(copy, kinds, run)
            else:
                _check_missing(copy, kinds, run)
            spellcheck_copy(copy, run)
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


def _check_missing(copy: Copy, kinds: list[Kind], run: Context) -> None:
    wanted = wanted_call(copy.tools, copy.where)
    status: Status = "undecided" if run.gap else "fail" if copy.step.least else "n/a"
    _add_all(copy, kinds, status, run.gap or f"{wanted} was not called", [])
    presence, sequence = copy.checks.presence, run.shared(Sequence)
    if not copy.step.least:
        settle(presence, "pass", "optional, and not called")
        return
    presence.expected = {"call": str(copy.tools), "where": copy.where, "args": copy.args}
    presence.missing_at = sequence.place_missing(copy)
    if not run.gap:
        deed = in_words(str(copy.tools), copy.where) or f"called {wanted}"
        presence.message, presence.place = f"never {deed}, which the task asks for", sequence.due(copy)
        copy.checks.count.status = "n/a"


def _check_made(copy: Copy, kinds: list[Kind], run: Context) -> None:
    successes, unanswered = copy.successes, [call for call in copy.calls if call.status == "pending"]
    _add(copy, "presence", "pass", "called", copy.calls)
    may_fail = not copy.step.least and copy.step.spec.failed == "ignore"
    if may_fail and not (successes or unanswered or run.gap):
        _add_all(copy, kinds[1:], "n/a", "optional, and its failed calls are ignored", copy.calls)
        return
    if "arguments" in kinds:
        _check_arguments(copy, successes, unanswered, run)
    _check_execution(copy, successes, unanswered, run)
    if "order" in kinds:
        _check_order(copy, run)
    _check_count(copy, successes, unanswered, run)


def _check_arguments(copy: Copy, successes: list[Call], unanswered: list[Call], run: Context) -> None:
    calls = successes or [copy.last_call]
    if copy.inapplicable:
        _add(copy, "arguments", "undecided" if run.gap else "n/a", run.gap or copy.inapplicable, calls)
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
    doubt = run.gap
    if successes and unanswered and not doubt:
        doubt = next((no_result(call) for call in unanswered if _differences(copy, call)), "")
    if doubt and (check.status == "pass" or not successes):
        check.status, check.message, check.differences = "undecided", doubt, ()
    elif doubt and check.status == "undecided":  # it must outlast a judge's approval
        check.differences = [*check.differences, Difference((), None, None, undecided=doubt)]


def _check_execution(copy: Copy, successes: list[Call], unanswered: list[Call], run: Context) -> None:
    if successes:
        failed = [call for call in copy.calls if call.status != "ok" and call.issued < successes[-1].issued]
        message = f"recovered after call {failed[-1].index} {ending(failed[-1])}" if failed else "succeeded"
        _add(copy, "execution", "pass", message, copy.calls).recovered = bool(failed)
    elif not copy.step.most:
        _add(copy, "execution", "n/a", "no call is meant to succeed", copy.calls)
    elif run.gap or unanswered:
        _add(copy, "execution", "undecided", run.gap or no_result(unanswered[0]), copy.calls)
    else:
        last = copy.last_call
        message = f"{did(last)}, but that call ({last.index}) {ending(last)}"
        _add(copy, "execution", "fail", message, copy.calls)


def _check_order(copy: Copy, run: Context) -> None:
    call = copy.last_call
    late, doubt = run.shared(Sequence).overtaken(copy, call)
    if run.gap or not late:
        doubt = run.gap or doubt
        _add(copy, "order", "undecided" if doubt else "pass", doubt or "in order", [call])
        return
    other, owner = late[0]
    how = "before" if call.issued < other.issued else "together with" if call.issued == other.issued else "during"
    message = f"{did(call)} too soon: call {call.index} came {how} call {other.index}, and had to wait for {owner}"
    check = _add(copy, "order", "fail", message, [call, *(one.call for one in late)])
    check.expected = {"after": [one.by for one in late]}


def _check_count(copy: Copy, successes: list[Call], unanswered: list[Call], run: Context) -> None:
    least, most, made = copy.step.least, copy.step.most, len(successes)
    could_be = inf if run.gap else made + len(unanswered)
    if made > most or (made and could_be < least):
        bounds = f"at least {least}" if most == inf else str(least) if least == most else f"{least} to {most}"
        got = f"{plural(made, 'successful call')} to {successes[0].tool}"
        allowed = int(min(most, made))
        message = f"made {got}, where the task asks for {bounds} ({numbered(successes)})"
        check = _add(copy, "count", "fail", message, successes[allowed:] + successes[:allowed])
        check.expected = {"count": bounds}
        check.place = Place(call=check.calls[0]) if made > most else run.shared(Sequence).due(copy)
    elif could_be > most or (made < least and (made or run.gap)):
        _add(copy, "count", "undecided", run.gap or no_result(unanswered[0]), copy.calls)
    elif made:
        _add(copy, "count", "pass", "as many as expected", successes)
    else:
        _add(copy, "count", "n/a", "none succeeded", [])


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


def _add_all(copy: Copy, kinds: list[Kind], status: Status, message: str, calls: list[Call]) -> None:
    for kind in kinds:
        _add(copy, kind, status, message, calls)


def _add(copy: Copy, kind: Kind, status: Status, message: str, calls: list[Call]) -> Check:
    # Most of a copy's checks are about all of its calls, and share one list of them.
    is_shared = kind != "presence" and calls == copy.calls
    indexes = copy.checks.presence.calls if is_shared else [call.index for call in calls]
    check = Check(copy.step.origin, kind, status, message, copy.key, indexes)
    setattr(copy.checks, kind, check)
    return check
