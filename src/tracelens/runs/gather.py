"""Collecting the evidence for a run: from its folder if it was captured, else live."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

from tracelens.errors import TracelensError
from tracelens.evidence.jsonfile import read_truth_file
from tracelens.evidence.model import Evidence, Rows, Snapshot, Taken, Truth
from tracelens.evidence.moves import truth_that_counts
from tracelens.evidence.stand_ins import holds_stand_in, restored, restored_evidence
from tracelens.evidence.state.queries import bound_names, query_digest
from tracelens.evidence.timing import run_end
from tracelens.jsondata import encode, fingerprint
from tracelens.runs.sources import Run
from tracelens.suite.expressions import Unavailable, Unknown
from tracelens.suite.inputs import resolve_inputs
from tracelens.suite.model import StateQuery, Suite
from tracelens.text import show
from tracelens.trace.model import Trace

if TYPE_CHECKING:
    from tracelens.evidence.truth.script import TruthScript
    from tracelens.runs.folder.reading import RunFolder

_ANSWERS_SENT_AHEAD = 4
_NOT_CAPTURED = "this run was captured without ground truth, and no script is run for a run folder; pass --truth FILE"
_NOT_TAKEN_BEFORE = (
    "the suite asks for the truth from before the run, and none was taken then; "
    "start the agent with `tracelens capture --` or `tracelens run`, or pass --truth FILE"
)


@dataclass(frozen=True)
class EvidenceOptions:
    """What the user gave on the command line."""

    inputs: dict[str, str] = field(default_factory=dict)
    truth: Path | Truth | None = None
    """A file, or what a program gave in its place."""
    database: str | None = field(default=None, repr=False)
    script_env: dict[str, str] = field(default_factory=dict, repr=False)
    """Laid over the environment of a truth script."""

    def __bool__(self) -> bool:
        return bool(self.inputs or self.truth or self.database)


class Request(NamedTuple):
    """For a piece of live evidence."""

    part: str
    """Which part of a `Taken` answers it: "truth" or "state"."""
    suite: str
    """The suite's name. A truth file is the same for every suite."""
    inputs: dict[str, Any]

    @property
    def key(self) -> bytes:
        inputs = {name: [value.reason] if isinstance(value, Unknown) else value for name, value in self.inputs.items()}
        return fingerprint([self.part, self.suite, inputs])


Answers = dict[bytes, Truth | Snapshot | TracelensError]
"""By the keys of their requests."""


class Gatherer:
    """Fetches the truth and the state for any number of runs, and never fetches the same thing twice."""

    def __init__(self, options: EvidenceOptions) -> None:
        self._answers: Answers = {}
        self._options, self._lock = options, Lock()
        self._scripts: dict[Path, TruthScript] = {}

    def gather(self, run: Run, suite: Suite) -> Evidence:
        folder, inputs = run.folder, inputs_of(run.trace, run.folder, suite, self._options.inputs)
        # No script is run for a run folder, nor once it is too late for the truth that the suite asks for.
        with_truth = bool(self._options.truth) or not (folder or suite.truth_at == "before")
        live = self.live(suite, _requests(suite, inputs, self._options, truth=with_truth))
        truth, snapshot = live.truth, live.state
        if folder:
            truth = _frozen_truth(folder, suite, truth)
            snapshot = _frozen_state(folder, snapshot) if suite.state else None
        elif not with_truth:
            truth = Truth(Unknown(_NOT_TAKEN_BEFORE))
        evidence = Evidence(inputs=inputs).with_truth(truth) if truth else Evidence(inputs=inputs)
        if snapshot:
            evidence.state = {query.id: _rows_for(query, snapshot, inputs) for query in suite.state}
        if any(query.spec.unchanged for query in suite.state) and (before := folder and folder.state("before")):
            evidence.state_before = {query.id: _rows_for(query, before, inputs) for query in suite.state}
        if truth or evidence.state:
            harness = folder and folder.manifest.harness
            evidence.run_ended_at = harness.ended_at.timestamp() if harness else run_end(run.trace)
        has_stand_ins = (folder and folder.manifest.tracelens_run > 1) or (live.truth and live.truth.has_stand_ins)
        return restored_evidence(evidence, suite, run.trace) if has_stand_ins else evidence

    def live_truth(self, suite: Suite, inputs: Mapping[str, Any]) -> Truth | None:
        """From --truth, else from the suite's script. None if there is neither."""
        return self.live(suite, _requests(suite, inputs, self._options, state=False)).truth

    def live(self, suite: Suite, requests: list[Request]) -> Taken:
        taken = Taken()
        for request in requests:
            if isinstance(answer := self.answer(request, suite), TracelensError):
                raise TracelensError(str(answer))
            setattr(taken, request.part, answer)
        return taken

    def answer(self, request: Request, suite: Suite) -> Truth | Snapshot | TracelensError:
        with self._lock:
            if (key := request.key) not in self._answers:
                try:
                    self._answers[key] = self._fetch(request, suite, self._options)
                except TracelensError as error:
                    self._answers[key] = error
            return self._answers[key]

    def latest_answers(self) -> Answers:
        """Those that the next runs are likeliest to need, which spares a worker asking for them."""
        with self._lock:
            return dict(islice(reversed(self._answers.items()), _ANSWERS_SENT_AHEAD))

    def take(self, suite: Suite, inputs: Mapping[str, Any], options: EvidenceOptions) -> Taken:
        """The evidence as it stands now, never as it was remembered. Any thread may call it, with its own options."""
        return Taken(**{one.part: self._fetch(one, suite, options) for one in _requests(suite, inputs, options)})

    def script(self, path: Path) -> "TruthScript":
        from tracelens.evidence.truth.script import TruthScript

        return self._scripts.setdefault(path, TruthScript(path, self._options.script_env))

    def _fetch(self, request: Request, suite: Suite, options: EvidenceOptions) -> Any:
        if request.part == "state":
            from tracelens.evidence.state.snapshot import take_snapshot  # SQLAlchemy is slow to import

            return take_snapshot(options.database or "", suite.state, request.inputs)
        if given := options.truth:
            truth = read_truth_file(given) if isinstance(given, Path) else given
            truth.has_stand_ins = holds_stand_in(truth.value)
            return truth
        assert suite.truth_script
        return self.script(suite.truth_script).compute(request.inputs, options.database)


def _requests(
    suite: Suite, inputs: Mapping[str, Any], options: EvidenceOptions, *, truth: bool = True, state: bool = True
) -> list[Request]:
    """The state comes first: it is quick to take, and the next run will change it."""
    requests = []
    if state and suite.state and options.database is not None:
        bound = {name for query in suite.state for name in bound_names(query.spec.query)}
        requests.append(Request("state", suite.name, {name: inputs[name] for name in bound & inputs.keys()}))
    if truth and options.truth:
        requests.append(Request("truth", "", {}))
    elif truth and suite.truth_script:
        # A log can add inputs of its own. Only those that the suite or the user named reach the script.
        named = (*suite.inputs, *options.inputs)
        requests.append(Request("truth", suite.name, {name: inputs[name] for name in named}))
    return requests


def inputs_of(trace: Trace, folder: "RunFolder | None", suite: Suite, typed: dict[str, str]) -> dict[str, Any]:
    """A run folder's win over its log's. Those that the user typed must agree with both."""
    recorded = {
        name: Unknown(f"the log does not hold this run's {name}") if value is None else value
        for name, value in trace.inputs.items()
        if value is not None or name not in typed
    }
    if folder:
        recorded |= folder.manifest.inputs
        for name in set(folder.manifest.withheld) - typed.keys() - recorded.keys():
            recorded[name] = Unknown(f"the input {name} held a credential and was not stored; pass --input {name}=…")
    inputs = resolve_inputs(suite, typed, recorded)
    if both := typed.keys() & recorded.keys():
        as_typed = resolve_inputs(suite, typed, {name: recorded[name] for name in recorded.keys() - both})
        for name in sorted(both):
            if as_typed[name] != inputs[name] and typed[name] != encode(inputs[name]):
                raise TracelensError(f"--input {name} contradicts the run's own, which is {show(inputs[name])}")
    return inputs


def _frozen_truth(folder: "RunFolder", suite: Suite, given: Truth | None) -> Truth:
    frozen = folder.truth()
    if frozen and (before := folder.truth("before")):
        frozen = truth_that_counts(suite, before, frozen)
    elif frozen and suite.truth_at == "before" and frozen.source == "script":
        frozen = Truth(Unknown(_NOT_TAKEN_BEFORE))
    if not frozen or isinstance(frozen.value, Unknown):
        return given or frozen or Truth(Unknown(_NOT_CAPTURED))
    if given:
        frozen.value = restored(frozen.value, given.value)
    if given and given.value != frozen.value:
        raise TracelensError(
            "--truth differs from the truth that was captured with the run; leave it out, or see what has moved "
            "with `tracelens drift`"
        )
    return frozen


def _frozen_state(folder: "RunFolder", live: Snapshot | None) -> Snapshot | None:
    if (frozen := folder.state()) and live:
        for result in frozen.results:
            result.rows = restored(result.rows, [one.rows for one in live.results])
        then, now = _contents(frozen), _contents(live)
        if any(then[query] != now[query] for query in then.keys() & now.keys()):
            raise TracelensError("--db gives other rows than those that were captured with the run; leave it out")
    return frozen or live


def _contents(snapshot: Snapshot) -> dict[str, object]:
    return {
        one.digest: None if isinstance(one.rows, Unknown) else sorted(map(fingerprint, one.rows))
        for one in snapshot.results
    }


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
