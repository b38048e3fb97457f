"""A run's course is a fingerprint that tells it from other runs that start alike, and so have the same key.

It has three strands: the calls, their results and what the agent said. Each strand is a series of short digests, called
marks, and each mark covers everything before it. When a log grows, its old marks are therefore the start of its new
ones. A count and a longer digest of the whole strand follow the marks. Last comes a digest of the rest of the run. That
can change as a log grows or moves, so it is used only to tell apart two logs that are both at hand. Tags keep the
course of their run, so the way it is computed must never change.
"""

from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from tracelens.jsondata import fingerprint
from tracelens.trace.model import Call, Trace

# Each of the first entries gets a mark. After those, marks come ever further apart, so a course stays short.
_MARKED_ONE_BY_ONE = 24
_LONG_RESULT = 2000
# These are known by a session's id, and a copy of one may lack the side files that hold subagents and long results.
_WITH_SIDE_FILES = ("claude-code", "codex-rollout", "atif")
_BASE_32 = "abcdefghijklmnopqrstuvwxyz234567"


def course_of(trace: Trace) -> str:
    """The strands leave subagents out, since their files may be missing from a log that has been moved."""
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
    rest = _in_the_log_itself(trace) if trace.format in _WITH_SIDE_FILES else _everything(trace)
    return f"{'_'.join(map(_strand, strands))}~{rest[:8]}"


def _everything(trace: Trace) -> str:
    calls = [(call.tool, call.args, call.status, call.result) for call in trace.calls]
    return sha256(fingerprint([calls, [message.text for message in trace.messages], trace.failure])).hexdigest()


def _in_the_log_itself(trace: Trace) -> str:
    """A digest of all that is the same with and without the side files."""
    so_far = sha256(fingerprint([message.text for message in trace.messages if message.parent is None]))
    for call in trace.calls:
        if call.parent is None:
            so_far.update(fingerprint((call.tool, call.args, call.status, None if call.saved_apart else call.result)))
    return so_far.hexdigest()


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
    for one, other in zip(_strands_of(later), _strands_of(earlier), strict=True):
        if one != other and not (one.size > other.size and one.marks.startswith(other.marks)):
            return False
    return True


class _Strand(NamedTuple):
    marks: str
    size: int
    whole: str


@lru_cache(maxsize=1 << 14)
def _strands_of(course: str) -> list[_Strand]:
    strands = (strand.split(".") for strand in course.partition("~")[0].split("_"))
    return [_Strand(marks, int(size), whole) for marks, size, whole in strands]
