"""What a batch could not check. None of it ever counts as a pass."""

from msgspec import Struct

from tracelens.text import plural, printable


class Unchecked(Struct, frozen=True):
    """A file that could not be read, or a run that could not be checked."""

    cause: str
    run: str = ""

    def __str__(self) -> str:
        return self.cause if self.run in self.cause else f"{self.cause} (checking {self.run})"


class UncheckedByCause:
    """A broken suite or a missing input is one cause, however many runs it stops."""

    def __init__(self) -> None:
        self._runs: dict[str, tuple[str, int]] = {}

    def __len__(self) -> int:
        return len(self._runs)

    def add(self, unchecked: Unchecked) -> bool:
        """Whether the cause is new."""
        first, count = self._runs.get(unchecked.cause, (unchecked.run, 0))
        self._runs[unchecked.cause] = first, count + 1
        return not count

    @property
    def count(self) -> int:
        return sum(count for _, count in self._runs.values())

    def lines(self) -> list[str]:
        lines = []
        for cause, (run, count) in self._runs.items():
            runs = f"{run} and {plural(count - 1, 'more run')}" if run and count > 1 else run
            lines.append(printable(str(Unchecked(cause, runs))))
        return lines

    def repeats(self) -> int:
        """How many runs were stopped by a cause that had already stopped another."""
        return sum(count - 1 for run, count in self._runs.values() if run)
