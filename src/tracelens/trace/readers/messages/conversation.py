"""Reports one conversation's messages to a builder."""

from tracelens.trace.accounting.written_calls import is_machine_reply
from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.content import Outcome
from tracelens.trace.model import Call
from tracelens.trace.readers.api.stop_reasons import failure_of
from tracelens.trace.readers.api.tokens import tokens_in
from tracelens.trace.readers.messages.dialects import anthropic, gemini, responses
from tracelens.trace.readers.messages.parts import Boundary, Instructions, Parsed, Reply, Request, Summary, Text, Unread
from tracelens.trace.readers.messages.unanswered import Unanswered

# In these, one response may be several messages, and it ends where the next input begins.
_RESPONSE_IN_PIECES = (anthropic.NAME, responses.NAME)
# These cut a text into parts in the middle of its sentences, such as at each citation.
_TEXT_IN_PIECES = (anthropic.NAME, gemini.NAME, gemini.ADK)


class Conversation:
    def __init__(self, builder: TraceBuilder) -> None:
        self.builder = builder
        self._response = 0
        self._unanswered = Unanswered()
        self._by_id: dict[object, Call] = {}
        self._proposed: dict[object, Call] = {}
        self._answered_in_place: list[tuple[Call, Outcome]] = []

    def end_response(self) -> None:
        self._response += 1

    def hear(self, message: Parsed) -> None:
        builder, at = self.builder, message.at
        if message.role == "system":
            self.instruct(text := "\n".join(part.text for part in message.parts if type(part) is Text))
            if builder.trace.messages and is_machine_reply(text):
                builder.unread("a tool's result in a system message")
            return
        if message.role == "agent" and message.parts:
            if (message.dialect or builder.trace.format) not in _RESPONSE_IN_PIECES:
                self._response += 1
            builder.response(self._response, at)
            builder.trace.failure = None
        words: list[str] = []
        for part in message.parts:
            if type(part) is Request:
                if words:
                    self._say(message, words)
                self._request(part, at)
            elif type(part) is Reply:
                self._reply(part, at)
            elif type(part) is Text:
                self._settle_in_place(at)
                words.append(part.text)
            elif type(part) is Boundary:
                self._settle_in_place(at)
                self._say(message, words)
                self._response += 1
                builder.say("user", part.user_text, at)
            elif type(part) is Unread:
                builder.unread(part.what)
            elif type(part) is Instructions:
                self.instruct(part.text)
            elif type(part) is Summary:
                trace = builder.trace
                if not (trace.calls or trace.gaps or (part.only_if_first and trace.messages)):
                    builder.gap("the conversation's start was dropped or summarised, with any calls in it")
        if self._answered_in_place:
            self._settle_in_place(at)
        if words:
            self._say(message, words)
        if message.role != "agent":
            self._response += 1
        if message.usage:
            builder.count_tokens(*tokens_in(message.usage))
        if message.model:
            builder.trace.model = message.model
        # The run is cut short, unless the model responds again.
        if failure := message.error or (message.stop and failure_of(message.stop)):
            builder.fail(failure)

    def instruct(self, text: str) -> None:
        """What the model is told once it has begun is a reminder, and no part of the system prompt."""
        trace = self.builder.trace
        if type(text) is not str or not text.strip():
            return
        if not trace.system_prompt:
            trace.system_prompt = text
        elif not trace.calls and len(trace.messages) <= 1 and text not in trace.system_prompt:
            trace.system_prompt += f"\n\n{text}"

    def _say(self, message: Parsed, words: list[str]) -> None:
        if message.role == "agent":
            joint = "" if self.builder.trace.format in _TEXT_IN_PIECES else "\n"
            self.builder.say("agent", joint.join(filter(None, words)), message.at)
        elif message.role == "user":
            self.builder.say("user", "\n".join(words), message.at)
        words.clear()

    def _request(self, request: Request, at: float | None) -> None:
        call = None if request.approved_as is None else self._approved(request)
        if call is None:
            parent = self._by_id.get(request.parent) if request.parent else None
            name, args = request.name, request.args
            call = self.builder.request(name, args, self._response, at, parent, request.server, request.kind)
        self._by_id[request.id] = call
        if request.awaits_approval:
            self._proposed[request.id] = call
        elif request.outcome is None:
            self._unanswered.add(request.id, call)
        else:
            self._answered_in_place.append((call, request.outcome))

    def _approved(self, request: Request) -> Call | None:
        """The call that awaited approval, of which this is the running."""
        for name, call in self._proposed.items():
            is_alike = call.tool == request.name and (not call.args_known or call.args == request.args)
            if is_alike and request.approved_as in (name, ()):
                call.server, call.args, call.args_known = request.server, request.args or {}, request.args is not None
                return self._proposed.pop(name)
        return None

    def _reply(self, reply: Reply, at: float | None) -> None:
        call = self._proposed.pop(reply.id, None)
        if reply.may_repeat and (earlier := self._by_id.get(reply.id)) and earlier.returned is not None:
            call = earlier
        if call := call or self._unanswered.take(reply.id):
            self.builder.settle(call, reply.outcome, reply.at or at)
        else:
            self.builder.orphan()
        self._response += 1

    def _settle_in_place(self, at: float | None) -> None:
        """Calls that follow one another in a message were issued together, so none returns before all are made."""
        for call, outcome in self._answered_in_place:
            self.builder.settle(call, outcome, at)
            self._response += 1
        self._answered_in_place.clear()
