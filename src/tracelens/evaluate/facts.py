"""What takes the whole run to know about a call: was it retried, repeated, or said to be coming."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from itertools import groupby

from tracelens.evaluate.commands import commands_of
from tracelens.evaluate.recovery import Recovery, found_nothing
from tracelens.jsondata import fingerprint
from tracelens.suite.model import Suite
from tracelens.trace.model import Call, Trace
from tracelens.trace.tools import known_read_only

_SHELL_ARGUMENTS = ("command", "workdir", "cwd")  # the rest, such as a description, does not change what is run
_WAITING_WORDS = ("sleep", "wait", "watch", "poll")
_WAITING = re.compile(rf"(?i)(^|[_-])({'|'.join(_WAITING_WORDS)}|await|write_stdin)([_-]|$)")
_CANCELLED = re.compile(r"(<tool_use_error>)?(Sibling tool call errored|Cancelled: parallel tool call)")
_LOOP = 4  # a second or third try is often reasonable


class Facts:
    def __init__(self, trace: Trace, suite: Suite) -> None:
        self.trace, self._writes = trace, suite.writes
        self._recovery = Recovery(trace.calls)

    def may_write(self, call: Call) -> bool:
        if call.status == "denied":
            return False
        return not known_read_only(call) if self._writes is None else call in self._writes

    @cached_property
    def _signatures(self) -> list[bytes]:
        return [
            fingerprint(
                (call.name, [call.args.get(name) for name in _SHELL_ARGUMENTS] if call.kind == "shell" else call.args)
            )
            for call in self.trace.calls
        ]

    def signature(self, call: Call) -> bytes:
        """Equal for identical calls."""
        return self._signatures[call.index]

    @cached_property
    def _agents(self) -> list[int | None]:
        """The spawn of the subagent that made each call. A script's calls are its author's."""
        calls, agents = self.trace.calls, list[int | None]()
        for call in calls:
            parent = call.parent if call.parent is not None and call.parent < call.index else None
            agents.append(agents[parent] if parent is not None and calls[parent].kind == "housekeeping" else parent)
        return agents

    def recovered(self, call: Call) -> bool:
        """Whether later calls did what this one failed to do."""
        return self._recovery.recovered(call)

    def failed_again(self, call: Call) -> bool:
        return self._recovery.failed_again(call)

    def found_nothing(self, call: Call) -> bool:
        return found_nothing(call)

    @cached_property
    def _collateral(self) -> set[int]:
        found, seen = set(), set()
        for call in self.trace.calls:
            if call.status == "error" and _CANCELLED.match(call.result_text):
                found.add(call.index)
            elif call.status in ("denied", "pending") and not call.is_housekeeping:
                if (ending := (call.issued, call.status, call.result_text)) in seen:
                    found.add(call.index)
                seen.add(ending)
        return found

    def collateral(self, call: Call) -> bool:
        """Whether it only shares the fate of a call that it was issued with: cancelled, refused or cut off with it."""
        return call.index in self._collateral

    @cached_property
    def _streaks_and_polls(self) -> tuple[list[list[Call]], set[int]]:
        """A streak is of calls that are the same and end the same, with nothing new done in between.

        If the answer then changes by itself, they were polls.
        """
        streaks: list[list[Call]] = []
        polls: set[int] = set()
        current: dict[object, list[Call]] = {}
        done: set[bytes] = set()
        for call in self.trace.calls:
            signature, waits = self.signature(call), _waits(call)
            if waits or not call.args_known or (signature not in done and self.may_write(call)):
                done.add(signature)
                streaks += current.values()
                current = {}
            if call.args_known and not waits:
                streak = current.setdefault((self._agents[call.index], call.prompt, signature), [])
                if streak and (_outcome(streak[-1]) != _outcome(call)):
                    polls.update(poll.index for poll in streak)
                    streak.clear()
                streak.append(call)
        return [*streaks, *current.values()], polls

    @cached_property
    def _repeats(self) -> dict[int, int]:
        streaks, _ = self._streaks_and_polls
        return {call.index: before for streak in streaks for before, call in enumerate(streak) if before}

    def repeats(self, call: Call) -> int:
        """How often the agent had already made this call and got this result, with nothing new done since."""
        return self._repeats.get(call.index, 0)

    @cached_property
    def _loop_starts(self) -> set[int]:
        streaks, _ = self._streaks_and_polls
        loops = [streak for streak in streaks if len(streak) >= _LOOP and not streak[0].is_housekeeping]
        needless = {call.index for call, _ in self.needless_repeats} if loops else set()
        starts, covered = set(), -1
        for loop in sorted(loops, key=lambda streak: streak[0].index):
            if loop[0].index > covered and loop[_LOOP - 1].index not in needless:
                starts.add(loop[_LOOP - 1].index)
            covered = max(covered, loop[-1].index)
        return starts

    def starts_loop(self, call: Call) -> bool:
        """True once for each loop, however many calls take turns in it, unless `redundancy` reports it."""
        return call.index in self._loop_starts

    @cached_property
    def _agent_messages(self) -> list[tuple[int, str]]:
        return [(m.tick, m.text) for m in self.trace.messages if m.role == "agent" and m.parent is None]

    def agent_text(self, call: Call) -> str:
        """The agent's last words before the call came back."""
        before = bisect_left(self._agent_messages, (call.returned or call.issued + 2,))
        return self._agent_messages[before - 1][1] if before else ""

    @cached_property
    def needless_repeats(self) -> list[tuple[Call, Call]]:
        """Each successful call that repeats an earlier one with nothing in between to call for it, and that one."""
        found = []
        latest: dict[object, tuple[Call, int]] = {}
        writes, own_writes = 0, defaultdict[bytes, int](int)
        for _, calls in groupby(self.trace.calls, key=lambda call: call.issued):
            # Calls issued together are in no order, so a write among them may have come first, or last.
            together = [(call, self.signature(call)) for call in calls if call.args_known]
            before = [writes - own_writes.get(signature, 0) for _, signature in together]
            for call, signature in together:
                if self.may_write(call):
                    writes += 1
                    own_writes[signature] += 1
            for (call, signature), writes_before in zip(together, before, strict=True):
                if call.status != "ok":
                    continue
                key = self._agents[call.index], call.prompt, signature
                earlier, writes_then = latest.get(key, (None, 0))
                undisturbed = writes - own_writes.get(signature, 0) == writes_then
                if earlier and (earlier.issued == call.issued or undisturbed) and self._adds_nothing(call, earlier):
                    found.append((call, earlier))
                latest[key] = call, writes_before
        return found

    def _adds_nothing(self, call: Call, earlier: Call) -> bool:
        """Polling for an answer that does change is worth it. A second write is not excused by a new receipt."""
        if self._writes is not None and call in self._writes:
            return True
        if _outcome(call) != _outcome(earlier):
            return False
        return earlier.issued == call.issued or not (_waits(call) or call.index in self._streaks_and_polls[1])


def _outcome(call: Call) -> object:
    return call.status, call.text, call.data


def _waits(call: Call) -> bool:
    if call.kind != "shell":
        return bool(_WAITING.search(call.tool))
    line = call.args.get("command")
    if not isinstance(line, str) or not any(word in line for word in _WAITING_WORDS):  # spares most lines the parsing
        return False
    words = (word for command in commands_of(call) for word in (command.program, *command.operands))
    return any(_WAITING.search(word) for word in words if "." not in word and "/" not in word)
