"""The tagging keys, for any page that has flags to tag."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tracelens.errors import TracelensError
from tracelens.review.tags import Flag, Label, Tag
from tracelens.review.triage import Triage
from tracelens.text import plural
from tracelens.tui.draw.lines import Line
from tracelens.tui.draw.symbols import TAG, UNTAGGED, spaced
from tracelens.tui.frame.actions import TAGGING
from tracelens.tui.frame.page import Page


class Tally(NamedTuple):
    """How a set of flags stands."""

    flags: int
    labels: Counter[str]
    """Without the stale ones."""
    stale: int
    example: Tag | None
    """A stale tag if there is one, or else one with a comment."""

    @property
    def done(self) -> bool:
        return self.labels.total() == self.flags

    def badge(self) -> Line:
        if self.stale:
            return [("● stale", "warn_strong")]
        if not self.labels:
            return [spaced(UNTAGGED, "untagged")]
        if not self.done:
            return [(f"◐ {self.labels.total():,} of {self.flags:,}", "muted")]
        label = next(iter(self.labels))
        return [spaced(TAG[label], label) if len(self.labels) == 1 else ("● mixed", "text")]


def tally(triage: Triage | None, flags: Sequence[Flag]) -> Tally:
    found = [standing for flag in flags if (standing := triage.standing(flag))] if triage else []
    example = max(found, key=lambda one: (one.stale, bool(one.tag.comment)), default=None)
    labels = Counter(str(one.tag.label) for one in found if not one.stale)
    return Tally(len(flags), labels, len(found) - labels.total(), example and example.tag)


class Target(NamedTuple):
    name: str
    flags: Sequence[Flag]


class TaggingPage(Page):
    def __init__(self) -> None:
        super().__init__()
        self.triage: Triage | None = None
        self._drafts: dict[Flag, str] = {}

    def target(self) -> Target | None:
        """What the keys would tag now."""
        raise NotImplementedError

    def tags_changed(self, undone: Sequence[Flag] = ()) -> None:
        raise NotImplementedError

    def tagged(self) -> None:
        """A tag has been saved."""

    def draft(self) -> str:
        """A comment on the selected flag that waits for its tag."""
        return self._drafts.get(target.flags[0], "") if self._drafts and (target := self.target()) else ""

    def offers(self, action: str) -> bool:
        if action != "undo" and any(action == one.name for one in TAGGING.actions):
            return self.target() is not None
        return super().offers(action)

    def _ready(self) -> tuple[Triage, Target]:
        if self.triage is None:
            raise TracelensError("Not saved: the review store is not open.")
        if (target := self.target()) is None:
            raise TracelensError("Nothing to tag here: only a failed check takes a tag.")
        return self.triage, target

    def _save(self, triage: Triage, flags: Sequence[Flag], label: Label | None, comment: str | None) -> None:
        try:
            triage.tag(flags, label, comment)
        except TracelensError as error:
            raise TracelensError(f"Not saved. {error}") from None
        self._drafts.pop(flags[0], None)
        self.tags_changed()

    def _tag(self, label: Label) -> None:
        triage, target = self._ready()
        before = tally(triage, target.flags).labels
        self._save(triage, target.flags, label, self.draft() or None)
        replaced = before.total() - before[label]
        note = f", in place of {plural(replaced, 'other tag')}" if replaced and len(target.flags) > 1 else ""
        self.say(f"Saved as {label}{note}: {target.name}", "good")
        self.tagged()

    def action_defect(self) -> None:
        self._tag("defect")

    def action_benign(self) -> None:
        self._tag("benign")

    def action_ambiguous(self) -> None:
        self._tag("ambiguous")

    def action_untag(self) -> None:
        triage, target = self._ready()
        if tagged := [flag for flag in target.flags if triage.standing(flag)]:
            self._save(triage, tagged, None, "")
        self.say(f"Untagged: {target.name}")

    def action_comment(self) -> None:
        triage, target = self._ready()
        now = tally(triage, target.flags)

        def keep(comment: str) -> None:
            # The draft also keeps the words if saving fails.
            self._drafts[target.flags[0]] = comment
            if now.done and len(now.labels) == 1 and now.example:
                self._save(triage, target.flags, now.example.label, comment)
                self.say(f"Comment saved: {target.name}", "good")
            else:
                self.tags_changed()
                self.say("Now press d, b or a: the comment is saved with the tag." if comment else "", "warn")

        self.ask("Comment", keep, self.draft() or (now.example.comment if now.example else ""))

    def action_undo(self) -> None:
        try:
            flags = self.triage.undo() if self.triage else []
        except TracelensError as error:
            raise TracelensError(f"Not undone. {error}") from None
        if not flags:
            return self.say("Nothing to undo.")
        self.tags_changed(flags)
        runs = {flag.run_key for flag in flags}
        what = flags[0].check if len(flags) == 1 else plural(len(flags), "flag")
        return self.say(f"Undone: {what} in {flags[0].run if len(runs) == 1 else plural(len(runs), 'run')}")
