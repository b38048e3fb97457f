"""Catches typos in a suite's tool and argument names.

If a name matches nothing and the run has a very similar one, the checks that use the name are undecided.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.deciding import hold_back, settle
from tracelens.engine.checks.twins import are_twins
from tracelens.engine.materialize import Copy
from tracelens.jsondata import all_parts
from tracelens.results.check import Check
from tracelens.suite.model import Rule, Suite
from tracelens.suite.toolset import ToolSet, toolset
from tracelens.trace.model import Call


def spellcheck_copy(copy: Copy, run: Context) -> None:
    if not copy.calls:
        _doubt(copy.checks, run.shared(_Names).twin(copy.tools, copy.where, of_successes=True))
    # Only a name that the call lacks, as $absent asks, can pass by being misspelt.
    elif copy.checks.arguments and (lacking := copy.args.keys() - copy.calls[0].args.keys()):
        hold_back(copy.checks.arguments, run.shared(_Names).twin_argument(copy.tools, lacking))


def spellchecked_rule(rule: Rule, checks: list[Check], run: Context) -> list[Check]:
    names, written, twin = run.shared(_Names), _names_in(rule, run.suite), ""
    for neighbour in rule.neighbours():
        if unmet := [check for check in checks if check.status == "fail" and "sought" in check.expected]:
            _doubt(unmet, names.twin(neighbour.tools, neighbour.where, of_successes=True))
    if rule.each and checks:
        twin = names.twin(rule.each, written.arguments) or names.twin_argument(rule.each, written.fields, nested=True)
    if not twin and written.tools and not any(check.status == "fail" for check in checks):
        twin = names.twin(toolset(*written.tools), ())
    if not twin:
        return checks
    # The calls that it did select are decided. Those that it should have selected are not.
    return [*(check for check in checks if check.key is not None), Check(rule.origin, "rule", "undecided", twin)]


def _doubt(checks: Iterable[Check], twin: str) -> None:
    for check in checks if twin else ():
        settle(check, "undecided", twin)


class _Written(NamedTuple):
    """The names that a rule uses, apart from those in `each`."""

    tools: list[str]
    arguments: list[str]
    fields: list[str]
    """The names of fields in objects that are inside an argument."""


@lru_cache(maxsize=4096)
def _names_in(rule: Rule, suite: Suite) -> _Written:
    templates = rule.templates()
    templates += [value for name, value in suite.let.items() if any(name in one.names for one in templates)]
    tools, paths = list[str](), list[list[str]]()
    for expression in (expression for template in templates for expression in template.expressions):
        paths += expression.paths
        if not expression.path:
            from tracelens.suite.expressions import tree  # a suite of plain names does not load the parser

            root = expression.parsed.tree
            # A misspelt exception in `when` only makes the rule apply to more calls, so it hides nothing.
            tools += tree.compared_tools(root, exceptions=expression not in rule.when.expressions)
            paths += [*tree.named_values(root), *tree.tested_values(root)]
    read = [[str(key) for key in path[2:]] for path in paths if len(path) > 2 and list(path[:2]) == ["call", "args"]]
    fields = [*(key for path in read for key in path[1:]), *_keys_in([one.raw for one in rule.where.values()])]
    return _Written(tools, [*rule.where, *(path[0] for path in read)], [key for key in fields if key[:1] != "$"])


def _keys_in(value: object) -> Iterator[str]:
    """At any depth."""
    return (key for _, part in all_parts(value) if type(part) is dict for key in part)


class _Names:
    """The names of the tools and arguments in a run."""

    def __init__(self, run: Context) -> None:
        self._run = run
        self._tool_twins: dict[tuple[ToolSet, bool], str] = {}
        self._arguments: dict[tuple[ToolSet, bool], set[str]] = {}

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
                starts += [call.name, "shell" if call.kind == "shell" else name]  # call.name is server/tool
                is_open = call not in tools and not (of_successes and (call.status != "ok" or name in self._spelt_out))
                if is_open and any(are_twins(stem, start) for start in starts):
                    yield f"no call is to '{pattern}', but the run has calls to '{name}'; is it misspelt in the suite?"

    def twin_argument(self, tools: ToolSet, arguments: Collection[str], *, nested: bool = False) -> str:
        for name in arguments:
            if (tools, nested) not in self._arguments:
                every = (call.args for call in self._run.trace.calls if call in tools)
                keys = (key for args in every for key in (_keys_in(list(args.values())) if nested else args))
                self._arguments[tools, nested] = set(keys)
            given = self._arguments[tools, nested]
            others = () if name in given else given.difference(arguments)  # a rule may allow for two spellings
            if twins := sorted(other for other in others if are_twins(name, other)):
                return f"no call to {tools} has '{name}', but some have '{twins[0]}'; is it misspelt in the suite?"
        return ""
