"""Where a queue stands: who has done what, and where they disagree."""

from collections.abc import Iterable

from msgspec import Struct

from tracelens.review.outcomes import Outcome, outcomes
from tracelens.review.queues.model import Item, Queue
from tracelens.review.store import Store
from tracelens.review.tags import Label, Tag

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
        found = outcomes(store.history(queue.run_keys))
        self.items = [
            _reviewed(item, [found.get(flag.key) or Outcome(flag) for flag in item.flags]) for item in queue.items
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
        owes = viewer is not None and viewer in self.reviewers
        return [
            one
            for one in self.items
            if one.disputed and not (owes and viewer and one.item.is_for(viewer) and viewer not in one.tags)
        ]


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
