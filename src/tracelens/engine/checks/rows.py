"""Comparing the rows that a query gave with those expected.

A Difference's path is (row, column) for a cell that differs, (row,) for an extra or duplicate row, and () for a
missing one. `row` is a position among the rows that the query gave.
"""

from collections import defaultdict
from collections.abc import Hashable
from decimal import Decimal
from typing import Any

from msgspec import Struct

from tracelens.engine.checks.columns import Amount, aligned
from tracelens.evidence.model import Rows
from tracelens.evidence.state.cells import number
from tracelens.jsondata import fingerprint
from tracelens.suite.compare import ABSENT, Difference, Matcher, describe, differences, same
from tracelens.suite.unordered import naming_field, unpaired

Row = dict[str, Any]


class RowFaults(Struct):
    missing: list[Difference] = []
    extra: list[Difference] = []
    duplicate: list[Difference] = []
    differing: list[Difference] = []
    """One for each cell."""

    def all(self) -> list[Difference]:
        return self.missing + self.extra + self.duplicate + self.differing


def compare_rows(expected: Rows, actual: Rows, key: list[str], tolerance: float) -> RowFaults:
    """Rows pair one to one. A key's columns match exactly, whatever the tolerance."""
    wanted, given = aligned(expected, actual, tolerance)
    if any(isinstance(row[name], Matcher) and type(row[name]) is not Amount for row in wanted for name in key):
        key = []  # a matcher cannot be looked up, so whole rows are paired
    groups: dict[Hashable, tuple[Rows, list[int]]] = defaultdict(lambda: ([], []))
    for row in wanted:
        groups[_identity(row, key)][0].append(row)
    for position, row in enumerate(given):
        groups[_identity(row, key)][1].append(position)
    sorter = _Sorter(wanted, given, key, tolerance)
    for rows, positions in groups.values():
        if not len(rows) == len(positions) == 1:
            sorter.sort(rows, positions)
        elif not same(rows[0], given[positions[0]], tolerance):
            sorter.differs(rows[0], positions[0])
    # Whoever shows a whole row gets it as it was given.
    original = {id(copy): row for copy, row in zip(wanted, expected, strict=True)}
    for found in sorter.faults.missing:
        found.expected = original[id(found.expected)]
    for found in sorter.faults.extra + sorter.faults.duplicate:
        found.actual = actual[int(found.path[0])]
    return sorter.faults


def _identity(row: Row, columns: list[str]) -> Hashable:
    return tuple([_hashable(row.get(name, ABSENT)) for name in columns])


def _hashable(cell: Any) -> Any:
    if type(cell) is Amount:
        return number(Decimal(cell.given)) if isinstance(cell.given, str) else cell.given
    return fingerprint(cell) if type(cell) in (dict, list) else cell


class _Sorter:
    """Sorts what is left unpaired into missing, extra, duplicate and differing rows."""

    def __init__(self, wanted: Rows, given: Rows, key: list[str], tolerance: float) -> None:
        self._wanted, self._given, self._key, self._tolerance = wanted, given, key, tolerance
        self._naming = key
        self.faults = RowFaults()

    def sort(self, rows: Rows, positions: list[int]) -> None:
        """Classifies the mismatches among the rows that share one key, or among all rows if there is no key."""
        missing, left = rows, positions
        if rows and positions:
            missing, spare = unpaired(rows, [self._given[position] for position in positions], self._tolerance)
            left = [positions[n] for n in spare]
        if not self._key and (missing or left) and (field := naming_field(self._wanted)):
            self._naming = [field]
        counterparts: dict[Hashable, list[int]] = defaultdict(list)
        for position in reversed(left):
            counterparts[_identity(self._given[position], self._naming)].append(position)
        recognisable = self._naming or len(missing) == len(left) == 1
        for row in missing:
            if len(self._wanted) == len(self._given) == 1 and not self._key:
                self.differs(row, counterparts.popitem()[1][0])
            elif recognisable and (alike := counterparts.get(_identity(row, self._naming))):
                self.differs(row, alike.pop())
            else:
                self.faults.missing.append(Difference((), row, ABSENT, f"{self._name(row)} is missing"))
        self._sort_surplus(positions, {position for alike in counterparts.values() for position in alike})

    def _sort_surplus(self, positions: list[int], surplus: set[int]) -> None:
        if not surplus:
            return
        columns = self._key or list(self._given[0])
        seen = {_identity(self._given[position], columns) for position in positions if position not in surplus}
        for position in sorted(surplus):
            row = self._given[position]
            repeated = _identity(row, columns) in seen
            note = f"{self._name(row)} is {'a duplicate' if repeated else 'extra'}"
            (self.faults.duplicate if repeated else self.faults.extra).append(
                Difference((position,), ABSENT, row, note)
            )

    def differs(self, row: Row, position: int) -> None:
        for found in differences(row, self._given[position], (position,), self._tolerance):
            column = Difference(found.path[1:], None, None).where
            alone = len(self._wanted) == 1 and not self._key
            found.note = f"{'' if alone else f'{self._name(row)}, '}{column}: {found.summary}"
            self.faults.differing.append(found)

    def _name(self, row: Row) -> str:
        if not self._naming or any(name not in row for name in self._naming):
            return describe(row)
        return " ".join(f"{name}={describe(row[name])}" for name in self._naming)
