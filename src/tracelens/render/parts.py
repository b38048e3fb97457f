"""Builds the pieces that several documents share."""

from collections.abc import Sequence

from tracelens.analysis.figures import NOT_ESTIMABLE, percent, percent_range, points
from tracelens.analysis.statistics.describe import Estimate, Share
from tracelens.render.document import Bar, Block, Cell, Span, Table, Text, Tone
from tracelens.text import and_more, plural

_MOST_LISTED = 20


def counted(share: Share) -> str:
    return f"{share.count:,} of {share.of:,}"


def share_bar(share: Share) -> Text:
    if share.rate is None or share.low is None or share.high is None:
        return Text(NOT_ESTIMABLE, "muted")
    text = f"{percent(share.rate)} ({percent_range(share.low, share.high)})"
    return Bar(text, value=share.rate, interval=(share.low, share.high))


def difference_span(difference: Estimate, widest: float, tone: Tone) -> Text:
    """In points, on a scale that reaches `widest` either side of zero."""
    value, low, high = difference.value, difference.low, difference.high
    if value is None:
        return Text(NOT_ESTIMABLE, "muted")
    if low is None or high is None:
        return Text(f"{points(value)} (interval {NOT_ESTIMABLE})", "muted")
    text = f"{points(value)} ({points(low)} to {points(high)})"
    return Span(text, tone, value=value / widest, low=low / widest, high=high / widest)


def folded_table(head: list[str], rows: Sequence[Sequence[Cell]], shown: int, noun: str) -> list[Block]:
    """The first rows, and the rest under a fold."""
    rest = [Table(head, rows[shown:], plural(len(rows) - shown, noun), folded=True)] if rows[shown:] else []
    return [Table(head, rows[:shown]), *rest]


def left_out(items: Sequence[object], shown: int, noun: str) -> list[Block]:
    return [Text(line, "muted") for line in and_more(len(items) - shown, noun, "--json")]


def simulated_warning(simulated: int, runs: int) -> list[Block]:
    which = "These runs are" if simulated == runs else f"{simulated:,} of these {runs:,} runs are"
    return [Text(f"{which} simulated: the figures are no findings about real agents.", "waived")] if simulated else []


def listed(items: Sequence[str]) -> list[Block]:
    return [list(map(Text, [*items[:_MOST_LISTED], *and_more(len(items) - _MOST_LISTED)]))] if items else []
