"""What importing some tags would change."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from tracelens.masking import mask
from tracelens.review.exports.exchange import as_exported
from tracelens.store.history import final_courses, latest
from tracelens.store.tags import Tag


class Change(NamedTuple):
    before: Tag
    after: Tag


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
    merged = sorted([*history, *new], key=attrgetter("order"))
    course_of = final_courses(tag.flag for tag in merged)

    def slots(tag: Tag) -> list[object]:
        return [(tag.settles or tag.reviewer, course_of(tag.flag), name) for name in (tag.flag.identity, tag.flag.key)]

    last = {slot: tag for tag in merged for slot in slots(tag)}

    def replaced(tags: Sequence[Tag]) -> list[Change]:
        current = latest(sorted(tags, key=attrgetter("order")), course_of)
        pairs = (Change(tag, max(map(last.__getitem__, slots(tag)), key=attrgetter("order"))) for tag in current)
        return [pair for pair in pairs if _vote(pair.before) != _vote(pair.after)]

    return Merge(new, replaced(history), replaced(given))


def _vote(tag: Tag) -> object:
    return tag.label and (tag.label, mask(tag.comment).split(), tag.moved_to, tag.flag.evidence)
