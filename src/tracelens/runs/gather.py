"""Collecting the evidence for a run: from its folder if it was captured, else live."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tracelens.evidence.jsonfile import read_truth_file
from tracelens.evidence.model import Evidence, Rows, Snapshot, Truth
from tracelens.evidence.state.queries import bound_names, query_digest
from tracelens.evidence.timing import run_end
from tracelens.jsondata import fingerprint
from tracelens.runs.finding import Run
from tracelens.suite.expressions import Unavailable, Unknown
from tracelens.suite.inputs import resolve_inputs
from tracelens.suite.model import StateQuery, Suite

if TYPE_CHECKING:
    from tracelens.evidence.truth.script import TruthScript

_NOT_CAPTURED = "this run was captured without ground truth, and no script is run for a run folder; pass --truth FILE"


@dataclass(frozen=True)
class EvidenceOptions:
    """What the user gave on the command line."""

    inputs: dict[str, str] = field(default_factory=dict)
    truth_file: Path | None = None
    database: str | None = field(default=None, repr=False)
    script_env: dict[str, str] = field(default_factory=dict, repr=False)
    """Laid over the environment of a truth script."""


class Gatherer:
    """Serves any number of runs, and fetches nothing twice."""

    def __init__(self, options: EvidenceOptions) -> None:
        self._options = options
        self._scripts: dict[Path, TruthScript] = {}
        self._snapshots: dict[bytes, Snapshot] = {}
        self._truth_file: Truth | None = None

    def forget(self) -> None:
        """The next run gets fresh truth and rows."""
        self._scripts, self._snapshots, self._truth_file = {}, {}, None

    def gather(self, run: Run, suite: Suite) -> Evidence:
        inputs = self.inputs(run, suite)
        evidence = Evidence(inputs=inputs)
        if truth := self._truth(run, suite, inputs):
            evidence = evidence.with_truth(truth)
        if suite.state and (snapshot := (run.folder and run.folder.state()) or self.live_state(suite, inputs)):
            evidence.state = {query.id: _rows_for(query, snapshot, inputs) for query in suite.state}
        if truth or evidence.state:
            harness = run.folder and run.folder.manifest.harness
            evidence.run_ended_at = harness.ended_at.timestamp() if harness else run_end(run.trace)
        return evidence

    def inputs(self, run: Run, suite: Suite) -> dict[str, Any]:
        """A run folder's win over its log's, and those over the command line's."""
        typed = self._options.inputs
        recorded = {
            name: Unknown(f"the log does not hold this run's {name}") if value is None else value
            for name, value in run.trace.inputs.items()
            if value is not None or name not in typed
        }
        if run.folder:
            recorded |= run.folder.manifest.inputs
            for name in set(run.folder.manifest.withheld) - typed.keys() - recorded.keys():
                recorded[name] = Unknown(
                    f"the input {name} held a credential and was not stored; pass --input {name}=…"
                )
        return resolve_inputs(suite, typed, recorded)

    def live_truth(self, suite: Suite, inputs: Mapping[str, Any]) -> Truth | None:
        """From --truth, else from the suite's script. None if there is neither."""
        if self._options.truth_file or not suite.truth_script:
            return self._from_file()
        from tracelens.evidence.truth.script import TruthScript

        script = self._scripts.setdefault(suite.truth_script, TruthScript(suite.truth_script, self._options.script_env))
        # A log can add inputs of its own. Only those that the suite or the user named reach the script.
        return script.compute({name: inputs[name] for name in (*suite.inputs, *self._options.inputs)})

    def live_state(self, suite: Suite, inputs: Mapping[str, Any]) -> Snapshot | None:
        """None if there is no --db, or nothing to ask it."""
        if self._options.database is None or not suite.state:
            return None
        from tracelens.evidence.state.snapshot import take_snapshot  # SQLAlchemy is slow to import

        asked = [(q.id, q.spec.query, [inputs.get(name) for name in bound_names(q.spec.query)]) for q in suite.state]
        if (key := fingerprint(asked)) not in self._snapshots:
            self._snapshots[key] = take_snapshot(self._options.database, suite.state, inputs)
        return self._snapshots[key]

    def _truth(self, run: Run, suite: Suite, inputs: Mapping[str, Any]) -> Truth | None:
        if run.folder is None:
            return self.live_truth(suite, inputs)
        frozen = run.folder.truth()
        if frozen and not isinstance(frozen.value, Unknown):
            return frozen
        return self._from_file() or frozen or Truth(Unknown(_NOT_CAPTURED))

    def _from_file(self) -> Truth | None:
        if self._truth_file is None and self._options.truth_file:
            self._truth_file = read_truth_file(self._options.truth_file)
        return self._truth_file


def _rows_for(query: StateQuery, snapshot: Snapshot, inputs: Mapping[str, Any]) -> Rows | Unknown:
    try:
        digest = query_digest(query.spec.query, inputs)
    except Unavailable as missing:
        return Unknown(str(missing))
    if result := next((result for result in snapshot.results if result.digest == digest), None):
        return result.rows
    if any(result.id == query.id for result in snapshot.results):
        return Unknown("this query, or an input that it binds, has changed since the run was captured")
    return Unknown("the suite has gained this query since the run was captured")
