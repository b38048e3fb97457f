"""Expected values that the suite and its evidence cannot settle alone."""

from typing import Any

from tracelens.jsondata import KeyPath
from tracelens.suite.compare import ABSENT, Difference, Matcher
from tracelens.text import show


class Judged(Matcher):
    """Passes a value that the matcher beside it passes, and leaves any other value to the judge."""

    def __init__(self, criterion: Any, inner: Matcher | None) -> None:
        if not isinstance(criterion, str) or not criterion.strip():
            raise ValueError("$judge takes a criterion, as text")
        self.criterion, self.inner = criterion, inner

    def matches(self, actual: Any, tolerance: float) -> bool:
        # Pairing asks this. It never hears from the judge, so that a verdict can change no other check.
        return self.inner.matches(actual, tolerance) if self.inner else actual is not ABSENT

    def differences(self, actual: Any, path: KeyPath, tolerance: float) -> list[Difference]:
        if self.inner and self.inner.matches(actual, tolerance):
            return []
        if actual is ABSENT:
            return [Difference(path, self, actual)]
        undecided = f"needs a judge for {show(self.criterion)}; pass --judge MODEL"
        return [Difference(path, self.inner, actual, undecided=undecided, criterion=self.criterion)]

    def written(self) -> Any:
        return {**(self.inner.written() if self.inner else {}), "$judge": self.criterion}

    def __str__(self) -> str:
        return str(self.inner) if self.inner else f"a value judged by {show(self.criterion)}"


class NotKnown(Matcher):
    """Stands for an expected value whose evidence is missing."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def matches(self, actual: Any, tolerance: float) -> bool:
        return True

    def differences(self, actual: Any, path: KeyPath, tolerance: float) -> list[Difference]:
        return [Difference(path, self, actual, undecided=self.reason)]

    def written(self) -> Any:
        return {"$unknown": self.reason}
