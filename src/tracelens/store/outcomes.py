"""Combines all the reviewers' tags on a flag into one outcome."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from tracelens.groups import grouped
from tracelens.results.check import Place
from tracelens.results.flags import Flag
from tracelens.store.history import TagIndex, final_courses, latest
from tracelens.store.tags import Label, Tag


class Outcome(Struct):
    flag: Flag
    tags: list[Tag] = []
    """Each reviewer's own, which a settlement leaves as they are."""
    settlement: Tag | None = None

    @classmethod
    def of(cls, flag: Flag, current: Iterable[Tag]) -> "Outcome":
        tags = [tag for tag in current if tag.label and tag.flag.evidence == flag.evidence]
        return cls(flag, [tag for tag in tags if not tag.settles], next((tag for tag in tags if tag.settles), None))

    @property
    def deciding(self) -> list[Tag]:
        """The tags that count. A settlement outweighs those made before it, but not a later objection."""
        if self.settlement is None:
            return self.tags
        return [self.settlement, *(tag for tag in self.tags if tag.at > self.settlement.at)]

    @property
    def label(self) -> Label | None:
        """None while reviewers disagree, or if nobody has tagged it."""
        labels = {tag.label for tag in self.deciding}
        return labels.pop() if len(labels) == 1 else None

    @property
    def state(self) -> str:
        """Its label, "disputed" or "untagged"."""
        return self.label or ("disputed" if self.deciding else "untagged")

    @property
    def moved_to(self) -> Place | None:
        """Where the last reviewer to move it said that the run went wrong."""
        given = (*self.tags, *self.deciding[:1]) if self.settlement else self.tags
        return next((tag.moved_to for tag in reversed(given) if tag.moved_to), None)


def outcomes(history: Sequence[Tag]) -> list[Outcome]:
    """Tags on other evidence for the same check are about another failure, so they make another outcome."""
    course_of = final_courses(tag.flag for tag in history)
    labelled = (tag for tag in latest(history, course_of) if tag.label)
    current = grouped(labelled, lambda tag: (course_of(tag.flag), tag.flag.key))
    return [Outcome.of(tags[0].flag, tags) for tags in current.values()]


def outcomes_in_run(index: TagIndex, run_key: str, course: str, run: str) -> list[Outcome]:
    """Everything that is tagged in one run, whether or not its check still fails."""
    flags = (replace(flag, course=course, run=run) for flag in index.flags_under(run_key))
    found = (Outcome.of(flag, index.on(flag)) for flag in flags)
    return [replace(outcome, flag=outcome.deciding[0].flag) for outcome in found if outcome.deciding]
