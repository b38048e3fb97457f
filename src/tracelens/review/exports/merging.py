"""What importing some tags would change."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from tracelens.masking import mask
from tracelens.review.exports.exchange import as_exported
from tracelens.store.history import final_courses, latest, slots
from tracelens.store.tags import Tag

Change = tuple[Tag, Tag]
"""A tag, and the one that takes its place."""
_in_order = attrgetter("order")


class Merge(NamedTuple):
    new: list[Tag]
    """What the store lacks."""
    changed: list[Change]
    """The votes in the store that the import replaces with something else."""
    overruled: list[Change]
    """The import's last words that do not become current, each with the tag that stands in its place."""


def plan_merge(imported: Sequence[Tag], history: Sequence[Tag]) -> Merge:
    """The current tags afterwards depend on which tags the store has, and never on the order of their arrival."""
    # An export is masked. What the store has under its mask is no new tag, and an edit of it is on the same check.
    stored = {act: tag for tag in history for act in (as_exported(tag).act, tag.act)}
    checks = {(tag.flag.run_key, mask(tag.flag.check), tag.flag.evidence): tag.flag.check for tag in history}
    unmasked = (
        replace(tag, flag=replace(tag.flag, check=checks.get(tag.flag.key, tag.flag.check))) for tag in imported
    )
    given = [stored.get(tag.act, named) for tag, named in zip(imported, unmasked, strict=True)]
    new = list({tag.act: tag for tag in given if tag.act not in stored}.values())
    merged = sorted([*history, *new], key=_in_order)
    course_of = final_courses(tag.flag for tag in merged)
    last = {slot: tag for tag in merged for slot in slots(tag, course_of)}

    def replaced(tags: Sequence[Tag]) -> Iterator[Change]:
        for tag in latest(sorted(tags, key=_in_order), course_of):
            standing = max((last[slot] for slot in slots(tag, course_of)), key=_in_order)
            if _vote(tag) != _vote(standing):
                yield tag, standing

    return Merge(new, list(replaced(history)), list(replaced(given)))


def _vote(tag: Tag) -> object:
    return tag.label and (tag.label, mask(tag.comment).split(), tag.moved_to, tag.flag.evidence)
