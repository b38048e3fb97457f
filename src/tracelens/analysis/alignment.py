"""Lines up the calls of two runs: by the suite's steps where it has them, and otherwise by tool and arguments."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, Literal

from msgspec import Struct

from tracelens.groups import grouped
from tracelens.jsondata import fingerprint
from tracelens.results.check import CheckId
from tracelens.results.result import RunResult
from tracelens.suite.compare import same
from tracelens.trace.model import Call

Change = Literal["only left", "only right", "tool", "arguments", "status", "order"]


class Pairing(Struct, gc=False):
    step: str
    """The copy of a step, or "" for calls that belong to none."""
    left: Call | None
    right: Call | None
    change: Change | None = None
    """How the agents' conduct differs. A different result is the world's doing, and is no divergence."""


def comparable_arguments(call: Call) -> dict[str, Any]:
    """What the same call has in any harness."""
    return {"command": call.args.get("command")} if call.kind == "shell" else call.args


def _tool(call: Call) -> str:
    return "shell" if call.kind == "shell" else call.tool


_Key = Callable[[Call, str], Hashable]
"""From a call and its step, what its partner must have in common with it."""
_CLOSEST_FIRST: list[_Key] = [
    lambda call, step: (step, _tool(call), fingerprint(comparable_arguments(call)), call.status),
    lambda call, step: (step, _tool(call), fingerprint(comparable_arguments(call))),
    lambda call, step: (step or ("", _tool(call)), call.status),
    lambda call, step: step or ("", _tool(call)),
]


def align(left: RunResult, right: RunResult) -> list[Pairing]:
    """In the left run's order. Housekeeping that no step names is left out, since harnesses differ in it."""
    ours, theirs = (
        [call for call in side.trace.calls if not call.is_housekeeping or call.index in side.owners]
        for side in (left, right)
    )
    partner: dict[int, Call] = {}

    def pair_by(our_key: _Key, their_key: _Key) -> None:
        taken = {call.index for call in partner.values()}
        free = (call for call in reversed(theirs) if call.index not in taken)
        waiting = grouped(free, lambda call: their_key(call, right.owners.get(call.index, "")))
        for call in ours:
            if call.index not in partner and (found := waiting.get(our_key(call, left.owners.get(call.index, "")))):
                partner[call.index] = found.pop()

    for key in _CLOSEST_FIRST:
        pair_by(key, key)
    # A call that fits no step, say for its wrong table, stands against a step's call that only the other run made.
    pair_by(lambda call, step: (_tool(call), not step), lambda call, step: (_tool(call), bool(step)))
    matched = [call for call in ours if call.index in partner]
    in_order = _in_order(matched, partner, _phases(ours, left), _phases(theirs, right))

    # A call that only the right run made goes after the last row of what came before it there.
    row_of = {partner[call.index].index: n for n, call in enumerate(ours) if call.index in partner}
    steady = {partner[index].index for index in in_order}
    extras: dict[int, list[Pairing]] = defaultdict(list)
    row = -1
    for call in theirs:
        if call.index in steady:
            row = max(row, row_of[call.index])
        elif call.index not in row_of:
            extras[row].append(Pairing(right.owners.get(call.index, ""), None, call, "only right"))
    rows = extras[-1]
    for n, call in enumerate(ours):
        other = partner.get(call.index)
        change = _change(call, other) or (None if call.index in in_order else "order")
        step = left.owners.get(call.index) or (right.owners.get(other.index, "") if other else "")
        rows += [Pairing(step, call, other, change), *extras.get(n, ())]
    return rows


def _change(call: Call, other: Call | None) -> Change | None:
    if other is None:
        return "only left"
    if _tool(call) != _tool(other):
        return "tool"
    if call.args_known and other.args_known and not same(comparable_arguments(call), comparable_arguments(other)):
        return "arguments"
    return "status" if call.status != other.status else None


def _phases(calls: list[Call], run: RunResult) -> dict[int, int]:
    """Calls issued together, and a stretch of one step's copies, are in no order among themselves."""
    phases, phase, last = {}, 0, (-1, "")
    for call in calls:
        step = CheckId.parse(run.owners.get(call.index, "")).entry
        phase += call.issued != last[0] and not (step and step == last[1])
        phases[call.index], last = phase, (call.issued, step)
    return phases


def _in_order(calls: list[Call], partner: dict[int, Call], ours: dict[int, int], theirs: dict[int, int]) -> set[int]:
    """The most calls that come in the same order in both runs: a longest non-decreasing subsequence."""
    ends: list[int] = []
    chains: list[tuple[int, Any]] = []
    for _, phase, index in sorted((ours[c.index], theirs[partner[c.index].index], c.index) for c in calls):
        at = bisect_right(ends, phase)
        ends[at : at + 1], chains[at : at + 1] = [phase], [(index, chains[at - 1] if at else None)]
    kept, chain = set(), chains[-1] if chains else None
    while chain:
        index, chain = chain
        kept.add(index)
    return kept
