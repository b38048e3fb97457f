"""tracelens run"""

import shlex
import sys
import time
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from tracelens.checking import make_checker
from tracelens.cli import options
from tracelens.cli.output import Progress, complain, note, prepare_outputs, say
from tracelens.cli.verdicts import Verdicts
from tracelens.errors import TracelensError
from tracelens.render.study import cell_lines, progress_text, trial_line
from tracelens.results.check import Status
from tracelens.results.summary import summarise
from tracelens.runs.checker import CheckOptions
from tracelens.runs.folder.harness import on_interrupt
from tracelens.runs.folder.layout import RESULTS
from tracelens.runs.study.execution import Execution, prepared
from tracelens.runs.study.record import REGRESSION, require_whole
from tracelens.runs.unchecked import Unchecked
from tracelens.suite.loading import bundled_name
from tracelens.text import plural

if TYPE_CHECKING:
    from tracelens.analysis.compare.sequential import SequentialGate


def _print_schema(wanted: bool) -> None:
    if wanted:
        from tracelens.authoring.editor_schema import schema_text

        print(schema_text(of_study=True), end="")
        raise Exit


def command(
    study: Annotated[Path, Argument(metavar="STUDY", help="The study's YAML file.")],
    asked: Annotated[CheckOptions, options.checking("judge", "judge_calls", "store")],
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="DIR", help="Where to keep the trials. By default, a folder in ./studies."),
    ] = None,
    against: Annotated[
        Path | None, Option(metavar="OLD", help="Fail only if worse than this earlier study, or its saved results.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the commands and their count, and run none.")] = False,
    jobs: Annotated[
        int | None,
        Option(
            "--jobs", "-j", min=1, metavar="N", help="How many trials to run at once, in place of the study's jobs."
        ),
    ] = None,
    as_json: options.AsJson = False,
    junit: options.JUnitFile = None,
    markdown: options.MarkdownFile = None,
    _schema: Annotated[
        bool,
        Option("--schema", callback=_print_schema, is_eager=True, help="Print a study's JSON Schema, for editors."),
    ] = False,
) -> int:
    """Run your agent many times, as a study file describes, and check each run against a suite.

    Each run is called a trial. Given the same folder again, this runs only the trials that are missing.

    Exit status: 0 all passed; 1 something failed; 2 the study could not be run to its end; 3 nothing failed but
    something is undecided. With --against, it is that of `compare`, and the study stops as soon as a regression is
    certain.
    """
    readable = prepare_outputs(junit, markdown, as_json=as_json)
    with on_interrupt(), prepared(study, out, make_checker(asked), jobs) as execution:
        gate = None
        if against:
            from tracelens.cli.against import conclude, make_gate  # numpy is slow to import

            gate = make_gate(against, execution)
        if dry_run:
            _show_commands(execution)
            return 0
        with Verdicts(as_json=as_json, junit=junit) as verdicts:
            _run(execution, verdicts, readable, gate)
    if gate is None or not verdicts.tally.runs:
        verdicts.summarise_in(markdown)
        return verdicts.exit_status
    status = conclude(gate, execution.folder.path / RESULTS, markdown, readable)
    return 2 if verdicts.unchecked and not gate.certain else status


def _run(execution: Execution, verdicts: Verdicts, readable: bool, gate: "SequentialGate | None") -> None:
    study, folder, started, new = execution.study, execution.folder.path, time.monotonic(), 0
    unreadable, said = 0, set[str]()
    cells = defaultdict[tuple[str, ...], Counter[Status]](Counter)
    since = f"{execution.folder.record.started_at:%Y-%m-%d %H:%M} UTC"
    already = f"; {len(execution.folder.finished):,} have run already, since {since}"
    note(f"{plural(study.planned, 'trial')} in {folder}{already * bool(execution.folder.finished)}")

    if sys.stderr.isatty():
        suites = [suite for suite in execution.materials.suites if not bundled_name(suite)]
        option = ["--suite", str(suites[0].path)] if len(suites) == 1 else []
        note(f"`{shlex.join(['tracelens', str(folder), *option])}` shows them in the app as they finish.")

    def status() -> str:
        left = (time.monotonic() - started) / new * (study.planned - execution.done) if new else None
        return progress_text(execution.done, study.planned, verdicts.tally.verdicts["fail"], execution.cost, left)

    try:
        with Progress(at_once=True) as progress, closing(execution.run()) as trials:
            progress.show(status())
            for finished in trials:
                progress.clear()
                new += finished.is_new
                for first_time in (one for one in finished.notes if one not in said):
                    said.add(first_time)
                    complain(f"{finished.trial.name}: {first_time}")
                if finished.unchecked:
                    unreadable += 1
                    verdicts.add(finished.unchecked)
                for result in finished.results:
                    verdicts.add(rendered := verdicts.wanted.render(result))
                    cells[tuple(finished.trial.labels[name] for name in study.matrix)][result.verdict] += 1
                    if readable and result.verdict != "pass":
                        print(verdicts.wanted.paint([trial_line(finished.trial.name, rendered.summary)]), flush=True)
                if gate and gate.add(finished.trial.position, *map(summarise, finished.results)):
                    execution.stop(REGRESSION)
                progress.show(status())
        if gate and gate.certain and execution.done < study.planned:
            # This is no fault, but the JSON and JUnit output must still say that they are not the whole study.
            stopped = f"Stopped after {execution.done:,} of {study.planned:,} trials: {REGRESSION}."
            verdicts.unchecked.add(Unchecked(stopped))
            note(stopped)
        else:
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
        lines = [*verdicts.tally.closing(unreadable), *cell_lines(study.matrix, cells, execution.cost)]
        if missing := study.planned - execution.done:
            lines[0].append((f"   ! {plural(missing, 'trial')} not run", "bad"))
        print("\n" * (verdicts.tally.verdict != "pass") + verdicts.wanted.paint(lines), flush=True)


def _show_commands(execution: Execution) -> None:
    count = 0
    for trial in execution.missing():
        recipe, count = execution.performer.recipe(trial, Path("WORKDIR")), count + 1
        commands = (shlex.join(words) for words in (recipe.setup, recipe.command) if words)
        say(f"{trial.name}: {' && '.join(commands)}")
    done = execution.study.planned - count
    say(f"{plural(count, 'trial')} would run in {execution.folder.path}" + f"; {done:,} have run already" * bool(done))
