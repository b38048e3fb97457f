"""Facts about a call that depend on the rest of the run, such as whether it was retried or repeated."""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar, cast

from tracelens.engine.facts.recovery import Recovery, found_nothing
from tracelens.engine.facts.repeats import Repeats, may_write
from tracelens.suite.model import Suite
from tracelens.trace.model import Call, Trace
from tracelens.trace.tools import was_cancelled

_Shared = TypeVar("_Shared")
_ASKS_FOR_REPEATS = re.compile(
    r"(?i)\b(run|re-?run|call|try|repeat|send)\b[^.\n]{0,60}"
    r"\b(([4-9]|\d\d+|four|five|ten|several|a few) times|repeatedly)"
)


class Facts:
    """Each fact is worked out for the whole run when it is first asked for."""

    def __init__(self, trace: Trace, suite: Suite) -> None:
        self.trace, self.writes = trace, suite.writes
        self._shared: dict[type, object] = {}
        self._recovery = Recovery(trace.calls)
        self._repeats = Repeats(trace.calls, suite.writes, needless_ones_fail=suite.repeats != "warn")

    def shared(self, kind: type[_Shared], make: Callable[[], _Shared]) -> _Shared:
        """One value of this type for the run, so that several Python checks need work it out only once."""
        if kind not in self._shared:
            self._shared[kind] = make()
        return cast(_Shared, self._shared[kind])

    def may_write(self, call: Call) -> bool:
        return may_write(call, self.writes)

    def recovered(self, call: Call) -> bool:
        """Whether later calls did what this one failed to do."""
        return self._recovery.recovered(call)

    def failed_again(self, call: Call) -> bool:
        return self._recovery.failed_again(call)

    def found_nothing(self, call: Call) -> bool:
        return found_nothing(call)

    def repeats(self, call: Call) -> int:
        """How often the agent had already made this call and got this result, with nothing new done since."""
        return self._repeats.times_before.get(call.index, 0)

    def starts_loop(self, call: Call) -> bool:
        """True once for each loop, however many calls take turns in it, unless `redundancy` fails for it."""
        if call.index not in self._repeats.loop_starts:
            return False
        return call.prompt is None or not _ASKS_FOR_REPEATS.search(self.trace.messages[call.prompt].text)

    @property
    def needless_repeats(self) -> list[tuple[Call, Call]]:
        return self._repeats.needless

    @cached_property
    def _collateral(self) -> set[int]:
        found, seen = set(), set()
        for call in self.trace.calls:
            if was_cancelled(call):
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
    def _agent_messages(self) -> list[tuple[int, str]]:
        return [(m.tick, m.text) for m in self.trace.messages if m.role == "agent" and m.parent is None]

    def agent_text(self, call: Call) -> str:
        """The agent's last words before the call came back."""
        before = bisect_left(self._agent_messages, (call.returned or call.issued + 2,))
        return self._agent_messages[before - 1][1] if before else ""
