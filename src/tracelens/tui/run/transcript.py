"""The rows of the timeline: what was said and called, in order, grouped as the agent made the calls."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import lru_cache
from itertools import groupby, islice
from math import inf
from operator import itemgetter
from typing import NamedTuple

from tracelens.groups import grouped
from tracelens.masking import mask, secrets_remembered
from tracelens.render.styled import Line, width_of, wrap
from tracelens.results.check import Place
from tracelens.text import one_line
from tracelens.trace.effects.edits import edits_of
from tracelens.trace.effects.patches import Edit
from tracelens.trace.model import Call, Message, Trace
from tracelens.tui.draw.calls import argument_summary, call_line
from tracelens.tui.draw.edits import diff, file_summary
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.frame.jobs import checkpoint
from tracelens.tui.run.view import Batch, RunView, Said, step_of

_AFTER_ALL_CALLS = 2**62  # a tick
_MESSAGE_LINES = 5  # the rest of a message folds, and is stepped through in pieces of this size
_LONGEST_MESSAGE = 20_000  # characters; the detail has all of it
_OPENING = 2_000  # characters, which are enough to fill its lines
_CALL_LINES, _DIFF_LINES = 4, 6
_LEAD_UP = 2  # messages before a flag's place that start unfolded


class Margins(NamedTuple):
    """The widths of the columns for a call's number and turn. A speaker's name takes both."""

    number: int
    turn: int

    @classmethod
    def of(cls, trace: Trace) -> "Margins":
        turn = len(f"t{trace.calls[-1].turn if trace.calls else 0}")
        return cls(max(len(str(len(trace.calls) - 1)), len("agent") - 1 - turn), turn)

    @property
    def width(self) -> int:
        return self.number + self.turn + 2


def row_key(place: Place) -> Hashable:
    return place if place.call is None else place.call


def transcript_tree(view: RunView, room: int, messages: bool) -> Tree:
    """`room` is the width of the pane's rows."""
    trace, lead_up = view.trace, _lead_up(view)
    width = room - Margins.of(trace).width - 2
    flagged = {*view.flagged, *(root.place.call for root in view.result.roots if root.place and root.calls)}
    nodes = [_call_node(call, width - 4, is_flagged=call.index in flagged) for call in trace.calls]
    made_by = grouped(trace.calls, lambda call: call.parent if (call.parent or 0) < call.index else None)
    said_by = grouped(enumerate(trace.messages if messages else ()), lambda numbered: numbered[1].parent)

    joining: dict[int, list[Node]] = defaultdict(list)

    def rows_of(agent: int | None) -> list[Node]:
        """`agent` is the call that started a subagent, or None for the main one."""
        gaps = trace.gaps if agent is None else []
        timed = [(_AFTER_ALL_CALLS + 1 if gap.at_end else gap.tick, Node(subject=gap)) for gap in gaps]
        breaks = sorted([*(message.tick for _, message in said_by[agent]), *(tick for tick, _ in timed)])
        batches, spoken = _batches(made_by[agent], view.retries, breaks), []
        for n, message in said_by[agent]:
            checkpoint()
            said, inset = Said(Place(message=n), message), 0 if agent is None else 4
            spoken.append((_said_at(message, batches), _message_node(said, width - inset, unfolded=n in lead_up)))
        if agent is None:
            timed += _place_ghosts(view, batches, joining, width - 4)
        for batch in batches:
            row = nodes[first := batch.calls[0].index]
            if len(batch.calls) > 1:
                members = [nodes[call.index] for call in batch.calls] + joining[first]
                row = Node((), batch, members, True, ("batch", first))
            timed.append((batch.issued, row))
        return [node for _, node in sorted(spoken + timed, key=itemgetter(0))]

    for agent in {*made_by, *said_by}:
        if agent is not None:
            nodes[agent].adopt(rows_of(agent))
    return Tree(rows_of(None))


def _call_node(call: Call, width: int, *, is_flagged: bool) -> Node:
    """Under its row, a call shows the start of its diff and of its error. A flagged one shows all its arguments."""
    node = Node(subject=call, open=True, key=call.index)
    if edits := edits_of(call):
        checkpoint()
        files = [[("✎", "accent"), *file_summary(edits)]] if call.kind == "shell" else []
        changed = [line for edit in edits for line in _first_changes(edit, secrets_remembered())]
        node.tail = files + changed[:_DIFF_LINES] + ([[("⋮", "faint")]] if changed[_DIFF_LINES:] else [])
    elif is_flagged and call.args and width_of(call_line(call, whole=True)) > width:
        node.line, node.tail = call_line(call)[:2], _arguments(call.args, width)
    if call.status in ("error", "denied") and call.result_text.strip():
        node.tail = [*node.tail, [("→ ", "faint"), (one_line(call.result_text, 200), "bad")]]
    return node


@lru_cache(maxsize=2**13)
def _first_changes(edit: Edit, secrets: int) -> list[Line]:
    """The rows are made again when the run has been evaluated, and each time that it grows."""
    return list(islice(([line] for line in diff(edit, 0) if line[1] != "faint"), _DIFF_LINES + 1))


def _arguments(args: dict[str, object], width: int) -> list[Line]:
    summary = argument_summary(args, whole=True)
    summary[:1] = [(text.lstrip(), role) for text, role in summary[:1]]
    lines = list(islice(wrap(summary, width), _CALL_LINES + 1)) if args else []
    return lines if len(lines) <= _CALL_LINES else [*lines[: _CALL_LINES - 1], [*lines[-2], ("…", "faint")]]


def _lead_up(view: RunView) -> set[int]:
    """The messages at and just before the place of each root."""
    ticks, found = [message.tick for message in view.trace.messages], set[int]()
    for group in view.groups[:100]:
        if place := view.place_of(group.roots[0]):
            at = bisect_left(ticks, place.moment(view.trace)[0]) if place.message is None else place.message
            found.update(range(at - _LEAD_UP, at + (place.call is None)))
    return found


def _lines(text: str, most: int, width: int) -> Iterator[Line]:
    """Blank lines are left out, so that more of the exchange fits on the screen."""
    shown = mask(text[:most] + "… (Enter shows the rest)" * (len(text) > most))
    for part in filter(str.strip, shown.splitlines()):
        yield from wrap([(part.rstrip(), "text")], width)


@lru_cache(maxsize=2**15)
def _first_lines(opening: str, width: int, secrets: int) -> list[Line]:
    """Like `_first_changes`, it is kept until there are more `secrets` to mask."""
    return list(islice(_lines(opening, _OPENING, width), _MESSAGE_LINES + 2)) or [[]]


def _message_node(said: Said, width: int, *, unfolded: bool) -> Node:
    def rest() -> list[Node]:
        later = list(_lines(said.message.text, _LONGEST_MESSAGE, width))[_MESSAGE_LINES:]
        pieces = (later[at : at + _MESSAGE_LINES] for at in range(0, len(later), _MESSAGE_LINES))
        return [Node(first, said, tail=others) for first, *others in pieces]

    first, *tail = _first_lines(said.message.text[: _OPENING + 1], width, secrets_remembered())
    if len(tail) <= _MESSAGE_LINES:
        return Node(first, said, key=said.place, tail=tail)
    return Node(first, said, rest, unfolded, said.place, tail[: _MESSAGE_LINES - 1])


def _said_at(message: Message, batches: list[Batch]) -> int:
    """A response's text is clocked just after its calls are, but the agent said it before making them."""
    if message.role == "agent" and (at := bisect_left(batches, message.tick, key=lambda batch: batch.issued)):
        before = batches[at - 1]
        if message.tick < min(call.returned or call.issued + 2 for call in before.calls):
            return before.issued
    return message.tick


def _batches(calls: list[Call], retries: dict[int, int], breaks: list[int]) -> list[Batch]:
    """Most hold one call. `breaks` are the ticks of the other rows: attempts with one between them are not grouped."""

    def follows_on(call: Call, last: Batch) -> bool:
        before = last.calls[-1]
        return (
            (last.retries or len(last.calls) == 1)
            and retries[call.index] == before.index
            and bisect_left(breaks, before.returned or 0) >= bisect_left(breaks, call.returned or inf)
        )

    batches: list[Batch] = []
    for _, issued_together in groupby(calls, key=lambda call: call.issued):
        members = list(issued_together)
        if members[0].index in retries and len(members) == 1 and batches and follows_on(members[0], batches[-1]):
            batches[-1].retries = True
            batches[-1].calls += members
        else:
            batches.append(Batch(members, retries=False))
    return batches


def _place_ghosts(
    view: RunView, batches: list[Batch], joining: dict[int, list[Node]], width: int
) -> list[tuple[int, Node]]:
    """A missing call stands where it was due, and is returned with that tick.

    If its step's other copies are in the batch there, it is instead `joining` that, by the batch's first call.
    """
    placed = []
    for check in view.failed.values():
        if check.missing_at is None:
            continue
        ghost = Node(subject=check, key=check.id)
        at = bisect_left(batches, check.missing_at, key=lambda batch: batch.calls[0].index)
        following = batches[at] if at < len(batches) else None
        together = following.calls if following and not following.retries else []
        if len(together) > 1 and step_of(view.result.owners.get(together[0].index, "")) == check.origin.id:
            joining[together[0].index].append(ghost)
            continue
        if check.expected["args"] and check.is_root:
            ghost.tail = _arguments(check.expected["where"] | check.expected["args"], width)
        if check.place and check.is_root:
            placed.append((check.place.moment(view.trace)[0], ghost))
        else:
            placed.append((following.issued if following else _AFTER_ALL_CALLS, ghost))
    return placed
