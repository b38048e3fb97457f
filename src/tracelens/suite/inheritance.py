"""Laying a suite over the suites that it extends. Whatever a later file names replaces what an earlier one had."""

from typing import Any, NamedTuple

from tracelens.errors import SuiteError, suggest
from tracelens.suite.document import Location
from tracelens.suite.schema import EntrySpec, RuleSpec, SuiteSpec

_ADJUSTABLE = {"id", "description", "layer", "severity", "critical"}
_Entries = dict[str, tuple[EntrySpec, Location]]


class SuiteFile(NamedTuple):
    spec: SuiteSpec
    top: Location


def last_to_give(key: str, files: list[SuiteFile]) -> SuiteFile:
    """The file that decides a key of the top level or of `tools`. If none gives the key, any file has its default."""
    giving = (file for file in reversed(files) if key in file.spec.model_fields_set | file.spec.tools.model_fields_set)
    return next(giving, files[-1])


def entries_in(files: list[SuiteFile]) -> list[tuple[EntrySpec, Location]]:
    """The steps, rules and state checks that are in force, each with the place where it is written."""
    entries: _Entries = {}
    for spec, top in files:
        inherited = dict(entries)
        for name, (own, at) in _own_entries(spec, top).items():
            if not (inherited and (changes := _adjustments(own))):
                entries[name] = own, at
            elif name in inherited:
                entry, written_at = inherited[name]
                entries[name] = entry.model_copy(update=changes), written_at
            else:
                raise at.at("id").error(f"there is no inherited entry '{name}' to adjust{suggest(name, inherited)}")
    return list(entries.values())


def _own_entries(spec: SuiteSpec, top: Location) -> _Entries:
    entries: _Entries = {}
    problems = []
    for section in ("steps", "rules", "state"):
        for n, entry in enumerate(getattr(spec, section)):
            if entry.id in entries:
                problems.append(top.at(section, n, "id").problem(f"the id '{entry.id}' is already taken"))
            entries[entry.id] = entry, top.at(section, n)
    if problems:
        raise SuiteError(*problems)
    return entries


def _adjustments(own: EntrySpec) -> dict[str, Any]:
    """A rule that asks for nothing itself, such as {id: loop, severity: warn}, adjusts the inherited entry."""
    given = own.model_dump(exclude_unset=True) if isinstance(own, RuleSpec) else {}
    return given if given.keys() <= _ADJUSTABLE | ({"when"} if own.when is False else set()) else {}
