"""tracelens mutate"""

from functools import partial
from itertools import islice
from typing import Annotated

from typer import Option

from tracelens.authoring.mutate.display import report_json, report_lines
from tracelens.authoring.mutate.trial import mutate, passing_runs
from tracelens.authoring.runs import runs_in
from tracelens.cli import options
from tracelens.cli.output import Progress, print_answer
from tracelens.runs.batch import cores
from tracelens.runs.checker import CheckOptions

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


def command(
    paths: options.Paths,
    asked: Annotated[CheckOptions, options.checking("suite", "inputs", "truth", "database")],
    seed: Seed = 0,
    limit: Limit = None,
    runs: Runs = 1,
    as_json: options.AsJson = False,
    jobs: options.Jobs = None,
) -> int:
    """Test a suite: plant one fault at a time in a passing run, and report those that it misses or blames on the
    wrong root, and the harmless changes that it flags. The run's files are not changed.

    Exit status: 0 the suite got every change right; 1 it got some wrong; 2 something could not be read, or no run
    passes the suite.
    """
    is_clean = True
    passing = passing_runs(runs_in(paths), asked)
    for n, evaluation in enumerate(islice(passing, runs)):
        with Progress() as progress:
            report = mutate(evaluation, seed, limit, partial(progress.count, "trying changes"), jobs or cores())
        is_clean &= report.is_clean
        if n and not as_json:
            print()
        print_answer(report_json(report), report_lines(report), as_json=as_json)
    return 0 if is_clean else 1
