"""The reader of message lists. It comes last, since most other formats hold such lists inside them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from tracelens.trace.building.builder import MALFORMED
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Trace
from tracelens.trace.readers.messages.bodies import bodies
from tracelens.trace.readers.messages.dialects import openai_chat, responses
from tracelens.trace.readers.messages.exchanges import Exchanges
from tracelens.trace.readers.messages.parsing import parse_message
from tracelens.trace.readers.messages.parts import Parsed
from tracelens.trace.readers.messages.streams import whole_responses

_OPENING = 3  # messages of a list


def recognises(log: LogFile) -> bool:
    return any(message.role and (message.parts or named) for message, named in _messages(log.head, _OPENING))


def read(log: LogFile) -> Iterator[Trace]:
    """Text alone looks alike in every dialect, so the first message that does not names the format."""
    format = _dialect(log.head) or (None if log.is_whole_head else _dialect(log.records(lambda *_: None)))
    return Exchanges(log, format or openai_chat.NAME).read()


def _dialect(records: Iterable[Record]) -> str | None:
    return next(filter(None, (named or message.dialect for message, named in _messages(records) if message.role)), None)


def _messages(records: Iterable[Record], most: int | None = None) -> Iterator[tuple[Parsed, str | None]]:
    """Each with the dialect that its request or response is in, where that tells."""
    for record in whole_responses(records, lambda _: None):
        with suppress(*MALFORMED):
            if not (found := bodies(record)):
                yield parse_message(record), None
            for body in found:
                if body.fields.get("object") == "response":
                    yield Parsed("agent"), responses.NAME
                # An `input` that is plain text, as in many a data set, is no sign of a log.
                is_prompt = body.dialect and type(body.fields.get("input", body.fields.get("contents"))) is str
                for messages in (None if is_prompt else body.sent, body.received):
                    for raw in islice(messages or (), most):
                        with suppress(*MALFORMED):
                            yield raw if isinstance(raw, Parsed) else parse_message(raw), body.dialect
