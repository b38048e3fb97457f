"""Bipartite matching where one side has capacities that grow in stages."""

from collections.abc import Iterable, Sequence


class Assignment:
    """Places items in bins. An item once placed stays placed, so those offered first have priority.

    networkx's matchings cannot resume from an earlier stage or promise which of several best answers they give.
    """

    def __init__(self, options: Sequence[Sequence[int]], bins: int) -> None:
        """`options` lists each item's bins, most wanted first."""
        self._options = options
        self.bin_of: list[int | None] = [None] * len(options)
        self.members: list[dict[int, None]] = [{} for _ in range(bins)]

    def fill(self, items: Iterable[int], capacity: Sequence[float]) -> None:
        """Places as many of the items as can be, moving earlier ones where that makes room."""
        hopeless: set[int] = set()
        for item in items:
            if self.bin_of[item] is None:
                self._place(item, capacity, hopeless)

    def _place(self, item: int, capacity: Sequence[float], hopeless: set[int]) -> None:
        reached_by: dict[int, int] = {}
        movers = [item]
        for mover in movers:
            fresh = [target for target in self._options[mover] if target not in reached_by and target not in hopeless]
            reached_by.update(dict.fromkeys(fresh, mover))
            for target in fresh:
                if len(self.members[target]) < capacity[target]:
                    return self._shift(target, reached_by)
            for target in fresh:
                movers += reversed(self.members[target])
        hopeless.update(reached_by)
        return None

    def _shift(self, target: int | None, reached_by: dict[int, int]) -> None:
        while target is not None:
            mover = reached_by[target]
            self.members[target][mover] = None
            target, self.bin_of[mover] = self.bin_of[mover], target
            if target is not None:
                del self.members[target][mover]
