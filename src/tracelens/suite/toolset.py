"""A set of tools as a suite names it, by names, server/name or globs."""

import re
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from tracelens.trace.effects.edits import EDITING_TOOLS
from tracelens.trace.model import Call


class ToolSet:
    def __init__(self, patterns: tuple[str, ...]) -> None:
        self.patterns = [re.sub(r"^mcp__(.+?)__", r"\1/", pattern) for pattern in patterns]
        self.bare_names = [_bare_name(pattern) for pattern in self.patterns]
        self._answers: dict[tuple[str | None, str, str], bool] = {}

    def __contains__(self, call: Call) -> bool:
        tool = call.server, call.tool, call.kind
        if tool not in self._answers:
            self._answers[tool] = any(_names(pattern, call) for pattern in self.patterns)
        return self._answers[tool]

    def covers(self, other: "ToolSet") -> bool:
        """Whether it holds every tool that the other names."""
        names = (pattern.rpartition("/") for pattern in other.patterns)
        return all(Call(tool=tool, server=server or None) in self for server, _, tool in names)

    def __str__(self) -> str:
        return " or ".join(self.patterns)


@lru_cache(maxsize=65536)
def toolset(*patterns: str) -> ToolSet:
    """The same object for the same patterns, so that the copies of a step share its answers."""
    return ToolSet(patterns)


class ToolIndex:
    """Which of many tool sets hold a call, without asking each."""

    def __init__(self, toolsets: Iterable[ToolSet]) -> None:
        self._by_name: dict[str | None, list[ToolSet]] = defaultdict(list)
        self._answers: dict[tuple[str | None, str, str], list[ToolSet]] = {}
        for tools in dict.fromkeys(toolsets):
            for name in tools.bare_names:
                self._by_name[name].append(tools)

    def holding(self, call: Call) -> list[ToolSet]:
        tool = call.server, call.tool, call.kind
        if tool not in self._answers:
            likely = self._by_name.get(call.tool.rpartition("/")[2], []) + self._by_name.get(None, [])
            self._answers[tool] = [tools for tools in dict.fromkeys(likely) if call in tools]
        return self._answers[tool]

    def sort_calls(self, calls: Iterable[Call]) -> defaultdict[ToolSet, list[Call]]:
        """The calls that each tool set holds, in the order given."""
        held = defaultdict(list)
        for call in calls:
            for tools in self.holding(call):
                held[tools].append(call)
        return held


def _bare_name(pattern: str) -> str | None:
    """Without its server. None for a pattern that tools of many names can match."""
    is_plain = pattern not in ("shell", "file_edit", "apply_patch") and set(pattern).isdisjoint("*?[")
    return pattern.rpartition("/")[2] if is_plain else None


def _common_name(call: Call) -> str | None:
    """One name for a tool that different logs spell differently."""
    return "shell" if call.kind == "shell" else "apply_patch" if call.name == "file_change" else None


def _names(pattern: str, call: Call) -> bool:
    if call.is_housekeeping:
        return pattern == call.tool  # a glob does not count as naming it
    if pattern == _common_name(call) or (pattern == "file_edit" and call.tool in EDITING_TOOLS and not call.server):
        return True
    name = call.name if "/" in pattern else call.tool
    return name == pattern or fnmatchcase(name, pattern)
