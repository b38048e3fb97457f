"""The timeline: a row for each call, grouped as the agent made them."""

from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import groupby, islice

from tracelens.analysis.alignment import comparable_arguments
from tracelens.jsondata import fingerprint
from tracelens.render.styled import Line, Span, column
from tracelens.results.result import Check
from tracelens.text import one_line, plural
from tracelens.trace.model import Call, Gap, Message, Trace
from tracelens.tui.draw.calls import argument_summary, call_line
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.symbols import CASCADE, GHOST, RETRY, ROOT, STATUS, duration, spaced
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.frame.outline import Outline
from tracelens.tui.run.view import Batch, RunView, step_of

_DEEPEST = 8  # levels of indentation
_INSTANT = 0.0005  # seconds; some logs stamp a call and its result together, and 0ms would say nothing
_TERSE = 46  # cells
_AFTER_ALL_CALLS = 2**62  # a tick


def find_retries(trace: Trace, owners: dict[int, str]) -> dict[int, int]:
    """The failed call that each retry repeats: the same call again, or another for the same step."""
    retries, failed = {}, dict[str, dict[object, Call]]()
    for call in trace.calls:
        if call.status in ("error", "denied") or failed.get(call.name):
            waiting = failed.setdefault(call.name, {})
            key = call.parent, owners.get(call.index) or fingerprint(comparable_arguments(call))
            if (earlier := waiting.get(key)) and earlier.issued < call.issued:
                retries[call.index] = waiting.pop(key).index
            if call.status in ("error", "denied") and call.args_known:
                waiting[key] = call
    return retries


def timeline_tree(trace: Trace, view: RunView | None, retries: dict[int, int], *, messages: bool) -> Tree:
    nodes = [Node((), call, None, True, call.index) for call in trace.calls]
    made_by: dict[int | None, list[Call]] = defaultdict(list)
    for call in trace.calls:
        made_by[call.parent if call.parent is not None and call.parent < call.index else None].append(call)
    said_by: dict[int | None, list[tuple[int, Node]]] = defaultdict(list)
    for n, message in enumerate(trace.messages if messages else ()):
        said_by[message.parent].append((message.tick, Node(subject=message, key=("message", n))))
    said_by[None] += [(_AFTER_ALL_CALLS + 1 if gap.at_end else gap.tick, Node(subject=gap)) for gap in trace.gaps]
    top: list[Node] = []
    for parent in made_by.keys() | said_by.keys():
        items = _grouped(made_by.get(parent, []), nodes, retries)
        extras = _introductions_first(said_by.get(parent, []), items)
        if parent is None and view:
            extras = _place_ghosts(items, view) + extras
        if extras:
            timed = extras + [(_calls(item)[0].issued, item) for item in items]
            items = [node for _, node in sorted(timed, key=lambda one: one[0])]
        if parent is None:
            top = items
        else:
            nodes[parent].children = items
    return Tree(top)


def _calls(item: Node) -> list[Call]:
    return item.subject.calls if isinstance(item.subject, Batch) else [item.subject]


def _introductions_first(said: list[tuple[int, Node]], items: list[Node]) -> list[tuple[int, Node]]:
    """A response's text is clocked just after its calls are, but the agent said it before making them."""
    ticks, moved = [_calls(item)[0].issued for item in items] if said else [], []
    for tick, node in said:
        if isinstance(node.subject, Message) and node.subject.role == "agent" and (at := bisect_left(ticks, tick)):
            answered = min(call.returned or call.issued + 2 for call in _calls(items[at - 1]))
            tick = ticks[at - 1] if tick < answered else tick
        moved.append((tick, node))
    return moved


def _grouped(calls: list[Call], nodes: list[Node], retries: dict[int, int]) -> list[Node]:
    items: list[Node] = []
    for _, issued_together in groupby(calls, key=lambda call: call.issued):
        first, *others = issued_together
        if others:
            members = [first, *others]
            children = [nodes[call.index] for call in members]
            items.append(Node((), Batch(members, False), children, True, ("together", first.index)))
            continue
        last = items[-1] if items and first.index in retries else None
        if last and isinstance(last.subject, Call) and last.key == retries[first.index]:
            items[-1] = last = Node((), Batch([last.subject], True), [last], True, ("attempts", last.key))
        batch = last.subject if last and isinstance(last.subject, Batch) else None
        if last and batch and batch.retries and batch.calls[-1].index == retries[first.index]:
            batch.calls.append(first)
            last.children.append(nodes[first.index])
        else:
            items.append(nodes[first.index])
    return items


def _place_ghosts(items: list[Node], view: RunView) -> list[tuple[int, Node]]:
    """A missing copy joins the batch that its step's other copies are in. The rest are returned with their ticks."""
    starts, placed = [_calls(item)[0].index for item in items], []
    for check in view.failed.values():
        if check.missing_at is None:
            continue
        ghost, at = Node(subject=check, key=check.id), bisect_left(starts, check.missing_at)
        following = items[at].subject if at < len(items) else None
        is_batch = isinstance(following, Batch) and not following.retries
        if is_batch and step_of(view.evaluation.owners.get(starts[at], "")) == check.origin.id:
            items[at].children.append(ghost)
        else:
            placed.append((_calls(items[at])[0].issued if following else _AFTER_ALL_CALLS, ghost))
    return placed


class Timeline(Outline):
    def __init__(self) -> None:
        super().__init__("Timeline", id="timeline", empty="Reading the log…")
        self.view: RunView | None = None
        self.retries: dict[int, int] = {}
        self._digits = 1, 1

    def fill(self, trace: Trace, view: RunView | None, retries: dict[int, int], tree: Tree, *, keep: bool) -> None:
        self.view, self.retries, self.empty = view, retries, "The agent made no tool calls. m shows what it said."
        self._digits = len(str(max(len(trace.calls) - 1, 0))), len(str(trace.calls[-1].turn if trace.calls else 0))
        self.show(tree, keep_place=keep)

    def _margin(self, node: Node, call: Call | None) -> Line:
        index, turn = self._digits
        new_turn = call and not (node.parent and isinstance(batch := node.parent.subject, Batch) and not batch.retries)
        return [
            column(str(call.index) if call and isinstance(node.subject, Call) else "", index, "muted", right=True),
            column(f"t{call.turn}" if call and new_turn else "", turn + 1, "faint"),
        ]

    def indent(self, node: Node) -> Line:
        guides = ""
        for inner in islice((node, *node.ancestors()), _DEEPEST):
            if inner.parent:
                is_last = inner is inner.parent.children[-1]
                guides = (("╰ " if inner is node else "  ") if is_last else "│ ") + guides
        return [(guides + (("▾ " if node.open else "▸ ") if node.folds else ""), "faint")]

    def _mark(self, checks: list[Check]) -> Span:
        return (ROOT if any(check.is_root for check in checks) else CASCADE) if checks else (" ", "text")

    def row(self, node: Node) -> Row:
        subject, flagged = node.subject, self.view.flagged if self.view else {}
        call, right, terse = None, Line(), self.room < _TERSE
        if isinstance(subject, Call):
            call, blamed = subject, flagged.get(subject.index, [])
            line = call_line(
                call, "bad_strong" if blamed and blamed[0].is_root else "bad" if blamed else "text", terse=terse
            )
            if call.index in self.retries:
                line.insert(1, spaced(RETRY))
            if node.folds:
                inside = self._inside(node)
                line.insert(len(line) if node.open else 2, (f" {plural(len(inside), 'call')}", "accent"))
                blamed = blamed + ([] if node.open else self._blamed(inside))
            took = duration(call.duration) if (call.duration or 0) >= _INSTANT else ""
            right = [(took and f"{took} ", "faint"), self._mark(blamed)]
        elif isinstance(subject, Batch):
            call, line = subject.calls[0], _batch_line(subject)
            hidden = [] if node.open else self._blamed(self._inside(node))
            hidden += [] if node.open else [one.subject for one in node.children if isinstance(one.subject, Check)]
            right = [self._mark(hidden)]
        elif isinstance(subject, Check):
            wanted = subject.expected
            line = [spaced(GHOST), (wanted["call"], "ghost"), *argument_summary(wanted["where"], terse=terse)]
            right = [("missing ", "ghost"), self._mark([subject])]
        elif isinstance(subject, Gap):
            line = [spaced(STATUS["undecided"], subject.reason)]
        else:
            message: Message = subject
            line = [(f"{message.role} ", "key" if message.role == "user" else "number")]
            line.append((one_line(message.text, 200), "aside"))
        return Row([*self._margin(node, call), *self.indent(node), *line], right)

    def _inside(self, node: Node) -> list[Call]:
        calls, waiting = [], list(node.children)
        while waiting:
            waiting += (inner := waiting.pop()).children
            calls += [inner.subject] if isinstance(inner.subject, Call) else []
        return calls

    def _blamed(self, calls: list[Call]) -> list[Check]:
        flagged = self.view.flagged if self.view else {}
        return [flagged[call.index][0] for call in calls if call.index in flagged]


def _batch_line(batch: Batch) -> Line:
    if batch.retries:
        ended = ("recovered", "good") if batch.calls[-1].status == "ok" else ("never succeeded", "bad")
        return [spaced(RETRY), (f"{len(batch.calls):,} attempts, ", "muted"), ended]
    tools = Counter(call.tool for call in batch.calls)
    names = ", ".join(tool if count == 1 or len(tools) == 1 else f"{tool} ×{count}" for tool, count in tools.items())
    failed = sum(call.status in ("error", "denied") for call in batch.calls)
    return [
        (f"{len(batch.calls):,} together ", "muted"),
        (f"{failed:,} failed " if failed else "", "bad"),
        (names, "faint"),
    ]
