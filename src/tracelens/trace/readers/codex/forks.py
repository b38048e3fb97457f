"""A forked Codex thread opens with a copy of its parent's history, which is no part of its own run."""

from functools import cached_property

from tracelens.trace.building.content import seconds, string
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.readers.codex.files import created_at, find_thread

_COPY_PAUSE = 1.0  # seconds; the copy is written in one burst


class Inheritance:
    """Finds where the copied history ends. It uses ordinals, turn ids or times, whichever the rollout's version has."""

    def __init__(self, log: LogFile, header: Record, parent: object) -> None:
        self._log, self._header, self._parent = log, header, parent
        self._latest: float | None = None
        self._knows_turns = False
        self.is_in_doubt = False
        """Calls were taken for the parent's on no better ground than their times."""

    def ends_at(self, record: Record, payload: Record) -> bool:
        start = self._header.get("subagent_history_start_ordinal")
        if start is not None and "ordinal" in record:
            return bool(record["ordinal"] >= start)
        if (turn := payload.get("turn_id")) and (own := self._is_own(turn)) is not None:
            self._knows_turns = True
            return own
        self.is_in_doubt = self.is_in_doubt or (not self._knows_turns and "call_id" in payload)
        before, self._latest = self._latest, seconds(record.get("timestamp"))
        return not self._knows_turns and bool(before and self._latest and self._latest - before > _COPY_PAUSE)

    def _is_own(self, turn: object) -> bool | None:
        forked, started = created_at(self._header.get("id")), created_at(turn)
        if forked is not None and started is not None:
            return started >= forked
        return None if self._parents_turns is None else turn not in self._parents_turns

    @cached_property
    def _parents_turns(self) -> set[object] | None:
        if not (parent := find_thread(self._log, str(self._parent))):
            return None
        payloads = (record.get("payload") for record in parent.records(lambda *_: None))
        return {string(payload.get("turn_id")) for payload in payloads if type(payload) is dict}
