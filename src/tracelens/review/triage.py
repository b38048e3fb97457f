"""One reviewer tagging flags. Every change is in the store before it is returned."""

import getpass
import os
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from tracelens.review.store import Store
from tracelens.review.tags import Flag, Label, Tag


class Standing(NamedTuple):
    tag: Tag
    stale: bool
    """The flag's evidence has changed since it was tagged."""


def default_reviewer() -> str:
    return os.environ.get("TRACELENS_REVIEWER") or getpass.getuser()


class Triage:
    def __init__(self, store: Store, reviewer: str) -> None:
        self.store, self.reviewer = store, reviewer
        self._tags: dict[tuple[str, str, str], Tag] = {}
        self._undo: list[list[tuple[Flag, Tag | None]]] = []

    def load(self, run_keys: Collection[str] | None = None) -> None:
        """Reads this reviewer's tags on those runs, or on all."""
        self._tags.update({tag.flag.identity: tag for tag in self.store.current(run_keys, self.reviewer)})

    def standing(self, flag: Flag) -> Standing | None:
        tag = self._tags.get(flag.identity)
        return Standing(tag, tag.flag.evidence != flag.evidence) if tag and tag.label else None

    def tag(self, flags: Sequence[Flag], label: Label | None, comment: str | None = None) -> None:
        """One step, however many flags. With no comment given, each keeps the one that it has."""
        before = [(flag, self._tags.get(flag.identity)) for flag in flags]
        self._save(
            [(flag, label, (old.comment if old else "") if comment is None else comment) for flag, old in before]
        )
        self._undo.append(before)

    def undo(self) -> list[Flag]:
        """Takes back the last step, and gives its flags."""
        if not self._undo:
            return []
        self._save([(old.flag, old.label, old.comment) if old else (flag, None, "") for flag, old in self._undo[-1]])
        return [flag for flag, _ in self._undo.pop()]

    def _save(self, changes: list[tuple[Flag, Label | None, str]]) -> None:
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        tags = [
            Tag(flag=f, label=label, reviewer=self.reviewer, comment=comment, at=now) for f, label, comment in changes
        ]
        self.store.add(tags)
        self._tags.update({tag.flag.identity: tag for tag in tags})
