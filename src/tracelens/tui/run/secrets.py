"""Keeping a run's credentials off the screen."""

from tracelens.credentials import distinct_secrets_in
from tracelens.masking import remember_secrets
from tracelens.results.result import RunResult
from tracelens.trace.model import Trace
from tracelens.tui.frame.jobs import checkpoint

_AT_A_TIME = 100  # texts and arguments; keys get their turn in between


def learn_secrets(result: RunResult, learned: Trace | None) -> None:
    """The screen masks all that the result's masker does. It also shows whole texts, so it looks in those as well.

    What the run shares with one that has been `learned`, such as itself before its log grew, is passed over.
    """
    new = [] if learned and learned.calls is result.trace.calls else _texts(result.trace)
    known = set(map(id, _texts(learned))) if learned and new else ()
    new = [part for part in new if part and id(part) not in known]
    for at in range(0, len(new), _AT_A_TIME):
        checkpoint()
        remember_secrets(distinct_secrets_in(new[at : at + _AT_A_TIME]))
    if result.checks:
        remember_secrets(result.masker.secrets)


def _texts(trace: Trace) -> list[object]:
    said = [message.text for message in trace.messages]
    of_calls = [part for call in trace.calls for part in (call.args, call.text, call.data)]
    return [trace.system_prompt, trace.inputs, *said, *of_calls]
