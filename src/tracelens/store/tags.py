"""A tag, which is what a reviewer says of a flag."""

from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Literal, get_args

from msgspec import Struct

from tracelens.jsondata import digest
from tracelens.results.check import Check, Place
from tracelens.results.flags import Flag

Label = Literal["defect", "benign", "ambiguous"]
LABELS: tuple[Label, ...] = get_args(Label)
GRAVEST_FIRST: tuple[Label | None, ...] = ("defect", "ambiguous", "benign", None)


class Tag(Struct, frozen=True, kw_only=True, gc=False):
    """One act of tagging. The latest by a reviewer on a flag is current; the rest are its history."""

    flag: Flag
    label: Label | None
    """None takes the tag off."""
    reviewer: str
    comment: str = ""
    at: str
    """As `timestamp` writes it, so that it sorts as text."""
    settles: bool = False
    """It decides a disagreement. It stands beside the reviewers' own tags, and replaces only an earlier settlement."""
    moved_to: Place | None = None
    """Where the reviewer says that the run really went wrong, if that is not the flag's own place."""
    revision: int = 0
    """Raised by each edit in an exported file. An edit keeps the tag's time, so this puts it after the original."""

    @property
    def act(self) -> str:
        """The same for a tag and its copy from an export. The store keeps it, so it must never change."""
        flag = self.flag
        # The comment counts by its words, since a spreadsheet changes line endings.
        said = [flag.suite, *flag.key, self.reviewer, self.at, self.label or "", *self.comment.split()]
        since_version_1 = flag.course, self.moved_to and str(self.moved_to), self.revision * (self.revision > 1)
        more = since_version_1 if any(since_version_1) else ()
        return digest([text.encode(errors="replace").decode() for text in said], self.settles, *more)

    @property
    def order(self) -> tuple[str, int, int, str]:
        """Rival edits of one tag are put in an order of their own, the gravest last, whichever was imported first."""
        if not self.revision:
            return self.at, 0, 0, ""
        return self.at, self.revision, -GRAVEST_FIRST.index(self.label), self.act


def timestamp(moment: datetime | None = None) -> str:
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="microseconds")


def is_named(check: Check, glob: str) -> bool:
    """By its id, its pattern or its step. Brackets are part of an id, not of the glob."""
    return any(fnmatchcase(name, glob.replace("[", "[[]")) for name in (check.id, check.pattern, check.origin.id))
