"""The Python API. Import its names from `tracelens` itself."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from os import PathLike, fspath
from pathlib import Path
from typing import TypedDict, Unpack

from tracelens.analysis.compare.result import ALPHA
from tracelens.analysis.compare.result import Comparison as Comparison
from tracelens.analysis.report import Report as Report
from tracelens.analysis.report import make_report
from tracelens.analysis.sample import collect, collect_sides, reviews_of
from tracelens.checking import make_checker
from tracelens.errors import TracelensError as TracelensError
from tracelens.evidence.jsonfile import truth_from
from tracelens.jsondata import encode, gc_paused
from tracelens.render.story import explain as explain
from tracelens.results.check import Check as Check
from tracelens.results.result import RunResult as RunResult
from tracelens.results.summary import summarise
from tracelens.runs.batch import Batch
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.gather import EvidenceOptions
from tracelens.runs.sources import Source
from tracelens.runs.unchecked import Unchecked
from tracelens.trace.logs.in_memory import as_json

Location = str | PathLike[str]
Runs = Location | object
"""A path, or the run itself: a list of messages or a document in any format, as data or as a framework's objects."""
Evaluation = RunResult
"""The name that the first release documents."""


class Options(TypedDict, total=False):
    """The options of `tracelens check`."""

    suite: Location
    inputs: Mapping[str, object]
    truth: Location | Mapping[str, object]
    db: str
    judge: str
    judge_calls: int
    store: str


def check(path: Runs, **options: Unpack[Options]) -> RunResult:
    """Evaluates the one run in a log or a run folder, or a run that is given in place of a path."""
    evaluations = check_all(path, **options)
    with gc_paused():
        first = next(evaluations)
    if next(evaluations, None):
        name = fspath(path) if isinstance(path, str | PathLike) else "what was given"
        raise TracelensError(f"{name}: holds several runs; use tracelens.check_all")
    return first


def check_all(*paths: Runs, **options: Unpack[Options]) -> Iterator[RunResult]:
    """Evaluates every run, one at a time. Raises TracelensError at the first that cannot be checked."""
    batch = Batch(_places(paths), _checker(options), lambda result: result, jobs=1)
    for result in batch.results():
        if isinstance(result, Unchecked):
            raise TracelensError(str(result))
        yield result


def assert_passes(subject: Runs | RunResult, **options: Unpack[Options]) -> None:
    """Raises AssertionError, with the likely roots, unless every run passes. Undecided is not a pass."""
    __tracebackhide__ = True  # pytest then points at the test's own line
    if isinstance(subject, RunResult) and options:
        raise TypeError("a RunResult has already been checked, and takes no options")
    evaluations = [subject] if isinstance(subject, RunResult) else check_all(subject, **options)
    if told := [explain(evaluation) for evaluation in evaluations if evaluation.verdict != "pass"]:
        raise AssertionError("\n\n".join(told))


def report(
    *paths: Runs,
    by: Sequence[str] = (),
    sensitivity: tuple[str, str] | None = None,
    without: Sequence[str] = (),
    seed: int = 0,
    jobs: int | None = 1,
    **options: Unpack[Options],
) -> Report:
    """What `tracelens report --json` prints. With `jobs=None` it starts a process for each core."""
    batch = Batch(_places(paths), _checker(options), summarise, takes_saved=True, jobs=jobs)
    sample = collect(batch.results(), batch.studies())
    reviews = reviews_of(sample, options.get("store"))
    return make_report(
        sample, by=_names(by), sensitivity=sensitivity, without=_names(without), seed=seed, reviews=reviews
    )


def compare(
    old: Runs,
    new: Runs,
    *,
    by: Sequence[str] = (),
    alpha: float = ALPHA,
    gate_tool_errors: bool = False,
    jobs: int | None = 1,
    **options: Unpack[Options],
) -> Comparison:
    """What `tracelens compare --json` prints."""
    from tracelens.analysis.compare.gate import compare_samples  # numpy is slow to import

    batch = Batch(_places([old, new]), _checker(options), summarise, takes_saved=True, baselines=1, jobs=jobs)
    samples = collect_sides(batch, batch.results())
    return compare_samples(*samples, by=_names(by), alpha=alpha, gate_tool_errors=gate_tool_errors)


def _places(given: Sequence[Runs]) -> Iterator[Path | Source]:
    for number, one in enumerate(given, 1):
        name = f"<run {number}>" if len(given) > 1 else "<run>"
        yield Path(one) if isinstance(one, str | PathLike) else Source(Path(name), data=as_json(one, name))


def _checker(options: Options) -> Checker:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    inputs = {
        name: str(value) if isinstance(value, str | date) else encode(value)
        for name, value in (options.get("inputs") or {}).items()
    }
    suite, truth = options.get("suite"), options.get("truth")
    if truth == "":
        raise TracelensError("truth is empty; give it a value, or leave it out")
    given = None if truth is None else truth_from(truth) if isinstance(truth, Mapping) else Path(truth)
    evidence = EvidenceOptions(inputs, given, options.get("db"))
    judge, store, judge_calls = options.get("judge"), options.get("store"), options.get("judge_calls")
    return make_checker(CheckOptions(None if suite is None else fspath(suite), evidence, judge, store, judge_calls))


def _names(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
