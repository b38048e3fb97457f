"""tracelens run"""

import shlex
import sys
import time
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tracelens.analysis.sample import Sample, collect
from tracelens.checking import make_checker
from tracelens.cli import options
from tracelens.cli.batches import MarkdownFile, Progress, prepare_outputs, watching, write_output
from tracelens.cli.output import complain, note
from tracelens.cli.verdicts import JUnitOption, Verdicts
from tracelens.errors import TracelensError
from tracelens.render.study import cell_lines, progress_text, trial_line
from tracelens.results.check import Status
from tracelens.results.summary import summarise
from tracelens.runs.batch import Batch, are_saved
from tracelens.runs.checker import CheckOptions
from tracelens.runs.finding import find_sources
from tracelens.runs.folder.harness import on_interrupt
from tracelens.runs.folder.layout import RESULTS
from tracelens.runs.study.execution import Execution, prepared
from tracelens.runs.study.plan import Study
from tracelens.runs.study.record import require_whole
from tracelens.runs.unchecked import Unchecked
from tracelens.suite.loading import bundled_suites
from tracelens.text import plural, printable

if TYPE_CHECKING:
    from tracelens.analysis.compare.sequential import SequentialGate


@options.checking("judge", "judge_calls", "store")
def command(
    study: Annotated[Path, Argument(metavar="STUDY", help="The study's YAML file.")],
    asked: CheckOptions,
    out: Annotated[Path | None, Option("--out", "-o", metavar="DIR", help="By default, a folder in ./studies.")] = None,
    against: Annotated[
        Path | None, Option(metavar="OLD", help="Fail only if the study is worse than this one, or these results.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the commands and their count, and run none.")] = False,
    jobs: Annotated[int | None, Option("--jobs", "-j", min=1, metavar="N", help="Trials to run at once.")] = None,
    as_json: options.AsJson = False,
    junit: JUnitOption = None,
    markdown: MarkdownFile = None,
) -> None:
    """Run, capture and check every trial of a study. Given the same folder again, run only those that are missing.

    Exit status: 0 all passed; 1 something failed; 2 the study could not be run to its end; 3 nothing failed but
    something is undecided. With --against, it is that of `compare`, and the study stops as soon as a regression is
    certain.
    """
    readable = not prepare_outputs(junit, markdown, as_json=as_json) and not as_json
    with on_interrupt(), prepared(study, out, make_checker(asked), jobs) as execution:
        gate = _gate(_baseline(against, execution), execution.study) if against else None
        if dry_run:
            _show_commands(execution)
            return
        with Verdicts(as_json=as_json, junit=junit) as verdicts:
            _run(execution, verdicts, readable, gate)
    if gate is None:
        verdicts.summarise_in(markdown)
        raise typer.Exit(verdicts.exit_status)
    status = _compare(gate, execution.folder.path / RESULTS, markdown, readable)
    raise typer.Exit(2 if verdicts.unchecked and not gate.certain else status)


def _run(execution: Execution, verdicts: Verdicts, readable: bool, gate: "SequentialGate | None") -> None:
    study, folder, started, new = execution.study, execution.folder.path, time.monotonic(), 0
    cells = defaultdict[tuple[str, ...], Counter[Status]](Counter)
    already = f"; {len(execution.folder.finished):,} have run already" if execution.folder.finished else ""
    note(f"{plural(study.planned, 'trial')} in {folder}{already}")

    if sys.stderr.isatty():
        suites = [suite for suite in execution.materials.suites if suite.path not in bundled_suites().values()]
        option = ["--suite", str(suites[0].path)] if len(suites) == 1 else []
        note(f"`{shlex.join(['tracelens', str(folder), *option])}` shows them in the app as they finish.")

    def status() -> str:
        left = (time.monotonic() - started) / new * (study.planned - execution.done) if new else None
        return progress_text(execution.done, study.planned, verdicts.tally.verdicts["fail"], execution.cost, left)

    try:
        with Progress(status, at_once=True) as progress, closing(execution.run()) as trials:
            for finished in trials:
                progress.clear()
                new += finished.is_new
                if finished.unchecked:
                    verdicts.add(finished.unchecked)
                for result in finished.results:
                    verdicts.add(rendered := verdicts.wanted.render(result))
                    cells[tuple(finished.trial.labels[name] for name in study.matrix)][result.verdict] += 1
                    if readable and result.verdict != "pass":
                        print(verdicts.wanted.paint([trial_line(finished.trial.name, rendered.summary)]), flush=True)
                if gate and gate.add(finished.trial.position, *map(summarise, finished.results)):
                    execution.stop("a regression was certain")
                progress.show()
        require_whole(folder)
    except TracelensError as error:
        verdicts.add(Unchecked(str(error)))
    except KeyboardInterrupt:
        complain("interrupted; the finished trials are kept, and the same command goes on from there")
        raise
    if study.spec.max_cost and execution.without_cost:
        complain(f"max_cost did not count {plural(execution.without_cost, 'run')} whose log gives no cost")
    if usage := execution.checker.judge_usage():
        note(usage)
    if readable and verdicts.tally.runs:
        lines = [*verdicts.closing(), *cell_lines(study.matrix, cells, execution.cost)]
        print("\n" * (verdicts.tally.verdict != "pass") + verdicts.wanted.paint(lines), flush=True)


def _show_commands(execution: Execution) -> None:
    count = 0
    for trial in execution.missing():
        recipe, count = execution.performer.recipe(trial, Path("WORKDIR")), count + 1
        commands = (shlex.join(words) for words in (recipe.setup, recipe.command) if words)
        print(printable(f"{trial.name}: {' && '.join(commands)}"))
    done = execution.study.planned - count
    print(
        printable(
            f"{plural(count, 'trial')} would run in {execution.folder.path}"
            + f"; {done:,} have run already" * bool(done)
        )
    )


def _baseline(old: Path, execution: Execution) -> Sample:
    """It is read first, so that a mistyped name costs no trials. Plain runs are checked with the study's suite."""
    if old.resolve() == execution.folder.path.resolve():
        raise TracelensError(f"{old}: a study cannot be compared with itself; name a new folder with -o")
    suites, asked = execution.materials.suites, execution.checker.options
    if are_saved(find_sources([old], saved=True)):
        asked = CheckOptions()
    elif len(suites) == 1:
        asked = replace(asked, suite=str(suites[0].path))
    with watching(Batch([old], make_checker(asked), summarise, takes_saved=True, baselines=1)) as (results, _):
        sample = collect(results)
    if sample.unchecked:
        raise TracelensError("\n".join(sample.unchecked))
    return sample


def _gate(old: Sample, study: Study) -> "SequentialGate":
    from tracelens.analysis.compare.sequential import SequentialGate, labels_to_compare_by  # numpy is slow to import
    from tracelens.render.comparison import what_could_be_caught

    by = labels_to_compare_by(old, {**study.matrix, "task": [task.name for task in study.tasks]})
    gate = SequentialGate(old, study.planned, by=by)
    sizes = f"{plural(study.planned, 'trial')} against {plural(len(old.runs), 'old run')}"
    note(f"With {sizes}, {what_could_be_caught(gate.detectable_rate())}.")
    return gate


def _compare(gate: "SequentialGate", results: Path, markdown: Path | None, readable: bool) -> int:
    from tracelens.analysis.compare.result import exit_status
    from tracelens.cli.documents import publish
    from tracelens.render.comparison import comparison_document
    from tracelens.render.markdown import to_markdown

    new = collect(Batch([results], make_checker(CheckOptions()), summarise, takes_saved=True, jobs=1).results())
    comparison = gate.conclude(new)
    document = comparison_document(comparison)
    if readable:
        print()
        publish(comparison, document, False, None, None)
    if markdown:
        write_output(markdown, [to_markdown(document)])
    return exit_status(comparison)
