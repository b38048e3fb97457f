"""tracelens mutate"""

import sys
from itertools import islice
from typing import Annotated

import typer
from typer import Option

from tracelens.authoring.mutate.display import report_json, report_lines
from tracelens.authoring.mutate.trial import mutate, passing_runs
from tracelens.authoring.runs import runs_in
from tracelens.cli import options
from tracelens.cli.options import Jobs
from tracelens.cli.output import print_json
from tracelens.runs.batch import cores
from tracelens.runs.checker import CheckOptions
from tracelens.text import printable

Seed = Annotated[int, Option("--seed", metavar="N", help="The same seed plants the same changes.")]
Limit = Annotated[
    int | None,
    Option(
        "--limit", metavar="N", min=1, help="The most changes to try on a run. By default 500, or fewer on a long one."
    ),
]
Runs = Annotated[
    int,
    Option("--runs", metavar="N", min=1, help="Use the first N runs that pass. The default is 1.", show_default=False),
]


@options.checking("suite", "inputs", "truth", "database")
def command(
    paths: options.Paths,
    asked: CheckOptions,
    seed: Seed = 0,
    limit: Limit = None,
    runs: Runs = 1,
    as_json: options.AsJson = False,
    jobs: Jobs = None,
) -> None:
    """Test a suite: plant one fault at a time in a passing run, and report those that it misses or blames on the
    wrong root, and the harmless changes that it flags. The run's files are not changed.

    Exit status: 0 the suite got every change right; 1 it got some wrong; 2 something could not be read, or no run
    passes the suite.
    """
    is_clean = True
    passing = passing_runs(runs_in(paths), asked)
    for n, evaluation in enumerate(islice(passing, runs)):
        report = mutate(evaluation, seed, limit, _show_progress if sys.stderr.isatty() else None, jobs or cores())
        is_clean &= report.is_clean
        if as_json:
            print_json(report_json(report))
        else:
            print("\n" * bool(n) + printable("\n".join(report_lines(report))))
    raise typer.Exit(0 if is_clean else 1)


def _show_progress(done: int, total: int) -> None:
    line = f"trying change {done:,} of {total:,}"
    print(line if done < total else " " * len(line), end="\r", file=sys.stderr, flush=True)
