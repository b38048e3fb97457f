"""Sending an item down the wrong branch, such as paying an invoice that was to be disputed."""

from collections import defaultdict
from itertools import permutations
from typing import Any

from msgspec.structs import replace

from tracelens.authoring.flow import Flow
from tracelens.engine.materialize import Copy, bind_args
from tracelens.errors import SuiteError
from tracelens.suite.expressions import Unavailable
from tracelens.suite.model import Step, bind_all
from tracelens.trace.model import Call


def rival_branches(copies: list[Copy], flow: Flow) -> dict[Step, list[Copy]]:
    """For each step that acts on items of a list, a copy of each step that acted only on other items of that list."""
    acted: dict[Step, dict[str | None, Copy]] = defaultdict(dict)
    for copy in copies:
        if copy.step.key and copy.calls and flow.effects.get(copy.calls[0].index, "read") != "read":
            acted[copy.step][copy.key] = copy
    rivals = defaultdict(list)
    for step, other in permutations(acted, 2):
        is_same_list = step.spec.for_each == other.spec.for_each
        if is_same_list and acted[step].keys().isdisjoint(acted[other]):
            rivals[step].append(next(iter(acted[other].values())))
    return rivals


def as_branch(call: Call, owner: Copy, rival: Copy) -> Call | None:
    """The rival's call, made in place of this one and for its item. None if the suite does not spell it out."""
    scope = {**rival.scope, "item": owner.item}
    try:
        where, args = bind_all(rival.step.where, scope), bind_args(rival.step, scope)
    except (Unavailable, SuiteError):
        return None
    if not where or not all(map(_is_plain, where.values())):
        return None
    model, aimed = rival.calls[0], {name: value for name, value in (args | where).items() if _is_plain(value)}
    return replace(call, tool=model.tool, server=model.server, args=model.args | aimed)


def _is_plain(value: Any) -> bool:
    return type(value) in (str, int, float, bool)
