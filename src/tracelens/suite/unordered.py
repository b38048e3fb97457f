"""Lists whose order is free: elements pair one to one."""

from typing import Any

from tracelens.groups import grouped
from tracelens.jsondata import KeyPath
from tracelens.suite.assignment import Assignment
from tracelens.suite.compare import ABSENT, Difference, describe, differences, pattern_key, same
from tracelens.suite.index import Near, PatternIndex, literals
from tracelens.suite.sweep import sweep
from tracelens.text import show

_CROWD = 20  # candidates for one element, past which a sweep is quicker than a matching


def unpaired(expected: list[Any], actual: list[Any], tolerance: float) -> tuple[list[Any], list[int]]:
    """After the best pairing: the expected elements left over, and the positions of the actual ones."""
    if same(expected, actual, tolerance):  # most lists are in the expected order after all
        return [], []
    groups = list(grouped(expected, pattern_key).values())
    index = PatternIndex([group[0] for group in groups], tolerance)
    sample = actual[:: len(actual) // 16 + 1]
    is_crowded = any(len(index.candidates(value)) > _CROWD for value in sample)
    if is_crowded and (pairs := sweep(expected, actual, tolerance)) is not None:
        paired = set(pairs.values())
        return [one for n, one in enumerate(expected) if n not in pairs], sorted(set(range(len(actual))) - paired)
    options = [[n for n in index.candidates(value) if same(groups[n][0], value, tolerance)] for value in actual]
    assignment = Assignment(options, len(groups))
    assignment.fill(range(len(actual)), [len(group) for group in groups])
    missing = [left for group, taken in zip(groups, assignment.members, strict=True) for left in group[len(taken) :]]
    return missing, [position for position, group in enumerate(assignment.bin_of) if group is None]


def in_any_order(items: Any) -> list[Any]:
    """What lists have in common if they pair off: their texts, and within a tolerance their least and greatest."""
    found = [literal for _, literal in literals(items)]
    numbers = [literal.number for literal in found if isinstance(literal, Near)]
    texts = "\n".join(sorted(literal for literal in found if isinstance(literal, str)))
    return [texts, min(numbers, default=None), max(numbers, default=None)]


def unordered_differences(expected: list[Any], actual: list[Any], path: KeyPath, tolerance: float) -> list[Difference]:
    """A leftover element that is recognisably an expected one is compared with it field by field."""
    missing, extra = unpaired(expected, actual, tolerance)
    field = naming_field(expected) if missing or extra else None

    def name(element: Any) -> str | None:
        value = element.get(field) if type(element) is dict else None
        return str(value) if type(value) in (str, int) else None

    by_name = {name(actual[position]): position for position in reversed(extra)}
    found: list[Difference] = []
    compared = set()
    for pattern in missing:
        alone = field is None and len(missing) == len(extra) == 1
        position = extra[0] if alone else by_name.pop(name(pattern), None) if field else None
        if position is None:
            found.append(Difference(path, pattern, ABSENT, f"{name(pattern) or describe(pattern)} is missing"))
            continue
        compared.add(position)
        for difference in differences(pattern, actual[position], (*path, position), tolerance):
            if field:
                difference.note = f"{difference.summary} (for {name(pattern)})"
            found.append(difference)
    expected_names = set(map(name, expected)) - {None}
    for position in extra:
        if position not in compared:
            label = name(actual[position])
            note = f"{label or show(actual[position])} is {'repeated' if label in expected_names else 'not expected'}"
            found.append(Difference(path, ABSENT, actual[position], note))
    return found


def naming_field(rows: list[Any]) -> str | None:
    """The first field whose value tells the rows apart. Text is preferred, as a number may be a measurement."""
    if not rows or any(type(row) is not dict for row in rows):
        return None
    for kind in (str, int):
        for field in rows[0]:
            if len({row[field] for row in rows if type(row.get(field)) is kind}) == len(rows):
                return str(field)
    return None
