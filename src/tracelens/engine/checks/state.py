"""State checks: the rows that the database holds after the run."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.deciding import settle
from tracelens.engine.scope import base_scope
from tracelens.errors import suggest
from tracelens.evidence.model import Evidence, Rows
from tracelens.results.check import Check
from tracelens.suite.compare import describe
from tracelens.suite.expressions import Unavailable, Unknown
from tracelens.suite.model import StateQuery
from tracelens.suite.schema import listed
from tracelens.text import plural

_NO_DATABASE = Unknown("there is no database to look at; pass --db URL")
_NOT_TAKEN_BEFORE = Unknown("start the agent with `tracelens capture --db URL --` or `tracelens run`, which take them")


@dataclass(frozen=True)
class StateRows:
    query: StateQuery

    def evaluate(self, run: Context) -> list[Check]:
        query, scope = self.query, base_scope(run.evidence)
        check = Check(query.origin, "state", "undecided", "")
        try:
            if not query.when.bind(scope):
                return []
            expected = _rows_before(query, run.evidence) if query.spec.unchanged else query.rows.bind(scope)
            check.expected = _as_rows(query, expected)
        except Unavailable as missing:
            return [settle(check, "undecided", str(missing))]
        actual = run.evidence.state.get(query.id, _NO_DATABASE)
        if isinstance(actual, Unknown):
            return [settle(check, "undecided", actual.reason)]
        return [_decided(check, query, actual)]


def _rows_before(query: StateQuery, evidence: Evidence) -> Rows:
    rows = evidence.state_before.get(query.id, _NOT_TAKEN_BEFORE)
    if isinstance(rows, Unknown):
        raise Unavailable(f"the rows from before the run are missing: {rows.reason}")
    # A decimal that is too long for a float is expected as text, digit for digit.
    return [{name: str(cell) if type(cell) is Decimal else cell for name, cell in row.items()} for row in rows]


def _as_rows(query: StateQuery, expected: Any) -> Rows:
    if type(expected) is not list or any(type(row) is not dict for row in expected):
        raise query.rows.error(f"rows must be a list with an object for each row, not {describe(expected)}")
    for name in listed(query.spec.key):
        if (row := next((row for row in expected if name not in row), None)) is not None:
            raise query.rows.error(f"the key '{name}' is not a column of the row {describe(row)}{suggest(name, row)}")
    return expected


def _decided(check: Check, query: StateQuery, actual: Rows) -> Check:
    from tracelens.engine.checks.rows import RowFaults  # most suites have no state checks

    key = listed(query.spec.key)
    faults = RowFaults(check.expected, actual, key, query.spec.tolerance)
    check.differences = [one for found in faults.by_kind.values() for one in found]
    if not check.differences:
        how = "unchanged" if query.spec.unchanged else "as expected"
        return settle(check, "pass", f"{plural(len(actual), 'row')}, {how}")
    if actual and (lacking := [name for name in key if name.lower() not in map(str.lower, actual[0])]):
        hint = suggest(lacking[0], actual[0])
        return settle(check, "fail", f"the query gives no column '{lacking[0]}', which is a key{hint}")
    return settle(check, "fail", str(faults))
