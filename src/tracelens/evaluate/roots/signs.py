"""What the calls themselves show about how one failure relates to another, beyond the suite's links."""

from collections import defaultdict
from functools import cached_property

from tracelens.evaluate.checks.surplus import has_surplus
from tracelens.evaluate.materialize import Bundle, Copy, Link, Plan, active_copies, is_upstream
from tracelens.evaluate.result import Check
from tracelens.suite.compare import ABSENT
from tracelens.suite.index import literals
from tracelens.suite.model import UPSTREAM_NAMES
from tracelens.suite.templates import Template
from tracelens.suite.toolset import ToolSet
from tracelens.trace.model import Call, Trace

_SEARCHED = 20  # calls or copies compared for one sign; a run with more such faults is past telling apart


class Signs:
    def __init__(self, plan: Plan, scopes: dict[Bundle, Check], trace: Trace) -> None:
        self._plan, self._scopes, self._calls = plan, scopes, trace.calls
        self._copies = active_copies(plan)
        self.short: dict[ToolSet, list[Copy]] = defaultdict(list)
        """The copies that lack a call, by their tools."""
        for copy in self._copies:
            if shortfall(copy).status == "fail" and not has_surplus(copy):
                self.short[copy.tools].append(copy)

    def _strays(self, copy: Copy) -> list[Call]:
        scope = self._scopes.get(self._plan[copy.step.id])
        return [self._calls[index] for index in scope.calls[:_SEARCHED]] if scope and scope.status == "fail" else []

    @cached_property
    def _misaimed(self) -> dict[int, Copy]:
        """Surplus calls that carry a missing copy's arguments and not their own, with that copy."""
        found = {}
        for copy in self._copies:
            if (arguments := copy.checks.get("arguments")) and arguments.status == "fail" and has_surplus(copy):
                missing = [
                    other for other in self.short.get(copy.tools, [])[:_SEARCHED] if other.args and not other.calls
                ]
                for index in arguments.calls:
                    if meant := next((other for other in missing if other.is_carried_by(self._calls[index])), None):
                        found[index] = meant
        return found

    @cached_property
    def _meant(self) -> set[Copy]:
        return set(self._misaimed.values())

    def misaim_behind(self, calls: list[int]) -> list[str]:
        """The missing copies that those calls were meant for, if every one was meant for another."""
        if not all(call in self._misaimed for call in calls):
            return []
        return list(dict.fromkeys(self._misaimed[call].checks["presence"].id for call in calls))

    def aimed_wrong(self, missing: Copy, *, blocked: bool) -> bool:
        """Whether the agent did make this call, but at the wrong entity or table."""
        if missing in self._meant:
            return True
        strays = [] if _use_upstream([missing.step.call, *missing.step.where.values()]) else self._strays(missing)
        return any(not blocked or (missing.args and missing.is_carried_by(call)) for call in strays)

    @cached_property
    def _gone_past(self) -> set[Link]:
        """What some call that was made should have come after, however far back."""
        passed: set[Link] = set()
        for copy in reversed(self._copies):
            if copy.calls or copy in passed or self._plan[copy.step.id] in passed:
                passed.update(copy.links)
        return passed

    def went_past(self, copy: Copy) -> bool:
        return copy in self._gone_past or self._plan[copy.step.id] in self._gone_past

    def skipped(self, missing: Copy, *, right_after_fault: bool) -> bool:
        """Whether the agent went on working without this call, so that no wrong value had stopped it."""
        step = missing.step
        if _use_upstream([step.call, step.when, *step.where.values(), *filter(None, [step.for_each])]):
            return False  # it may not have known that the call was due
        return self.went_past(missing) or not (right_after_fault or _use_upstream(step.arg_templates()))

    @cached_property
    def _managed(self) -> set[tuple[object, ...]]:
        return {(copy.step, *copy.needs) for copy in self._copies if copy.successes}

    def others_managed(self, copy: Copy) -> bool:
        """Whether another copy of the step succeeded on just the same footing."""
        return (copy.step, *copy.needs) in self._managed

    @cached_property
    def gave_up_at(self) -> Copy | None:
        """The copy whose failure ended the run with work left to do."""
        undone = sum(not copy.calls and not self.went_past(copy) for copies in self.short.values() for copy in copies)
        last = max((call.issued for copy in self._copies for call in copy.calls), default=-1)
        failed = (c for c in self._copies if c.calls and c.checks["execution"].status == "fail")
        return next((copy for copy in failed if copy.calls[-1].issued == last), None) if undone > 1 else None

    def _entities(self, copy: Copy) -> set[str]:
        """What the stray calls to a step's tool were aimed at."""
        aims = [call.args.get(name) for call in self._strays(copy) if call.status == "ok" for name in copy.where]
        return {aim for aim in aims if isinstance(aim, str) and aim not in copy.where.values()}

    def strays_used_in(self, copy: Copy, arguments: Check) -> list[str]:
        """The scopes of needed steps whose stray entity turns up among this copy's extra data."""
        extra = [found.actual for found in arguments.differences if found.expected is ABSENT]
        if not extra:
            return []
        texts = {value for _, value in literals(extra)}
        sources = (link.copies[0] for link in copy.needs if link.copies)
        return [f"{source.step.id}.scope" for source in sources if not self._entities(source).isdisjoint(texts)]

    def source_of_strays(self, bundle: Bundle) -> Check | None:
        """The wrong call, among those that a step needs, whose result named everything that its strays went after."""
        entities = self._entities(bundle.copies[0]) if bundle.copies else set()
        for source in (link.copies[0] for link in bundle.copies[0].needs if link.copies) if entities else ():
            if (arguments := source.checks.get("arguments")) and arguments.status == "fail":
                results = [self._calls[index].result for index in arguments.calls[:_SEARCHED]]
                if entities <= {value for _, value in literals(results)}:
                    return arguments
        return None


def shortfall(copy: Copy) -> Check:
    """The check that fails if the copy lacks a call."""
    return copy.checks["count" if copy.calls else "presence"]


def upstream_data_is_right(copy: Copy, arguments: Check) -> bool:
    """Whether the copy's upstream data was seen to be right, which shows that no earlier fault reached it."""
    if arguments.status == "n/a" or (arguments.status == "undecided" and not arguments.differences):
        return False
    in_doubt = any(not found.path or is_upstream(copy.step, found.path[0]) for found in arguments.differences)
    return not in_doubt and any(is_upstream(copy.step, name) for name in copy.args)


def _use_upstream(templates: list[Template]) -> bool:
    return any(not template.names.isdisjoint(UPSTREAM_NAMES) for template in templates)
