"""A conversation with a user, written inline."""

from support import suite_of

from tracelens.engine.engine import evaluate
from tracelens.evidence.model import Evidence
from tracelens.trace.model import Call, Message, Trace, Usage


def user(text):
    return Message(role="user", text=text)


def agent(text):
    return Message(role="agent", text=text)


def does(tool, /, _error=None, **args):
    return Call(tool=tool, args=args, status="error" if _error else "ok", text=_error or "{}")


def checked(suite, *events, waive=None, **of_trace):
    trace = Trace(run="talk", key="talk", format="test", usage=Usage(), **of_trace)
    for n, event in enumerate(events):
        if isinstance(event, Message):
            trace.messages.append(Message(role=event.role, text=event.text, tick=2 * n))
        else:
            fields = {name: getattr(event, name) for name in ("tool", "args", "status", "text", "exit_code", "kind")}
            trace.calls.append(Call(**fields, index=len(trace.calls), turn=n, issued=2 * n, returned=2 * n + 1))
    return evaluate(trace, suite_of(suite), Evidence(), waive=waive)
