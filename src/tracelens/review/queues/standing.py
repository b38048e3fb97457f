"""Where a queue stands: who has done what, and where they disagree."""

from collections.abc import Iterable

from msgspec import Struct

from tracelens.review.queues.model import Item, Queue, load_queue, queue_names
from tracelens.review.triage import Triage
from tracelens.store.database import Store
from tracelens.store.history import TagIndex
from tracelens.store.outcomes import Outcome
from tracelens.store.tags import Label, Tag

_GRAVEST_FIRST: tuple[Label | None, ...] = ("defect", "ambiguous", "benign")


class Progress(Struct):
    reviewer: str
    done: int
    total: int


class Reviewed(Struct):
    item: Item
    tags: dict[str, Tag]
    """Of each reviewer who has tagged all of its flags. Where a reviewer split a group, the gravest stands for it."""
    disputed: bool
    """Reviewers gave one of its flags different tags."""
    settlement: Tag | None
    """What settled it, unless someone has objected since."""

    @property
    def labels(self) -> dict[str, Label]:
        return {reviewer: tag.label for reviewer, tag in self.tags.items() if tag.label}


class QueueStanding:
    def __init__(self, store: Store, queue: Queue) -> None:
        self.store, self.queue = store, queue
        index = TagIndex(store.history(queue.run_keys))
        self.items = [
            _reviewed(item, [Outcome.of(flag, index.on(flag, same_evidence=True)) for flag in item.flags])
            for item in queue.items
        ]
        self.reviewers = list(queue.plan.reviewers) or sorted({name for one in self.items for name in one.tags})

    def progress(self) -> list[Progress]:
        theirs = {name: [one for one in self.items if one.item.is_for(name)] for name in self.reviewers}
        return [Progress(name, sum(name in one.tags for one in own), len(own)) for name, own in theirs.items()]

    def labels(self) -> list[dict[str, Label]]:
        """The reviewers' own, for agreement. Settling changes none of them."""
        return [{name: label for name, label in one.labels.items() if name in self.reviewers} for one in self.items]

    def disputes(self, viewer: str | None = None) -> list[Reviewed]:
        """A reviewer is not shown the others' tags on an item that they have yet to tag."""
        disputed = [one for one in self.items if one.disputed]
        if viewer is None or viewer not in self.reviewers:
            return disputed
        return [one for one in disputed if viewer in one.tags or not one.item.is_for(viewer)]

    def tagging(self, reviewer: str) -> Triage:
        return Triage(self.store, reviewer, sees=self.queue.relevance())

    def settling(self, settler: str) -> Triage:
        """It is blind to the settlements of other items, which the settler may have yet to tag."""
        disputed = {flag.key for one in self.disputes(settler) for flag in one.item.flags}
        return Triage(self.store, settler, settles=True, sees=lambda tag: tag.flag.key in disputed)


def open_queue(store: Store | None, name: str) -> QueueStanding:
    queue = load_queue(store, name)
    assert store is not None
    return QueueStanding(store, queue)


def all_queues(store: Store | None) -> list[QueueStanding]:
    return [open_queue(store, name) for name in queue_names(store)]


def _reviewed(item: Item, found: list[Outcome]) -> Reviewed:
    by_reviewer: dict[str, list[Tag]] = {}
    for tag in (tag for outcome in found for tag in outcome.tags):
        by_reviewer.setdefault(tag.reviewer, []).append(tag)
    tags = {name: _gravest(own) for name, own in sorted(by_reviewer.items()) if len(own) == len(found)}
    split = [outcome for outcome in found if len({tag.label for tag in outcome.tags}) > 1]
    settlements = [outcome.settlement for outcome in split if outcome.settlement and outcome.label]
    return Reviewed(
        item, tags, bool(split), _gravest(settlements) if split and len(settlements) == len(split) else None
    )


def _gravest(tags: Iterable[Tag]) -> Tag:
    return min(tags, key=lambda tag: _GRAVEST_FIRST.index(tag.label))
