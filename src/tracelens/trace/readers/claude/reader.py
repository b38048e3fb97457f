"""Claude Code: the session transcript, and the output of `claude -p`."""

from collections.abc import Iterator
from itertools import chain, islice

from tracelens.trace.building.content import count, string, text_of
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Gap, Trace, Usage
from tracelens.trace.readers.api.anthropic_blocks import input_tokens
from tracelens.trace.readers.api.stop_reasons import failure_of
from tracelens.trace.readers.claude.files import first_message, has_parent
from tracelens.trace.readers.claude.session import Session
from tracelens.trace.readers.claude.subagents import Subagents, report_missing
from tracelens.trace.readers.reading import Reading, RunAfterRun

_LIMITS = ("max_turns", "blocking_limit", "prompt_too_long", "rapid_refill_breaker", "model_error", "image_error")
_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "permission-mode", "progress", "attachment")


def recognises(log: LogFile) -> bool:
    return _is_stream(log) or _is_transcript(log)


def belongs_to_another(log: LogFile) -> bool:
    return has_parent(log)


def read(log: LogFile) -> Iterator[Trace]:
    return start(log).whole()


def start(log: LogFile) -> Reading:
    return RunAfterRun(log, _Stream) if _is_stream(log) else _Transcript(log)


def _is_message(record: Record) -> bool:
    """Qwen Code has the same envelope, with `parts` in place of `content`."""
    message = record.get("message")
    return record.get("type") in ("user", "assistant") and type(message) is dict and "content" in message


def _is_transcript(log: LogFile) -> bool:
    later = (first_message(log) for record in islice(log.head, 1) if record.get("type") in _BOOKKEEPING)
    return any(map(_is_message, chain(log.head, later)))


def _is_stream(log: LogFile) -> bool:
    return not any("parentUuid" in record for record in log.head) and any(map(_is_event, log.head))


def _is_event(record: Record) -> bool:
    kind = record.get("type")
    if "session_id" in record:
        return _is_message(record) or (kind in ("system", "result") and "subtype" in record)
    return kind == "system" and record.get("subtype") == "init"


def _logged_usage(session: Session) -> Usage:
    counts = session.tokens.values()
    return Usage(sum(one[0] for one in counts), sum(one[1] for one in counts)) if counts else Usage()


def _dollars(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e9 else None


def _failure(result: Record) -> str | None:
    """An error of the service has the subtype `success`, and its text as the result."""
    subtype, ending = result.get("subtype", "success"), result.get("terminal_reason")
    if not result.get("is_error") and subtype == "success" and ending not in _LIMITS:
        return failure_of(result.get("stop_reason"))
    said = text_of(result.get("errors")) or text_of(result.get("result"))
    return f"Claude Code stopped with {subtype if subtype != 'success' else ending or 'an error'}: {said}".rstrip(": ")


class _Transcript(Reading):
    def __init__(self, log: LogFile) -> None:
        super().__init__(log)
        self._session, self._responses_costed = Session(log), 0
        self._cost: float | None = None

    def take(self) -> None:
        builder = self._session.builder
        builder.take_each(self.log.records(builder.damaged), self._add, self.log)

    def _add(self, record: Record) -> None:
        self._session.add(record)
        if record.get("type") == "cost-state":
            self._cost, self._responses_costed = _dollars(record.get("totalCostUSD")), len(self._session.tokens)

    def finish(self) -> Iterator[Trace]:
        session, builder = self._session, self._session.builder
        if session.mid_turn:
            builder.unfinished("the log stops in the middle of a turn")
        cost = self._cost if self._responses_costed == len(session.tokens) else None
        Subagents(session, self.log).join()
        builder.trace.usage = _logged_usage(session)
        builder.trace.usage.cost_usd = cost
        session.note_lost_calls()
        yield builder.finish(*session.identity)


class _Stream:
    def __init__(self, log: LogFile) -> None:
        self.session = Session(log)
        self.builder = self.session.builder
        self._processes: list[tuple[object, Usage]] = []
        self._result: Record | None = None
        self._ended = False
        self._duration = 0.0
        self._announced: str | None = None
        """The session of an `init` event that no message has followed yet."""

    def is_ended_by(self, record: Record) -> bool:
        """A session is a run only if it has messages."""
        if not self._announced or record.get("type") not in ("user", "assistant"):
            return False
        return bool(sessions := self.session.files.sessions) and self._announced not in sessions

    def add(self, record: Record) -> None:
        kind = record.get("type")
        if kind in ("user", "assistant"):
            self._announced = None
        elif kind == "system" and record.get("subtype") == "init":
            self._announced = string(record.get("session_id"))
        if kind == "result":
            self._add_result(record)
        elif kind == "tool_call" and not self.builder.trace.gaps:  # other programs imitate this output
            self.builder.gap("the log has calls in `tool_call` events, which are not Claude Code's and were not read")
        else:
            self.session.add(record)
            self._ended = self._ended and (kind != "assistant" or bool(record.get("parent_tool_use_id")))

    def _add_result(self, result: Record) -> None:
        if result == self._result and "uuid" in result:
            return
        self._result, self._ended = result, True
        self._duration += count(round(float(result.get("duration_ms") or 0))) / 1000
        self._add_totals(result)
        for denial in result.get("permission_denials") or ():
            if call := self.session.calls.get(denial.get("tool_use_id")):
                call.status = "denied" if call.status == "error" else call.status
            elif self.session.identity and "tool_use_id" in denial:
                self.builder.gap(f"a denied call to {denial.get('tool_name')} is not in the log")
        self.builder.fail(_failure(result) or self.builder.trace.failure)
        if not self.builder.trace.answer and not result.get("is_error"):
            self.builder.say("agent", string(result.get("result")) or "")
        self._identity()

    def _identity(self) -> tuple[object, ...]:
        session, result = self.session, self._result or {}
        if not session.identity:
            return result.get("session_id"), result.get("uuid"), result.get("result")
        return session.identity if session.is_stamped else (session.identity[0], self.builder.first_turn())

    def _add_totals(self, result: Record) -> None:
        """Only `modelUsage` covers subagents. It and the cost are running totals for as long as a process lives."""
        totals = Usage(cost_usd=_dollars(result.get("total_cost_usd", result.get("cost_usd"))))
        session = result.get("session_id")
        same_session = bool(self._processes) and self._processes[-1][0] == session
        before = self._processes[-1][1] if same_session else Usage()
        models = [model for model in (result.get("modelUsage") or {}).values() if "inputTokens" in model]
        if models:
            names = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
            totals.input_tokens = sum(count(model.get(name)) for model in models for name in names)
            totals.output_tokens = sum(count(model.get("outputTokens")) for model in models)
        restarted = (totals.cost_usd or 0) < (before.cost_usd or 0) or (
            bool(models) and (totals.input_tokens or 0) < (before.input_tokens or 0)
        )
        if same_session and not restarted:
            self._processes.pop()
        if not models and (usage := result.get("usage")):
            earlier = Usage() if restarted else before
            totals.input_tokens = (earlier.input_tokens or 0) + input_tokens(usage)
            totals.output_tokens = (earlier.output_tokens or 0) + count(usage.get("output_tokens"))
        if totals.input_tokens is not None:
            self.session.tokens.clear()
        self._processes.append((session, totals))

    def finish(self) -> Trace:
        session, builder, result = self.session, self.builder, self._result or {}
        builder.conclude(self._ended, "the output stops before its result event")
        if result and not session.identity:
            reason = "the log holds only the run's result and no trace (use `--output-format stream-json --verbose`)"
            builder.trace.gaps.append(Gap(reason))
        report_missing(session)
        parts = [totals for _, totals in self._processes] + [_logged_usage(session)]
        known = (
            [value for part in parts if (value := getattr(part, name)) is not None] for name in Usage.__struct_fields__
        )
        builder.trace.usage = Usage(*(sum(values) if values else None for values in known))
        builder.trace.model = builder.trace.model or session.announced_model
        builder.trace.duration = self._duration or None
        session.note_lost_calls()
        return builder.finish(*self._identity())
