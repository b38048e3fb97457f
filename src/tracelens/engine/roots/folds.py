"""The rules that fold a failure under a root. docs/suites.md lists them by name."""

from enum import Enum
from typing import NamedTuple

from tracelens.engine.roots.flow import union
from tracelens.results.check import Check


class Fold(Enum):
    """Each value completes "follows from X because …"."""

    never_made = "the call was never made"
    builds_on = "it builds on that step"
    wrong_data = "the value that is wrong here comes from that step"
    stray_data = "what the stray call went after turns up here"
    wrong_arguments = "the call failed with those wrong arguments"
    correction = "the extra call only corrects the wrong one"
    in_its_place = "this call was made in place of that one"
    led_astray = "that call's result named what these calls went after"
    same_call = "both are about the same call"
    gave_up = "the agent gave up at that error, and never got this far"
    cut_short = "the run ended before it got this far"


class Cause(NamedTuple):
    rule: Fold
    roots: list[str]
    """Empty if the rule finds nothing to fold under."""


def fold(check: Check | None, *causes: Cause) -> list[str]:
    """Puts a failed check under its causes, and gives its roots. With no cause it is a root itself."""
    if check is None or check.status != "fail":
        return []
    if found := [cause for cause in causes if cause.roots]:
        check.roots = union(cause.roots for cause in found)
        check.fold, check.because = found[0].rule._name_, found[0].rule._value_  # the properties are slow
    else:
        check.roots, check.fold, check.because = [check.id], "", ""
    return check.roots
