"""What a list of runs keeps of each result: enough to show it, and to tag its roots, without the run."""

from typing import Annotated

from msgspec import Meta, Struct

from tracelens.jsondata import digest
from tracelens.results.flags import Flag, flag_of
from tracelens.results.result import RunResult
from tracelens.results.summary import RunSummary, summarise
from tracelens.trace.model import Trace

_LONGEST_PROMPT = 400  # characters


class RootSummary(Struct, array_like=True, gc=False):
    label: str
    flags: Annotated[list[Flag], Meta(min_length=1)]
    cascades: int


class ListedRun(Struct, array_like=True):
    summary: RunSummary
    roots: list[RootSummary]
    calls: int
    asked: str
    inputs: str
    """A digest of them."""
    needs_judge: bool
    was_judged: bool


def first_prompt(trace: Trace) -> str:
    return next((message.text[:_LONGEST_PROMPT] for message in trace.messages if message.role == "user"), "")


def needs_judge(result: RunResult) -> bool:
    undecided = (check for check in result.checks if check.status == "undecided" and not check.rulings)
    return any(found.criterion for check in undecided for found in check.differences)


def listed(result: RunResult) -> ListedRun:
    roots = [
        RootSummary(group.label, [flag_of(result, root) for root in group.roots], len(group.cascades))
        for group in result.groups
    ]
    asked, inputs = result.masker.text(first_prompt(result.trace)), digest(result.evidence.inputs)
    was_judged = any(check.rulings for check in result.checks)
    return ListedRun(summarise(result), roots, len(result.trace.calls), asked, inputs, needs_judge(result), was_judged)
