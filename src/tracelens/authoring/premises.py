"""Gathers a suite's inputs and truth for the commands that can work without a run."""

from typing import NamedTuple

from tracelens.errors import TracelensError, suggest
from tracelens.evidence.model import Evidence
from tracelens.runs.gather import EvidenceOptions, Gatherer
from tracelens.suite.expressions import Unknown
from tracelens.suite.inputs import resolve_inputs
from tracelens.suite.model import Suite


class Premises(NamedTuple):
    given: EvidenceOptions = EvidenceOptions()
    run_truth: bool = False

    def evidence(self, suite: Suite) -> Evidence:
        """What is not given is Unknown, so that the rest can still be filled in."""
        typed = self.given.inputs
        missing = {name: Unknown(f"the input {name} was not given") for name in suite.inputs if name not in typed}
        if missing and (stray := min(typed.keys() - suite.inputs.keys(), default=None)):
            raise TracelensError(f"{suite.path}: has no input '{stray}'{suggest(stray, missing)}")
        named = inputs_used(suite) - typed.keys()
        undeclared = {name: Unknown(f"the input {name} was not given") for name in named}
        evidence = Evidence(inputs=resolve_inputs(suite, typed, undeclared | missing))
        if self.given.truth or (self.run_truth and not missing):
            if truth := Gatherer(self.given).live_truth(suite, evidence.inputs):
                evidence.truth = truth.value
        elif suite.truth_script:
            wanted = " ".join(f"--input {name}=…" for name in missing)
            evidence.truth = Unknown(f"the truth script needs {wanted}" if missing else "the truth script was not run")
        return evidence


def inputs_used(suite: Suite) -> set[str]:
    """The inputs that its expressions name. One that takes `inputs` as a whole uses all that are declared."""
    asked = [path[1:2] for path in suite.paths if path[0] == "inputs"]
    return {name for names in asked for name in (suite.inputs if names in ((), ("get",)) else names)}
