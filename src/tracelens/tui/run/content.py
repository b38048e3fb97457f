"""Everything that the run screen lists, made in a background job."""

from typing import NamedTuple

from tracelens.results.result import Evaluation
from tracelens.review.triage import Triage
from tracelens.trace.model import Trace
from tracelens.tui.draw.tree import Tree
from tracelens.tui.run.checks import checks_tree
from tracelens.tui.run.roots import roots_tree
from tracelens.tui.run.timeline import find_retries, timeline_tree
from tracelens.tui.run.view import RunView


class Content(NamedTuple):
    trace: Trace
    view: RunView | None
    """None until the run has been evaluated."""
    retries: dict[int, int]
    timeline: Tree
    roots: Tree
    checks: Tree


def make_content(
    run: Evaluation | Trace, triage: Triage | None, query: str, messages: bool, room_for_roots: tuple[int, int]
) -> Content:
    view = RunView(run, triage) if isinstance(run, Evaluation) else None
    trace = run.trace if isinstance(run, Evaluation) else run
    retries = find_retries(trace, view.evaluation.owners if view else {})
    timeline = timeline_tree(trace, view, retries, messages=messages)
    if view is None:
        return Content(trace, None, retries, timeline, Tree(), Tree())
    return Content(trace, view, retries, timeline, roots_tree(view, *room_for_roots), checks_tree(view, query))
