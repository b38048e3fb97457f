"""Facts about a call that depend on the rest of the run, such as whether it was retried or repeated."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar, cast

from tracelens.engine.facts.recovery import Recovery
from tracelens.engine.facts.repeats import Repeats
from tracelens.suite.model import Suite
from tracelens.trace.model import Call, Trace
from tracelens.trace.tools import was_cancelled

_Shared = TypeVar("_Shared")


class Facts(Recovery, Repeats):
    """Each fact is worked out for the whole run when it is first asked for."""

    def __init__(self, trace: Trace, suite: Suite) -> None:
        self.trace, self.suite = trace, suite
        self._shared: dict[type, object] = {}

    def shared(self, kind: type[_Shared], make: Callable[[], _Shared]) -> _Shared:
        """One value of this type for the run, so that several Python checks need work it out only once."""
        if kind not in self._shared:
            self._shared[kind] = make()
        return cast(_Shared, self._shared[kind])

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
