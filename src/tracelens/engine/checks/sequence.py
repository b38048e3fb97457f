"""Compares when the calls of linked steps were made, to find what came too late and where a missing call was due."""

from functools import cached_property
from typing import NamedTuple

from tracelens.engine.checks.context import Context
from tracelens.engine.materialize import Copy, Link, active_copies
from tracelens.results.check import Place
from tracelens.suite.toolset import ToolIndex, ToolSet
from tracelens.trace.model import Call


class Made(NamedTuple):
    call: Call
    by: str
    """Its copy's id."""


class _Finish(NamedTuple):
    """How the calls of an earlier step ended, which is all that the steps after it need to know."""

    last_back: Made | None
    last_unanswered: Made | None
    unknown: str
    next_index: int


class Sequence:
    def __init__(self, run: Context) -> None:
        self._plan, self._strays, self._end = run.plan, run.strays, len(run.trace.calls)
        self._finishes: dict[Link, _Finish] = {}
        self._missing_at: dict[Copy, int] = {}

    def overtaken(self, copy: Copy, call: Call) -> tuple[list[Made], str]:
        """The linked calls that had not come back when this one was issued, and why there may be more."""
        late, doubt = [], ""
        for link in copy.links:
            back, unanswered, unknown, _ = self._finish(link)
            doubt = doubt or unknown
            if back and not back.call.returned_before(call):
                late.append(back)
            elif unanswered and unanswered.call.issued >= call.issued:
                late.append(unanswered)
            elif unanswered:
                doubt = doubt or f"the log does not say when call {unanswered.call.index} came back"
        return late, doubt

    def place_missing(self, copy: Copy) -> int:
        """The index of the call that it belonged before. Copies must be placed in dependency order."""
        if copy.links:
            at = max(self._finish(link).next_index for link in copy.links)
        elif strays := self._strays_to.get(copy.tools):
            at = min(strays[0].index, self._first_follower(copy))
        else:
            at = self._first_follower(copy)
        self._missing_at[copy] = at
        return at

    def due(self, copy: Copy) -> Place | None:
        """The first call that should have come after this copy's, if the agent went on to one."""
        return Place(call=at) if (at := self._first_follower(copy)) < self._end else None

    def _first_follower(self, copy: Copy) -> int:
        return min(self._followed_at.get(link, self._end) for link in (copy, self._plan[copy.step.id]))

    @cached_property
    def _followed_at(self) -> dict[Link, int]:
        """The index of the first call that should have come after each link, however many steps on."""
        first: dict[Link, int] = {}
        for copy in reversed(active_copies(self._plan)):
            at = min(first.get(link, self._end) for link in (copy, self._plan[copy.step.id]))
            at = min(at, copy.calls[0].index) if copy.calls else at
            for link in copy.links:
                first[link] = min(at, first.get(link, at))
        return first

    @cached_property
    def _strays_to(self) -> dict[ToolSet, list[Call]]:
        """The successful strays to the tools of each copy."""
        tools = ToolIndex(copy.tools for copy in active_copies(self._plan))
        return tools.sort_calls(call for call in self._strays if call.status == "ok")

    def _finish(self, link: Link) -> _Finish:
        if link not in self._finishes:
            made = [Made(call, copy.id) for copy in link.copies for call in copy.calls]
            back = [one for one in made if one.call.returned is not None]
            unanswered = [one for one in made if one.call.returned is None]
            places = [one.call.index + 1 for one in made] + [self._missing_at.get(copy, 0) for copy in link.copies]
            self._finishes[link] = _Finish(
                max(back, key=lambda one: one.call.returned or 0) if back else None,
                max(unanswered, key=lambda one: one.call.issued) if unanswered else None,
                next((copy.unknown for copy in link.copies if copy.unknown and not copy.inapplicable), ""),
                max(places, default=0),
            )
        return self._finishes[link]
