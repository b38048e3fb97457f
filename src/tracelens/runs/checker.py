"""The whole pipeline for one run: choose its suite, gather its evidence, evaluate, apply waivers."""

import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from threading import Lock
from typing import Any

from msgspec.structs import replace

from tracelens.engine.engine import evaluate
from tracelens.engine.waivers import Waivers
from tracelens.errors import TracelensError
from tracelens.jsondata import digest
from tracelens.results.judging import Answer, Judge, Question
from tracelens.results.result import RunResult
from tracelens.runs.gather import EvidenceOptions, Gatherer
from tracelens.runs.sources import Run
from tracelens.runs.unused_options import refuse_unused
from tracelens.suite.loading import bundled_name, bundled_suites, load_suite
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
    bundled_waivers: dict[str, Waivers] = field(default_factory=dict)
    """By the bundled suite's name. They replace those in this machine's settings."""

    def __post_init__(self) -> None:
        """`--suite "$SUITE"` with the variable unset must not mean the default suite."""
        given = {"suite": self.suite, "db": self.evidence.database, "judge": self.judge, "store": self.store}
        for name, value in given.items():
            if value is not None and not value.strip():
                raise TracelensError(f"--{name} is empty; give it a value, or leave it out")


class Checker:
    """Checks any number of runs, from any number of threads, and loads each suite only once."""

    threads = 1
    """How many runs are worth checking at once. They take turns, except while they wait for a judge."""

    def __init__(self, options: CheckOptions, judge: Judge | None = None) -> None:
        self.options, self.judge = options, judge
        self.gatherer = Gatherer(options.evidence)
        self._suites: dict[str, Suite] = {}
        self._waivers: dict[Suite, Waivers] = {}
        self._turn = Lock()
        self._token = os.urandom(8)

    def __reduce__(self) -> tuple[Any, ...]:
        return _in_this_process, (self._token, self.options)

    def for_other_machines(self) -> "Checker":
        """It takes along the waivers in this user's settings, and no password: workers never open a database."""
        evidence = self.options.evidence
        evidence = dataclasses.replace(evidence, database=evidence.database and "withheld", script_env={})
        bundled = bundled_suites() if self.options.waivers else {}
        waivers = {name: Waivers.of(Suite(name=name, path=path)) for name, path in bundled.items()}
        return Checker(dataclasses.replace(self.options, evidence=evidence, store=None, bundled_waivers=waivers))

    def suite(self, run: Run | None = None) -> Suite:
        return self.suite_named(run.suite_name(self.options.suite) if run else self.options.suite or "default")

    def suite_named(self, name: str) -> Suite:
        if name not in self._suites:
            suite = load_suite(name)
            given = self.options.bundled_waivers
            if given and bundled_name(suite) in given:
                self._waivers[suite] = given[suite.name]
            else:
                self._waivers[suite] = Waivers.of(suite) if self.options.waivers else Waivers([])
            self._suites[name] = suite
        return self._suites[name]

    def digest_of(self, suite: Suite) -> str:
        """A digest of a suite as this checker loaded it: every byte of its files, and its waivers."""
        return digest(suite.name, list(map(digest, suite.files.values())), self._waivers[suite].digest())

    def check(self, run: Run, *, judged: bool = True, gatherer: Gatherer | None = None) -> RunResult:
        """Without `judged` the judge is not asked, which gives a first result that waits for no model."""
        with self._turn:
            suite = self.suite(run)
            if self.options.suite or not run.folder:  # run folders may each name another suite, with other needs
                refuse_unused(self.options.evidence, suite)
            evidence, waivers = (gatherer or self.gatherer).gather(run, suite), self._waivers[suite]
            judge = partial(self._ask, run) if self.judge and judged else None
            trace = replace(run.trace, labels=run.labels)  # with those of the run folder, which expressions see
            result = evaluate(trace, suite, evidence, judge, waivers.apply if waivers else None)
        result.source = run.source
        return result

    def _ask(self, run: Run, questions: Sequence[Question]) -> Sequence[Answer]:
        self._turn.release()
        try:
            return self.ask_judge(run, questions)
        finally:
            self._turn.acquire()

    def ask_judge(self, run: Run, questions: Sequence[Question]) -> Sequence[Answer]:
        assert self.judge is not None
        return self.judge(questions)

    def stop(self) -> None:
        """Frees every thread that is waiting for the judge, and asks it nothing more."""

    def judge_usage(self) -> str | None:
        """One line on what the judge has cost so far. None without a judge."""
        return None


_received: dict[bytes, Checker] = {}


def _in_this_process(token: bytes, options: CheckOptions) -> Checker:
    """A worker keeps the last checker that it was sent, and so loads its suites and waivers once for all its tasks."""
    if token not in _received:
        _received.clear()
        _received[token] = Checker(options)
    return _received[token]
