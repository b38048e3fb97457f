"""The course of a run: what tells apart two runs that start alike, and so have the same key.

A course has three strands: the calls, their results and what the agent said. A strand is a string of marks, each a
short digest of all before it, so the marks of a log begin those of the same log after it has grown. A count and a
longer digest of the whole strand follow. Tags keep the course of their run, so its recipe must never change.
"""

from hashlib import sha256

from tracelens.jsondata import fingerprint
from tracelens.trace.model import Call, Trace

# Each of the first entries gets a mark. After those, marks come ever further apart, so a course stays short.
_MARKED_ONE_BY_ONE = 24
_LONG_RESULT = 2000
_BASE_32 = "abcdefghijklmnopqrstuvwxyz234567"


def course_of(trace: Trace) -> str:
    """Subagents are left out, since their files may be missing from a log that has been moved."""
    if trace.format == "otel":
        # Its key is a trace id, which no other run has. Spans are written as they end, so it does not grow in order.
        return "_".join([_strand([])] * 3)
    calls = [call for call in trace.calls if call.parent is None and not call.is_housekeeping]
    answered = [call for call in calls if call.returned is not None and call.kind == "tool"]  # a shell's output grows
    strands: list[list[object]] = [
        [(call.tool, call.args) for call in calls],
        [_result(call) for call in sorted(answered, key=lambda call: call.returned or 0)],
        [message.text for message in trace.messages if message.role == "agent" and message.parent is None],
    ]
    return "_".join(map(_strand, strands))


def _result(call: Call) -> object:
    """As data, so that its spacing does not matter. A long one may be in a side file, so only short ones count."""
    if not call.result_known or len(call.text or "") > 10 * _LONG_RESULT:
        return None
    result = call.result
    return result if result != "" and len(fingerprint(result)) <= _LONG_RESULT else None


def _strand(entries: list[object]) -> str:
    so_far, marks, done = sha256(), [], 0
    while done < len(entries):
        size = 1 if done < _MARKED_ONE_BY_ONE else done // 4
        so_far.update(fingerprint(entries[done : done + size]))
        done += size
        if done <= len(entries):
            marks.append(_mark(so_far.digest()))
    return f"{''.join(marks)}.{len(entries)}.{so_far.hexdigest()[:8]}"


def _mark(digest: bytes) -> str:
    """Its first three letters in base 32."""
    bits = int.from_bytes(digest[:2])
    return _BASE_32[bits >> 11] + _BASE_32[bits >> 6 & 31] + _BASE_32[bits >> 1 & 31]


def continues(later: str, earlier: str) -> bool:
    """Whether a run with the first course did all that one with the second did, and perhaps more."""
    return all(map(_continues, later.split("_"), earlier.split("_")))


def _continues(later: str, earlier: str) -> bool:
    (marks, count, _), (earlier_marks, earlier_count, _) = later.split("."), earlier.split(".")
    return later == earlier or (marks.startswith(earlier_marks) and int(count) > int(earlier_count))
