"""The place of each flag: the earliest point at which the log shows the mistake. docs/suites.md gives the rules."""

from collections import defaultdict

from tracelens.engine.places.attempts import Attempts
from tracelens.engine.places.dialogue import Dialogue
from tracelens.results.check import Check, Place
from tracelens.trace.model import Call, Trace


def assign_places(checks: list[Check], trace: Trace) -> None:
    """A check that was given a place when it was made keeps it, unless a call made in its place came earlier."""
    flags = [check for check in checks if check.is_flag or check.status == "waived"]
    if not flags or not (trace.calls or trace.messages):
        return
    placer, instead = _Placer(trace), defaultdict(list)
    for check in flags:
        if check.fold == "in_its_place":
            check.place = placer.place(check)
            for root in check.roots:
                instead[root].append(check.place)
    of_presence = None
    for check in flags:
        if strays := instead.get(check.id):
            check.place = min(filter(None, [check.place, *strays]), key=lambda place: place.moment(trace))
        elif check.place is None or _is_wrong_write(check):
            # The checks that only restate a missing call come straight after its `presence`.
            check.place = (check.restates_missing_call and of_presence) or placer.place(check)
        if check.kind == "presence":
            of_presence = check.place


def _is_wrong_write(check: Check) -> bool:
    """A Python check of the final state points at the call that spoilt it, which may have been proposed before."""
    is_of_state = check.kind == "rule" and check.layer == "state"
    return is_of_state and bool(check.calls) and check.place == Place(check.calls[0])


class _Placer:
    def __init__(self, trace: Trace) -> None:
        self._calls, self._dialogue, self._attempts = trace.calls, Dialogue(trace), Attempts(trace.calls)

    def place(self, check: Check) -> Place:
        expected = check.expected if isinstance(check.expected, dict) else {}
        if check.kind == "presence":
            return self._dialogue.where_it_was_left(expected.get("call", ""), expected.get("where", {}))
        # A count that has no place yet lacks a call, since a surplus has its place from the start.
        if check.kind == "count" or (check.kind == "rule" and "sought" in expected and "followed_by" in expected):
            return self._dialogue.closing
        if check.kind == "state":
            return Place(call=last.index) if (last := self._attempts.last_write) else self._dialogue.closing
        if not check.calls:
            return self._dialogue.end if check.kind == "completion" else self._dialogue.closing
        return self._of_call(check, self._calls[check.calls[0]], is_about_order="preceded_by" in expected)

    def _of_call(self, check: Check, call: Call, *, is_about_order: bool) -> Place:
        is_rule = check.kind == "rule" and check.status != "warn" and not is_about_order
        if (check.kind == "execution" or is_rule) and (write := self._attempts.write_that_blocked(call)):
            return Place(call=write.index)
        if check.kind == "arguments":
            wrong = [found for found in check.differences if found.path and not found.undecided]
            first = self._attempts.first_with(call, wrong)
            return self._dialogue.proposal_of_values(first, wrong) or Place(call=first.index)
        if check.kind in ("scope", "allowlist") or is_rule:
            # After several attempts, what the agent proposed was an earlier one, which may have been right.
            first = call if is_rule else self._attempts.first_like(call)
            return (first is call and self._dialogue.proposal_of_action(call)) or Place(call=first.index)
        return Place(call=call.index)
