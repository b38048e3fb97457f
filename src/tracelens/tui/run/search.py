"""Searching a run's calls and messages."""

import json
import re
from bisect import bisect_left, bisect_right

from tracelens.jsondata import encode
from tracelens.results.check import Place
from tracelens.trace.model import Trace
from tracelens.tui.frame.jobs import checkpoint


class Search:
    def __init__(self, text: str, trace: Trace, *, messages: bool) -> None:
        """Finds the text itself, or as JSON may escape it. Lower case ignores case."""
        spellings = dict.fromkeys([text, encode(text)[1:-1], json.dumps(text)[1:-1]])
        self.text, self.trace = text, trace
        self.pattern = re.compile("|".join(map(re.escape, spellings)), re.I if text == text.lower() else 0)
        said = enumerate(trace.messages if messages else ())
        self.matches = [Place(message=n) for n, message in said if self._is_in(message.text)]
        for call in trace.calls:
            if self._is_in(call.name, encode(call.args), call.result_text):
                self.matches.append(Place(call=call.index))
        self.matches.sort(key=self._moment)

    def _is_in(self, *texts: str) -> bool:
        checkpoint()
        return any(map(self.pattern.search, texts))

    def _moment(self, place: Place) -> tuple[int, int, int]:
        return place.moment(self.trace)

    def step(self, start: Place | None, way: int) -> int:
        """The position among the matches of the one after that place (1), before it (-1), or at or after it (0)."""
        moment = self._moment(start) if start else (-1, 0, 0)
        bisect = bisect_right if way > 0 else bisect_left
        return (bisect(self.matches, moment, key=self._moment) + min(way, 0)) % len(self.matches)
