"""A name that selects nothing, while the run has a near twin of it, is likely a typo. What rests on it is undecided."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from tracelens.engine.checks.context import CheckKind, Context
from tracelens.results.check import Check
from tracelens.suite.model import Rule, Step
from tracelens.suite.toolset import ToolSet, toolset
from tracelens.trace.model import Call

_SHORTEST = 4  # letters; shorter names differ by one too easily


@dataclass(frozen=True)
class SpellcheckedStep:
    step: Step
    kind: CheckKind

    def evaluate(self, run: Context) -> list[Check]:
        checks, bundle, names = self.kind.evaluate(run), run.plan[self.step.id], run.shared(_Names)
        for copy in () if bundle.off_route else bundle.copies:
            if not copy.calls and (twin := names.twin(copy.tools, copy.where, of_successes=True)):
                _doubt(copy.checks.values(), twin)
            elif (arguments := copy.checks.get("arguments")) and arguments.status == "pass":
                # Only a name that the call lacks, as $absent asks, can pass by being misspelt.
                lacking = copy.args.keys() - copy.calls[0].args.keys()
                if lacking:
                    _doubt([arguments], names.twin_argument(copy.tools, lacking))
        return checks


@dataclass(frozen=True)
class SpellcheckedRule:
    rule: Rule
    kind: CheckKind

    def evaluate(self, run: Context) -> list[Check]:
        rule, checks, names = self.rule, self.kind.evaluate(run), run.shared(_Names)
        if not checks or rule.each is None:
            return checks
        for neighbour in rule.neighbours():
            unmet = [check for check in checks if check.status == "fail" and "sought" in check.expected]
            _doubt(unmet, names.twin(neighbour.tools, neighbour.where, of_successes=True) if unmet else "")
        if twin := names.twin(rule.each, [*rule.where, *_arguments_read(rule)]):
            # The calls that it did select are decided. Those that it should have selected are not.
            selected = [check for check in checks if check.id != rule.id]
            return [*selected, Check(rule.id, "rule", rule.origin, "undecided", twin)]
        return checks


def _doubt(checks: Iterable[Check], twin: str) -> None:
    for check in checks if twin else ():
        check.status, check.message = "undecided", twin


def _arguments_read(rule: Rule) -> Iterator[str]:
    paths = (path for one in rule.templates() for expression in one.expressions for path in expression.paths)
    return (path[2] for path in paths if len(path) > 2 and list(path[:2]) == ["call", "args"])


class _Names:
    """The names of the tools and arguments in a run."""

    def __init__(self, run: Context) -> None:
        self._run = run
        self._tool_twins: dict[tuple[ToolSet, bool], str] = {}
        self._arguments: dict[ToolSet, set[str]] = {}

    @cached_property
    def _samples(self) -> list[Call]:
        """One call of each tool and status."""
        return list({(call.server, call.tool, call.status): call for call in self._run.trace.calls}.values())

    @cached_property
    def _spelt_out(self) -> set[str]:
        """The tools that the suite names in full. A call to one of those is no stand-in for a missing call."""
        suite, plan = self._run.suite, self._run.plan
        toolsets = {copy.tools for bundle in plan.values() for copy in bundle.copies}
        toolsets.update(tools for rule in suite.rules for tools in rule.toolsets())
        return {pattern for tools in toolsets for pattern in tools.patterns}

    def twin(self, tools: ToolSet, arguments: Collection[str], *, of_successes: bool = False) -> str:
        """Says which name looks misspelt, if one does. A misspelt call that failed was the agent's own slip."""
        if (tools, of_successes) not in self._tool_twins:
            self._tool_twins[tools, of_successes] = next(self._twin_tools(tools, of_successes), "")
        return self._tool_twins[tools, of_successes] or self.twin_argument(tools, arguments)

    def _twin_tools(self, tools: ToolSet, of_successes: bool) -> Iterator[str]:
        # A name is spelt right if the log declares it, or the suite also has it under `tools`.
        suite = self._run.suite
        declared = {tool.name for tool in self._run.trace.declared_tools}
        declared.update(suite.allow.patterns, suite.writes.patterns if suite.writes else ())
        for pattern in tools.patterns:
            if pattern in declared or any(call in toolset(pattern) for call in self._samples):
                continue
            for call in self._samples:
                name, stem = call.name if "/" in pattern else call.tool, pattern.removesuffix("*")
                starts = [name] if stem == pattern else [name[: len(stem) + more] for more in (-1, 0, 1)]
                is_open = call not in tools and (call.status == "ok" or not of_successes)
                if (
                    is_open
                    and not (of_successes and name in self._spelt_out)
                    and any(are_twins(stem, s) for s in starts)
                ):
                    yield f"no call is to '{pattern}', but the run has calls to '{name}'; is it misspelt in the suite?"

    def twin_argument(self, tools: ToolSet, arguments: Collection[str]) -> str:
        for name in arguments:
            if tools not in self._arguments:
                self._arguments[tools] = {key for call in self._run.trace.calls if call in tools for key in call.args}
            given = self._arguments[tools]
            others = () if name in given else given.difference(arguments)  # a rule may allow for two spellings
            if twins := sorted(other for other in others if are_twins(name, other)):
                return f"no call to {tools} has '{name}', but some have '{twins[0]}'; is it misspelt in the suite?"
        return ""


def are_twins(name: str, other: str) -> bool:
    """Alike but for case and separators, or for one slip of the finger. get and set, or v1 and v2, are not twins."""
    one, two = sorted((re.sub(r"[\W_]+", "", text).lower() for text in (name, other)), key=len)
    if one == two:
        return bool(one)
    at = next((n for n, letter in enumerate(one) if letter != two[n]), len(one))
    if len(two) < _SHORTEST or two[at].isdigit():
        return False
    if len(one) < len(two):
        return one[at:] == two[at + 1 :]
    is_swap = one[at : at + 2] == two[at : at + 2][::-1] and one[at + 2 :] == two[at + 2 :]
    word_starts = {len(re.sub(r"[\W_]+", "", name[: found.start()])) for found in re.finditer(r"^|[\W_]|[A-Z]", name)}
    return is_swap or (one[at + 1 :] == two[at + 1 :] and at not in word_starts)
