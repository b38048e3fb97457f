"""Choosing a queue's items and dealing them out."""

import hashlib
from bisect import insort
from collections import Counter
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from tracelens.errors import TracelensError
from tracelens.jsondata import digest
from tracelens.results.result import Check, Evaluation
from tracelens.review.queues.model import Item, Plan, Queue, already_there, load_queue, queue_names, save_items
from tracelens.review.queues.snapshot import freeze
from tracelens.store.database import Store
from tracelens.store.tags import Identity, flag_of, is_named


class Selection(Struct, kw_only=True):
    """Which flags to take. An empty filter takes all."""

    checks: list[str] = []
    kinds: list[str] = []
    layers: list[str] = []
    labels: dict[str, str] = {}
    cascades: bool = False
    sample: int | None = None

    def takes(self, check: Check) -> bool:
        return (
            (not self.kinds or check.kind in self.kinds)
            and (not self.layers or check.layer in self.layers)
            and (not self.checks or any(is_named(check, glob) for glob in self.checks))
        )

    def groups(self, evaluation: Evaluation) -> Iterator[tuple[str, list[Check]]]:
        if self.labels.items() <= evaluation.labels.items():
            yield from ((group.label, group.roots) for group in evaluation.groups if any(map(self.takes, group.roots)))
            if self.cascades:
                cascades = (check for check in evaluation.checks if check.status == "fail" and not check.is_root)
                yield from ((check.id, [check]) for check in evaluation.in_order(cascades) if self.takes(check))


class Filled(NamedTuple):
    queue: Queue
    added: int
    candidates: int


def create_queue(store: Store, name: str, plan: Plan, runs: Iterable[Evaluation], selection: Selection) -> Filled:
    if not name.strip():
        raise TracelensError("a queue's name cannot be empty")
    if plan.overlap < 1 and len(plan.reviewers) < 2:
        raise TracelensError("--overlap needs two or more reviewers to share the items; name each with --reviewer")
    if name in queue_names(store):
        raise already_there(name)
    return _fill(store, Queue(name, plan, []), runs, selection, is_new=True)


def extend_queue(store: Store, queue: Queue, runs: Iterable[Evaluation], selection: Selection) -> Filled:
    return _fill(store, queue, runs, selection, is_new=False)


def _fill(store: Store, queue: Queue, runs: Iterable[Evaluation], selection: Selection, *, is_new: bool) -> Filled:
    draw = _Draw(queue, selection)
    for evaluation in runs:
        draw.offer(evaluation)
    if is_new and not draw.candidates:
        raise TracelensError("these runs have no flag that fits, so no queue was made")
    # A run's items stay together, so that it is read once. The runs come in a seeded order.
    drawn = sorted(draw.drawn, key=lambda one: (digest(queue.plan.seed, one.item.flag.run_key), one.place))
    items = [one.item for one in drawn]
    _deal(queue, items)
    snapshots = {one.item.snapshot: one.frozen for one in drawn}
    added = save_items(store, queue.name, items, snapshots, new=queue.plan if is_new else None)
    return Filled(load_queue(store, queue.name), added, draw.candidates)


class _Drawn(NamedTuple):
    lot: str
    place: int
    item: Item
    frozen: bytes


class _Draw:
    """Keeps the items with the lowest seeded lots: a uniform sample, whatever order the runs come in."""

    def __init__(self, queue: Queue, selection: Selection) -> None:
        self._seed, self._selection = queue.plan.seed, selection
        self._seen: set[Identity] = {flag.identity for item in queue.items for flag in item.flags}
        self._queued = {flag.key for item in queue.items for flag in item.flags}
        self.drawn: list[_Drawn] = []
        self.candidates = 0

    def offer(self, evaluation: Evaluation) -> None:
        frozen, key, size = b"", "", self._selection.sample
        for place, (title, checks) in enumerate(self._selection.groups(evaluation)):
            if not (fresh := self._fresh(evaluation, checks)):
                continue
            self._seen.update(fresh)
            self.candidates += 1
            lot = digest(self._seed, next(iter(fresh)))
            if len(self.drawn) == size:
                if lot > self.drawn[-1].lot:
                    continue
                self.drawn.pop()
            if not frozen:
                frozen = freeze(evaluation)
                key = hashlib.sha256(frozen).hexdigest()
            item = Item(title=title, flags=[flag_of(evaluation, check) for check in fresh.values()], snapshot=key)
            insort(self.drawn, _Drawn(lot, place, item, frozen), key=attrgetter("lot"))

    def _fresh(self, evaluation: Evaluation, checks: list[Check]) -> dict[Identity, Check]:
        """Those that the queue does not have, with other evidence or under another name of the suite."""
        return {
            identity: check
            for check in checks
            if (identity := (evaluation.trace.key, evaluation.suite.name, check.id)) not in self._seen
            and not (self._queued and flag_of(evaluation, check).key in self._queued)
        }


def _deal(queue: Queue, items: list[Item]) -> None:
    """Keeps the whole queue's overlap as planned, and its reviewers' loads even."""
    plan = queue.plan
    if not plan.reviewers:
        return
    wanted = max(round(plan.overlap * (len(queue.items) + len(items))), plan.overlap > 0)
    shared = wanted - sum(item.reviewers == plan.reviewers for item in queue.items)
    loads = Counter(reviewer for item in queue.items for reviewer in item.reviewers)
    for number, item in enumerate(sorted(items, key=lambda item: digest("deal", plan.seed, item.flag.identity))):
        item.reviewers = plan.reviewers if number < shared else (min(plan.reviewers, key=loads.__getitem__),)
        loads.update(item.reviewers)
