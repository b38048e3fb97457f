"""Choosing a queue's items."""

import hashlib
from bisect import insort
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from tracelens.errors import TracelensError
from tracelens.groups import grouped
from tracelens.jsondata import digest
from tracelens.results.check import Check
from tracelens.results.flags import Flag, finding_at, flag_of, is_finding_in, whole_run
from tracelens.results.result import RunResult
from tracelens.review.queues.dealing import deal
from tracelens.store.database import Store
from tracelens.store.history import TagIndex, is_same_log
from tracelens.store.outcomes import outcomes_in_run
from tracelens.store.queues import Item, Plan, Queue, already_there, queue_names, save_items
from tracelens.store.snapshots import freeze
from tracelens.store.tags import is_named


class Selection(Struct):
    """Which flags to take. An empty filter takes all."""

    checks: list[str] = []
    kinds: list[str] = []
    layers: list[str] = []
    labels: dict[str, str] = {}
    cascades: bool = False
    warnings: bool = False
    passing: bool = False
    """This and `findings` take the place of the checks' flags."""
    findings: bool = False
    sample: int | None = None

    def takes(self, check: Check) -> bool:
        return (
            (not self.kinds or check.kind in self.kinds)
            and (not self.layers or check.layer in self.layers)
            and (not self.checks or any(is_named(check, glob) for glob in self.checks))
        )

    def candidates(self, result: RunResult, tagged: TagIndex) -> Iterator[tuple[str, list[Flag]]]:
        """The title and the flags of each item that this run could give."""
        if not self.labels.items() <= result.labels.items():
            return
        if self.passing and result.verdict == "pass":
            yield "a run that passed", [whole_run(result)]
        if self.findings:
            for one in outcomes_in_run(tagged, result.trace.key, result.course, result.trace.run):
                if one.flag.place and is_finding_in(result, one.flag):
                    yield one.flag.check, [finding_at(result, one.flag.place)]
        if self.passing or self.findings:
            return
        groups = [(group.label, group.roots) for group in result.groups]
        if self.cascades:
            cascades = (check for check in result.checks if check.status == "fail" and not check.is_root)
            groups += [(check.id, [check]) for check in result.in_order(cascades)]
        if self.warnings:
            groups += [(check.id, [check]) for check in result.warnings]
        yield from (
            (title, [flag_of(result, c) for c in checks]) for title, checks in groups if any(map(self.takes, checks))
        )


def new_queue(store: Store, name: str, plan: Plan) -> Queue:
    """It is stored with its first items, so a queue in the store is never empty."""
    if not name.strip():
        raise TracelensError("a queue's name cannot be empty")
    if plan.overlap < 1 and len(plan.reviewers) < 2:
        raise TracelensError("--overlap needs two or more reviewers to share the items; name each with --reviewer")
    if name in queue_names(store):
        raise already_there(name)
    return Queue(name, plan, [])


def fill_queue(store: Store, queue: Queue, runs: Iterable[RunResult], selection: Selection) -> tuple[int, int]:
    """Gives how many items it added, and how many it had to choose from."""
    queue.refuse_if_archived()
    drawn, candidates = _draw(queue, runs, selection, TagIndex(store.history() if selection.findings else ()))
    if not (queue.items or candidates):
        lacking = "passing run" if selection.passing else "finding" if selection.findings else "flag"
        raise TracelensError(f"these runs have no {lacking} that fits, so no queue was made")
    # A run's items stay together, so that it is read once. The runs come in a seeded order.
    drawn.sort(key=lambda one: (digest(queue.plan.seed, one.item.flag.run_key), one.item.flag.course, one.position))
    items = [one.item for one in drawn]
    deal(queue, items)
    return save_items(store, queue, items, {one.item.snapshot: one.frozen for one in drawn}), candidates


class _Drawn(NamedTuple):
    lot: str
    position: int
    item: Item
    frozen: bytes


def _draw(queue: Queue, runs: Iterable[RunResult], selection: Selection, tagged: TagIndex) -> tuple[list[_Drawn], int]:
    """A uniform sample of the items that the queue lacks, and how many of those there are.

    Each gets a seeded random number, and those with the lowest are kept, so the order of the runs does not matter.
    """
    seen = grouped((flag for item in queue.items for flag in item.flags), lambda flag: (flag.run_key, flag.check))
    drawn, candidates = list[_Drawn](), 0
    for result in runs:
        frozen, key = b"", ""
        for position, (title, flags) in enumerate(selection.candidates(result, tagged)):
            if not (fresh := [flag for flag in flags if _is_new(flag, seen[flag.run_key, flag.check])]):
                continue
            for flag in fresh:
                seen[flag.run_key, flag.check].append(flag)
            candidates += 1
            lot = digest(queue.plan.seed, fresh[0].identity, fresh[0].course)
            if len(drawn) == selection.sample:
                if lot > drawn[-1].lot:
                    continue
                drawn.pop()
            if not frozen:
                frozen = freeze(result)
                key = hashlib.sha256(frozen).hexdigest()
            item = Item(title=title, flags=fresh, snapshot=key)
            insort(drawn, _Drawn(lot, position, item, frozen), key=attrgetter("lot"))
    return drawn, candidates


def _is_new(flag: Flag, queued: list[Flag]) -> bool:
    """Other evidence, or another name of the suite, does not make it new."""
    return not any(is_same_log(old, flag) and (old.identity == flag.identity or old.key == flag.key) for old in queued)
