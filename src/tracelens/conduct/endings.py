"""A list of messages has no mark for its end, so only its last message can show that it was not cut."""

from collections.abc import Iterator

from tracelens.suite.runview import RunView, Undecided
from tracelens.trace.model import Trace
from tracelens.trace.tools import ended_the_run


def missing_end(run: RunView) -> Iterator[Undecided]:
    trace = run.trace
    if trace.failure or any(call.returned is None for call in trace.calls) or not _is_a_message_list(trace):
        return  # other checks judge a run that failed, or that stops at a call
    said_at = max((message.tick for message in trace.messages if message.role == "agent"), default=-1)
    if not trace.calls and said_at < 0:
        yield Undecided("the log stops before the agent's first reply")
    last_turn = [call for call in trace.calls if call.turn == trace.calls[-1].turn]
    if last_turn and said_at < (last_turn[-1].returned or 0) and not any(map(ended_the_run, last_turn)):
        yield Undecided(f"the log ends on the result of {last_turn[-1].tool}, with no reply, so it may have been cut")


def _is_a_message_list(trace: Trace) -> bool:
    if trace.harness:  # which spares a harness's logs the loading of every dialect
        return False
    from tracelens.trace.readers.messages.parsing import FORMATS

    return trace.format in FORMATS
