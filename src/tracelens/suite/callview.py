"""A call as expressions see it."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

from tracelens.errors import suggest
from tracelens.suite.expressions import Unavailable
from tracelens.trace.effects import edits_of
from tracelens.trace.model import Call, CallKind, CallStatus, Gap, Trace
from tracelens.trace.tools import hands_in

_Shared = TypeVar("_Shared")
_PLAIN_FIELDS = ("index", "turn", "tool", "server", "name", "kind", "status", "parent", "duration", "exit_code")
_FACTS = ("agent_text", "repeats", "starts_loop", "found_nothing", "failed_again", "collateral")
_OTHER_FIELDS = ("args", "result", "text", "user_text", "recovered", "unanswered", "files", "hands_in")
CALL_FIELDS = (*_PLAIN_FIELDS, *_FACTS, *_OTHER_FIELDS)


def no_arguments(call: Call) -> str:
    return f"the log does not hold the arguments of call {call.index}"


def no_whole_result(call: Call) -> str:
    return f"the log does not hold the whole result of call {call.index}"


def require_none(gaps: Iterable[Gap]) -> None:
    """What is missing from the log at any of these gaps could change the value that was asked for."""
    for gap in gaps:
        raise Unavailable(f"the log is incomplete: {gap.reason}")


class RunFacts(Protocol):
    """The facts about a call that depend on the rest of the run, such as whether it was recovered."""

    trace: Trace

    def recovered(self, call: Call) -> bool: ...

    def repeats(self, call: Call) -> int: ...

    def starts_loop(self, call: Call) -> bool: ...

    def found_nothing(self, call: Call) -> bool: ...

    def failed_again(self, call: Call) -> bool: ...

    def collateral(self, call: Call) -> bool: ...

    def agent_text(self, call: Call) -> str: ...

    def shared(self, kind: type[_Shared], make: Callable[[], _Shared]) -> _Shared: ...


class CallView:
    """A call, as expressions and Python checks see it.

    Each field is worked out on first use, so a rule over many calls pays only for the fields that it reads.
    """

    __slots__ = ("_call", "_facts")
    __iter__ = None  # or Python would try __getitem__ with numbers

    # For those who write checks in Python. docs/suites.md describes these and the other fields.
    index: int
    turn: int
    tool: str
    server: str | None
    name: str
    kind: CallKind
    status: CallStatus
    args: dict[str, Any]
    result: Any
    text: str
    exit_code: int | None
    user_text: str
    agent_text: str
    files: list[str]

    def __init__(self, call: Call, facts: RunFacts) -> None:
        self._call, self._facts = call, facts

    def __getitem__(self, field: str) -> Any:
        if field in _PLAIN_FIELDS:
            return getattr(self._call, field)
        if field not in CALL_FIELDS:
            raise KeyError(field)
        return self.__getattr__(field)

    def __getattr__(self, field: str) -> Any:
        call = self._call
        if field in _PLAIN_FIELDS:
            return getattr(call, field)
        if field in _FACTS:
            return getattr(self._facts, field)(call)
        match field:
            case "args" | "files":
                if not call.args_known:
                    raise Unavailable(no_arguments(call))
                return call.args if field == "args" else list(dict.fromkeys(edit.path for edit in edits_of(call)))
            case "result" | "text":
                if not call.result_known:
                    raise Unavailable(no_whole_result(call))
                return call.result if field == "result" else call.result_text
            case "user_text":
                return "" if call.prompt is None else self._facts.trace.messages[call.prompt].text
            case "hands_in":
                return hands_in(call)
            case "recovered":
                if not (recovered := self._facts.recovered(call)) and call.status != "ok":
                    self._require_the_rest()
                return recovered
            case "unanswered":
                if call.status == "pending":
                    self._require_the_rest()
                    if not call.result_known:
                        raise Unavailable(f"the log does not record how call {call.index} ended")
                return call.status == "pending"
        raise AttributeError(f"a call has no '{field}'{suggest(field, CALL_FIELDS)}")

    def _require_the_rest(self) -> None:
        """That something never followed the call is known only if the log is whole from there on."""
        require_none(gap for gap in self._facts.trace.gaps if gap.at_end or gap.tick >= self._call.issued)

    def __repr__(self) -> str:
        return f"call {self._call.index}"
