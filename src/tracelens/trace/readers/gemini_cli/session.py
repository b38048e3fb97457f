"""A saved session of Gemini CLI: one JSON document, or lines in which a message is written again as it grows."""

from collections.abc import Iterator
from typing import Any

from tracelens.trace.building.content import Outcome, count, seconds, text_of
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Call, Trace
from tracelens.trace.readers.gemini_cli.results import failure, name_of, outcome_of
from tracelens.trace.readers.reading import Reading, RunReader

_INJECTED = ("<session_context>", "<hook_context>", "<state_snapshot>", "This is the Gemini CLI.", "System: ")
_NO_ACTION = frozenset({"text", "thought", "thoughtSignature", "inlineData", "fileData", "videoMetadata"})
_FINISHED = ("success", "error", "cancelled")


def recognises(log: LogFile) -> bool:
    return any(map(_is_header, log.head[:1]))


def belongs_to_another(log: LogFile) -> bool:
    """A subagent's session is kept in a folder that is named after its parent's."""
    parents = (path for path in log.folder.parent.glob("session-*") if path.stem.endswith(log.folder.name[:8]))
    return log.head[0].get("kind") == "subagent" and any(parents)


def read(log: LogFile) -> Iterator[Trace]:
    """It is not read on as it grows, since it keeps every message and copying them would save nothing."""
    return iter(Reading(_Session, log))


def prompt_in(message: Record) -> str:
    """What the user typed, without the context that the harness sends in their name."""
    text = text_of(message.get("displayContent") or message.get("content")) if message.get("type") == "user" else ""
    return "" if text.startswith(_INJECTED) else text


def _is_header(record: Record) -> bool:
    return "sessionId" in record and "projectHash" in record


def _parts(content: Any) -> list[Record]:
    return [part for part in (content if type(content) is list else [content]) if type(part) is dict]


class _Session(RunReader):
    """It collects each message's last form, and only then reports them."""

    format = harness = "gemini-cli"
    _header: Record = {}
    _cut_short: str | None = None
    _messages: dict[object, Record] = {}
    _calls: dict[object, Call] = {}
    _mid_turn: bool = False

    def is_ended_by(self, record: Record) -> bool:
        return _is_header(record) and self._header.get("sessionId", record["sessionId"]) != record["sessionId"]

    def add(self, record: Record) -> None:
        """A rewind or a compression drops messages from the model's context, but their calls were made all the same."""
        if "id" in record:
            self._keep(record)
        elif _is_header(record) or "$set" in record:
            self._header = self._header or {name: record.get(name) for name in ("sessionId", "startTime")}
            for message in record.get("$set", record).get("messages") or ():
                self._keep(message)
        elif "$rewindTo" not in record:
            self.builder.unknown_record(record, self.log.place)

    def damaged(self, reason: str, at_end: bool) -> None:
        """A lost line may have been any message, so its gap comes before them all. A cut end comes after them."""
        if at_end:
            self._cut_short = reason
        else:
            self.builder.gap(reason)

    def _keep(self, message: Record) -> None:
        if earlier := self._messages.get(message["id"]):
            calls = {call["id"]: call for call in earlier.get("toolCalls") or ()}
            for call in message.get("toolCalls") or ():
                if calls.get(call["id"], {}).get("status") not in _FINISHED:  # a later copy may have its result masked
                    calls[call["id"]] = call
            message = earlier | message | {"toolCalls": list(calls.values())}
        self._messages[message["id"]] = message

    def finish(self) -> Trace:
        self._report_all()
        self.builder.conclude(not self._mid_turn, "the log stops in the middle of a turn")
        return self.builder.finish(self.format, self._header["sessionId"], self._header["startTime"])

    def _report_all(self) -> None:
        self.builder.take_each(self._messages.values(), self._report, self.log)
        if self._cut_short:
            self.builder.unfinished(self._cut_short)

    def _report(self, message: Record) -> None:
        kind, at = message["type"], seconds(message.get("timestamp"))
        if kind == "gemini":
            self._respond(message, at)
        elif kind == "user":
            if prompt := prompt_in(message):
                self.builder.say("user", prompt, at)
                self._mid_turn = not prompt.startswith("/")
        elif kind == "error" and self._mid_turn:
            self._mid_turn = False
            self.builder.fail(text_of(message.get("content")))
        elif kind == "info":
            self._notice(text_of(message.get("content")))
        elif kind not in ("warning", "error"):
            self.builder.unknown_record(message, "a message")
        for part in _parts(message.get("content")):
            self._part(part, message, at)

    def _notice(self, text: str) -> None:
        if text.startswith("Request cancelled"):
            self._mid_turn = False
        elif "maximum number of turns" in text or "truncated due to token limit" in text:
            self._mid_turn = False
            self.builder.fail(text)

    def _respond(self, message: Record, at: float | None) -> None:
        builder, content, records = self.builder, message.get("content"), message.get("toolCalls") or ()
        builder.response(message["id"], at)
        said = content if type(content) is str else text_of([one for one in _parts(content) if not one.get("thought")])
        builder.say("agent", said, at)
        builder.name_model(message.get("model"))
        builder.fail(None)
        if tokens := message.get("tokens"):
            sent, received = count(tokens.get("input")), count(tokens.get("output")) + count(tokens.get("thoughts"))
            builder.count_tokens(sent + count(tokens.get("tool")), received)
        calls = [self._request(record, message, at) for record in records]
        for call, record in zip(calls, records, strict=True):
            self._settle(call, record)
        self._mid_turn = any(call.status != "denied" for call in calls) if calls else not said

    def _request(self, record: Record, message: Record, at: float | None) -> Call:
        tool, server = name_of(record["name"], record.get("displayName"))
        call = self.builder.request(tool, record.get("args"), message["id"], at, server=server)
        self._calls[record.get("id") or record["name"]] = call
        return call

    def _settle(self, call: Call, record: Record) -> None:
        if record["status"] not in _FINISHED:
            return
        parts = _parts(record.get("result"))
        responses = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
        outcome = outcome_of(call, responses[0]) if responses else Outcome(text_of(parts), whole=bool(parts))
        if record["status"] != "success" and outcome.status == "ok":
            outcome = outcome.but(status="denied" if record["status"] == "cancelled" else "error")
        if record["status"] == "error" and not responses:
            outcome = failure(text_of(record.get("resultDisplay")))
        self.builder.settle(call, outcome, seconds(record.get("timestamp")))
        if record.get("agentId") or (call.kind == "delegation" and call.status == "ok"):
            self._join(call, record.get("agentId"))

    def _part(self, part: Record, message: Record, at: float | None) -> None:
        """The model's own history repeats the calls. It counts only for one that no record tells of."""
        if request := part.get("functionCall"):
            if (request.get("id") or request["name"]) not in self._calls and not message.get("toolCalls"):
                self._request(request, message, at)
                self._mid_turn = True
        elif reply := part.get("functionResponse"):
            call = self._calls.get(reply.get("id") or reply.get("name"))
            if call is None:
                self.builder.orphan()
            elif call.status == "pending":
                self.builder.settle(call, outcome_of(call, reply["response"]), at)
        elif not part.keys() <= _NO_ACTION:
            self.builder.unread(f"a part with {', '.join(sorted(part.keys() - _NO_ACTION))}")

    def _join(self, spawn: Call, agent: str | None) -> None:
        if agent and (log := self.log.side(f"{self._header.get('sessionId')}/{agent}.jsonl")):
            with self.builder.subagent(spawn, background=False):
                self.read_subagent(log)._report_all()
        else:
            self.builder.gap(f"the session of subagent {agent or spawn.tool} is missing", under=spawn)
