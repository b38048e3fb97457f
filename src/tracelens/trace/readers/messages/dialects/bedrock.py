"""Bedrock's Converse API and Strands. A block has no type: its one field says what it is, and is read from here."""

from tracelens.trace.building.content import text_of
from tracelens.trace.building.envelopes import unwrapped
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.messages.parts import PartTable, Reply, Summary, Text, call_in, passed_over

NAME = "bedrock-converse"


def _reply(result: Record) -> Reply:
    outcome = unwrapped(result.get("content"), result.get("status") == "error")
    return Reply(result.get("toolUseId"), None, outcome if "content" in result else outcome.but(whole=False))


FIELDS: PartTable = {
    "toolUse": call_in("toolUseId", "name", "input"),
    "toolResult": _reply,
    "citationsContent": lambda cited: Text(text_of(cited.get("content"))),
    "guardContent": lambda guarded: Text(text_of(guarded.get("text"))),
    "summary": lambda summary: Summary(),
    **passed_over("image document video audio cachePoint reasoningContent searchResult"),
    **passed_over("toolAddition toolRemoval injected offloaded"),
}
