"""`run --against`: loads the baseline, says beforehand what the study could detect, and compares at the end."""

from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

from tracelens.analysis.compare.result import exit_status
from tracelens.analysis.compare.sequential import SequentialGate
from tracelens.analysis.sample import Sample, collect, labels_to_compare_by
from tracelens.checking import make_checker
from tracelens.cli.batches import watching
from tracelens.cli.documents import Outputs
from tracelens.cli.output import complain, note, write_output
from tracelens.errors import TracelensError
from tracelens.render.comparison import comparison_document, what_could_be_caught
from tracelens.render.markdown import to_markdown
from tracelens.results.summary import summarise
from tracelens.runs.batch import Batch, are_saved
from tracelens.runs.checker import CheckOptions
from tracelens.runs.folder.layout import RUNS
from tracelens.runs.sources import find_sources
from tracelens.runs.study.execution import Execution
from tracelens.suite.digests import verdict_digest
from tracelens.suite.model import Suite
from tracelens.text import plural, some


def make_gate(baseline: Path, execution: Execution) -> SequentialGate:
    """The baseline is read first, so that a mistyped name costs no trials."""
    old, study = _baseline(baseline, execution), execution.study
    if lacking := _not_checked_with(execution.materials.suites, old):
        complain(
            f"{baseline} was not checked with today's version of the suite {some(lacking)}, so this study cannot pass; "
            "its results can be the next baseline"
        )
    study.mix_tasks()
    by = labels_to_compare_by(old, {**study.matrix, "task": [task.name for task in study.tasks]})
    gate = SequentialGate(old, study.planned, by=by)
    sizes = f"{plural(study.planned, 'trial')} against {plural(len(old.runs), 'old run')}"
    note(f"With {sizes}, {what_could_be_caught(gate.detectable_rate())}.")
    return gate


def _baseline(path: Path, execution: Execution) -> Sample:
    """Plain runs are checked with the study's suite, and so are a study's if the suite has been edited since."""
    if path.resolve() == execution.folder.path.resolve():
        raise TracelensError(f"{path}: a study cannot be compared with itself; name a new folder with -o")
    suites, asked = execution.materials.suites, execution.checker.options
    if len(suites) == 1:
        asked = replace(asked, suite=str(suites[0].path))
    if not are_saved(find_sources([path], saved=True)):
        return _read(path, asked)
    old = _read(path, CheckOptions())
    is_same_suite = {run.suite for run in old.runs} == {suites[0].name} and len(suites) == 1
    if is_same_suite and _not_checked_with(suites, old) and (path / RUNS).is_dir():
        with suppress(TracelensError):  # such as an input that they lack, and then the saved results must do
            old = _read(path / RUNS, asked)
            note(f"The suite has changed since {path}, so its runs were checked again.")
    return old


def _read(path: Path, asked: CheckOptions) -> Sample:
    with watching(Batch([path], make_checker(asked), summarise, takes_saved=True, baselines=1)) as (results, _):
        sample = collect(results)
    if sample.unchecked:
        raise TracelensError("\n".join(sample.unchecked))
    return sample


def _not_checked_with(suites: list[Suite], old: Sample) -> list[str]:
    """Their names. A result that does not say which version checked it is left to the comparison."""
    versions = {(run.suite, run.full_suite_digest) for run in old.runs}
    return [
        suite.name for suite in suites if versions.isdisjoint(product(("", suite.name), ("", verdict_digest(suite))))
    ]


def conclude(gate: SequentialGate, results: Path, markdown: Path | None, readable: bool) -> int:
    """Shows the comparison, and gives its exit status."""
    new = collect(Batch([results], make_checker(CheckOptions()), summarise, takes_saved=True, jobs=1).results())
    comparison = gate.conclude(new)
    document = comparison_document(comparison)
    if readable:
        print()
        Outputs().publish(comparison, document)
    if markdown:
        write_output(markdown, [to_markdown(document)])
    return exit_status(comparison)
