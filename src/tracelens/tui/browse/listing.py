"""Which runs are listed, in what order, and with what columns."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tracelens.analysis.figures import amount, dollars, duration, is_simulated, natural
from tracelens.render.styled import STATUS, STATUS_WORDS, Span
from tracelens.results.check import LAYERS
from tracelens.suite.schema import Layer
from tracelens.tui.frame.filters import filtered
from tracelens.tui.frame.tagging import tally
from tracelens.tui.library.entries import Entry
from tracelens.tui.library.library import Library

_BY_URGENCY = ("n/a", "pass", "waived", "undecided", "fail")


class Column(NamedTuple):
    title: str
    cell: Callable[[Entry], Span]
    key: Callable[[Entry], Any]
    """For sorting. Numbers are negated, so that the most comes first."""
    rank: int = 0
    """When the screen is narrow, the column with the highest rank is dropped first. Rank 0 is always shown."""
    right: bool = False


def _count(title: str, rank: int, value: Callable[[Entry], float | None], show: Callable[[Any], str]) -> Column:
    def cell(entry: Entry) -> Span:
        return "" if (found := value(entry)) is None else show(found), "muted"

    return Column(title, cell, lambda entry: 1 if (found := value(entry)) is None else -found, rank, right=True)


def _label(name: str, rank: int) -> Column:
    def cell(entry: Entry) -> Span:
        return entry.facts.labels.get(name, ""), "muted"

    return Column(name, cell, lambda entry: natural(cell(entry)[0]), rank)


def _layer(layer: Layer, title: str) -> Column:
    def status(entry: Entry) -> str:
        return entry.summary.layers[layer] if entry.summary else "n/a"

    def cell(entry: Entry) -> Span:
        symbol, role = STATUS[status(entry)]
        return "" if status(entry) == "n/a" else f" {symbol}", role

    return Column(title, cell, lambda entry: -_BY_URGENCY.index(status(entry)))


def _first_root(entry: Entry) -> Span:
    if entry.error or not entry.summary:
        return ("not checked", "bad") if entry.error else ("evaluating…", "aside")
    return entry.roots[0].label if entry.roots else "", "text"


def _tokens(entry: Entry) -> int | None:
    used = entry.facts.usage
    return None if used.input_tokens is None else used.input_tokens + (used.output_tokens or 0)


NAME = Column("run", lambda entry: (entry.name, "text"), lambda entry: natural(entry.name))
FIRST_ROOT = Column("first root", _first_root, lambda entry: (not _first_root(entry)[0], _first_root(entry)))


class Listing:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.query, self.descending = "", False
        self.sort: Column | None = None
        self.current: Entry | None = None
        self.marked: Entry | None = None
        """To be compared with another."""
        self.columns = [
            NAME,
            _label("task", 1),
            _label("harness", 5),
            _label("model", 6),
            *map(_layer, LAYERS, ("out", "state", "traj")),
            _count("failed", 2, lambda entry: (entry.summary and entry.summary.failed) or None, "{:,}".format),
            Column("tagged", self._tagged_cell, lambda entry: -self.untagged(entry), right=True),
            FIRST_ROOT,
            _count("calls", 3, lambda entry: entry.facts.calls, "{:,}".format),
            _count("time", 4, lambda entry: entry.facts.duration, duration),
            _count("tokens", 8, _tokens, amount),
            _count("cost", 7, lambda entry: entry.facts.usage.cost_usd, dollars),
        ]

    def widths(self) -> dict[Column, int]:
        """What each column needs. One that is empty, or a label that is the same throughout, is left out."""
        entries, widths = list(self.library.entries), {}
        for one in self.columns:
            texts = {one.cell(entry)[0] for entry in entries}
            if any(texts) and (len(texts) > 1 or one.right or not one.rank):
                widths[one] = max(len(one.title), *map(len, texts))
        return widths

    def untagged(self, entry: Entry) -> int:
        return sum(not tally(self.library.triage, root.flags).done for root in entry.roots)

    def _tagged_cell(self, entry: Entry) -> Span:
        if not (roots := len(entry.roots)):
            return "", "text"
        left = self.untagged(entry)
        return f"{roots - left}/{roots}", "text" if left else "good"

    def _fields(self, entry: Entry) -> dict[str, str]:
        summary, tallies = entry.summary, [tally(self.library.triage, root.flags) for root in entry.roots]
        tags = ([*one.labels, "untagged" * (not one.done), "stale" * bool(one.stale)] for one in tallies)
        return {
            **entry.facts.labels,
            **({str(layer): status for layer, status in summary.layers.items()} if summary else {}),
            "run": entry.name,
            "simulated": "simulated yes true" if is_simulated(entry.facts.labels) else "",
            "suite": summary.suite if summary else "",
            "verdict": STATUS_WORDS[summary.verdict] if summary else "error" if entry.error else "",
            "root": " ".join(f"{root.label} {root.flags[0].pattern}" for root in entry.roots),
            "tag": " ".join(map(" ".join, tags)),
        }

    def entries(self) -> list[Entry]:
        entries = filtered(self.library.entries, self.query, self._fields)
        if self.sort:
            entries.sort(key=self.sort.key)
        return entries[::-1] if self.descending else entries
