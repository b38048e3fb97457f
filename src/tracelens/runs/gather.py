"""Collecting the evidence for a run: from its folder if it was captured, else live."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast

from tracelens.errors import TracelensError
from tracelens.evidence.jsonfile import read_truth_file
from tracelens.evidence.model import Evidence, Rows, Snapshot, Taken, Truth
from tracelens.evidence.moves import truth_that_counts
from tracelens.evidence.state.queries import bound_names, query_digest
from tracelens.evidence.timing import run_end
from tracelens.jsondata import encode, fingerprint
from tracelens.runs.sources import Run
from tracelens.suite.expressions import Unavailable, Unknown
from tracelens.suite.inputs import resolve_inputs
from tracelens.suite.model import StateQuery, Suite
from tracelens.text import show

if TYPE_CHECKING:
    from tracelens.evidence.truth.script import TruthScript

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


class Request(NamedTuple):
    """A piece of live evidence that a suite needs."""

    kind: Literal["truth file", "truth", "state"]
    suite: str
    inputs: dict[str, Any]

    @property
    def key(self) -> bytes:
        inputs = {name: [value.reason] if isinstance(value, Unknown) else value for name, value in self.inputs.items()}
        return fingerprint([self.kind, self.suite, inputs])


Answers = dict[bytes, Truth | Snapshot | TracelensError]
"""By the keys of their requests."""


class NotGathered(Exception):
    """Raised in a worker that lacks some live evidence. Its arguments are the requests for that evidence."""


class Gatherer:
    """Fetches the truth and the state for any number of runs, and never fetches the same thing twice."""

    def __init__(self, options: EvidenceOptions, answers: Answers | None = None) -> None:
        """One that is given `answers` is a worker's, and fetches nothing."""
        self._options, self._fetches = options, answers is None
        self._answers: Answers = answers or {}
        self._scripts: dict[Path, TruthScript] = {}
        self._lock = Lock()

    def gather(self, run: Run, suite: Suite) -> Evidence:
        inputs = self.inputs(run, suite)
        if not self._fetches:
            truth_request = self._truth_request(suite, inputs) if self._options.truth or not run.folder else None
            requests = filter(None, (truth_request, self._state_request(suite, inputs, self._options.database)))
            if missing := [request for request in requests if request.key not in self._answers]:
                raise NotGathered(*missing)
        evidence = Evidence(inputs=inputs)
        if truth := self._truth(run, suite, inputs):
            evidence = evidence.with_truth(truth)
        if suite.state and (snapshot := self._state(run, suite, inputs)):
            evidence.state = {query.id: _rows_for(query, snapshot, inputs) for query in suite.state}
        if any(query.spec.unchanged for query in suite.state) and (before := run.folder and run.folder.state("before")):
            evidence.state_before = {query.id: _rows_for(query, before, inputs) for query in suite.state}
        if truth or evidence.state:
            harness = run.folder and run.folder.manifest.harness
            evidence.run_ended_at = harness.ended_at.timestamp() if harness else run_end(run.trace)
        return evidence

    def inputs(self, run: Run, suite: Suite) -> dict[str, Any]:
        """A run folder's win over its log's. Those that the user gave must agree with both."""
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
        inputs = resolve_inputs(suite, typed, recorded)
        if both := typed.keys() & recorded.keys():
            as_typed = resolve_inputs(suite, typed, {name: recorded[name] for name in recorded.keys() - both})
            for name in sorted(both):
                if as_typed[name] != inputs[name] and typed[name] != encode(inputs[name]):
                    raise TracelensError(f"--input {name} contradicts the run's own, which is {show(inputs[name])}")
        return inputs

    def live_truth(self, suite: Suite, inputs: Mapping[str, Any]) -> Truth | None:
        """From --truth, else from the suite's script. None if there is neither."""
        return cast(Truth | None, self._live(self._truth_request(suite, inputs), suite))

    def live_state(self, suite: Suite, inputs: Mapping[str, Any]) -> Snapshot | None:
        """None if there is no --db, or nothing to ask it."""
        return cast(Snapshot | None, self._live(self._state_request(suite, inputs, self._options.database), suite))

    def take(self, suite: Suite, inputs: Mapping[str, Any], database: str | None) -> Taken:
        """The evidence as it stands now, never as it was remembered. Any thread may call it."""
        # The state comes first: it is quick, and the next run will change it.
        requests = self._state_request(suite, inputs, database), self._truth_request(suite, inputs)
        state, truth = (request and self._fetch(request, suite, database) for request in requests)
        return Taken(cast(Truth | None, truth), cast(Snapshot | None, state))

    def answer(self, request: Request, suite: Suite) -> Truth | Snapshot | TracelensError:
        with self._lock:
            if (key := request.key) not in self._answers:
                try:
                    self._answers[key] = self._fetch(request, suite, self._options.database)
                except TracelensError as error:
                    self._answers[key] = error
            return self._answers[key]

    def latest_answers(self) -> Answers:
        """Those that the next runs are likeliest to need, which spares a worker asking for them."""
        with self._lock:
            return dict(islice(reversed(self._answers.items()), _ANSWERS_SENT_AHEAD))

    def _live(self, request: Request | None, suite: Suite) -> Truth | Snapshot | None:
        if isinstance(answer := request and self.answer(request, suite), TracelensError):
            raise TracelensError(str(answer))
        return answer

    def _truth_request(self, suite: Suite, inputs: Mapping[str, Any]) -> Request | None:
        if self._options.truth:
            return Request("truth file", "", {})
        if not suite.truth_script:
            return None
        # A log can add inputs of its own. Only those that the suite or the user named reach the script.
        return Request("truth", suite.name, {name: inputs[name] for name in (*suite.inputs, *self._options.inputs)})

    def _state_request(self, suite: Suite, inputs: Mapping[str, Any], database: str | None) -> Request | None:
        if database is None or not suite.state:
            return None
        bound = {name for query in suite.state for name in bound_names(query.spec.query)}
        return Request("state", suite.name, {name: inputs[name] for name in bound & inputs.keys()})

    def _fetch(self, request: Request, suite: Suite, database: str | None) -> Truth | Snapshot:
        if request.kind == "state":
            from tracelens.evidence.state.snapshot import take_snapshot  # SQLAlchemy is slow to import

            return take_snapshot(database or "", suite.state, request.inputs)
        if given := self._options.truth:
            return read_truth_file(given) if isinstance(given, Path) else given
        from tracelens.evidence.truth.script import TruthScript

        assert suite.truth_script
        script = self._scripts.setdefault(suite.truth_script, TruthScript(suite.truth_script, self._options.script_env))
        return script.compute(request.inputs, database, afresh=True)

    def _truth(self, run: Run, suite: Suite, inputs: Mapping[str, Any]) -> Truth | None:
        if run.folder is None:
            too_late = suite.truth_at == "before" and not self._options.truth
            return Truth(Unknown(_NOT_TAKEN_BEFORE)) if too_late else self.live_truth(suite, inputs)
        frozen, given = run.folder.truth(), self.live_truth(suite, inputs) if self._options.truth else None
        if frozen and (before := run.folder.truth("before")):
            frozen = truth_that_counts(suite, before, frozen)
        elif frozen and suite.truth_at == "before" and frozen.source == "script":
            frozen = Truth(Unknown(_NOT_TAKEN_BEFORE))
        if not frozen or isinstance(frozen.value, Unknown):
            return given or frozen or Truth(Unknown(_NOT_CAPTURED))
        if given and given.value != frozen.value:
            raise TracelensError(
                "--truth differs from the truth that was captured with the run; leave it out, or see what has moved "
                "with `tracelens drift`"
            )
        return frozen

    def _state(self, run: Run, suite: Suite, inputs: Mapping[str, Any]) -> Snapshot | None:
        frozen, live = run.folder.state() if run.folder else None, self.live_state(suite, inputs)
        if frozen and live:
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
