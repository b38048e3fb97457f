"""Claude Code: the session transcript, and the output of `claude -p`."""

from itertools import chain, islice

from msgspec import field
from msgspec.structs import astuple

from tracelens.trace.building.content import count, string, text_of
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Gap, Trace, Usage
from tracelens.trace.readers.api.anthropic_blocks import input_tokens
from tracelens.trace.readers.api.stop_reasons import failure_of
from tracelens.trace.readers.claude.files import first_message, has_parent
from tracelens.trace.readers.claude.session import Session
from tracelens.trace.readers.claude.subagents import join_subagents, report_missing
from tracelens.trace.readers.reading import Reading

_LIMITS = ("max_turns", "blocking_limit", "prompt_too_long", "rapid_refill_breaker", "model_error", "image_error")
_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "permission-mode", "progress", "attachment")

belongs_to_another = has_parent


def recognises(log: LogFile) -> bool:
    later = (first_message(log) for record in islice(log.head, 1) if record.get("type") in _BOOKKEEPING)
    return _is_stream(log) or any(map(_is_message, chain(log.head, later)))


def read(log: LogFile) -> Reading:
    return Reading(_Stream if _is_stream(log) else _Transcript, log)


def _is_message(record: Record) -> bool:
    """Qwen Code has the same envelope, with `parts` in place of `content`."""
    message = record.get("message")
    return record.get("type") in ("user", "assistant") and type(message) is dict and "content" in message


def _is_stream(log: LogFile) -> bool:
    return not any("parentUuid" in record for record in log.head) and any(map(_is_event, log.head))


def _is_event(record: Record) -> bool:
    kind = record.get("type")
    if "session_id" in record:
        return _is_message(record) or (kind in ("system", "result") and "subtype" in record)
    return kind == "system" and record.get("subtype") == "init"


def _dollars(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e9 else None


def _failure(result: Record) -> str | None:
    """An error of the service has the subtype `success`, and its text as the result."""
    subtype, ending = result.get("subtype", "success"), result.get("terminal_reason")
    if not result.get("is_error") and subtype == "success" and ending not in _LIMITS:
        return failure_of(result.get("stop_reason"))
    said = text_of(result.get("errors")) or text_of(result.get("result"))
    return f"Claude Code stopped with {subtype if subtype != 'success' else ending or 'an error'}: {said}".rstrip(": ")


class _Transcript(Session):
    _cost: float | None = None
    _responses_costed: int = 0

    def add_other(self, record: Record) -> None:
        if record.get("type") == "cost-state" and self.builder.in_main_agent:
            self._cost, self._responses_costed = _dollars(record.get("totalCostUSD")), len(self.tokens)
        super().add_other(record)

    def finish(self) -> Trace:
        if self.mid_turn:
            self.builder.unfinished("the log stops in the middle of a turn")
        if self._responses_costed == len(self.tokens):
            self.builder.trace.usage.cost_usd = self._cost
        join_subagents(self)
        return self.finish_as(self.identity)


class _Stream(Session):
    _result: Record = {}
    _ended: bool = False
    _duration: float = 0.0
    _totals: Usage = field(default_factory=Usage)
    """Of the latest process."""
    _announced: str | None = None
    """The session of an `init` event that no message has followed yet."""
    _announced_model: str | None = None

    def is_ended_by(self, record: Record) -> bool:
        """A session is a run only if it has messages."""
        if not self._announced or record.get("type") not in ("user", "assistant"):
            return False
        return bool(self.ids) and self._announced not in self.ids

    def add(self, record: Record) -> None:
        kind = record.get("type")
        if kind in ("user", "assistant"):
            self._announced = None
        elif kind == "system" and record.get("subtype") == "init":
            self._announced, self._announced_model = string(record.get("session_id")), string(record.get("model"))
        if kind == "result":
            self._add_result(record)
        elif kind == "tool_call" and not self.builder.trace.gaps:  # other programs imitate this output
            self.builder.gap("the log has calls in `tool_call` events, which are not Claude Code's and were not read")
        else:
            super().add(record)
            self._ended = self._ended and (kind != "assistant" or bool(record.get("parent_tool_use_id")))

    def _add_result(self, result: Record) -> None:
        if result == self._result and "uuid" in result:
            return
        same_session = result.get("session_id") == self._result.get("session_id")
        self._result, self._ended = result, True
        self._duration += count(round(float(result.get("duration_ms") or 0))) / 1000
        self._add_totals(result, same_session)
        for denial in result.get("permission_denials") or ():
            if call := self.calls.get(denial.get("tool_use_id")):
                call.status = "denied" if call.status == "error" else call.status
            elif self.identity and "tool_use_id" in denial:
                self.builder.gap(f"a denied call to {denial.get('tool_name')} is not in the log")
        self.builder.fail(_failure(result) or self.builder.trace.failure)
        if not self.builder.trace.answer and not result.get("is_error"):
            self.builder.say("agent", string(result.get("result")) or "")
        self._identity()  # which fixes it at the first turn

    def _identity(self) -> tuple[object, ...]:
        if not self.identity:
            return tuple(map(self._result.get, ("session_id", "uuid", "result")))
        return self.identity if self.is_stamped else (self.identity[0], self.builder.first_turn())

    def _add_totals(self, result: Record, same_session: bool) -> None:
        """Only `modelUsage` covers subagents. It and the cost are running totals for as long as a process lives."""
        before, totals = self._totals, Usage(cost_usd=_dollars(result.get("total_cost_usd", result.get("cost_usd"))))
        has_fallen = (totals.cost_usd or 0) < (before.cost_usd or 0)
        if models := [model for model in (result.get("modelUsage") or {}).values() if "inputTokens" in model]:
            names = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
            totals.input_tokens = sum(count(model.get(name)) for model in models for name in names)
            totals.output_tokens = sum(count(model.get("outputTokens")) for model in models)
            has_fallen = has_fallen or totals.input_tokens < (before.input_tokens or 0)
        if has_fallen or not same_session:
            self.builder.count_tokens(*astuple(before))
            before = self._totals = Usage()
        if not models and (usage := result.get("usage")):
            totals.input_tokens = (before.input_tokens or 0) + input_tokens(usage)
            totals.output_tokens = (before.output_tokens or 0) + count(usage.get("output_tokens"))
        if totals.input_tokens is not None:
            self.tokens.clear()
        self._totals = totals

    def finish(self) -> Trace:
        builder = self.builder
        builder.conclude(self._ended, "the output stops before its result event")
        if self._result and not self.identity:
            reason = "the log holds only the run's result and no trace (use `--output-format stream-json --verbose`)"
            builder.trace.gaps.append(Gap(reason))
        report_missing(self)
        builder.count_tokens(*astuple(self._totals))
        builder.name_model(self._announced_model)
        builder.trace.duration = self._duration or None
        return self.finish_as(self._identity())
