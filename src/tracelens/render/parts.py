"""Pieces that several documents have."""

from collections.abc import Sequence

from tracelens.analysis.figures import NOT_ESTIMABLE, percent, percent_range
from tracelens.analysis.statistics.describe import Share
from tracelens.render.document import Bar, Block, Listing, Section, Text
from tracelens.text import plural


def counted(share: Share) -> str:
    return f"{share.count:,} of {share.of:,}"


def share_bar(share: Share) -> Text:
    if share.rate is None or share.low is None or share.high is None:
        return Text(NOT_ESTIMABLE, "muted")
    text = f"{percent(share.rate)} ({percent_range(share.low, share.high)})"
    return Bar(text, value=share.rate, interval=(share.low, share.high))


def left_out(items: Sequence[object], shown: int, noun: str) -> list[Block]:
    rest = len(items) - shown
    return [Text(f"… and {plural(rest, f'more {noun}')}; --json has them all.", "muted")] if rest > 0 else []


def simulated_warning(simulated: int, runs: int) -> list[Block]:
    which = "These runs are" if simulated == runs else f"{simulated:,} of these {runs:,} runs are"
    return [Text(f"{which} simulated: the figures are no findings about real agents.", "waived")] if simulated else []


def listed(title: str, items: Sequence[str], limit: int = 20) -> list[Section]:
    rest = [f"… and {len(items) - limit:,} more"] if len(items) > limit else []
    return [Section(title, [Listing([*items[:limit], *rest])])] if items else []
