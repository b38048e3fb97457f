"""Joins each run of a tool with the model's request for it."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import Any

from tracelens.jsondata import as_text, fingerprint
from tracelens.trace.building.keys import is_unique
from tracelens.trace.readers.spans.dialogue import Ask, Turn
from tracelens.trace.readers.spans.executions import Execution

_HIDDEN = ("redacted", "scrubbed", "***", "truncated")
_RIVALS = 64  # so many open requests for a tool are compared with a span that has neither an id nor their arguments


def join(turns: list[Turn], executions: list[Execution], last_request: float) -> None:
    """First by what identifies a call, and then what is left by the tool's name. `last_request` is when the last
    request to a model began."""
    turns = sorted((turn for turn in turns if turn.asks), key=lambda turn: (turn.since, -turn.place))
    unique = {ask.request.id: ask for turn in turns for ask in turn.asks if is_unique(ask.request.id)}
    for run, asked in _with_earlier_requests(executions if turns else [], turns, _marks):
        if (ask := unique.get(run.id)) is None or ask.execution:
            marks = [run.id, (run.name, fingerprint(run.args))]
            ask = next((ask for mark in marks for ask in _open(asked[mark], run)), None)
        if ask:
            _merge(ask, run, last_request, is_guess=False)
    guessed, left = set[Ask](), [run for run in executions if turns and not run.was_asked]
    for run, asked in _with_earlier_requests(left, turns, lambda ask: [(ask.scope, ask.request.name)]):
        fitting, values = list(islice(_open(asked[run.span.scope, run.name], run), _RIVALS)), _values(run.args)
        fitting = [ask for ask in fitting if values and values >= _values(ask.request.args)] or fitting
        if len({ask.key for ask in fitting}) > 1:  # nothing says which of them this is
            guessed.update(fitting)
        if fitting:
            _merge(fitting[0], run, last_request, is_guess=fitting[0] in guessed)


def _with_earlier_requests(
    executions: list[Execution], turns: list[Turn], marks_of: Callable[[Ask], Iterable[Hashable]]
) -> Iterator[tuple[Execution, dict[Hashable, list[Ask]]]]:
    """Each execution, with the requests that were made before it started, stacked under each of their marks."""
    coming, stacks = deque(turns), defaultdict[Hashable, list[Ask]](list)
    for run in executions:
        while coming and coming[0].since <= run.span.start:
            for ask in reversed(coming.popleft().asks):
                for mark in marks_of(ask):
                    stacks[mark].append(ask)
        yield run, stacks


def _marks(ask: Ask) -> Iterator[Hashable]:
    if ask.id:
        yield ask.id
    yield ask.key
    if (args := ask.request.args) and len(args) == 1:  # LangChain logs a lone argument without its name
        yield ask.request.name, fingerprint({"input": as_text(*args.values())})


def _values(data: Any) -> set[str]:
    """What survives when a framework renames, nests or converts the arguments."""
    pending = [] if data is None else [data]
    for value in pending:
        pending += value.values() if type(value) is dict else value if type(value) is list else ()
    return {str(value).removesuffix(".0") for value in pending if type(value) not in (dict, list)}


def _open(stack: list[Ask], run: Execution) -> Iterator[Ask]:
    """The latest first. A request that was answered before the tool started is not the one that started it."""

    def is_over(ask: Ask) -> bool:
        return bool(ask.execution or (ask.reply and 0 < ask.replied_at < run.span.start))

    while stack and is_over(stack[-1]):
        stack.pop()
    for ask in reversed(stack):
        is_another = is_unique(run.id) and is_unique(ask.id) and run.args not in (None, ask.request.args)
        if not is_over(ask) and run.name in ("", ask.request.name) and not is_another:
            yield ask


def _merge(ask: Ask, run: Execution, last_request: float, is_guess: bool) -> None:
    """The result is the span's, or else the one that the model was told. An error in either is an error."""
    ask.execution, run.was_asked = run, True
    ask.request.args = _arguments(ask.request.args, run.args)
    own, told = run.outcome, ask.reply
    if told is None:  # a call with no result, after which nothing came, is not over
        run.is_paused = run.is_paused or (run.lacks_only_its_result and last_request <= run.span.start)
        run.outcome = own.but(whole=False) if is_guess else own
    elif run.is_paused or (is_guess and told.whole):
        run.is_paused, run.outcome = False, told
    else:
        status = told.status if told.status in ("error", "denied") else own.status
        run.outcome = (own if own.whole or not told.whole else told).but(status=status)


def _arguments(asked: dict[str, Any] | None, ran: dict[str, Any] | None) -> dict[str, Any] | None:
    """The model's, since a span's are often reshaped. A value that a person or a hook replaced is the one that ran."""
    if asked is None or not ran or ran == asked:
        return ran if asked is None else asked
    return asked | {name: value for name, value in ran.items() if _was_replaced(asked.get(name), value)}


def _was_replaced(asked: Any, ran: Any) -> bool:
    if type(asked) is str and type(ran) is str:
        return not asked.startswith(ran.rstrip(".…")) and not any(word in ran.lower() for word in _HIDDEN)
    return {type(asked), type(ran)} <= {int, float, bool} and bool(asked != ran)
