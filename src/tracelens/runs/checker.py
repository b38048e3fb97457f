"""The whole pipeline for one run: choose its suite, gather its evidence, evaluate, apply waivers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Lock

from tracelens.engine.engine import evaluate
from tracelens.engine.waivers import Waivers
from tracelens.results.judging import Answer, Judge, Question
from tracelens.results.result import Evaluation
from tracelens.runs.finding import Run
from tracelens.runs.gather import EvidenceOptions, Gatherer
from tracelens.suite.loading import load_suite
from tracelens.suite.model import Suite


@dataclass(frozen=True)
class CheckOptions:
    """What the user asked for. It is plain data, so that it can be sent to another process."""

    suite: str | None = None
    evidence: EvidenceOptions = field(default_factory=EvidenceOptions)
    judge: str | None = None
    store: str | None = None
    judge_calls: int | None = None
    """The most requests that the judge may make. None is the default cap."""
    waivers: bool = True


class Checker:
    """Serves any number of runs, from any number of threads, and loads each suite once."""

    threads = 1
    """How many runs are worth checking at once. They take turns, except while they wait for a judge."""

    def __init__(self, options: CheckOptions, judge: Judge | None = None) -> None:
        self.options, self.judge = options, judge
        self._gatherer = Gatherer(options.evidence)
        self._suites: dict[str, Suite] = {}
        self._waivers: dict[Suite, Waivers] = {}
        self._turn = Lock()

    def suite(self, run: Run | None = None) -> Suite:
        name = run.suite_name(self.options.suite) if run else self.options.suite or "default"
        if name not in self._suites:
            suite = load_suite(name)
            self._waivers[suite] = Waivers.of(suite) if self.options.waivers else Waivers([])
            self._suites[name] = suite
        return self._suites[name]

    def check(self, run: Run, *, judged: bool = True) -> Evaluation:
        """Without `judged` the judge is not asked, which gives a first result that waits for no model."""
        with self._turn:
            suite = self.suite(run)
            evidence, waivers = self._gatherer.gather(run, suite), self._waivers[suite]
            judge = self._ask if self.judge and judged else None
            evaluation = evaluate(run.trace, suite, evidence, judge, waivers.apply if waivers else None)
        evaluation.labels = run.labels
        return evaluation

    def _ask(self, questions: Sequence[Question]) -> Sequence[Answer]:
        assert self.judge is not None
        self._turn.release()
        try:
            return self.judge(questions)
        finally:
            self._turn.acquire()

    def stop(self) -> None:
        """Frees every thread that is waiting for the judge, and asks it nothing more."""

    def judge_usage(self) -> str | None:
        """One line on what the judge has cost so far. None without a judge."""
        return None
