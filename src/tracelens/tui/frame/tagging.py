"""The tagging keys, for any page that has flags to tag."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from math import inf
from typing import NamedTuple

from tracelens.errors import TracelensError
from tracelens.render.styled import Line
from tracelens.results.flags import Flag
from tracelens.review.triage import Triage
from tracelens.store.tags import LABELS, Label, Tag
from tracelens.text import plural
from tracelens.tui.draw.symbols import TAG, UNTAGGED, spaced
from tracelens.tui.frame.actions import TAGGING, Action
from tracelens.tui.frame.jobs import now
from tracelens.tui.frame.page import Page


class Tally(NamedTuple):
    """A count of how the flags in a set have been tagged."""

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


_NO_LABELS = Counter[str]()


def tally(triage: Triage | None, flags: Sequence[Flag]) -> Tally:
    found = [standing for flag in flags if (standing := triage.standing(flag))] if triage else []
    if not found:
        return Tally(len(flags), _NO_LABELS, 0, None)
    example = max(found, key=lambda one: (one.stale, bool(one.tag.comment)))
    labels = Counter(str(one.tag.label) for one in found if not one.stale)
    return Tally(len(flags), labels, len(found) - labels.total(), example.tag)


class Target(NamedTuple):
    name: str
    flags: Sequence[Flag]


class TaggingPage(Page):
    def __init__(self) -> None:
        super().__init__()
        self.triage: Triage | None = None
        self.saved: Sequence[Flag] = ()
        """The flags of the last tag. The user may have moved on while it was being saved."""
        self._drafts: dict[Flag, str] = {}
        self._seen_since = -inf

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
        if any(action == one.name for one in TAGGING.actions):
            return self.target() is not None or (action == "undo" and bool(self.saved))
        return super().offers(action)

    def came_up(self) -> None:
        """The target has changed, and not by a key of the user's. No key tags it until it has been drawn."""
        self._seen_since = inf

    def drawn(self) -> None:
        if self._seen_since == inf:
            self._seen_since = now()

    def accepts(self, action: Action, typed_at: float) -> bool:
        if unseen := action.name in (*LABELS, "untag") and typed_at < self._seen_since and bool(self.target()):
            self.say("Not saved: this came up only after the key was pressed.", "warn")
        return not unseen

    def no_target(self) -> str:
        return "Nothing to tag here: only a failed check takes a tag."

    def _ready(self) -> tuple[Triage, Target]:
        if (target := self.target()) is None:
            raise TracelensError(self.no_target())
        if self.triage is None:
            raise TracelensError("Not saved: the review store is not open.")
        return self.triage, target

    def _save(
        self, target: Target, label: Label | None, comment: str | None, said: str, *, go_on: bool = False
    ) -> None:
        def saved(_: None) -> None:
            self._drafts.pop(target.flags[0], None)
            self.saved, has_stayed = target.flags, self.target() == aimed_at
            self.tags_changed()
            self.say(f"{said}: {target.name}", "good")
            if go_on and has_stayed:
                self.tagged()

        assert self.triage
        aimed_at = self.target()
        self.save(partial(self.triage.tag, target.flags, label, comment), saved)

    def _tag(self, label: Label) -> None:
        triage, target = self._ready()
        before = tally(triage, target.flags).labels
        if target.flags[0].is_finding and not before:
            return self._record_finding(target, label)
        replaced = before.total() - before[label]
        note = f", in place of {plural(replaced, 'other tag')}" if replaced and len(target.flags) > 1 else ""
        return self._save(target, label, self.draft() or None, f"Saved as {label}{note}", go_on=True)

    def _record_finding(self, target: Target, label: Label) -> None:
        """No check says what is wrong there, so the reviewer does."""

        def save(comment: str) -> None:
            self._drafts[target.flags[0]] = comment  # it keeps the words if saving fails
            self._save(target, label, comment, f"Saved as {label}", go_on=True)

        self.ask(f"Your finding ({label}):", save, self.draft())

    def action_defect(self) -> None:
        self._tag("defect")

    def action_benign(self) -> None:
        self._tag("benign")

    def action_ambiguous(self) -> None:
        self._tag("ambiguous")

    def action_untag(self) -> None:
        triage, target = self._ready()
        if tagged := [flag for flag in target.flags if triage.standing(flag)]:
            self._save(Target(target.name, tagged), None, "", "Untagged")
        else:
            self.say(f"{target.name} has no tag.")

    def action_comment(self) -> None:
        triage, target = self._ready()
        stands = tally(triage, target.flags)

        def keep(comment: str) -> None:
            # The draft also keeps the words if saving fails.
            self._drafts[target.flags[0]] = comment
            if stands.done and len(stands.labels) == 1 and stands.example:
                self._save(target, stands.example.label, comment, "Comment saved")
            else:
                self.tags_changed()
                self.say("Now press d, b or a: the comment is saved with the tag." if comment else "", "warn")

        self.ask("Comment", keep, self.draft() or (stands.example.comment if stands.example else ""))

    def action_undo(self) -> None:
        self.save(self.triage.undo if self.triage else list, self._undone, "Not undone")

    def _undone(self, flags: Sequence[Flag]) -> None:
        if not flags:
            return self.say("Nothing to undo.")
        self.tags_changed(flags)
        runs = {flag.run_key for flag in flags}
        what = flags[0].check if len(flags) == 1 else plural(len(flags), "flag")
        return self.say(f"Undone: {what} in {flags[0].run if len(runs) == 1 else plural(len(runs), 'run')}")
