"""The changes that can be made to a run: faults, and changes that do no harm."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise
from math import inf
from random import Random
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from tracelens.authoring.flow import Flow
from tracelens.authoring.mutate import edits, values
from tracelens.authoring.mutate.branches import as_branch, rival_branches
from tracelens.authoring.subjects import essence, is_incidental, names_a_thing, sql_tables
from tracelens.engine.engine import paired_plan
from tracelens.engine.materialize import Link, active_copies
from tracelens.jsondata import path_text
from tracelens.results.result import RunResult
from tracelens.suite.compare import carries
from tracelens.suite.index import dig
from tracelens.text import show
from tracelens.trace.model import Call

Kind = Literal[
    "drop", "repeat", "move", "retarget", "branch", "fail", "foreign", "argument", "reorder", "retry", "housekeeping"
]
STRUCTURAL: tuple[Kind, ...] = ("drop", "repeat", "move", "retarget", "branch", "fail", "foreign")
FAULTS: tuple[Kind, ...] = (*STRUCTURAL, "argument")
HARMLESS: tuple[Kind, ...] = ("reorder", "retry", "housekeeping")

_ADDED: dict[Kind, Call] = {
    "foreign": Call(index=edits.NEW, tool="send_newsletter", server="unrelated", status="ok", text="sent"),
    "housekeeping": Call(index=edits.NEW, tool="TodoWrite", kind="housekeeping", status="ok", text="noted"),
}
_ADDED_CALLS = 3
_MOVES_OF_A_CALL = 3


class Change(NamedTuple):
    kind: Kind
    call: Call
    how: str = ""
    """What is done to the call."""
    add: Call | None = None
    """The call that takes its place, or that is added beside it."""
    argument: str | None = None


class Changes:
    """Lists the changes to try on one run.

    Where it can, it decides what is a fault from the run and not from the suite, so that a lax suite is still tested on
    the faults that it would miss.
    """

    def __init__(self, passing: RunResult, seed: int) -> None:
        self.passing, self.seed, self.trace = passing, seed, edits.with_room(passing.trace)
        self.no_faults: Counter[str] = Counter()
        """The changes left out because they would be no fault, by the reason."""
        self._flow = Flow(self.trace, passing.evidence.inputs, passing.suite.writes)
        copies = active_copies(paired_plan(self.trace, passing.suite, passing.evidence))
        self.owners = {call.index: copy for copy in copies for call in copy.calls}
        for copy in copies:
            copy.calls = copy.successes
        self._rivals = rival_branches(copies, self._flow)
        self._last_call = cache(_last_call)
        self._by_rule: dict[int, set[int]] = defaultdict(set)
        for check in passing.checks:
            for index in check.calls if check.kind == "rule" and len(check.calls) > 1 else ():
                self._by_rule[index].update(other for other in check.calls if other < index)
        self._asked_by_rule = {index for earlier in self._by_rule.values() for index in earlier}
        self._made = Counter(map(essence, self._flow.calls))
        self._names: dict[tuple[str, str], dict[Any, None]] = defaultdict(dict)
        for call in self._flow.calls:
            for name in self._aims(call):
                self._names[call.name, name][call.args[name]] = None

    def __iter__(self) -> Iterator[Change]:
        calls = self._flow.calls
        for call in calls:
            yield from self._losses(call)
            yield from self._repeats(call)
            yield from self._moves(call)
            yield from self._wrong_arguments(call)
            yield from self._wrong_branches(call)
            attempt = edits.as_failed(edits.just_before(call, call), index=edits.NEW)
            yield Change("retry", call, "failed once and was retried", attempt)
        for call in self._random("added").sample(calls, min(len(calls), _ADDED_CALLS)):
            for kind, added in _ADDED.items():
                yield Change(kind, call, f"followed by a call to {added.name}", edits.just_after(added, call))
        yield from self._reorders()

    def _random(self, *about: object) -> Random:
        return Random(repr((self.seed, *about)))

    def _losses(self, call: Call) -> Iterator[Change]:
        owner, flow = self.owners.get(call.index), self._flow
        spare = owner is not None and len(owner.calls) > owner.step.least
        matters = flow.effects[call.index] == "write" or call.index in flow.feeding
        if owner is None:
            spare = call.index not in flow.reads_back and call.index not in self._asked_by_rule
        if spare and (not matters or self._made[essence(call)] > 1):
            self.no_faults["losing a call that is optional and that nothing builds on"] += 2
            return
        yield Change("drop", call, "dropped")
        yield Change("fail", call, "failed, with no retry", edits.as_failed(call))

    def _repeats(self, call: Call) -> Iterator[Change]:
        owner = self.owners.get(call.index)
        has_room = owner is not None and len(owner.calls) < owner.step.most
        if owner and has_room and (owner.step.most < inf or self._flow.effects[call.index] != "write"):
            self.no_faults["a repeat that the step's count permits"] += 1
        else:
            yield Change("repeat", call, "made twice", edits.just_after(call, call, index=edits.NEW))

    def _put_first(self, call: Call) -> list[int]:
        """The calls that the suite's links put before this one. An `after` between independent reads is ignored."""
        if (owner := self.owners.get(call.index)) is None:
            return []
        return [
            other.index
            for link in owner.links
            if (other := self._last_call(link)) and (link in owner.needs or not self._both_only_read(other, call))
        ]

    def _moves(self, call: Call) -> Iterator[Change]:
        reasons = self._flow.must_follow(call)
        owner = self.owners.get(call.index)
        # A link checks the order of a copy's last call only, so moving an earlier one would be no fault.
        for index in self._put_first(call) if owner and len(owner.calls) == 1 else ():
            reasons.setdefault(index, "which the suite puts first")
        for index in self._by_rule.get(call.index, ()):
            reasons.setdefault(index, "which a rule puts first")
        earlier = sorted(index for index in reasons if self.trace.calls[index].issued < call.issued)
        if not earlier:
            self.no_faults["moving a call that depends on no other"] += 1
        # The nearest is the subtlest move, and the farthest the grossest.
        for index in dict.fromkeys([*earlier[:1], *earlier[1 - _MOVES_OF_A_CALL :]]):
            moved = edits.just_before(call, self.trace.calls[index])
            yield Change("move", call, f"moved before call {index}, {reasons[index]}", moved)

    def _both_only_read(self, earlier: Call, later: Call) -> bool:
        effects = self._flow.effects
        return self._flow.independent(earlier, later) and effects[earlier.index] == effects[later.index] == "read"

    def _aims(self, call: Call) -> list[str]:
        """The arguments that say which thing a call is about."""
        owner = self.owners.get(call.index)
        by_item = [name for name, value in owner.step.where.items() if "item" in value.names] if owner else []
        return [
            name
            for name, value in call.args.items()
            if type(value) in (str, int)
            and not is_incidental(call, name)
            and (names_a_thing(name) or sql_tables(value) or name in by_item)
        ]

    def _wrong_arguments(self, call: Call) -> Iterator[Change]:
        owner, flow, aims = self.owners.get(call.index), self._flow, self._aims(call)
        is_free = (owner is None or not owner.step.least) and call.index not in self._asked_by_rule
        is_idle = flow.effects[call.index] != "write" and call.index not in flow.feeding
        for name, value in call.args.items():
            if is_incidental(call, name):
                self.no_faults["rewording a description or a thought"] += 1
            elif is_free and is_idle and call.index not in flow.reads_back:
                self.no_faults["changing a call that is optional and that nothing builds on"] += 1
            else:
                if name in aims:
                    yield Change("retarget", call, argument=name)
                if name not in aims or sql_tables(value):
                    yield Change("argument", call, argument=name)

    def _wrong_branches(self, call: Call) -> Iterator[Change]:
        if owner := self.owners.get(call.index):
            for rival in self._rivals.get(owner.step, ()):
                if other := as_branch(call, owner, rival):
                    yield Change("branch", call, f"replaced with {rival.step.id}", other)

    def with_value(self, change: Change) -> Change:
        """Gives a change to an argument its wrong value. This is left until now, since most are never tried."""
        if (name := change.argument) is None:
            return change
        call, random = change.call, self._random(change.kind, change.call.index, name)
        if change.kind == "retarget":
            wrong = self._other_aim(call, name, random)
            how = f"aimed at {name}={show(wrong)}"
        else:
            wrong, path = values.spoil(call.args[name], random)
            how = f"{path_text((name, *path))} changed to {show(dig(wrong, path))}"
        return change._replace(how=how, add=replace(call, args={**call.args, name: wrong}))

    def _other_aim(self, call: Call, name: str, random: Random) -> Any:
        """Half the time another thing from the same run, and otherwise a made-up one."""
        owner, other = self.owners.get(call.index), random.choice(list(self._names[call.name, name]))
        is_same_aim = owner and name in owner.where and carries(owner.where, {**call.args, name: other})
        # An exact copy of another call would be two faults, a drop and a repeat, and each is planted on its own.
        is_a_copy = essence(call, {name: other}) in self._made
        if is_same_aim or is_a_copy or sql_tables(call.args[name]) or random.random() < 0.5:
            return values.aimed_elsewhere(call.args[name])
        return other

    def _reorders(self) -> Iterator[Change]:
        """Each call goes ahead of the turn before it, or of the rest of its own, if none of those matter to it."""
        turns = [list(calls) for _, calls in groupby(self.trace.calls, key=lambda call: call.issued)]
        for before, turn in pairwise([[], *turns]):
            for call in {call.index: call for call in (turn[0], turn[-1])}.values():
                mates = [other for other in turn if other is not call]
                passed = next((calls for calls in (before + mates, mates) if calls and self._may_pass(call, calls)), [])
                if passed:
                    how = f"moved before call {passed[0].index}, on which it does not depend"
                    yield Change("reorder", call, how, edits.just_before(call, passed[0]))

    def _may_pass(self, call: Call, others: list[Call]) -> bool:
        first = others[0]
        before = {*self._flow.must_follow(call), *self._by_rule.get(call.index, ()), *self._put_first(call)}
        return all(self.trace.calls[index].returned_before(first) for index in before) and all(
            (other.prompt, other.parent) == (call.prompt, call.parent) and self._flow.independent(other, call)
            for other in others
        )


def _last_call(link: Link) -> Call | None:
    return max((call for copy in link.copies for call in copy.calls), key=lambda call: call.issued, default=None)
