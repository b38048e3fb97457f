"""Collecting the evidence for a run."""

from dataclasses import dataclass, field
from pathlib import Path

from tracelens.errors import TracelensError
from tracelens.evidence.model import Evidence
from tracelens.evidence.runs import Run
from tracelens.jsondata import decode
from tracelens.suite.expressions import Unknown
from tracelens.suite.inputs import resolve_inputs
from tracelens.suite.model import Suite


@dataclass(frozen=True)
class EvidenceOptions:
    """What the user gave on the command line."""

    inputs: dict[str, str] = field(default_factory=dict)
    truth_file: Path | None = None
    database: str | None = None


class Gatherer:
    """Serves any number of runs, and fetches nothing twice."""

    def __init__(self, options: EvidenceOptions) -> None:
        self._options = options

    def gather(self, run: Run, suite: Suite) -> Evidence:
        recorded = {
            name: Unknown(f"the log does not hold this run's {name}") if value is None else value
            for name, value in run.trace.inputs.items()
            if value is not None or name not in self._options.inputs
        }
        evidence = Evidence(inputs=resolve_inputs(suite, self._options.inputs, recorded))
        if path := self._options.truth_file:
            try:
                evidence.truth = decode(path.read_text(encoding="utf-8-sig"))
            except (OSError, ValueError) as error:
                raise TracelensError(f"{path}: {error}") from None
        return evidence
