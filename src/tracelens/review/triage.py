"""One reviewer tagging flags. Every change is in the store before it is returned."""

import getpass
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime, timedelta
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from tracelens.errors import TracelensError
from tracelens.store.tags import Flag, FlagKey, Identity, Label, Tag, latest, timestamp

if TYPE_CHECKING:
    from tracelens.store.database import Store


class Standing(NamedTuple):
    tag: Tag
    stale: bool
    """The flag's evidence has changed since it was tagged."""


def default_reviewer() -> str:
    try:
        return os.environ.get("TRACELENS_REVIEWER", "").strip() or getpass.getuser()
    except (KeyError, OSError):  # a container whose user has no name
        raise TracelensError("cannot tell who is reviewing; set TRACELENS_REVIEWER") from None


def reviewer_name(given: str | None) -> str:
    if not (name := (given or default_reviewer()).strip()):
        raise TracelensError("a reviewer's name cannot be empty")
    return name


class _RunTags:
    """The last act on each of one run's flags."""

    def __init__(self, history: Sequence[Tag] = ()) -> None:
        self.tags = latest(history)
        self._by_key: dict[FlagKey, Tag] = {tag.flag.key: tag for tag in self.tags}
        self._by_identity: dict[Identity, Tag] = {tag.flag.identity: tag for tag in self.tags}

    def on(self, flag: Flag) -> Tag | None:
        return self._by_key.get(flag.key) or self._by_identity.get(flag.identity)


_NO_TAGS = _RunTags()


class Triage:
    """Safe from many threads. Looking up a tag never waits for the store."""

    def __init__(
        self, store: "Store", reviewer: str, *, settles: bool = False, sees: Callable[[Tag], bool] = lambda tag: True
    ) -> None:
        """With `settles`, it reads and writes the flags' settlements, and leaves the reviewer's own tags alone."""
        self.store, self.reviewer, self.settles = store, reviewer_name(reviewer), settles
        self._sees = sees
        self._runs: dict[str, _RunTags] = {}
        self._undo: list[list[tuple[Flag, Tag | None]]] = []
        self._lock = Lock()

    def load(self, run_keys: Collection[str] | None = None) -> None:
        """Reads this reviewer's tags on those runs, or on all."""
        with self._lock:
            self._load(run_keys)

    def _load(self, run_keys: Collection[str] | None) -> list[Tag]:
        history = self.store.history(run_keys, None if self.settles else self.reviewer)
        own = (tag for tag in history if tag.settles == self.settles and self._sees(tag))
        self._runs.update({run_key: _RunTags(tags) for run_key, tags in _by_run(own).items()})
        return history

    def _catch_up(self, flags: Sequence[Flag]) -> str:
        """Reads what other windows have done to these flags, and gives a time that is after all of it.

        The latest time wins, so a new tag must follow those that it replaces even if their clock ran fast.
        """
        checks = {flag.check for flag in flags}
        history = self._load({flag.run_key for flag in flags})
        last = max((tag.at for tag in history if tag.flag.check in checks), default="")
        now = timestamp()
        return now if now > last else timestamp(datetime.fromisoformat(last) + timedelta(microseconds=1))

    def _last(self, flag: Flag) -> Tag | None:
        return self._runs.get(flag.run_key, _NO_TAGS).on(flag)

    def standing(self, flag: Flag) -> Standing | None:
        tag = self._last(flag)
        return Standing(tag, tag.flag.evidence != flag.evidence) if tag and tag.label else None

    def label(self, flag: Flag) -> Label | None:
        """None if the flag has no tag, or a stale one."""
        standing = self.standing(flag)
        return standing.tag.label if standing and not standing.stale else None

    def on_run(self, run_key: str) -> list[Tag]:
        """The loaded tags of a run, whether or not their checks still fail."""
        return [tag for tag in self._runs.get(run_key, _NO_TAGS).tags if tag.label]

    def tag(self, flags: Sequence[Flag], label: Label | None, comment: str | None = None) -> None:
        """One step, however many flags. With no comment given, each keeps the one that it has."""
        if not flags:
            return
        with self._lock:
            at = self._catch_up(flags)
            before = [(flag, self._last(flag)) for flag in flags]
            kept = [(_with_cascades(flag, old), old.comment if old and old.label else "") for flag, old in before]
            self._save([(flag, label, old if comment is None else comment) for flag, old in kept], at)
            self._undo.append(before)

    def undo(self) -> list[Flag]:
        """Takes back the last step, and gives its flags."""
        with self._lock:
            if not self._undo:
                return []
            step = self._undo[-1]
            at = self._catch_up([flag for flag, _ in step])
            self._save([(old.flag, old.label, old.comment) if old else (flag, None, "") for flag, old in step], at)
            return [flag for flag, _ in self._undo.pop()]

    def _save(self, changes: list[tuple[Flag, Label | None, str]], at: str) -> None:
        tags = [
            Tag(flag=flag, label=label, reviewer=self.reviewer, comment=comment, at=at, settles=self.settles)
            for flag, label, comment in changes
        ]
        self.store.add(tags)
        for run_key, new in _by_run(tags).items():
            self._runs[run_key] = _RunTags([*self._runs.get(run_key, _NO_TAGS).tags, *new])


def _by_run(tags: Iterable[Tag]) -> dict[str, list[Tag]]:
    found = defaultdict(list)
    for tag in tags:
        found[tag.flag.run_key].append(tag)
    return found


def _with_cascades(flag: Flag, old: Tag | None) -> Flag:
    """A root that has been waived has none to show, and tagging it again must not forget those that were reviewed."""
    return replace(flag, cascades=old.flag.cascades) if old and old.flag.key == flag.key and not flag.cascades else flag
