"""What every version of the agent shares: its tools, and where its logs go."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from story import LAMP, SOFA, STORIES

MODEL_URL = os.environ["MODEL_URL"]
WAY = sys.argv[1]
_ORDERS = {"A-17": LAMP, "B-52": SOFA}


def tools(failure: type[Exception] = ValueError) -> list[Callable[..., Any]]:
    """`failure` is the exception that the framework reports to the model."""

    def find_order(order: str) -> dict:
        """Look up an order."""
        return _ORDERS[order]

    def list_reasons() -> list:
        """List the reasons for which a refund can be given."""
        return ["damaged", "late"]

    def refund(order: str, amount: float, reasons: list[str]) -> dict:
        """Pay money back."""
        if amount > _ORDERS[order]["paid"]:
            raise failure("that is more than was paid")
        return {"refunded": amount}

    def notify(text: str) -> str:
        """Write to the customer."""
        return "Sent."

    return [find_order, list_reasons, refund, notify]


def play(run: Callable[[str], object], afterwards: Callable[[str], object] = lambda story: None) -> None:
    """Runs each story. Only the one in which the service refuses may raise."""
    for name, story in STORIES.items():
        try:
            run(name)
        except Exception as error:
            if story.answer is not None or "expired" not in str(error):
                raise
        afterwards(name)


def save(story: str, name: str, content: Any) -> None:
    """Text and bytes are saved as they are, and anything else as JSON."""
    text = content if isinstance(content, str | bytes) else json.dumps(content, default=_plain)
    Path(os.environ["LOGS"], story, name).write_bytes(text.encode() if isinstance(text, str) else text)


def _plain(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else str(value)
