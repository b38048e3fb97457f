"""Expands a suite's steps into copies, one for each expected call, with the inputs and truth filled in."""

import glob
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from msgspec import Struct, field
from msgspec.structs import astuple

from tracelens.errors import SuiteError
from tracelens.jsondata import fingerprint
from tracelens.results.check import Check, Kind
from tracelens.suite import limits
from tracelens.suite.compare import carries
from tracelens.suite.expressions import FROM_TRACE, Scope, Unavailable, Unknown
from tracelens.suite.matchers import NotKnown
from tracelens.suite.model import Step, Suite, bind_all, uses_upstream
from tracelens.suite.schema import listed
from tracelens.suite.templates import Template
from tracelens.suite.toolset import ToolSet, toolset
from tracelens.text import show
from tracelens.trace.model import Call

ALL_ARGUMENTS = "(all arguments)"
_NOT_YET = Unknown("depends on an earlier step's result")
_CHECKS_IN_A_COPY = 5
_NOTHING: dict[str, Any] = {}
"""Shared by all the copies that would each hold an empty mapping, of which there may be a hundred thousand."""
_SET_LATER: Any = None


class CopyChecks(Struct, gc=False):
    """The checks of one copy, by kind. A step that asks for no arguments, or for no order, has no such check."""

    presence: Check = _SET_LATER
    arguments: Check | None = None
    execution: Check = _SET_LATER
    order: Check | None = None
    count: Check = _SET_LATER

    def __iter__(self) -> Iterator[Check]:
        return filter(None, astuple(self))


class Copy(Struct, eq=False, gc=False):
    """One expected call: a step, or one item of a step with for_each."""

    step: Step
    key: str | None
    """What its id has in brackets."""
    tools: ToolSet
    where: dict[str, Any]
    args: dict[str, Any]
    item: Any = None
    needs: "tuple[Link, ...]" = ()
    after: "tuple[Link, ...]" = ()
    scope: dict[str, Any] = _SET_LATER
    """The names that the run gives to expressions. All copies share it, so it lacks `item`."""
    rank: int = 0
    """Its place in dependency order, then by id."""
    calls: list[Call] = []
    checks: CopyChecks = field(default_factory=CopyChecks)
    unknown: str = ""
    """Why it cannot be told which calls are its own."""
    inapplicable: str = ""
    """Why its arguments, or its items, are not there to be checked in this run."""

    @property
    def id(self) -> str:
        return self.step.id if self.key is None else f"{self.step.id}[{self.key}]"

    @property
    def links(self) -> "tuple[Link, ...]":
        return self.needs + self.after

    @property
    def successes(self) -> list[Call]:
        return [call for call in self.calls if call.status == "ok"]

    @property
    def last_call(self) -> Call:
        """Its last success, or else its last attempt. Among calls issued together, their listing decides nothing."""
        calls = self.successes or self.calls
        if len(calls) == 1:
            return calls[0]
        latest = max(call.issued for call in calls)
        together = (call for call in calls if call.issued == latest)
        return max(together, key=lambda call: (self.is_carried_by(call), fingerprint((call.args, call.result_text))))

    @property
    def is_short(self) -> bool:
        """Whether it was found to lack a call."""
        return self.shortfall.status == "fail" and not self.has_surplus

    @property
    def shortfall(self) -> Check:
        """The check that fails if it lacks a call."""
        return self.checks.count if self.calls else self.checks.presence

    @property
    def has_surplus(self) -> bool:
        count = self.checks.count
        return count.status == "fail" and len(count.calls) > self.step.most

    def failed(self, kind: Kind) -> Check | None:
        check: Check | None = getattr(self.checks, kind)
        return check if check and check.status == "fail" else None

    @property
    def copies(self) -> "list[Copy]":
        return [self]

    def is_carried_by(self, call: Call) -> bool:
        if self.step.spec.exact and call.args.keys() - self.args.keys() - self.where.keys():
            return False
        return not call.args_known or carries(self.args, call.args)


class Bundle(Struct, eq=False):
    """All the copies of one step. One link to the bundle replaces a link to each copy, which keeps the links few."""

    step: Step
    copies: list[Copy]
    by_key: dict[str | None, Copy] = {}
    """Empty if the step has no `key`, since a position names nothing in another step."""
    left_out: bool = False
    """Whether the step is not expected: its `when` is false, it has no items, or its route was not taken."""
    off_route: bool = False


Link = Copy | Bundle
Plan = dict[str, Bundle]
"""By step id, in dependency order."""
Outcomes = dict[tuple[str, str | None], Any]
"""By step id and the key of a copy. With no key, it is the outcome of the whole step."""


def materialize(
    suite: Suite, scope: dict[str, Any], off_route: Collection[str] = (), outcomes: Outcomes | None = None
) -> Plan:
    """`outcomes` are those of the steps that others take their items from, once they have been paired."""
    plan: Plan = {}
    scope, total = {**scope, "steps": _NOT_YET}, 0
    for step in suite.steps:
        room = limits.CHECKS // _CHECKS_IN_A_COPY - total
        if len(copies := list(islice(_expand(step, dict(scope), outcomes), room + 1))) > room:
            raise step.call.error(f"the suite expands past the limit of {limits.CHECKS:,} checks")
        by_key: dict[str | None, Copy] = {copy.key: copy for copy in copies if step.key and copy.key is not None}
        bundle = plan[step.id] = Bundle(step, copies, by_key, off_route=step.id in off_route)
        bundle.left_out = bundle.off_route or (not copies and (not step.for_each or "item" not in step.when.names))
        needs, after = linked(plan, step.needs), linked(plan, step.after, through=("needs", "after"))
        after += [other for other in linked(plan, step.needs, through=("needs", "after")) if other not in needs]
        for rank, copy in enumerate(sorted(copies, key=lambda copy: copy.id) if step.key else copies, total):
            copy.scope, copy.rank = scope, rank
            if needs or after:
                key = copy.key if step.key else None
                copy.needs = tuple([other.by_key.get(key, other) for other in needs])
                copy.after = tuple([other.by_key.get(key, other) for other in after])
        total += len(copies)
    return plan


def linked(plan: Plan, ids: list[str], through: tuple[str, ...] = ("needs",)) -> list[Bundle]:
    """The steps of those ids. A step that is left out also passes on its own links."""
    found = dict.fromkeys(ids)
    for name in (waiting := list(found)):
        if plan[name].left_out:
            further = [other for link in through for other in getattr(plan[name].step, link) if other not in found]
            found.update(dict.fromkeys(further))
            waiting += further
    return [plan[name] for name in sorted(found) if not plan[name].off_route]


def active_copies(plan: Plan) -> list[Copy]:
    return [copy for bundle in plan.values() if not bundle.off_route for copy in bundle.copies]


def steps_used(step: Step, templates: list[Template]) -> set[str]:
    paths = [path for one in templates for expression in one.expressions for path in expression.paths]
    return {name for path in paths if path[0] == "steps" for name in path[1:2] or step.needs}


def results_scope(used: set[str], outcomes: dict[str, Any]) -> tuple[dict[str, Any] | Unknown, str]:
    """The value of `steps`, and the reason if a step that is used never succeeded."""
    unmet = sorted(name for name in used if outcomes.get(name) is None)
    reason = f"{unmet[0]} never succeeded, so its result is not there to go by" if unmet else ""
    return Unknown(reason) if unmet else outcomes, reason


def _steps_for(step: Step, template: Template, key: str | None, outcomes: Outcomes | None) -> tuple[Any, str]:
    """As `results_scope`, while the plan is being made. A copy sees the other step's copy with the same key."""
    if outcomes is None:
        return _NOT_YET, ""
    used = steps_used(step, [template])
    return results_scope(used, {name: outcomes.get((name, key), outcomes[name, None]) for name in used})


def _expand(step: Step, scope: dict[str, Any], outcomes: Outcomes | None) -> Iterable[Copy]:
    if not step.for_each or all(one.names.isdisjoint(FROM_TRACE) for one in step.choosing_templates()):
        return _copies(step, scope, outcomes)
    unmet = ""
    if "steps" in step.for_each.names:
        scope["steps"], unmet = _steps_for(step, step.for_each, None, outcomes)
    try:
        copies = list(islice(_copies(step, scope, outcomes), limits.CHECKS // _CHECKS_IN_A_COPY + 1))
    except SuiteError as error:  # the items come from the run, so their shape is not the suite's fault
        copies = [_without_items(step, scope, error.problems[0].message)]
    for copy in copies:
        copy.inapplicable = unmet or copy.inapplicable
    return copies


def _copies(step: Step, scope: dict[str, Any], outcomes: Outcomes | None) -> Iterator[Copy]:
    asks_steps = "steps" in step.when.names
    try:
        if not (asks_steps or "item" in step.when.names) and not step.when.bind(scope):
            return
        items = step.for_each.bind(scope) if step.for_each else None
    except Unavailable as missing:
        yield _without_items(step, scope, str(missing))
        return
    if step.for_each is None:
        yield _copy(step, None, scope)
        return
    if not isinstance(items, list):
        raise step.for_each.error(f"for_each must give a list, not {show(items)}")
    keys: set[str] = set()
    for position, item in enumerate(items):
        own, key, doubt, unmet = {**scope, "item": item}, None, "", ""
        try:
            if not asks_steps and not step.when.bind(own):
                continue
            named = step.key.bind(own) if step.key else str(position)
            key = named if isinstance(named, str) else show(named, 200)
            if asks_steps:  # only now is it known which copy of the other step this one looks at
                own["steps"], unmet = _steps_for(step, step.when, key if step.key else None, outcomes)
                if not step.when.bind(own):
                    continue
        except Unavailable as missing:
            doubt = str(missing)
        if step.key and key is not None:
            if key in keys:
                raise step.key.error(f"two copies of step '{step.id}' have the key '{key}'; each needs its own")
            keys.add(key)
        copy = _copy(step, f"#{position}" if key is None else key, own, doubt)
        copy.inapplicable = unmet
        yield copy


def _without_items(step: Step, scope: dict[str, Any], reason: str) -> Copy:
    """The one copy that stands for a step when it is not known which copies the step has."""
    return _copy(step, None, {**scope, "item": Unknown(reason)}, reason)


def _copy(step: Step, key: str | None, scope: dict[str, Any], unknown: str = "") -> Copy:
    """One that is unknown keeps what is known of its calls, so that only those that could be its own are in doubt."""
    try:
        where = bind_all(step.where, scope) if step.where else _NOTHING
    except Unavailable as missing:
        where, unknown = {name: _bind(value, scope) for name, value in step.where.items()}, unknown or str(missing)
    try:
        tools = tools_of(step, scope)
    except Unavailable as missing:
        tools, unknown = toolset("*"), unknown or str(missing)
    scope["steps"] = _NOT_YET
    return Copy(step, key, tools, where, bind_args(step, scope), scope.get("item"), unknown=unknown)


def tools_of(step: Step, scope: Scope) -> ToolSet:
    given = step.call.bind(scope)
    make = _named_exactly if step.takes_tool_from_data else toolset
    if type(given) is str:
        return make(given)
    if not (names := listed(given)) or not all(isinstance(name, str) for name in names):
        raise step.call.error(f"call must give a tool's name or a list of names, not {show(names)}")
    return make(*names)


@lru_cache(maxsize=65536)
def _named_exactly(*names: str) -> ToolSet:
    """A name that comes from data is never a pattern."""
    return toolset(*map(glob.escape, names))


def bind_args(step: Step, scope: Scope) -> dict[str, Any]:
    if isinstance(step.args, dict):
        return {name: _bind(template, scope) for name, template in step.args.items()}
    args = _bind(step.args, scope)
    if isinstance(args, NotKnown):
        return {ALL_ARGUMENTS: args}
    if not isinstance(args, dict):
        raise step.args.error(f"args must give a mapping, not {show(args)}")
    return args


def _bind(template: Template, scope: Scope) -> Any:
    try:
        return template.bind(scope)
    except Unavailable as missing:
        return NotKnown(str(missing))


def is_upstream(step: Step, argument: object) -> bool:
    """Whether the argument is data that earlier calls should have produced."""
    return uses_upstream(step.args.get(str(argument)) if isinstance(step.args, dict) else step.args)
