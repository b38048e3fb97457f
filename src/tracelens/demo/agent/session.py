"""One run of the scripted agent: it makes the calls that a skill asks for, but for the mistakes planted in it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from random import Random
from typing import Any

from msgspec import Struct

from tracelens.demo.agent.changes import Args
from tracelens.demo.agent.mistakes import Mistake
from tracelens.demo.logs.transcript import Exchange, Turn
from tracelens.demo.tools.toolbox import Toolbox, ToolFailure
from tracelens.jsondata import decode, digest

_ATTEMPTS = 3
_READBACKS_ALLOWED = 2

Disrupt = Callable[[str, bool], AbstractContextManager[object]]
"""Puts out of order what a tool depends on: for good, or for a moment."""


class Request(Struct, eq=False):
    """A call that the agent means to make."""

    step: str
    tool: str
    args: Args
    key: str | None = None
    result: Any = None
    """None if the call was left out, or failed."""
    sent: Args | None = None
    """The arguments, where they differ from what the agent believes them to be."""
    omitted: bool = False
    failures: int = 0
    """How many more of its attempts will meet an outage."""
    for_good: bool = False
    repeat: "Committed | None" = None
    """A repeat is committed only once the call has succeeded."""
    essential: bool = True
    """The agent stops if it cannot get the result."""


class Committed(Struct):
    """A planted mistake that the agent really made."""

    mistake: Mistake
    keys: list[str | None]
    """The copies of the step in which it made it."""
    meant: list[Args]
    """The arguments of those calls, before the mistake."""
    sent: list[Args]


class GaveUp(Exception):
    """Raised when the agent stops early. Its message is the agent's last words to the user."""


class Session:
    def __init__(
        self, toolbox: Toolbox, disrupt: Disrupt, inputs: Args, mistakes: list[Mistake], seed: str, batch: int
    ) -> None:
        self.inputs = inputs
        self.turns: list[Turn] = []
        self.committed: list[Committed] = []
        self._toolbox, self._disrupt, self._mistakes, self._seed, self._batch = toolbox, disrupt, mistakes, seed, batch

    def pick(self, *wordings: str) -> str:
        """Chance is drawn afresh for each choice, so that a mistake changes nothing that it does not reach."""
        return wordings[int(digest(self._seed, wordings), 16) % len(wordings)]

    def ask(self, saying: str, requests: list[Request], then: tuple[str, Callable[[], Request]] | None = None) -> None:
        """Makes calls that do not depend on one another, and `then` one that must wait for them.

        A call that a mistake adds, and that the agent goes on from, is appended to `requests`.
        """
        side_calls = self._plant(requests)
        later = [then[1]()] if then else []
        hurry = next((m for m in self._mistakes if m.act == "hurry" and later and m.step == later[0].step), None)
        if hurry and any(not request.omitted for request in requests):
            meant = later[0].args
            side_calls += self._plant(later)
            if not later[0].omitted:
                self.committed.append(Committed(hurry, [None], [meant], [later[0].args]))
            if self.pick("before", "together") == "before":
                self._issue("A look at this first." if later[0].tool == "run_query" else "I'll log the run now.", later)
                later = []
            self._issue(saying, [*later, *requests, *side_calls])
        else:
            self._issue(saying, [*requests, *side_calls])
            if then:
                self.ask(then[0], later)

    def _plant(self, requests: list[Request]) -> list[Request]:
        """Applies the mistakes that belong to these calls. Gives the added calls whose results go unused."""
        side_calls: list[Request] = []
        meant = {request: request.args for request in requests}
        # An omission comes first: a call that is never made can be wrong in no other way.
        for mistake in sorted(self._mistakes, key=lambda mistake: mistake.act != "omit"):
            targets = [request for request in meant if request.step == mistake.step]
            if not targets or mistake.act == "hurry":
                continue
            if not mistake.everywhere:
                targets = [min(targets, key=lambda request: digest(self._seed, mistake.name, request.key))]
            if mistake.act in ("add", "wander"):
                added = self._addition(mistake, targets[0])
                (requests if mistake.act == "add" and mistake.believed else side_calls).append(added)
                self.committed.append(Committed(mistake, [None], [], [added.args]))
            elif made := [one for one in targets if not one.omitted and self._apply(mistake, one, meant[one])]:
                keys, sent = [one.key for one in made], [one.sent or one.args for one in made]
                self.committed.append(Committed(mistake, keys, [meant[one] for one in made], sent))
        return side_calls

    def _changed(self, mistake: Mistake, args: Args) -> Args:
        assert mistake.change
        return mistake.change(args, self.inputs, Random(f"{self._seed} {mistake.name}"))

    def _addition(self, mistake: Mistake, beside: Request) -> Request:
        if mistake.act == "wander":
            return Request("", "get_exchange_rate", {"currency": self.pick("EUR", "GBP", "JPY")})
        return Request(beside.step, beside.tool, self._changed(mistake, beside.args))

    def _apply(self, mistake: Mistake, request: Request, meant: Args) -> bool:
        """Whether the mistake has now been made."""
        match mistake.act:
            case "omit":
                request.omitted = True
            case "fail":
                request.failures, request.for_good, request.essential = _ATTEMPTS, True, mistake.believed
            case "stumble":
                request.failures = request.failures or 1
            case "repeat":
                request.repeat = Committed(mistake, [request.key], [meant], [request.sent or request.args])
                return False
            case _:
                right = request.sent or request.args
                request.sent = self._changed(mistake, right)
                request.args = self._changed(mistake, request.args) if mistake.believed else request.args
                return request.sent != right
        return True

    def _issue(self, saying: str, requests: list[Request]) -> None:
        waiting, errors = [request for request in requests if not request.omitted], dict[Request, str]()
        for attempt in range(_ATTEMPTS):
            for start in range(0, len(waiting), self._batch):
                batch = waiting[start : start + self._batch]
                self.turns.append(Turn("" if start else saying, exchanges := [self._call(r) for r in batch]))
                errors |= {request: one.text for request, one in zip(batch, exchanges, strict=True) if one.failed}
            if not (waiting := [request for request in waiting if request.result is None]):
                break
            saying = "Still failing. One more try." if attempt else f"{waiting[0].tool} failed, so I'll try it again."
        if stuck := next((request for request in waiting if request.essential), None):
            raise GaveUp(
                f"I stopped: {stuck.tool} failed {_ATTEMPTS} times ({errors[stuck]}). The period is not ready."
            )
        for request in requests:
            if request.repeat and request.result is not None:
                self.committed.append(request.repeat)
                for _ in range(_READBACKS_ALLOWED if request.step == "readback" else 1):
                    saying = self.pick("Let me run that once more to be sure.", "I'll repeat that call, just in case.")
                    self.turns.append(Turn(saying, [self._call(request)]))

    def _call(self, request: Request) -> Exchange:
        args = request.sent or request.args
        try:
            with self._disrupt(request.tool, request.for_good) if request.failures else nullcontext():
                text = self._toolbox.call(request.tool, args)
        except ToolFailure as failure:
            request.failures = max(0, request.failures - 1)
            return Exchange(request.tool, args, str(failure), failed=True)
        request.result = decode(text)
        return Exchange(request.tool, args, text)
