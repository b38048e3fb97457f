"""tracelens check"""

import typer

from tracelens.cli import options
from tracelens.cli.output import complain, print_json
from tracelens.errors import TracelensError
from tracelens.evaluate.export import evaluation_json
from tracelens.evidence.runs import find_sources, load_runs
from tracelens.review.checking import make_checker
from tracelens.text import printable


def command(
    paths: options.Paths,
    suite: options.SuiteName = None,
    inputs: options.Inputs = None,
    truth: options.TruthFile = None,
    database: options.Database = None,
    judge: options.JudgeModel = None,
    store: options.StoreUrl = None,
    as_json: options.AsJson = False,
) -> None:
    """Evaluate runs without the app.

    Exit status: 0 all passed; 1 something failed; 2 something could not be read or run; 3 nothing failed but
    something is undecided.
    """
    checker = make_checker(options.check_options(suite, inputs, truth, database, judge, store))
    checker.suite()
    seen: set[str] = set()
    for source in find_sources(paths):
        try:
            for run in load_runs(source):
                evaluation = checker.check(run)
                seen.add(evaluation.verdict)
                if as_json:
                    print_json(evaluation_json(evaluation))
                    continue
                print(printable(f"{run.trace.run}: {evaluation.verdict} {evaluation.layers}"))
                for group in evaluation.groups:
                    print(printable(f"  {group.label}: {group.roots[0].message} (+{len(group.cascades)})"))
        except TracelensError as error:
            complain(error)
            seen.add("error")
    raise typer.Exit(2 if "error" in seen else 1 if "fail" in seen else 3 if "undecided" in seen else 0)
