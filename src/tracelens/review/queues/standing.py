"""Where a queue stands: who has done what, where they disagree, and who may see whose tags."""

from collections.abc import Callable, Iterable
from functools import cached_property

from msgspec import Struct

from tracelens.groups import grouped
from tracelens.results.flags import Flag
from tracelens.review.triage import Triage
from tracelens.store.database import Store
from tracelens.store.history import TagIndex
from tracelens.store.outcomes import Outcome, outcomes_in_run
from tracelens.store.queues import Item, Queue, all_queues, load_queue
from tracelens.store.tags import GRAVEST_FIRST, Label, Tag
from tracelens.trace.course import continues


class Progress(Struct):
    reviewer: str
    done: int
    total: int


class Reviewed:
    """What the reviewers made of an item, from the outcome of each of its flags."""

    def __init__(self, item: Item, found: list[Outcome]) -> None:
        self.item = item
        by_reviewer = grouped((tag for outcome in found for tag in outcome.tags), lambda tag: tag.reviewer)
        self.tags = {name: _gravest(own) for name, own in sorted(by_reviewer.items()) if len(own) == len(found)}
        """Of each reviewer who has tagged all of its flags. Where one split a group, the gravest stands for it."""
        is_open_dispute = any(outcome.state == "disputed" for outcome in found)
        self.disputed = is_open_dispute or any(len({tag.label for tag in one.tags}) > 1 for one in found)
        """Reviewers gave one of its flags different tags, or one of them objects to how it was settled."""
        settlements = [outcome.settlement for outcome in found if outcome.settlement]
        self.settlement = _gravest(settlements) if settlements and not is_open_dispute else None
        """What settled it, unless someone has objected since."""
        labels = [outcome.label for outcome in found]
        is_final = all(labels) and (self.settlement or not self.waiting_for)
        self.label = min(labels, key=GRAVEST_FIRST.index) if is_final else None
        """The final one. None while the item waits for a reviewer or for a settlement."""

    @classmethod
    def alone(cls, outcome: Outcome, snapshot: str = "") -> "Reviewed":
        """A flag that is in no queue, as an item that is dealt to nobody."""
        return cls(Item(title=outcome.flag.check, flags=[outcome.flag], snapshot=snapshot), [outcome])

    @property
    def labels(self) -> dict[str, Label]:
        return {reviewer: tag.label for reviewer, tag in self.tags.items() if tag.label}

    @property
    def waiting_for(self) -> list[str]:
        return [name for name in self.item.reviewers if name not in self.tags]

    @property
    def state(self) -> str:
        if self.settlement:
            return "settled"
        if self.disputed:
            return "disputed"
        return "open" if self.waiting_for or not self.tags else "agreed" if len(self.tags) > 1 else "tagged"


STATES = ("disputed", "settled", "open", "agreed", "tagged")
"""In the order in which a lead wants to see them."""


class QueueStanding:
    def __init__(self, store: Store, queue: Queue) -> None:
        self.store, self.queue = store, queue
        self._index = TagIndex(store.history(queue.run_keys))
        self.items = [Reviewed(item, list(map(self._outcome, item.flags))) for item in queue.items]
        self.reviewers = queue.reviewers or sorted({name for one in self.items for name in one.tags})

    def _outcome(self, flag: Flag) -> Outcome:
        return Outcome.of(flag, self._index.on(flag, same_evidence=True))

    @cached_property
    def findings(self) -> list[Reviewed]:
        """Those in the queue's runs that are not items of it."""
        queued = {(flag.run_key, flag.course, flag.check) for item in self.queue.items for flag in item.flags}
        runs = {(item.flag.run_key, item.flag.course, item.flag.run): item for item in self.queue.items}
        return [
            Reviewed.alone(one, item.snapshot)
            for run, item in runs.items()
            for one in outcomes_in_run(self._index, *run)
            if one.flag.is_finding and (*run[:2], one.flag.check) not in queued
        ]

    def progress(self) -> list[Progress]:
        theirs = {name: [one for one in self.items if one.item.is_for(name)] for name in self.reviewers}
        return [Progress(name, sum(name in one.tags for one in own), len(own)) for name, own in theirs.items()]

    def labels(self) -> list[dict[str, Label]]:
        """The reviewers' own, on items and findings, for agreement. Settling changes none of them."""
        reviewed = (*self.items, *self.findings)
        return [{name: label for name, label in one.labels.items() if name in self.reviewers} for one in reviewed]

    def open_flags(self, viewer: str) -> list[Flag]:
        """Those of the items that the viewer has yet to tag. An archived queue waits for nobody."""
        if self.queue.plan.archived or viewer not in self.reviewers:
            return []
        theirs = (one for one in self.items if one.item.is_for(viewer) and viewer not in one.tags)
        return [flag for one in theirs for flag in one.item.flags]

    def seen_by(self, viewer: str | None) -> list[Reviewed]:
        """The items and findings whose tags the viewer may see, those that need a lead first."""
        hides = _hides(self.open_flags(viewer) if viewer else ())
        seen = (one for one in (*self.items, *self.findings) if not hides(one.item.flag))
        return sorted(seen, key=lambda one: STATES.index(one.state))

    def disputes(self, viewer: str | None = None) -> list[Reviewed]:
        return [one for one in self.seen_by(viewer) if one.disputed]

    def tagging(self, reviewer: str) -> Triage:
        return Triage(self.store, reviewer, sees=self.queue.relevance())

    def settling(self, settler: str) -> Triage:
        """It is blind to the settlements of items that the settler has yet to tag."""
        hides, counts = _hides(self.open_flags(settler)), self.queue.relevance()
        return Triage(self.store, settler, settles=True, sees=lambda tag: counts(tag) and not hides(tag.flag))


def open_queue(store_url: str | None, name: str) -> QueueStanding:
    store = Store(store_url, create=False)
    return QueueStanding(store, load_queue(store, name))


def visible_to(store: Store, viewer: str) -> Callable[[Tag], bool]:
    """Whether a tag can be shown to the viewer without giving away what others made of an item that is open to them."""
    active = (queue for queue in all_queues(store) if not queue.plan.archived)
    theirs = (queue for queue in active if viewer in (queue.reviewers or [viewer]))
    hides = _hides([flag for queue in theirs for flag in QueueStanding(store, queue).open_flags(viewer)])
    return lambda tag: tag.reviewer == viewer or not hides(tag.flag)


def _hides(open_flags: Iterable[Flag]) -> Callable[[Flag], bool]:
    """An open item hides the tags on its own check, and the findings in its run."""
    courses: dict[tuple[str, str | None], set[str]] = {}
    for flag in open_flags:
        for check in (flag.check, None):
            courses.setdefault((flag.run_key, check), set()).add(flag.course)

    def hides(flag: Flag) -> bool:
        found = courses.get((flag.run_key, None if flag.is_finding else flag.check), ())
        return any(
            not (one and flag.course) or continues(one, flag.course) or continues(flag.course, one) for one in found
        )

    return hides


def _gravest(tags: Iterable[Tag]) -> Tag:
    return min(tags, key=lambda tag: GRAVEST_FIRST.index(tag.label))
