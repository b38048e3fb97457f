"""The earlier calls that bear on a faulty one: refused attempts at the same thing, and writes to the same record."""

import re
from bisect import bisect_left
from functools import cached_property

from tracelens.engine.checks.wording import Record, record_of
from tracelens.groups import grouped
from tracelens.lazy_regex import lazy_regex
from tracelens.suite.compare import Difference
from tracelens.suite.index import dig
from tracelens.trace.effects import effect
from tracelens.trace.model import Call

_LOOKED_BACK = 20  # calls to one record
_REFUSED_FOR_ITS_STATE = lazy_regex(
    r"\b(cannot|can.t|already|no longer|not (allowed|permitted|pending|open|active)|non-\w+|locked|closed|conflict"
    r"|(cancel+|delet|archiv)ed|(invalid|wrong|current) (state|status)|409)\b",
    re.IGNORECASE,
)


class Attempts:
    def __init__(self, calls: list[Call]) -> None:
        self._calls = calls

    @cached_property
    def _not_reads(self) -> list[Call]:
        return [call for call in self._calls if call.kind == "tool" and effect(call) != "read"]

    @cached_property
    def _by_record(self) -> dict[Record | None, list[Call]]:
        return grouped(self._not_reads, lambda call: record_of(call.tool, call.args))

    @cached_property
    def last_write(self) -> Call | None:
        return next((call for call in reversed(self._not_reads) if call.status == "ok"), None)

    def _earlier(self, call: Call) -> list[Call]:
        """The calls before this one that tried to change the same record."""
        same = self._by_record.get(record_of(call.tool, call.args), [])
        end = bisect_left(same, call.index, key=lambda one: one.index)
        return same[max(end - _LOOKED_BACK, 0) : end]

    def _refused_before(self, call: Call) -> list[Call]:
        """The failed attempts that led up to this call, since the tool last succeeded on its record."""
        refused: list[Call] = []
        for earlier in self._earlier(call):
            if earlier.tool == call.tool:
                refused = [] if earlier.status == "ok" else [*refused, earlier]
        return refused

    def first_like(self, call: Call) -> Call:
        return next(iter(self._refused_before(call)), call)

    def first_with(self, call: Call, wrong: list[Difference]) -> Call:
        """The first attempt that already held one of this call's wrong values."""
        for earlier in self._refused_before(call):
            if any(dig(earlier.args, found.path) == dig(call.args, found.path) for found in wrong):
                return earlier
        return call

    def write_that_blocked(self, call: Call) -> Call | None:
        """The agent's own write to a record, if this call was then refused for the state that the record was in."""
        if call.status != "error" or not _REFUSED_FOR_ITS_STATE.search(call.result_text[:300]):
            return None
        if not ((record := record_of(call.tool, call.args)) and record.is_id):
            return None
        return next((earlier for earlier in reversed(self._earlier(call)) if earlier.status == "ok"), None)
