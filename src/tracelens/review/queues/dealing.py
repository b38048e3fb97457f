"""Who gets which of a queue's items."""

from collections import Counter
from collections.abc import Sequence

from tracelens.errors import TracelensError, suggest
from tracelens.jsondata import digest
from tracelens.review.queues.standing import QueueStanding
from tracelens.store.queues import Item, Queue, QueueChange


def deal(queue: Queue, items: list[Item]) -> None:
    """Keeps the whole queue's overlap as planned, and its reviewers' loads even."""
    plan = queue.plan
    if not plan.reviewers:
        return
    wanted = max(round(plan.overlap * (len(queue.items) + len(items))), plan.overlap > 0)
    shared = wanted - sum(len(item.reviewers) >= len(plan.reviewers) for item in queue.items)
    loads = Counter(reviewer for item in queue.items for reviewer in item.reviewers)
    for number, item in enumerate(sorted(items, key=lambda item: digest("deal", plan.seed, item.key))):
        item.reviewers = plan.reviewers if number < shared else (min(plan.reviewers, key=loads.__getitem__),)
        loads.update(item.reviewers)


def hand_on(standing: QueueStanding, giver: str, takers: Sequence[str], most: int | None = None) -> QueueChange:
    """Moves the giver's open items, each to the taker who has the fewest open. What the giver has tagged stays.

    Without a limit the giver leaves the queue, and an item that every taker already has is simply no longer theirs.
    """
    queue = standing.queue
    queue.refuse_if_archived()
    if not queue.reviewers:
        raise TracelensError(f"queue '{queue.name}' is open to anyone, so it has no items to reassign")
    if giver not in queue.reviewers:
        raise TracelensError(f"queue '{queue.name}' has no reviewer '{giver}'{suggest(giver, queue.reviewers)}")
    if giver in takers or not takers:
        raise TracelensError(f"name someone other than {giver} to take the items")
    loads = Counter({one.reviewer: one.total - one.done for one in standing.progress()})
    dealt: dict[str, tuple[str, ...]] = {}
    for item in (one.item for one in reversed(standing.items) if giver in one.waiting_for):  # the giver may be at work
        if len(dealt) == most:
            break
        taker = sorted((name for name in takers if name not in item.reviewers), key=loads.__getitem__)[:1]
        if taker or most is None:
            dealt[item.key] = (*(name for name in item.reviewers if name != giver), *taker)
            loads.update(taker)
    staying = (name for name in queue.plan.reviewers if name != giver or most is not None)
    return QueueChange(dealt=dealt, reviewers=tuple(dict.fromkeys([*staying, *takers])))
