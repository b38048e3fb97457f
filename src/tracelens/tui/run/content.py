"""Everything that the run screen lists, made in a background job."""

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

_AT_A_TIME = 50  # calls; keys get their turn in between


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
    with gc_paused() if isinstance(run, RunResult) else nullcontext():
        view = RunView(run, triage) if isinstance(run, RunResult) else None
        trace = run.trace if isinstance(run, RunResult) else run
        if not on_screen or trace.calls is not on_screen.calls:
            learn_secrets(trace)
        remember_secrets_in([view.evaluation.evidence.inputs] if view else [])
        retries = find_retries(trace, view.evaluation.owners if view else {})
        timeline = transcript_tree(trace, view, retries, room, messages=messages)
        roots, checks = (roots_tree(view, room_for_roots), checks_tree(view, query)) if view else (Tree(), Tree())
        return Content(trace, view, retries, timeline, roots, checks, len(changed_files(trace)), messages, room)


def learn_secrets(trace: Trace) -> None:
    """A value that one part of the run names as a credential is then masked wherever the screen shows it."""
    remember_secrets_in([trace.system_prompt, trace.inputs, [message.text for message in trace.messages]])
    for at in range(0, len(trace.calls), _AT_A_TIME):
        checkpoint()
        remember_secrets_in([(call.args, call.text, call.data) for call in trace.calls[at : at + _AT_A_TIME]])
