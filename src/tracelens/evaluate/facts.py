"""What takes the whole run to know about a call: was it retried, repeated, or said to be coming."""

from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from itertools import groupby

from tracelens.jsondata import fingerprint
from tracelens.suite.model import Suite
from tracelens.trace.model import Call, Trace
from tracelens.trace.tools import known_read_only

_SHELL_ARGUMENTS = ("command", "workdir", "cwd")  # the rest, such as a description, does not change what is run


class Facts:
    def __init__(self, trace: Trace, suite: Suite) -> None:
        self.trace, self._writes = trace, suite.writes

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

    @cached_property
    def _last_success(self) -> dict[str, int]:
        return {_family(call): call.issued for call in self.trace.calls if call.status == "ok"}

    def recovered(self, call: Call) -> bool:
        """Whether a later call to the same tool succeeded."""
        return self._last_success.get(_family(call), -1) > call.issued

    @cached_property
    def _repeats(self) -> list[int]:
        seen: dict[object, int] = defaultdict(int)
        counts = []
        for call in self.trace.calls:
            key = self._agents[call.index], call.prompt, self.signature(call), call.status, hash(call.result_text)
            counts.append(seen[key])
            seen[key] += 1
        return counts

    def repeats(self, call: Call) -> int:
        """How often, since the user last spoke, the agent had already made this call and got this result."""
        return self._repeats[call.index]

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
        """A poll whose answer has changed was worth making. A second write is not excused by a new receipt."""
        is_write = self._writes is not None and call in self._writes
        return is_write or (call.text, call.data) == (earlier.text, earlier.data)


def _family(call: Call) -> str:
    return "shell" if call.kind == "shell" else call.name
