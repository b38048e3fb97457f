"""Pairs results with calls in logs whose ids may repeat or be absent."""

from tracelens.trace.model import Call


class Unanswered:
    """The calls that still wait for a result.

    A result goes to the latest response that has a waiting call with its id, and there to the first such call.
    """

    def __init__(self) -> None:
        self._latest: dict[object, list[Call]] = {}
        self._overdue: dict[object, list[Call]] = {}
        self._issued = -1

    def add(self, call_id: object, call: Call) -> None:
        if self._latest and call.issued != self._issued:
            for name, calls in self._latest.items():
                self._overdue.setdefault(name, []).extend(reversed(calls))
            self._latest = {}
        self._issued = call.issued
        self._latest.setdefault(call_id or None, []).append(call)

    def take(self, call_id: object) -> Call | None:
        call_id = call_id or None
        if call_id not in self._latest and (call_id is None or None in self._latest):  # only the order tells
            call_id = None if None in self._latest else next(iter(self._latest), None)
        if calls := self._latest.get(call_id):
            if len(calls) == 1:
                del self._latest[call_id]
            return calls.pop(0)
        return calls.pop() if (calls := self._overdue.get(call_id)) else None
