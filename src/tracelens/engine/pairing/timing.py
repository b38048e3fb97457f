"""When each copy's call was due, going by the calls of the copies linked to it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import inf
from typing import NamedTuple

from tracelens.engine.materialize import Copy, Link
from tracelens.suite.model import Step
from tracelens.trace.model import Call


class Window(NamedTuple):
    opens: float = -inf
    closes: float = inf

    def holds(self, call: Call) -> bool:
        return self.opens < call.issued < self.closes


def windows(copies: Iterable[Copy], rivals: Mapping[Copy, frozenset[Step]]) -> dict[Copy, Window]:
    """`copies` are in dependency order. A copy's rival steps are no guide, since their calls are in question too."""
    opens: dict[Link, float] = {}
    done: dict[Link, float] = {}
    followers: dict[Copy | Step, dict[Step, float]] = defaultdict(dict)
    for copy in copies:
        opens[copy] = -inf
        for link in copy.links:
            if link not in done:
                opens[link] = max((opens.get(one, -inf) for one in link.copies), default=-inf)
                done[link] = max(
                    (call.returned or call.issued for one in link.copies for call in one.calls), default=-inf
                )
            opens[copy] = max(opens[copy], opens[link], -inf if link.step in rivals.get(copy, ()) else done[link])
            if copy.calls:
                theirs = followers[link if isinstance(link, Copy) else link.step]
                theirs[copy.step] = min(theirs.get(copy.step, inf), max(call.issued for call in copy.calls))

    def closes(copy: Copy) -> float:
        following = [*followers.get(copy, {}).items(), *followers.get(copy.step, {}).items()]
        return min((issued for step, issued in following if step not in rivals[copy]), default=inf)

    return {copy: Window(opens[copy], closes(copy)) for copy in rivals}
