"""The tagging keys, for any page that has flags to tag."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from math import inf
from typing import NamedTuple

from textual import events

from tracelens.errors import TracelensError
from tracelens.render.styled import Line
from tracelens.results.flags import Flag
from tracelens.review.triage import Triage
from tracelens.store.tags import Label, Tag
from tracelens.text import plural
from tracelens.tui.draw.symbols import tag_badge
from tracelens.tui.frame.actions import TAGGING
from tracelens.tui.frame.outline import Outline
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

    @property
    def unanimous(self) -> Tag | None:
        """A tag that stands for them all, if every flag has the same label."""
        return self.example if self.done and len(self.labels) == 1 else None

    def badge(self) -> Line:
        if self.stale:
            return [("● stale", "warn_strong")]
        if self.labels and not self.done:
            return [(f"◐ {self.labels.total():,} of {self.flags:,}", "muted")]
        return [("● mixed", "text") if len(self.labels) > 1 else tag_badge(next(iter(self.labels), None))]


def tally(triage: Triage | None, flags: Sequence[Flag]) -> Tally:
    found = [standing for flag in flags if (standing := triage.standing(flag))] if triage else []
    example = max(found, key=lambda one: (one.stale, bool(one.tag.comment))).tag if found else None
    labels = Counter(str(one.tag.label) for one in found if not one.stale)
    return Tally(len(flags), labels, len(found) - labels.total(), example)


class Target(NamedTuple):
    name: str
    flags: Sequence[Flag]


class TaggingPage(Page):
    def __init__(self, *panes: Outline) -> None:
        super().__init__(*panes)
        self.triage: Triage | None = None
        self.saved: Sequence[Flag] = ()
        """The flags of the last tag. The user may have moved on while it was being saved."""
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
        if any(action == one.verb for one in TAGGING.actions):
            return self.target() is not None or (action == "undo" and bool(self.saved))
        return super().offers(action)

    def came_up(self) -> None:
        """The target has changed, and not by a key of the user's. No key tags it until it has been drawn."""
        for pane in self.panes:
            pane.seen_since = inf

    def admits(self, event: events.Key) -> bool:
        action, is_unseen = self.action_of(event), all(event.time < pane.seen_since for pane in self.panes)
        if action and action.verb in ("tag", "untag") and is_unseen and self.target():
            self.say("Not saved: this came up only after the key was pressed.", "warn")
            return False
        return super().admits(event)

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
        if comment:
            self._drafts[target.flags[0]] = comment  # the words are kept if saving fails
        aimed_at = self.target()
        self.save(partial(self.triage.tag, target.flags, label, comment), saved)

    def action_tag(self, label: Label) -> None:
        triage, target = self._ready()
        before = tally(triage, target.flags).labels
        replaced = before.total() - before[label]
        note = f", in place of {plural(replaced, 'other tag')}" if replaced and len(target.flags) > 1 else ""

        def save(comment: str | None) -> None:
            self._save(target, label, comment, f"Saved as {label}{note}", go_on=True)

        if target.flags[0].is_finding and not before:  # no check says what is wrong there, so the reviewer does
            self.ask(f"Your finding ({label}):", save, self.draft())
        else:
            save(self.draft() or None)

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
            self._drafts[target.flags[0]] = comment
            if stands.unanimous:
                self._save(target, stands.unanimous.label, comment, "Comment saved")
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
