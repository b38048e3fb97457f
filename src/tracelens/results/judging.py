"""What evaluation asks of a judge. The judge is passed in, so evaluation itself contacts nothing."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from msgspec import Struct

Verdict = Literal["equivalent", "different", "unsure"]


class Question(Struct):
    """All that a judge is shown."""

    criterion: str
    expected: Any
    """As the suite writes it. None where $judge stands alone."""
    actual: Any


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
