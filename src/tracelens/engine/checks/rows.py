"""Comparing the rows that a query gave with those expected.

A Difference's path is (row, column) for a cell that differs, (row,) for an extra or duplicate row, and () for a
missing one. `row` is a position among the rows that the query gave.
"""

from collections.abc import Hashable, Iterable
from decimal import Decimal
from typing import Any

from tracelens.engine.checks.columns import Amount, aligned
from tracelens.evidence.model import Rows
from tracelens.evidence.state.cells import number
from tracelens.groups import grouped
from tracelens.jsondata import fingerprint, path_text
from tracelens.suite.compare import ABSENT, Difference, Matcher, describe, differences, same
from tracelens.suite.unordered import naming_field, unpaired
from tracelens.text import plural, some

Row = dict[str, Any]


class RowFaults:
    """Rows pair one to one. A key's columns match exactly, whatever the tolerance."""

    def __init__(self, expected: Rows, actual: Rows, key: list[str], tolerance: float) -> None:
        self.by_kind: dict[str, list[Difference]] = {"missing": [], "extra": [], "duplicate": [], "differing": []}
        """A row that differs has one for each cell."""
        self._expected, self._actual, self._tolerance = expected, actual, tolerance
        self._wanted, self._given = wanted, given = aligned(expected, actual, tolerance)
        if any(isinstance(row[name], Matcher) and type(row[name]) is not Amount for row in wanted for name in key):
            key = []  # a matcher cannot be looked up, so whole rows are paired
        self._key = self._naming = key
        wanted_at, given_at = _positions(wanted, range(len(wanted)), key), _positions(given, range(len(given)), key)
        for identity in wanted_at | given_at:
            ours, theirs = wanted_at[identity], given_at[identity]
            if not len(ours) == len(theirs) == 1:
                self._sort(ours, theirs)
            elif not same(wanted[ours[0]], given[theirs[0]], tolerance):
                self._differs(wanted[ours[0]], theirs[0])

    def __str__(self) -> str:
        counts = {kind: len(found) for kind, found in self.by_kind.items()}
        counts["differing"] = len({cell.path[0] for cell in self.by_kind["differing"]})
        tally = ", ".join(plural(count, f"{kind} row") for kind, count in counts.items() if count)
        examples = [some([one.summary for one in found], 3, "; ") for found in self.by_kind.values() if found]
        return f"{tally}: {'; '.join(examples)}"

    def _sort(self, ours: list[int], theirs: list[int]) -> None:
        """Classifies the mismatches among the rows that share one key, or among all rows if there is no key."""
        wanted, given, missing, left = self._wanted, self._given, ours, theirs
        if ours and theirs:
            unmet, spare = unpaired([wanted[n] for n in ours], [given[n] for n in theirs], self._tolerance)
            position = {id(wanted[n]): n for n in ours}
            missing, left = [position[id(row)] for row in unmet], [theirs[n] for n in spare]
        if not self._key and (missing or left) and (field := naming_field(wanted)):
            self._naming = [field]
        counterparts = _positions(given, reversed(left), self._naming)
        recognisable = self._naming or len(missing) == len(left) == 1
        for n in missing:
            if recognisable and (alike := counterparts[_identity(wanted[n], self._naming)]):
                self._differs(wanted[n], alike.pop())
            else:
                note = f"{self._name(wanted[n])} is missing"
                self.by_kind["missing"].append(Difference((), self._expected[n], ABSENT, note))
        if surplus := {n for alike in counterparts.values() for n in alike}:
            columns = self._key or list(given[0])
            seen = {_identity(given[n], columns) for n in theirs if n not in surplus}
            for n in sorted(surplus):
                repeated = _identity(given[n], columns) in seen
                note = f"{self._name(given[n])} is {'a duplicate' if repeated else 'extra'}"
                surplus_row = Difference((n,), ABSENT, self._actual[n], note)
                self.by_kind["duplicate" if repeated else "extra"].append(surplus_row)

    def _differs(self, row: Row, position: int) -> None:
        which = "" if len(self._wanted) == 1 and not self._key else f"{self._name(row)}, "
        for found in differences(row, self._given[position], (position,), self._tolerance):
            found.note = f"{which}{path_text(found.path[1:])}: {found.summary}"
            self.by_kind["differing"].append(found)

    def _name(self, row: Row) -> str:
        if not self._naming or any(name not in row for name in self._naming):
            return describe(row)
        return " ".join(f"{name}={describe(row[name])}" for name in self._naming)


def _positions(rows: Rows, among: Iterable[int], columns: list[str]) -> dict[Hashable, list[int]]:
    """By the values that the rows have in those columns."""
    return grouped(among, lambda n: _identity(rows[n], columns))


def _identity(row: Row, columns: list[str]) -> Hashable:
    return tuple([_hashable(row.get(name, ABSENT)) for name in columns])


def _hashable(cell: Any) -> Any:
    if type(cell) is Amount:
        return number(Decimal(cell.given)) if isinstance(cell.given, str) else cell.given
    return fingerprint(cell) if type(cell) in (dict, list) else cell
