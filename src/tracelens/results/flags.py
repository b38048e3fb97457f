"""Flags: the things in a run that a reviewer can tag."""

from itertools import islice
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from tracelens.jsondata import digest
from tracelens.results.check import Check, Place
from tracelens.results.result import RunResult
from tracelens.text import one_line, show
from tracelens.trace.model import Trace

FlagKind = Literal["failure", "warning", "finding", "run"]
"""A finding is a reviewer's own flag on a call or a message. A whole run is a flag when it is queued for passing."""
Identity = tuple[str, str, str]
FlagKey = tuple[str, str, str]

NO_EVIDENCE = "none"
"""The evidence of a flag that has none of its own, such as a check that only restates that its call is missing."""
# More than anyone reads, and few enough for a spreadsheet's cell. A waiver covers no cascade beyond these.
CASCADES_OF_A_FLAG = 200


class Cascade(NamedTuple):
    check: str
    evidence: str
    roots: int
    """How many roots it follows from. It is benign only if they all are."""
    details: str = ""


class Flag(Struct, frozen=True, kw_only=True, gc=False):
    """Something in one run that takes a tag, with enough about it to be listed without the run."""

    run_key: str
    course: str = ""
    """Tells apart runs with one key; see trace/course.py. Tags from a version 1 store have none."""
    run: str
    suite: str
    kind: FlagKind = "failure"
    check: str
    pattern: str = ""
    message: str = ""
    place: Place | None = None
    evidence: str
    """A digest of what the reviewer was shown."""
    details: str = ""
    """Check.details. It narrows a waiver, and makes no tag stale. Tags of version 1 have none."""
    instead: tuple[str, ...] = ()
    """For a missing or failed call, the calls that no step vouches for. They may be why it is benign."""
    cascades: tuple[Cascade, ...] = ()
    """For a root, what stood under it. Its tag covers those, and no other."""

    @property
    def identity(self) -> Identity:
        """Names the check within its run, even after a change in the evidence has made its tag stale."""
        return self.run_key, self.suite, self.check

    @property
    def key(self) -> FlagKey:
        """Names this very failure within its run, even after the suite has been renamed."""
        return self.run_key, self.check, self.evidence

    @property
    def is_finding(self) -> bool:
        return self.kind == "finding"

    @property
    def is_check(self) -> bool:
        return self.kind in ("failure", "warning")


def flag_of(result: RunResult, check: Check) -> Flag:
    restates = check.restates_missing_call
    return _flag_in(
        result,
        kind="warning" if check.can_only_warn else "failure",
        check=check.id,
        pattern=check.pattern,
        message=check.message,
        place=check.place,
        evidence=NO_EVIDENCE if restates else result.evidence_digest(check),
        details=check.details,
        instead=result.spare_calls if check.kind in ("presence", "execution") and not restates else (),
        cascades=_cascades(result, check) if check.is_root else (),
    )


def finding_at(result: RunResult, place: Place) -> Flag:
    """The flag that a reviewer's own finding on a call or a message is a tag on."""
    trace = result.trace
    if place.call is not None:
        call = trace.calls[place.call]
        seen, message = digest(call.tool, call.args), f"{call.tool} {show(result.masker.data(call.args), 200)}"
    else:
        said = trace.messages[place.message or 0]
        text = one_line(result.masker.text(said.text[:2000]), 200)
        seen, message = digest(said.role, said.text), f"{said.role}: {text}"
    check = f"finding[{place}]"
    return _flag_in(result, kind="finding", check=check, pattern="finding", message=message, place=place, evidence=seen)


def has_place(trace: Trace, place: Place) -> bool:
    if place.call is not None:
        return 0 <= place.call < len(trace.calls)
    return place.message is not None and 0 <= place.message < len(trace.messages)


def is_finding_in(result: RunResult, flag: Flag) -> bool:
    """Whether the flag is a finding on a call or a message that this run has."""
    if not (flag.is_finding and flag.place and has_place(result.trace, flag.place)):
        return False
    return finding_at(result, flag.place).evidence == flag.evidence


def whole_run(result: RunResult) -> Flag:
    """The flag for a run that passed. Benign says that nothing was missed in it."""
    name = "whole run"
    return _flag_in(result, kind="run", check=name, pattern=name, message="no check failed", evidence=NO_EVIDENCE)


def _flag_in(result: RunResult, **fields: Any) -> Flag:
    return Flag(run_key=result.trace.key, course=result.course, run=result.trace.run, suite=result.suite.name, **fields)


def _cascades(result: RunResult, root: Check) -> tuple[Cascade, ...]:
    own = (check for check in result.cascades.get(root.id, ()) if not check.restates_missing_call)
    return tuple(
        Cascade(check.parts.lasting, result.evidence_digest(check), len(check.roots), check.details)
        for check in islice(own, CASCADES_OF_A_FLAG)
    )
