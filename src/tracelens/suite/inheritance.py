"""Laying a suite over the suites that it extends. Every part remembers the file and line that it came from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tracelens.errors import SuiteError, suggest
from tracelens.suite.document import Location
from tracelens.suite.schema import EntrySpec, RuleSpec, SuiteSpec

_ADJUSTABLE = {"id", "description", "layer", "severity", "critical"}


class SuiteFile(NamedTuple):
    spec: SuiteSpec
    top: Location


class Part(NamedTuple):
    value: Any
    at: Location


class Merged(NamedTuple):
    files: Sequence[SuiteFile]
    """The suite that was asked for comes last."""
    settings: dict[str, Part]
    """Those of truth, truth_at and the keys of tools that any file gives."""
    let: dict[str, Part]
    entries: dict[str, Part]
    routes: list[Part]


def merged(files: Sequence[SuiteFile]) -> Merged:
    """Whatever a later file names replaces what an earlier one had under that name."""
    whole = Merged(files, {}, {}, {}, [])
    for spec, top in files:
        for key in spec.model_fields_set & {"truth", "truth_at"}:
            whole.settings[key] = Part(getattr(spec, key), top.at(key))
        for key in spec.tools.model_fields_set:
            whole.settings[key] = Part(getattr(spec.tools, key), top.at("tools", key))
        whole.let.update({name: Part(value, top.at("let", name)) for name, value in spec.let.items()})
        whole.routes.extend(Part(routes, top.at("routes", n)) for n, routes in enumerate(spec.routes))
        inherited = set(whole.entries)
        for name, entry in _entries(spec, top).items():
            if name not in inherited and inherited and _adjustments(entry):
                raise entry.at.at("id").error(
                    f"there is no inherited entry '{name}' to adjust{suggest(name, inherited)}"
                )
            whole.entries[name] = _laid_over(whole.entries[name], entry) if name in whole.entries else entry
    return whole


def _entries(spec: SuiteSpec, top: Location) -> dict[str, Part]:
    entries: dict[str, Part] = {}
    problems = []
    for section in ("steps", "rules", "state"):
        entry: EntrySpec
        for n, entry in enumerate(getattr(spec, section)):
            if entry.id in entries:
                problems.append(top.at(section, n, "id").problem(f"the id '{entry.id}' is already taken"))
            entries[entry.id] = Part(entry, top.at(section, n))
    if problems:
        raise SuiteError(*problems)
    return entries


def _laid_over(inherited: Part, own: Part) -> Part:
    changes = _adjustments(own)
    return Part(inherited.value.model_copy(update=changes), inherited.at) if changes else own


def _adjustments(own: Part) -> dict[str, Any]:
    """A rule that asks for nothing itself, such as {id: loop, severity: warn}, adjusts the inherited entry."""
    given = own.value.model_dump(exclude_unset=True) if isinstance(own.value, RuleSpec) else {}
    return given if given and given.keys() <= _ADJUSTABLE | ({"when"} if own.value.when is False else set()) else {}
