"""A queue, and how it is kept in the store."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import asdict, replace

from tracelens.errors import TracelensError, suggest
from tracelens.jsondata import digest, encode
from tracelens.results.flags import Flag
from tracelens.store import tables
from tracelens.store.database import Store
from tracelens.store.tags import Tag, timestamp


class Plan(Struct, frozen=True, kw_only=True):
    reviewers: tuple[str, ...] = ()
    """Who new items are dealt to. With none named, anyone may join, and gets every item."""
    overlap: float = 1.0
    """The share of the items that go to every reviewer. Each of the others goes to one."""
    seed: int = 0
    guidelines: str = ""
    archived: bool = False


class Item(Struct, kw_only=True):
    """One flag, or the same root in many copies of a step."""

    title: str
    flags: list[Flag]
    snapshot: str
    reviewers: tuple[str, ...] = ()

    @property
    def flag(self) -> Flag:
        return self.flags[0]

    @property
    def key(self) -> str:
        return digest(self.flag.identity, self.flag.course)

    def is_for(self, reviewer: str) -> bool:
        return not self.reviewers or reviewer in self.reviewers


class QueueChange(Struct, kw_only=True, omit_defaults=True):
    """What was changed after a queue was made. Whatever is None stays as it was."""

    guidelines: str | None = None
    archived: bool | None = None
    reviewers: tuple[str, ...] | None = None
    dealt: dict[str, tuple[str, ...]] = {}
    """The new reviewers of some items, by the items' keys."""


class Queue(Struct):
    name: str
    plan: Plan
    items: list[Item]

    @property
    def run_keys(self) -> set[str]:
        return {item.flag.run_key for item in self.items}

    @property
    def reviewers(self) -> list[str]:
        """With those who have handed their open items on, and keep the ones that they tagged."""
        return list(dict.fromkeys([*self.plan.reviewers, *(name for item in self.items for name in item.reviewers)]))

    def relevance(self) -> Callable[[Tag], bool]:
        """Whether a tag counts here. One given on an item's check as it fails now does not replace the item's own."""
        flags = [flag for item in self.items for flag in item.flags]
        identities, keys = {flag.identity for flag in flags}, {flag.key for flag in flags}
        return lambda tag: tag.flag.key in keys or tag.flag.identity not in identities

    def items_of(self, reviewer: str) -> list[Item]:
        if (names := self.reviewers) and reviewer not in names:
            raise TracelensError(
                f"queue '{self.name}' is for {', '.join(names)}, not '{reviewer}'; pass --reviewer NAME"
            )
        return [item for item in self.items if item.is_for(reviewer)]

    def refuse_if_archived(self) -> None:
        if self.plan.archived:
            raise TracelensError(f"queue '{self.name}' is archived; `tracelens review archive --undo` opens it again")


def queue_names(store: Store) -> list[str]:
    return [row.name for row in store.rows(tables.queues)]


def load_queue(store: Store, name: str) -> Queue:
    if not (found := store.rows(tables.queues, name=name)):
        hint = suggest(name, queue_names(store)) or "; make one with `tracelens review create`"
        raise TracelensError(f"there is no queue '{name}'{hint}")
    plan = store.decode(found[0].plan, Plan)
    items = [store.decode(row.item, Item) for row in store.rows(tables.queue_items, queue=name)]
    for row in store.rows(tables.queue_changes, queue=name):
        settings = asdict(store.decode(row.change, QueueChange))
        dealt = settings.pop("dealt")
        plan = replace(plan, **{setting: value for setting, value in settings.items() if value is not None})
        for item in items if dealt else ():
            item.reviewers = dealt.get(item.key, item.reviewers)
    return Queue(name, plan, items)


def all_queues(store: Store) -> list[Queue]:
    return [load_queue(store, name) for name in queue_names(store)]


def change_queue(store: Store, name: str, change: QueueChange, author: str) -> None:
    store.append(tables.queue_changes, [{"queue": name, "at": timestamp(), "author": author, "change": encode(change)}])


def save_items(store: Store, queue: Queue, items: Sequence[Item], snapshots: Mapping[str, bytes]) -> int:
    """All or nothing. A queue that has no items yet is made too. Gives the number of items that it did not have."""
    rows = [{"queue": queue.name, "key": item.key, "item": encode(item)} for item in items]
    plan = {"name": queue.name, "plan": encode(queue.plan)}
    with store.writing() as connection:
        if not queue.items and not store.insert(connection, tables.queues, [plan]):
            raise already_there(queue.name)
        for key in sorted(snapshots):
            store.insert(connection, tables.snapshots, [{"key": key, "data": snapshots[key]}])
        return store.insert(connection, tables.queue_items, rows)


def already_there(name: str) -> TracelensError:
    return TracelensError(f"there is already a queue '{name}'; `tracelens review add` puts more runs in it")
