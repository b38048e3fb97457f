"""Everything that the run screen lists, made in a background job."""

import time
from contextlib import nullcontext
from typing import NamedTuple

from tracelens.jsondata import gc_paused
from tracelens.masking import remember_secrets_in
from tracelens.results.result import RunResult
from tracelens.review.triage import Triage
from tracelens.trace.model import Trace
from tracelens.tui.draw.edits import changed_files
from tracelens.tui.draw.tree import Tree
from tracelens.tui.frame.jobs import checkpoint
from tracelens.tui.run.checks import checks_tree
from tracelens.tui.run.roots import RoomForRoots, roots_tree
from tracelens.tui.run.transcript import find_retries, transcript_tree
from tracelens.tui.run.view import RunView

_AT_A_TIME = 100  # texts and arguments; keys get their turn in between


class Content(NamedTuple):
    trace: Trace
    view: RunView | None
    """None until the run has been evaluated."""
    retries: dict[int, int]
    timeline: Tree
    roots: Tree
    checks: Tree
    files: int
    """How many the run changed."""
    messages: bool
    room: int
    """The width that the timeline's rows were made for."""
    seconds: float
    """The processor time that it took to make."""


def make_content(
    run: RunResult | Trace,
    triage: Triage | None,
    query: str,
    messages: bool,
    room_for_roots: RoomForRoots,
    room: int,
    on_screen: Trace | None,
) -> Content:
    # A collection would go through the whole result while keys wait. Beside a trace the evaluation is still running,
    # and ending a pause here would end its own.
    started = time.thread_time()
    with gc_paused() if isinstance(run, RunResult) else nullcontext():
        view = RunView(run, triage) if isinstance(run, RunResult) else None
        trace = run.trace if isinstance(run, RunResult) else run
        if not on_screen or trace.calls is not on_screen.calls:
            learn_secrets(trace, on_screen)
        remember_secrets_in([view.evaluation.evidence.inputs] if view else [])
        retries = find_retries(trace, view.evaluation.owners if view else {})
        timeline = transcript_tree(trace, view, retries, room, messages=messages)
        roots, checks = (roots_tree(view, room_for_roots), checks_tree(view, query)) if view else (Tree(), Tree())
        files = len(changed_files(trace))
    return Content(trace, view, retries, timeline, roots, checks, files, messages, room, time.thread_time() - started)


def learn_secrets(trace: Trace, learned: Trace | None = None) -> None:
    """A value that one part of the run names as a credential is then masked wherever the screen shows it.

    What the run shares with one that has been `learned`, such as itself before its log grew, is passed over.
    """
    known = set(map(id, _texts(learned))) if learned else ()
    new = [part for part in _texts(trace) if part and id(part) not in known]
    for at in range(0, len(new), _AT_A_TIME):
        checkpoint()
        remember_secrets_in(new[at : at + _AT_A_TIME])


def _texts(trace: Trace) -> list[object]:
    said = [message.text for message in trace.messages]
    of_calls = [part for call in trace.calls for part in (call.args, call.text, call.data)]
    return [trace.system_prompt, trace.inputs, *said, *of_calls]
