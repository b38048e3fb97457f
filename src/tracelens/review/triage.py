"""One reviewer tagging flags. Every change is in the store before it is returned."""

import getpass
import os
from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from threading import RLock
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from tracelens.errors import TracelensError
from tracelens.results.check import Place
from tracelens.results.flags import Flag, is_finding_in
from tracelens.results.result import RunResult
from tracelens.store.history import TagIndex, is_same_log
from tracelens.store.outcomes import outcomes_in_run
from tracelens.store.tags import Label, Tag, timestamp

if TYPE_CHECKING:
    from tracelens.store.database import Store


class Standing(NamedTuple):
    tag: Tag
    stale: bool
    """The flag's evidence has changed since it was tagged."""


def reviewer_name(given: str | None = None) -> str:
    """The name that was given, or else the one in TRACELENS_REVIEWER, or else the login name."""
    try:
        name = given or os.environ.get("TRACELENS_REVIEWER", "").strip() or getpass.getuser()
    except (KeyError, OSError):  # a container whose user has no name
        raise TracelensError("cannot tell who is reviewing; set TRACELENS_REVIEWER") from None
    if not name.strip():
        raise TracelensError("a reviewer's name cannot be empty")
    return name.strip()


class Triage:
    """One reviewer's view of the tags. It is thread-safe, and looking up a tag never waits for the store."""

    def __init__(
        self, store: "Store", reviewer: str | None, *, settles: bool = False, sees: Callable[[Tag], bool] | None = None
    ) -> None:
        """With `settles`, it reads and writes the flags' settlements, and leaves the reviewer's own tags alone."""
        self.store, self.reviewer, self.settles = store, reviewer_name(reviewer), settles
        self._sees = sees
        self._index, self._of_others = TagIndex(), TagIndex()
        self._undo: list[list[Tag]] = []
        """For each step, what its flags had before."""
        self._lock = RLock()

    def load(self, run_keys: Collection[str] | None = None) -> list[Tag]:
        """Reads this reviewer's tags on those runs, or on all. Gives everyone's history."""
        with self._lock:
            history = self.store.history(run_keys)
            self._index.update(TagIndex(filter(self._sees, filter(self._is_own, history))))
            self._of_others.update(TagIndex(tag for tag in history if tag.settles or tag.reviewer != self.reviewer))
        return history

    def _is_own(self, tag: Tag) -> bool:
        return tag.settles if self.settles else not tag.settles and tag.reviewer == self.reviewer

    def _catch_up(self, flags: Sequence[Flag]) -> str:
        """Reads what other windows have done to these flags, and gives a time that is after all of it.

        The latest time wins, so a new tag must follow those that it replaces even if their clock ran fast.
        """
        checks = {flag.check for flag in flags}
        history = self.load({flag.run_key for flag in flags})
        last = max((tag.at for tag in history if tag.flag.check in checks), default="")
        now = timestamp()
        return now if now > last else timestamp(datetime.fromisoformat(last) + timedelta(microseconds=1))

    def standing(self, flag: Flag) -> Standing | None:
        if not (acts := self._index.on(flag)):
            return None
        same = [tag for tag in acts if tag.flag.evidence == flag.evidence]
        same = same or [tag for tag in acts if tag.flag.identity == flag.identity]
        return Standing(same[-1], same[-1].flag.evidence != flag.evidence) if same and same[-1].label else None

    def label(self, flag: Flag) -> Label | None:
        """None if the flag has no tag, or a stale one."""
        standing = self.standing(flag)
        return standing.tag.label if standing and not standing.stale else None

    def is_tagged_by_others(self, flag: Flag) -> bool:
        """It tells nothing of what they said, so it biases nobody."""
        return any(tag.label for tag in self._of_others.on(flag, same_evidence=True))

    def findings(self, result: RunResult) -> list[Tag]:
        """The reviewer's own findings, in the order of the run."""
        found = [tag for tag in self._in(result) if is_finding_in(result, tag.flag)]
        return sorted(found, key=lambda tag: tag.flag.place.moment(result.trace) if tag.flag.place else ())

    def on_run(self, result: RunResult) -> list[Tag]:
        """The tags on a run's checks, whether or not those still fail, and findings on what the log no longer has."""
        return [tag for tag in self._in(result) if tag.flag.kind != "run" and not is_finding_in(result, tag.flag)]

    def _in(self, result: RunResult) -> list[Tag]:
        if not self._index.flags_under(result.trace.key):
            return []
        found = outcomes_in_run(self._index, result.trace.key, result.course, result.trace.run)
        return [one.deciding[0] for one in found]

    def tag(self, flags: Sequence[Flag], label: Label | None, comment: str | None = None) -> int:
        """One step, however many flags, and gives how many it changed. With no comment given, each keeps its own."""

        def tagged(old: Tag) -> Tag:
            said = old.comment if comment is None else comment
            return replace(old, label=label, comment=said, moved_to=label and old.moved_to)

        return self._change(flags, tagged)

    def move(self, flags: Sequence[Flag], place: Place | None) -> None:
        """Says where the run really went wrong, which makes an untagged root a defect. None takes the move back."""

        def moved(old: Tag) -> Tag:
            elsewhere = None if place == old.flag.place else place
            return replace(old, label=old.label or (place and "defect"), moved_to=elsewhere)

        self._change(flags, moved)

    def undo(self) -> list[Flag]:
        """Takes back the last step, and gives its flags."""
        with self._lock:
            if not self._undo:
                return []
            step = self._undo[-1]
            self._save(step, self._catch_up([tag.flag for tag in step]))
            return [tag.flag for tag in self._undo.pop()]

    def _change(self, flags: Sequence[Flag], changed: Callable[[Tag], Tag]) -> int:
        with self._lock:
            at = self._catch_up(flags)
            before, after = [], []
            for flag in flags:
                standing = self.standing(flag)
                old = standing.tag if standing else Tag(flag=flag, label=None, reviewer=self.reviewer, at=at)
                new = changed(replace(old, flag=_with_cascades(flag, old.flag)))
                if not (old.label or new.label):  # there is no tag to take off
                    continue
                if not is_same_log(old.flag, flag):  # the log has moved and grown, and its tag now goes with it
                    after.append(replace(old, label=None))
                before.append(replace(old, flag=replace(old.flag, course=flag.course, run=flag.run)))
                after.append(new)
            if after:
                self._save(after, at)
                self._undo.append(before)
            return len(before)

    def _save(self, changes: list[Tag], at: str) -> None:
        tags = [replace(tag, reviewer=self.reviewer, at=at, settles=self.settles, revision=0) for tag in changes]
        self.store.add(tags)
        self._index.add(tags)


def _with_cascades(flag: Flag, old: Flag) -> Flag:
    """A root that has been waived has none to show, and tagging it again must not forget those that were reviewed."""
    return replace(flag, cascades=old.cascades) if old.key == flag.key and not flag.cascades else flag
