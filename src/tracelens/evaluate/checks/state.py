"""State checks: the rows that the database holds after the run."""

from tracelens.evaluate.materialize import base_scope
from tracelens.evaluate.result import Check
from tracelens.evidence.model import Evidence
from tracelens.suite.expressions import Unavailable
from tracelens.suite.model import StateQuery


def state_checks(query: StateQuery, evidence: Evidence) -> list[Check]:
    """None if its `when` is false, else one."""
    check = Check(query.id, "state", query.origin, "undecided", "there is no database to look at; pass --db URL")
    try:
        if not query.when.bind(base_scope(evidence)):
            return []
        check.expected = query.rows.bind(base_scope(evidence))
    except Unavailable as missing:
        check.message = str(missing)
    return [check]
