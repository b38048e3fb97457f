"""The symbols that only the app shows, such as those of roots and tags, and the legend of them all."""

from collections.abc import Mapping

from tracelens.render.styled import STATUS, Line, Span, joined, spaced
from tracelens.results.check import Check, Status
from tracelens.suite.schema import Layer
from tracelens.tui.draw.lines import first_that_fits

TAG: dict[str, Span] = {"defect": ("●", "bad"), "benign": ("●", "good"), "ambiguous": ("●", "warn")}
ROOT: Span = ("◆", "bad")
CASCADE: Span = ("↳", "bad")
GHOST: Span = ("◌", "bad")
RETRY: Span = ("↻", "warn")
UNTAGGED: Span = ("○", "faint")
SIMULATED: Span = ("simulated", "warn")
LEGEND = [
    (ROOT, "a likely root: a failed check that no earlier failure explains"),
    (CASCADE, "a cascade: a failed check that follows from a root"),
    (("+3", "bad"), "how many cascades a root has"),
    (GHOST, "a required call that was never made, where it belonged"),
    (STATUS["pass"], "the check passed, or the call succeeded"),
    (STATUS["fail"], "the check or the call failed"),
    (STATUS["warn"], "a warning: it can be tagged, and fails nothing"),
    (STATUS["undecided"], "undecided: the evidence is missing, which never counts as a pass"),
    (STATUS["waived"], "waived"),
    (STATUS["n/a"], "does not apply"),
    (STATUS["denied"], "the call was denied"),
    (STATUS["pending"], "the log has no result for the call"),
    (RETRY, "a retry"),
    (("● ○", "text"), "tagged, and untagged; a stale tag was given before the evidence changed"),
    (("●", "text"), "in the timeline, a finding of your own"),
    (("✎", "accent"), "a file that the call changed; beside a tag, that it has a comment"),
    (("t3", "faint"), "the turn: the model response that made the call"),
]


def flag_symbol(check: Check) -> Span:
    return STATUS[check.status] if check.status != "fail" else ROOT if check.is_root else CASCADE


def tag_badge(label: str | None) -> Span:
    return spaced(TAG[label], label) if label else spaced(UNTAGGED, "untagged")


def verdicts(layers: Mapping[Layer, Status], width: int) -> Line:
    """In words where they fit."""
    in_words = (
        [(f"{layer} ", "muted"), spaced(STATUS[status], status) if status != "n/a" else ("n/a", "faint")]
        for layer, status in layers.items()
    )
    in_symbols = ([spaced(STATUS[status]), (layer, "text")] for layer, status in layers.items())
    return first_that_fits(width, joined(in_words, "   "), joined(in_symbols, "  "))
