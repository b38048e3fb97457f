"""Joins each run of a tool with the model's request for it."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from tracelens.jsondata import as_text, fingerprint
from tracelens.trace.building.content import Outcome
from tracelens.trace.building.keys import is_unique
from tracelens.trace.readers.spans.dialogue import Ask, Turn
from tracelens.trace.readers.spans.executions import Execution
from tracelens.trace.readers.spans.tree import Tree

_HIDDEN = ("redacted", "scrubbed", "***", "truncated")
_RIVALS = 64  # so many open requests for a tool are compared with a span that has neither an id nor their arguments


class Joined(Struct, gc=False):
    execution: Execution
    is_guess: bool
    """Several such requests were open, and nothing says which of them this is."""


def join(turns: list[Turn], executions: list[Execution], tree: Tree) -> dict[Ask, Joined]:
    """First by what identifies a call, and then what is left by the tool's name."""
    joined: dict[Ask, Joined] = {}
    if turns := [turn for turn in turns if turn.asks]:
        turns.sort(key=lambda turn: (turn.since, -turn.place))
        left = _pair(turns, executions, tree, joined, loosely=False)
        _pair(turns, left, tree, joined, loosely=True)
    return joined


def _pair(
    turns: list[Turn], executions: list[Execution], tree: Tree, joined: dict[Ask, Joined], loosely: bool
) -> list[Execution]:
    """Gives each execution the latest fitting request that was made before it, and returns those that got none."""
    left, coming, stacks = [], deque(turns if executions else ()), defaultdict[Hashable, list[Ask]](list)
    unique = {ask.request.id: ask for turn in coming for ask in turn.asks if is_unique(ask.request.id)}
    guessed = set[Ask]()
    for run in executions:
        while coming and coming[0].since <= run.span.start:
            for ask in reversed(coming.popleft().asks):
                for mark in [(ask.scope, ask.request.name)] if loosely else _marks_of(ask):
                    stacks[mark].append(ask)
        if loosely:
            fitting = list(islice(_open(stacks[tree.inside[run.span], run.name], run, joined), _RIVALS))
            values = set(_values(run.args))
            fitting = [ask for ask in fitting if values and values >= set(_values(ask.request.args))] or fitting
            if len({ask.key for ask in fitting}) > 1:
                guessed.update(fitting)
            found = fitting[0] if fitting else None
        elif (found := unique.get(run.id)) is None or found in joined:
            marks = [(run.id,), (run.name, fingerprint(run.args))]
            found = next((ask for mark in marks for ask in _open(stacks[mark], run, joined)), None)
        if found is None:
            left.append(run)
        else:
            joined[found] = Joined(run, found in guessed)
    return left


def _values(data: Any) -> Iterator[str]:
    """What survives when a framework renames, nests or converts the arguments."""
    pending = [] if data is None else [data]
    for value in pending:
        if type(value) in (dict, list):
            pending += value.values() if type(value) is dict else value
        else:
            yield str(value).removesuffix(".0")


def _marks_of(ask: Ask) -> Iterator[Hashable]:
    request = ask.request
    if type(request.id) is str and request.id:
        yield (request.id,)
    yield ask.key
    if request.args and len(request.args) == 1:  # LangChain logs a lone argument without its name
        (value,) = request.args.values()
        yield request.name, fingerprint({"input": as_text(value)})


def _open(stack: list[Ask], run: Execution, joined: dict[Ask, Joined]) -> Iterator[Ask]:
    """The latest first. A request that was answered before the tool started is not the one that started it."""

    def is_over(ask: Ask) -> bool:
        return ask in joined or bool(ask.reply and 0 < ask.replied[0] < run.span.start)

    while stack and is_over(stack[-1]):
        stack.pop()
    for ask in reversed(stack):
        is_another = is_unique(run.id) and is_unique(ask.request.id) and run.args not in (None, ask.request.args)
        if not is_over(ask) and run.name in ("", ask.request.name) and not is_another:
            yield ask


def arguments(ask: Ask, joined: Joined | None) -> dict[str, Any] | None:
    """The model's, since a span's are often reshaped. A value that a person or a hook replaced is the one that ran."""
    asked, ran = ask.request.args, joined and joined.execution.args
    if asked is None or not ran or ran == asked:
        return joined.execution.args if asked is None and joined else asked
    return asked | {name: value for name, value in ran.items() if name in asked and _was_replaced(asked[name], value)}


def _was_replaced(asked: Any, ran: Any) -> bool:
    if type(asked) is str and type(ran) is str:
        return not asked.startswith(ran.rstrip(".…")) and not any(word in ran.lower() for word in _HIDDEN)
    return {type(asked), type(ran)} <= {int, float, bool} and bool(asked != ran)


def outcome(ask: Ask, joined: Joined) -> Outcome:
    """The span's result, or else the one that the model was told. An error in either is an error."""
    own, told = joined.execution.outcome, ask.reply
    if told is None:
        return own.but(whole=False) if joined.is_guess else own
    if joined.is_guess and told.whole:
        return told
    status = told.status if told.status in ("error", "denied") else own.status
    return (own if own.whole or not told.whole else told).but(status=status)
