"""Searching a run's calls."""

import json
import re
from bisect import bisect_left, bisect_right

from tracelens.jsondata import encode
from tracelens.trace.model import Call
from tracelens.tui.frame.jobs import checkpoint


class Search:
    def __init__(self, text: str) -> None:
        """Finds the text itself, or as JSON may escape it. Lower case ignores case."""
        spellings = dict.fromkeys([text, encode(text)[1:-1], json.dumps(text)[1:-1]])
        self.text, self.matches = text, list[int]()
        self.pattern = re.compile("|".join(map(re.escape, spellings)), re.I if text == text.lower() else 0)

    def over(self, calls: list[Call]) -> "Search":
        for call in calls:
            checkpoint()
            if any(self.pattern.search(text) for text in (call.name, encode(call.args), call.result_text)):
                self.matches.append(call.index)
        return self

    def step(self, index: int, way: int) -> int:
        """The position among the matches of the one after that call (1), before it (-1), or at or after it (0)."""
        at = bisect_right(self.matches, index) if way > 0 else bisect_left(self.matches, index) + way
        return at % len(self.matches)
