"""Calls that an agent made before: needless repeats, polling and loops."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from tracelens.jsondata import fingerprint, map_members
from tracelens.suite.model import Suite
from tracelens.trace import effects
from tracelens.trace.model import Call, Trace

_SHELL_ARGUMENTS = ("command", "workdir", "cwd")  # the rest, such as a description, does not change what is run
_TIMING = re.compile(r"\b\d+(?:\.\d+)? ?(?:m?s|seconds)\b")
_ASKS_FOR_REPEATS = re.compile(
    r"(?i)\b(run|re-?run|call|try|repeat|send)\b[^.\n]{0,60}"
    r"\b(([4-9]|\d\d+|four|five|ten|several|a few) times|repeatedly)"
)
_LOOP = 4  # a second or third try is often reasonable


class _Streaks(NamedTuple):
    """A streak is a series of identical calls with identical results, and nothing new done in between."""

    all: list[list[Call]]
    polls: set[int]
    """The calls of the streaks whose answer then changed by itself."""


class Repeats:
    """The part of Facts that is about calls which were made before."""

    trace: Trace
    suite: Suite

    def repeats(self, call: Call) -> int:
        """How often the agent had already made this call and got this result, with nothing new done since."""
        return self._times_before.get(call.index, 0)

    def starts_loop(self, call: Call) -> bool:
        """True once for each loop, however many calls take turns in it, unless `redundancy` fails for it."""
        if call.index not in self._loop_starts:
            return False
        return call.prompt is None or not _ASKS_FOR_REPEATS.search(self.trace.messages[call.prompt].text)

    def may_write(self, call: Call) -> bool:
        """Where the suite does not name its `writes`, any tool may that is not known to only read."""
        writes = self.suite.writes
        return effects.may_write(call) if writes is None else call.status != "denied" and call in writes

    @cached_property
    def _signatures(self) -> list[int]:
        """For each call, the index of the first that is identical to it."""
        first: dict[bytes, int] = {}
        return [first.setdefault(_signature(call), call.index) for call in self.trace.calls]

    @cached_property
    def _has_repeats(self) -> bool:
        return len(set(self._signatures)) < len(self.trace.calls)

    @cached_property
    def _agents(self) -> list[int | None]:
        """The spawn of the subagent that made each call. A script's calls are its author's."""
        calls, agents = self.trace.calls, list[int | None]()
        for call in calls:
            parent = call.parent if call.parent is not None and call.parent < call.index else None
            agents.append(agents[parent] if parent is not None and calls[parent].kind == "housekeeping" else parent)
        return agents

    def _sameness(self, call: Call) -> object:
        """A call repeats only what the same agent did for the same message of the user's."""
        return self._agents[call.index], call.prompt, self._signatures[call.index]

    @cached_property
    def _streaks(self) -> _Streaks:
        streaks = _Streaks([], set())
        if not self._has_repeats:
            return streaks
        current: dict[object, list[Call]] = {}
        done: set[int] = set()
        for call in self.trace.calls:
            signature, waits = self._signatures[call.index], effects.waits(call)
            if waits or not call.args_known or (signature not in done and self._is_progress(call)):
                done.add(signature)
                streaks.all.extend(current.values())
                current = {}
            if call.args_known and not waits:
                streak = current.setdefault(self._sameness(call), [])
                if streak and not _end_alike(streak[-1], call):
                    streaks.polls.update(poll.index for poll in streak)
                    streak.clear()
                streak.append(call)
        streaks.all.extend(current.values())
        return streaks

    def _is_progress(self, call: Call) -> bool:
        """A write that is made for the first time is progress, and so is such a read if the suite names no writes."""
        return (self.suite.writes is None and not call.is_housekeeping) or self.may_write(call)

    @cached_property
    def _times_before(self) -> dict[int, int]:
        """By call index, for each call but the first of its streak."""
        return {call.index: before for streak in self._streaks.all for before, call in enumerate(streak) if before}

    @cached_property
    def _loop_starts(self) -> set[int]:
        loops = [streak for streak in self._streaks.all if len(streak) >= _LOOP and not streak[0].is_housekeeping]
        needless = {call.index for call, _ in self.needless_repeats if self.suite.repeats != "warn"}
        starts, covered = set(), -1
        for loop in sorted(loops, key=lambda streak: streak[0].index):
            if loop[0].index > covered and loop[_LOOP - 1].index not in needless:
                starts.add(loop[_LOOP - 1].index)
            covered = max(covered, loop[-1].index)
        return starts

    @cached_property
    def needless_repeats(self) -> list[tuple[Call, Call]]:
        """Each successful call that repeats an earlier one with nothing in between to call for it, and that one."""
        found: list[tuple[Call, Call]] = []
        latest: dict[object, tuple[Call, int]] = {}
        # A call's own repeats are not writes that come between, so they are counted apart.
        writes, own_writes = 0, defaultdict[int, int](int)
        for _, calls in groupby(self.trace.calls if self._has_repeats else (), key=lambda call: call.issued):
            # Calls issued together are in no order, so a write among them may have come first, or last.
            together = [(call, self._signatures[call.index]) for call in calls if call.args_known]
            before = [writes - own_writes.get(signature, 0) for _, signature in together]
            for call, signature in together:
                if self.may_write(call):
                    writes += 1
                    own_writes[signature] += 1
            for (call, signature), writes_before in zip(together, before, strict=True):
                if call.status != "ok":
                    continue
                earlier, writes_then = latest.get(key := self._sameness(call), (None, 0))
                undisturbed = writes - own_writes.get(signature, 0) == writes_then
                if earlier and (earlier.issued == call.issued or undisturbed) and self._adds_nothing(call, earlier):
                    found.append((call, earlier))
                latest[key] = call, writes_before
        return found

    def _adds_nothing(self, call: Call, earlier: Call) -> bool:
        """Polling for an answer that does change is worth it. A second write is not excused by a new receipt."""
        if self.suite.writes is not None and call in self.suite.writes:
            return True
        if _outcome(call) != _outcome(earlier):
            return False
        return earlier.issued == call.issued or not (effects.waits(call) or call.index in self._streaks.polls)


def _signature(call: Call) -> bytes:
    """Equal for identical calls, in which 1 is 1.0."""
    args = [call.args.get(name) for name in _SHELL_ARGUMENTS] if call.kind == "shell" else call.args
    signature = fingerprint((call.name, args))
    has_whole_float = b".0," in signature or b".0}" in signature or b".0]" in signature
    return fingerprint((call.name, _with_integers(args))) if has_whole_float else signature


def _with_integers(value: Any) -> Any:
    return int(value) if type(value) is float and value.is_integer() else map_members(value, _with_integers)


def _end_alike(one: Call, other: Call) -> bool:
    """A command that fails has got no further just because it took a different time."""
    if one.kind == "shell" and one.status == other.status == "error":
        return _TIMING.sub("", one.result_text) == _TIMING.sub("", other.result_text)
    return _outcome(one) == _outcome(other)


def _outcome(call: Call) -> object:
    return call.status, call.text, call.data
