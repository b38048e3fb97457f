"""The check that no call needlessly repeats an earlier one."""

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.deciding import blame, hold_back
from tracelens.engine.checks.strays import NamedTools
from tracelens.engine.checks.wording import did
from tracelens.engine.materialize import Copy
from tracelens.results.check import Check
from tracelens.suite.callview import no_arguments
from tracelens.suite.model import Origin
from tracelens.suite.references import REDUNDANCY_ID
from tracelens.trace.model import Call

_DESCRIPTION = "No call repeats an earlier one for no reason."


class Redundancy:
    def evaluate(self, run: Context) -> list[Check]:
        origin = Origin(REDUNDANCY_ID, description=_DESCRIPTION, severity=run.suite.repeats)
        check = Check(origin, "redundancy", "pass", "no needless repeats")
        repeats, doubt = [], ""
        for call, earlier in run.facts.needless_repeats:
            owner = run.owners.get(call.index) or run.unknown_copies.claimant(call)
            if owner and owner.unknown:
                doubt = owner.unknown
            elif owner and _asks_for_repeat(owner, call, is_its_own=run.owners.get(earlier.index) is owner):
                continue
            elif not call.is_housekeeping or call in run.shared(NamedTools):
                repeats.append((call, earlier))
        if repeats:
            call, earlier = repeats[0]
            message = f"{did(call)} again, though nothing had changed since call {earlier.index}"
            blame(check, [call for call, _ in repeats], message)
        blind = (no_arguments(call) for call in run.trace.calls if not call.args_known)
        hold_back(check, run.gap or doubt or next(blind, ""))
        return [check]


def _asks_for_repeat(copy: Copy, call: Call, *, is_its_own: bool) -> bool:
    """Its count has room for it. A repeat of another copy's call must also carry this one's arguments."""
    return not copy.has_surplus and (is_its_own or copy.is_carried_by(call))
