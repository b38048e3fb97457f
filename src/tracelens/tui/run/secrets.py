"""Keeping a run's credentials off the screen."""

from tracelens.masking import remember_secrets_in
from tracelens.trace.model import Trace
from tracelens.tui.frame.jobs import checkpoint

_AT_A_TIME = 100  # texts and arguments; keys get their turn in between


def learn_secrets(trace: Trace, learned: Trace) -> None:
    """A value that one part of the run names as a credential is then masked wherever the screen shows it.

    What the run shares with one that has been `learned`, such as itself before its log grew, is passed over.
    """
    known = set(map(id, _texts(learned)))
    new = [part for part in _texts(trace) if part and id(part) not in known]
    for at in range(0, len(new), _AT_A_TIME):
        checkpoint()
        remember_secrets_in(new[at : at + _AT_A_TIME])


def _texts(trace: Trace) -> list[object]:
    said = [message.text for message in trace.messages]
    of_calls = [part for call in trace.calls for part in (call.args, call.text, call.data)]
    return [trace.system_prompt, trace.inputs, *said, *of_calls]
