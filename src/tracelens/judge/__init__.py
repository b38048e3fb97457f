"""The narrow judge: it is asked about one marked argument at a time, and its verdicts are kept."""

STAND_IN = "stand-in"
"""What --judge takes for the rule-based stand-in, which is not a model."""


def judge_title(model: str) -> str:
    """How a judge is named to people, so that the stand-in is never taken for a model."""
    return "the rule-based stand-in judge" if model == STAND_IN else model
