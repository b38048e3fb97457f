"""The rules that fold a failure under a root. docs/suites.md lists them by name."""

from tracelens.engine.roots.flow import Roots, union
from tracelens.results.check import Check

BECAUSE = {
    "never_made": "the call was never made",
    "builds_on": "it builds on that step",
    "wrong_data": "the value that is wrong here comes from that step",
    "stray_data": "what the stray call went after turns up here",
    "wrong_arguments": "the call failed with those wrong arguments",
    "correction": "the extra call only corrects the wrong one",
    "in_its_place": "this call was made in place of that one",
    "led_astray": "that call's result named what these calls went after",
    "same_call": "both are about the same call",
    "gave_up": "the agent gave up at that error, and never got this far",
    "cut_short": "the run ended before it got this far",
}
"""By the name of each rule, the words that complete "follows from X because …"."""


def fold(check: Check | None, **found_by: Roots) -> Roots:
    """Puts a failed check under the roots that each named rule found, and gives them. With none it is a root itself."""
    if check is None or check.status != "fail":
        return ()
    check.roots = union(found_by.values()) or [check.id]
    check.fold = next(filter(found_by.get, found_by), "")
    check.because = check.fold and BECAUSE[check.fold]
    return check.roots
