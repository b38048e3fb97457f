"""The failed calls of a run, whether or not any check minds them."""

import re
from typing import NamedTuple

from tracelens.engine.facts import Facts
from tracelens.results.result import Evaluation
from tracelens.trace.model import Call

_OUTAGE = re.compile(
    r"timed? ?out|rate.?limit|too many requests|overloaded|(service|temporarily) unavailable|bad gateway"
    r"|internal server error|connection (refused|reset|error)|\b(http|status|code|error)\W{1,3}(429|50[0-4])\b",
    re.IGNORECASE,
)


class ToolError(NamedTuple):
    call: Call
    recovered: bool
    external: bool
    """Its text reads as an outage, and not as a mistake of the agent's."""


def tool_errors(evaluation: Evaluation) -> list[ToolError]:
    calls, owners = evaluation.trace.calls, evaluation.owners
    failed = [call for call in calls if call.status == "error" and (call.index in owners or not call.is_housekeeping)]
    if not failed:
        return []
    facts = Facts(evaluation.trace, evaluation.suite)
    # Within a step, fetching the next entity is no retry of this one.
    succeeded = {owners[call.index]: call.issued for call in calls if call.status == "ok" and call.index in owners}
    return [
        ToolError(
            call,
            succeeded.get(owners[call.index], -1) > call.issued if call.index in owners else facts.recovered(call),
            bool(_OUTAGE.search(call.result_text[:300])),
        )
        for call in failed
    ]
