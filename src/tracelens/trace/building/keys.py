"""Trace.key, which tags are stored under. It must stay as a log grows, and yet differ from run to run.

A harness's ids and times do both. A log that has neither is known by all that happened in its first turn.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter

from tracelens.jsondata import digest
from tracelens.trace.model import Trace

_UNIQUE_ID = 20  # a provider's ids are longer than this; "call_1" may recur in any run
_BATCH = 1000
_content_of = attrgetter("tool", "server", "args", "status", "text", "data")


def is_unique(name: object) -> bool:
    return type(name) is str and len(name) >= _UNIQUE_ID


def content_digest(trace: Trace) -> str:
    """A digest of what has been said and done so far. It works in batches, so as not to copy a large run."""
    calls, result = trace.calls, digest([(message.role, message.text) for message in trace.messages])
    for start in range(0, len(calls), _BATCH):
        batch = calls[start : start + _BATCH]
        together = [call.issued == before.issued for before, call in pairwise(batch)]
        result = digest(result, together, list(map(_content_of, batch)))
    return result


def numbered(traces: list[Trace]) -> Iterator[Trace]:
    """The runs of one file. Where there are several, each has its place in its name, and no two have one key."""
    seen = Counter[str]()
    for place, trace in enumerate(traces):
        trace.run += f"#{place}" if len(traces) > 1 else ""
        seen[trace.key] += 1
        if seen[trace.key] > 1:
            trace.key = digest(trace.key, seen[trace.key])
        yield trace
