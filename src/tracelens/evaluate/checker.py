"""The whole pipeline for one run: choose its suite, gather its evidence, evaluate."""

from dataclasses import dataclass, field

from tracelens.evaluate.engine import evaluate
from tracelens.evaluate.judging import Judge
from tracelens.evaluate.result import Evaluation
from tracelens.evidence.gather import EvidenceOptions, Gatherer
from tracelens.evidence.runs import Run
from tracelens.suite.loading import load_suite
from tracelens.suite.model import Suite


@dataclass(frozen=True)
class CheckOptions:
    """What the user asked for. It is plain data, so that it can be sent to another process."""

    suite: str | None = None
    evidence: EvidenceOptions = field(default_factory=EvidenceOptions)
    judge: str | None = None
    store: str | None = None


class Checker:
    """Serves any number of runs, and loads each suite once."""

    def __init__(self, options: CheckOptions, judge: Judge | None = None) -> None:
        self.options, self.judge = options, judge
        self._gatherer = Gatherer(options.evidence)
        self._suites: dict[str, Suite] = {}

    def suite(self, run: Run | None = None) -> Suite:
        name = self.options.suite or (run and run.suite) or "default"
        if name not in self._suites:
            self._suites[name] = load_suite(name)
        return self._suites[name]

    def check(self, run: Run) -> Evaluation:
        suite = self.suite(run)
        evaluation = evaluate(run.trace, suite, self._gatherer.gather(run, suite), self.judge)
        evaluation.labels = run.labels
        return evaluation
