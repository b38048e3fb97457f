"""Sorts a sample's flat list of events into the agent's turns, and leaves out those of scorers and approvers."""

from collections import defaultdict

from msgspec import Struct

from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.content import seconds
from tracelens.trace.logs.logfile import Record

_NO_CALL = frozenset(
    """anchor approval branch checkpoint communication compaction error info input interrupt logger model review
    sample_init sample_limit sandbox score score_edit sentinel span_end state step store swarm""".split()  # noqa: SIM905
)
_NOT_THE_AGENTS_TOOLS = ("approval", "review", "scorer", "sentinel", "helper", "environment", "setup")
_LONGEST_APPROVAL = 8
"""How many model calls an approver may make between a request and its tool's event."""


class Turn(Struct):
    """A model's message, and the tool events that followed it, each with the turns that were taken inside it."""

    message: Record
    at: float | None = None
    event: Record = {}
    tools: "list[tuple[Record, list[Turn]]]" = []


def ids_asked_by(message: Record) -> list[str]:
    return [call["id"] for call in message.get("tool_calls") or ()]


def turns_in(events: list[Record], builder: TraceBuilder) -> list[Turn]:
    top: list[Turn] = []
    # The turns that each span's events belong to. A scorer's belong to a list that is thrown away.
    owners: dict[str | None, list[Turn]] = {None: top}
    unclaimed: dict[str, list[str]] = defaultdict(list)
    terminated = set()
    for event in events:
        kind, turns = event.get("event"), owners.get(event.get("span_id"), top)
        if kind == "span_begin":
            scoring = event.get("type") in ("scorers", "scorer")
            owners[event["id"]] = [] if scoring else owners.get(event.get("parent_id"), top)
            if event.get("type") == "tool":
                unclaimed[event["name"]].append(event["id"])
        elif kind == "step" and event.get("type") == "scorer":  # before there were spans
            owners[None] = [] if event.get("action") == "begin" else top
        elif kind == "model" and event.get("origin") in (None, "agent"):
            if choices := not event.get("error") and (event.get("output") or {}).get("choices"):
                at = seconds(event.get("completed") or event.get("timestamp"))
                turns.append(Turn(choices[0]["message"], at, event))
        elif kind == "approval" and event.get("decision") == "terminate":
            terminated.add(event["call"]["id"])
        elif kind == "subtask":
            turns += turns_in(event.get("events") or [], builder)
        elif kind == "tool":
            inner = turns_in(event["events"], builder) if event.get("events") else []
            if spans := unclaimed.get(event["function"]):
                owners[spans.pop()] = inner
            if event["id"] in terminated:
                event = event | {"error": {"type": "approval", "message": "The approver ended the sample."}}
            if event.get("origin") not in _NOT_THE_AGENTS_TOOLS:
                _asker(turns, event).tools.append((event, inner))
        elif kind not in _NO_CALL:
            builder.unknown_record(event, "an event")
    return top


def _asker(turns: list[Turn], event: Record) -> Turn:
    """Older logs do not mark an approver's model calls, but the agent says nothing between a request and its tool."""
    for place in reversed(range(max(len(turns) - _LONGEST_APPROVAL, 0), len(turns))):
        turn = turns[place]
        if event["id"] in ids_asked_by(turn.message):
            if not any(later.event.get("origin") or later.message.get("tool_calls") for later in turns[place + 1 :]):
                del turns[place + 1 :]
            return turn
        if turn.tools:
            break
    # No message asked for it, so the solver's own code made the call.
    turns.append(Turn({}))
    return turns[-1]
