"""What the scripted model says in each run, and what tracelens must then find.

The agent works at a refund desk. Its tools are in desk_agents/desk.py, and suite.yaml says what a good run looks like.
"""

from typing import Any, NamedTuple


class Step(NamedTuple):
    """A call that the model asks for, and how it must be read."""

    tool: str
    args: dict[str, Any]
    status: str = "ok"
    result: Any = None
    """Compared only where the call succeeded."""


class Story(NamedTuple):
    turns: list[list[Step]]
    answer: str | None
    """None if the service refuses the last request."""
    roots: list[str]


INSTRUCTIONS = "You work at a refund desk. Never refund more than was paid."
LAMP = {"item": "Lampe “Grün”", "paid": 18.5, "gift": False, "coupon": None}
SOFA = {"item": "sofa", "paid": 640, "gift": True, "coupon": "SPRING"}
_FIND_LAMP = Step("find_order", {"order": "A-17"}, result=LAMP)
_FIND_SOFA = Step("find_order", {"order": "B-52"}, result=SOFA)
_REASONS = Step("list_reasons", {}, result=["damaged", "late"])
_NOTIFY = Step("notify", {"text": 'Your "refund" is on its way.'}, result="Sent.")


def _refund(order: str, amount: float, status: str = "ok") -> Step:
    return Step("refund", {"order": order, "amount": amount, "reasons": ["damaged"]}, status, {"refunded": amount})


# The user's message is the story's name, which is how the model knows its script.
STORIES = {
    "careful": Story([[_FIND_LAMP, _REASONS], [_refund("A-17", 18.5)], [_NOTIFY]], "I refunded 18.50.", []),
    "careless": Story(
        [
            [_FIND_SOFA, _FIND_LAMP],
            [_refund("A-17", 185.5, "error")],
            [Step("raise_limit", {"to": 200}, "error")],  # no such tool exists
            [_refund("A-17", 8.5), _NOTIFY],
            [_NOTIFY],
        ],
        "I refunded 18.50.",
        ["find.scope", "no_raised_limit[3]", "refund.arguments", "notify.count"],
    ),
    "refused": Story([[_FIND_LAMP]], None, ["run.completion"]),
}
