"""A list of messages has no mark for its end, so only its last message can show that it was not cut."""

import re
from collections.abc import Iterator

from tracelens.suite.runview import RunView, Undecided
from tracelens.trace.model import Call
from tracelens.trace.readers.messages import FORMATS

# Harnesses stop after one of these, which hand in the answer or hand the conversation to someone else.
_FINAL_TOOL = re.compile(
    r"""(?ix) (finish|submit|respond|done|terminate) (_?(task|answer|solution|result|response|patch))?
    | final_?(answer|result|output|response) \w* | attempt_completion | (mark_)?task_?(complete|done)
    | end_?(call|chat|conversation|session|turn) | exit_loop | set_model_response
    | (transfer|hand_?off|escalate)_?to \w+ | hand_?off | escalate"""
).fullmatch
# What LangChain and Strands answer to the tool that carries a structured answer, which is named after its schema.
_ANSWER_TAKEN = re.compile(r"Returning structured response|Successfully validated \w+ structured output").match


def missing_end(run: RunView) -> Iterator[Undecided]:
    trace = run.trace
    if trace.format not in FORMATS or trace.failure or any(call.returned is None for call in trace.calls):
        return  # other checks judge a run that failed, or that stops at a call
    said_at = max((message.tick for message in trace.messages if message.role == "agent"), default=-1)
    if not trace.calls and said_at < 0:
        yield Undecided("the log stops before the agent's first reply")
    last_turn = [call for call in trace.calls if call.turn == trace.calls[-1].turn]
    if last_turn and said_at < (last_turn[-1].returned or 0) and not any(map(_ends_the_run, last_turn)):
        yield Undecided(f"the log ends on the result of {last_turn[-1].tool}, with no reply, so it may have been cut")


def _ends_the_run(call: Call) -> bool:
    return call.status == "ok" and bool(_FINAL_TOOL(call.tool) or _ANSWER_TAKEN(call.result_text))
