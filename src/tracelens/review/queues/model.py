"""A queue, and how it is kept in the store."""

import zlib
from collections.abc import Callable, Mapping, Sequence

import msgspec
from msgspec import Struct

from tracelens.errors import TracelensError, suggest
from tracelens.jsondata import digest, encode
from tracelens.results.result import Evaluation
from tracelens.review.queues.snapshot import thaw
from tracelens.store import tables
from tracelens.store.database import Store
from tracelens.store.tags import Flag, Tag


class Plan(Struct, frozen=True, kw_only=True):
    reviewers: tuple[str, ...] = ()
    """With none named, anyone may join, and gets every item."""
    overlap: float = 1.0
    """The share of the items that go to every reviewer. Each of the others goes to one."""
    seed: int = 0


class Item(Struct, kw_only=True):
    """One flag, or the same root in many copies of a step."""

    title: str
    flags: list[Flag]
    snapshot: str
    reviewers: tuple[str, ...] = ()

    @property
    def flag(self) -> Flag:
        return self.flags[0]

    def is_for(self, reviewer: str) -> bool:
        return not self.reviewers or reviewer in self.reviewers


class Queue(Struct):
    name: str
    plan: Plan
    items: list[Item]

    @property
    def run_keys(self) -> set[str]:
        return {item.flag.run_key for item in self.items}

    def relevance(self) -> Callable[[Tag], bool]:
        """Whether a tag counts here. One given on an item's check as it fails now does not replace the item's own."""
        frozen = {flag.identity: flag.evidence for item in self.items for flag in item.flags}
        return lambda tag: frozen.get(tag.flag.identity) in (None, tag.flag.evidence)

    def items_of(self, reviewer: str) -> list[Item]:
        if self.plan.reviewers and reviewer not in self.plan.reviewers:
            names = ", ".join(self.plan.reviewers)
            raise TracelensError(f"queue '{self.name}' is for {names}, not '{reviewer}'; pass --reviewer NAME")
        return [item for item in self.items if item.is_for(reviewer)]


def queue_names(store: Store | None) -> list[str]:
    return [row.name for row in store.rows(tables.queues)] if store else []


def load_queue(store: Store | None, name: str) -> Queue:
    found = store.rows(tables.queues, name=name) if store else []
    if not store or not found:
        hint = suggest(name, queue_names(store)) or "; make one with `tracelens review create`"
        raise TracelensError(f"there is no queue '{name}'{hint}")
    items = [store.decode(row.item, Item) for row in store.rows(tables.queue_items, queue=name)]
    return Queue(name, store.decode(found[0].plan, Plan), items)


def load_evaluation(store: Store, snapshot: str) -> Evaluation:
    try:
        return thaw(store.rows(tables.snapshots, key=snapshot)[0].data)
    except (IndexError, zlib.error, msgspec.DecodeError) as error:
        raise TracelensError(f"{store.location}: the review store holds a damaged run: {error}") from None


def save_items(
    store: Store, name: str, items: Sequence[Item], snapshots: Mapping[str, bytes], *, new: Plan | None
) -> int:
    """All or nothing. With `new`, the queue is made too. Gives the number of items that it did not have."""
    rows = [{"queue": name, "key": digest(item.flag.identity), "item": encode(item)} for item in items]
    with store.writing() as connection:
        if new and not store.insert(connection, tables.queues, [{"name": name, "plan": encode(new)}]):
            raise already_there(name)
        for key in sorted({item.snapshot for item in items}):
            store.insert(connection, tables.snapshots, [{"key": key, "data": snapshots[key]}])
        return store.insert(connection, tables.queue_items, rows)


def already_there(name: str) -> TracelensError:
    return TracelensError(f"there is already a queue '{name}'; `tracelens review add` puts more runs in it")
