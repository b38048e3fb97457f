"""The output of `gemini --output-format stream-json`."""

from tracelens.trace.building.content import Outcome, logged_count, seconds, string, text_of
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Call, Trace
from tracelens.trace.readers.gemini_cli.results import failure, name_of
from tracelens.trace.readers.reading import Reading, RunReader


def recognises(log: LogFile) -> bool:
    return any(record.get("type") == "init" and record.keys() >= {"session_id", "timestamp"} for record in log.head[:3])


def read(log: LogFile) -> Reading:
    return Reading(_Stream, log)


class _Stream(RunReader):
    format = harness = "gemini-cli"
    _identity: tuple[object, ...] = ()
    _calls: dict[object, Call] = {}
    _words: list[str] = []
    _response: int = 0
    _ended: bool = False

    def is_ended_by(self, event: Record) -> bool:
        return event.get("type") == "init" and bool(self._identity)

    def add(self, event: Record) -> None:
        builder, kind, at = self.builder, event.get("type"), seconds(event.get("timestamp"))
        if kind == "message" and event["role"] == "assistant":
            builder.response(self._response, at)
            builder.fail(None)
            return self._words.append(text_of(event["content"]))
        self._say(at)
        if kind == "init":
            self._identity, builder.trace.model = (event["session_id"], at), string(event.get("model"))
        elif kind == "message":
            builder.say("user", text_of(event["content"]), at)
        elif kind == "tool_use":
            (tool, server), args = name_of(event["tool_name"]), event.get("parameters")
            self._calls[event["tool_id"]] = builder.request(tool, args, self._response, at, server=server)
        elif kind == "tool_result":
            self._result(event, at)
        elif kind == "error":
            if event.get("severity") == "error" or "Loop detected" in event["message"]:
                builder.fail(event["message"])
        elif kind == "result":
            self._ended, stats = True, event.get("stats") or {}
            builder.count_tokens(logged_count(stats, "input_tokens"), logged_count(stats, "output_tokens"))
            if event["status"] != "success":
                builder.fail(text_of((event.get("error") or {}).get("message")) or builder.trace.failure or "")
        else:
            builder.unknown_record(event, self.log.place)
        return None

    def _say(self, at: float | None) -> None:
        self.builder.say("agent", "".join(self._words), at)
        self._words.clear()

    def _result(self, event: Record, at: float | None) -> None:
        """This output has what the screen showed of a result, and no exit code."""
        self._response += 1
        if (call := self._calls.pop(event["tool_id"], None)) is None:
            return self.builder.orphan()
        output = event.get("output")
        if event["status"] != "success":
            return self.builder.settle(call, failure(text_of((event.get("error") or {}).get("message") or output)), at)
        self.builder.settle(call, Outcome(output, None if call.kind == "shell" else "ok", whole=bool(output)), at)
        if call.kind == "delegation":
            self.builder.gap("this output does not show a subagent's calls; the saved session does", under=call)
        return None

    def finish(self) -> Trace:
        self._say(None)
        self.builder.conclude(self._ended, "the output stops before its result event")
        return self.builder.finish("gemini-stream", *self._identity)
