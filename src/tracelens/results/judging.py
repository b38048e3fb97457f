"""The interface between the engine and a judge. The judge is passed in, so the engine contacts nothing."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from msgspec import Struct

Verdict = Literal["equivalent", "different", "unsure"]

STAND_IN = "stand-in"
"""What --judge takes for the rule-based stand-in, which is not a model."""


def judge_title(model: str) -> str:
    """How a judge is named to people, so that the stand-in is never taken for a model."""
    return "the rule-based stand-in judge" if model == STAND_IN else model


class Question(Struct, omit_defaults=True):
    """One question for a judge. It holds everything that the judge is shown."""

    criterion: str
    expected: Any
    """As the suite writes it. None where $judge stands alone."""
    actual: Any
    is_rule: bool = False
    """`actual` is what a judged rule picked out of the run, and not an argument."""


class Answer(Struct):
    verdict: Verdict | None
    """None if the judge gave no verdict; the reason is then the cause."""
    reason: str
    by: str
    """The model, or the reviewer who overrode it."""
    case: str = ""
    """The id that the verdict is stored under."""


class Ruling(Struct):
    question: Question
    answer: Answer


Judge = Callable[[Sequence[Question]], Sequence[Answer]]
"""Gets all of a run's questions at once, so that it can ask them concurrently."""
