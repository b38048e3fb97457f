"""What the reviewers, taken together, make of each flag."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from tracelens.store.location import existing_store
from tracelens.store.tags import Flag, FlagKey, Label, Tag, latest


class Outcome(Struct):
    flag: Flag
    tags: list[Tag] = []
    """Each reviewer's own, which a settlement leaves as they are."""
    settlement: Tag | None = None

    @property
    def deciding(self) -> list[Tag]:
        """The tags that count. A settlement outweighs those made before it, but not a later objection."""
        if self.settlement is None:
            return self.tags
        return [self.settlement, *(tag for tag in self.tags if tag.at > self.settlement.at)]

    @property
    def label(self) -> Label | None:
        """None while reviewers disagree."""
        labels = {tag.label for tag in self.deciding}
        return labels.pop() if len(labels) == 1 else None


def outcomes(history: Sequence[Tag]) -> dict[FlagKey, Outcome]:
    """Tags on other evidence for the same check are about another failure, so they make another outcome."""
    found: dict[FlagKey, Outcome] = {}
    for tag in latest(history):
        if tag.label:
            outcome = found.setdefault(tag.flag.key, Outcome(tag.flag))
            if tag.settles:
                outcome.settlement = tag
            else:
                outcome.tags.append(tag)
    return found


def stored_history(store_url: str | None, run_keys: Collection[str] | None = None) -> list[Tag]:
    """Empty where there is no store."""
    store = existing_store(store_url)
    if store is None:
        return []
    try:
        return store.history(run_keys)
    finally:
        store.close()


def stored_labels(store_url: str | None, run_keys: Collection[str]) -> dict[FlagKey, Label | None]:
    """None for a flag that reviewers disagree on."""
    return {key: outcome.label for key, outcome in outcomes(stored_history(store_url, run_keys)).items()}
