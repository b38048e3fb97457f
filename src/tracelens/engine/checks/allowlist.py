"""The check that the agent called only tools which the suite names."""

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.deciding import blame, hold_back
from tracelens.engine.checks.strays import NamedTools
from tracelens.results.check import Check
from tracelens.suite.model import Origin
from tracelens.suite.references import ALLOWLIST_ID
from tracelens.text import some

_ORIGIN = Origin(ALLOWLIST_ID, description="Every tool that is called is named by a step, a rule or tools.allow.")


class Allowlist:
    def evaluate(self, run: Context) -> list[Check]:
        check = Check(_ORIGIN, "allowlist", "pass", "every tool is one that the suite names")
        named = run.shared(NamedTools)
        # A call that fits a step is to a tool which that step names.
        if foreign := [call for call in run.strays if not call.is_housekeeping and call not in named]:
            names = some(list(dict.fromkeys(call.name for call in foreign)))
            blame(check, foreign, f"used {names}, which the task has no use for")
        if "*" not in run.suite.allow.patterns:
            # A copy whose very tool is unknown stands for any tool.
            doubts = (copy.unknown for copy in run.unknown_copies.copies if copy.tools.patterns == ["*"])
            hold_back(check, run.gap or next(doubts, ""))
        return [check]
