"""The failed calls of a run, whether or not any check minds them."""

import re
from collections import defaultdict

from tracelens.engine.facts import Facts
from tracelens.results.result import ErrorCounts
from tracelens.text import one_line

_OUTAGE = re.compile(
    r"timed? ?out|rate.?limit|too many requests|overloaded|(service|temporarily) unavailable|bad gateway"
    r"|internal server error|connection (refused|reset|error)|\b(http|status|code|error)\W{1,3}(429|50[0-4])\b",
    re.IGNORECASE,
)


def tool_errors(facts: Facts, owners: dict[int, str]) -> tuple[dict[str, ErrorCounts], list[int]]:
    """The counts for each tool, and the failed calls that a later call made good."""
    calls = facts.trace.calls
    failed = [call for call in calls if call.status == "error" and (call.index in owners or not call.is_housekeeping)]
    if not failed:
        return {}, []
    # Within a step, fetching the next entity is no retry of this one.
    succeeded = {owners[call.index]: call.issued for call in calls if call.status == "ok" and call.index in owners}
    by_tool, recovered = defaultdict[str, ErrorCounts](ErrorCounts), []
    for call in failed:
        counts, owner = by_tool["shell" if call.kind == "shell" else call.tool], owners.get(call.index)
        if succeeded.get(owner, -1) > call.issued if owner else facts.recovered(call):
            counts.recovered += 1
            recovered.append(call.index)
        else:
            counts.unrecovered += 1
        counts.external += bool(_OUTAGE.search(call.result_text[:300]))
        counts.first = counts.first or one_line(call.result_text)
    return dict(by_tool), recovered
