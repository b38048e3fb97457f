"""Counts the failed calls of a run, whether or not they fail any check."""

import re
from collections import defaultdict
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from tracelens.engine.checks.context import Context
from tracelens.engine.facts import Facts
from tracelens.engine.scope import base_scope
from tracelens.evidence.model import Evidence
from tracelens.results.result import ErrorCounts
from tracelens.suite.callview import CallView
from tracelens.suite.expressions import Unavailable
from tracelens.suite.model import Suite
from tracelens.text import one_line
from tracelens.trace.model import Trace

_OUTAGE = re.compile(
    r"timed? ?out|rate.?limit|too many requests|overloaded|(service|temporarily) unavailable|bad gateway"
    r"|internal server error|connection (refused|reset|error)|\b(http|status|code|error)\W{1,3}(429|50[0-4])\b",
    re.IGNORECASE,
)


def with_errors_marked(trace: Trace, suite: Suite, evidence: Evidence) -> Trace:
    """Applies `tools.error_when`. It also overrules a failure that a reader only inferred from a result's text."""
    if suite.error_when is None:
        return trace
    facts, scope, calls = Facts(trace, suite), base_scope(evidence), list(trace.calls)
    for call in trace.calls:
        with suppress(Unavailable):  # a result that lacks the error's field says nothing either way
            if call.status == "ok" or call.status_inferred:
                if not suite.error_when.bind({**scope, "call": CallView(call, facts)}):
                    calls[call.index] = replace(call, status="ok")
                elif call.status == "ok":
                    calls[call.index] = replace(call, status="error")
    return replace(trace, calls=calls)


def tool_errors(run: Context) -> tuple[dict[str, ErrorCounts], list[int]]:
    """The counts for each tool, and the failed calls that a later call made good."""
    last_success = cache(lambda copy: max((call.issued for call in copy.successes), default=-1))
    by_tool, recovered = defaultdict[str, ErrorCounts](ErrorCounts), []
    for call in run.trace.calls:
        if call.status != "error" or (call.is_housekeeping and call.index not in run.owners):
            continue
        counts, owner = by_tool["shell" if call.kind == "shell" else call.tool], run.owners.get(call.index)
        # Within a step, fetching the next entity is no retry of this one.
        if last_success(owner) > call.issued if owner else run.facts.recovered(call):
            counts.recovered += 1
            recovered.append(call.index)
        else:
            counts.unrecovered += 1
        counts.external += bool(_OUTAGE.search(call.result_text[:300]))
        counts.first = counts.first or one_line(call.result_text)
    return dict(by_tool), recovered
