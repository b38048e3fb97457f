"""What stray and surplus calls were aimed at, going by their arguments."""

from itertools import chain

from tracelens.engine.checks.context import Context
from tracelens.engine.materialize import Bundle, Copy, active_copies
from tracelens.engine.roots.flow import ROOTS_PASSED_ON
from tracelens.groups import grouped
from tracelens.results.check import Check
from tracelens.suite.compare import ABSENT, carries
from tracelens.suite.index import literals
from tracelens.suite.model import uses_upstream
from tracelens.suite.toolset import ToolIndex
from tracelens.trace.model import Call

_SEARCHED = 20  # calls or copies compared for one sign; a run with more such faults is past telling apart


class Aims:
    def __init__(self, run: Context, scopes: dict[Bundle, Check]) -> None:
        self._plan, self._scopes, self._calls, self._writes = run.plan, scopes, run.trace.calls, run.suite.writes
        copies = active_copies(run.plan)
        self._short = grouped((copy for copy in copies if copy.is_short), lambda copy: copy.tools)
        """The copies that lack a call, by their tools."""
        self._short_tools = ToolIndex(self._short)
        missing = (copy for alike in self._short.values() for copy in alike if copy.where and not copy.calls)
        self._missing_writes = [one for one in missing if self._writes and self._writes.covers(one.tools)][:_SEARCHED]
        self._misaimed = {
            index: missing
            for copy in copies
            if (arguments := copy.failed("arguments")) and copy.has_surplus
            for missing in reversed(self._short.get(copy.tools, [])[:_SEARCHED])
            for index in arguments.calls
            if missing.args and not missing.calls and missing.is_carried_by(self._calls[index])
        }
        """Surplus calls that carry a missing copy's arguments and not their own, with that copy."""
        self._meant = set(self._misaimed.values())

    def _strays(self, copy: Copy) -> list[Call]:
        scope = self._scopes.get(self._plan[copy.step.id])
        return [self._calls[index] for index in scope.calls[:_SEARCHED]] if scope else []

    # A stray for a missing call

    def intended_by(self, strays: list[Call]) -> list[Copy]:
        """The copies that lack a call and that the strays were meant for, if every one was meant for some copy."""
        same_tool = [self._short_tools.holding(call) for call in strays]
        others = [call for call, toolsets in zip(strays, same_tool, strict=True) if not toolsets]
        same_record = [self._other_write_to_same_record(call) for call in others[:_SEARCHED]]
        if len(others) > _SEARCHED or None in same_record:
            return []
        meant = (self._short[tools][:ROOTS_PASSED_ON] for tools in dict.fromkeys(chain(*same_tool)))
        return [*chain(*meant), *filter(None, same_record)]

    def _other_write_to_same_record(self, stray: Call) -> Copy | None:
        """To cancel the order that was to be changed is one mistake. This takes a suite that names its writes."""
        if self._writes is None or stray not in self._writes:
            return None
        return next((copy for copy in self._missing_writes if carries(copy.where, stray.args)), None)

    def aimed_wrong(self, missing: Copy, *, blocked: bool) -> bool:
        """Whether the agent did make this call, but at the wrong entity or table, which no upstream data names."""
        if missing in self._meant:
            return True
        strays = [] if uses_upstream(missing.step.call, *missing.step.where.values()) else self._strays(missing)
        return any(not blocked or (missing.args and missing.is_carried_by(call)) for call in strays)

    # A surplus call for a missing one

    def meant_for(self, calls: list[int]) -> list[str]:
        """The `presence` of the missing copies that those calls were meant for, if every one was meant for another."""
        if not all(call in self._misaimed for call in calls):
            return []
        return list(dict.fromkeys(self._misaimed[call].checks.presence.id for call in calls))

    # An entity that passes from call to call

    def _stray_entities(self, copy: Copy) -> set[str]:
        aims = [call.args.get(name) for call in self._strays(copy) if call.status == "ok" for name in copy.where]
        return {aim for aim in aims if isinstance(aim, str) and aim not in copy.where.values()}

    def strays_used_in(self, copy: Copy, arguments: Check) -> list[str]:
        """The scopes of needed steps whose stray entity turns up among this copy's extra data."""
        extra = [found.actual for found in arguments.differences if found.expected is ABSENT]
        if not extra:
            return []
        texts = {value for _, value in literals(extra)}
        sources = (link.copies[0] for link in copy.needs if link.copies)
        return [f"{source.step.id}.scope" for source in sources if not self._stray_entities(source).isdisjoint(texts)]

    def source_of_strays(self, bundle: Bundle) -> Check | None:
        """The wrong call, among those that a step needs, whose result named everything that its strays went after."""
        if not bundle.copies or not (entities := self._stray_entities(bundle.copies[0])):
            return None
        for source in (link.copies[0] for link in bundle.copies[0].needs if link.copies):
            if arguments := source.failed("arguments"):
                results = [self._calls[index].result for index in arguments.calls[:_SEARCHED]]
                if entities <= {value for _, value in literals(results)}:
                    return arguments
        return None
