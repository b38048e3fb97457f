"""tracelens report"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tracelens.analysis.report import make_report
from tracelens.analysis.sample import collect, reviews_of
from tracelens.checking import make_checker
from tracelens.cli import options
from tracelens.cli.batches import watching
from tracelens.cli.declaring import MadeBy
from tracelens.cli.documents import Outputs
from tracelens.cli.output import complain
from tracelens.errors import TracelensError
from tracelens.render.report import report_document
from tracelens.results.summary import summarise
from tracelens.runs.batch import Batch


def command(
    paths: Annotated[
        list[Path],
        Argument(readable=False, metavar="PATH…", help="Logs, run folders, saved `check --json`, or folders of them."),
    ],
    asked: options.Checking,
    outputs: Annotated[Outputs, MadeBy(Outputs)],
    by: Annotated[
        list[str] | None, Option(metavar="LABEL,…", help="Group the runs by these labels, such as model,variant.")
    ] = None,
    sensitivity: Annotated[
        str | None,
        Option(metavar="LABEL,ACROSS", help="Measure how far the first label's effect depends on the second."),
    ] = None,
    without: Annotated[
        list[str] | None, Option(metavar="CHECK", help="Also give the figures without this check or step.")
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="The seed for the resampled intervals in the JSON.")] = 0,
    jobs: options.Jobs = None,
    cluster: options.ClusterAddress = None,
) -> int:
    """Show how often a set of runs fails, in what ways and at what cost, with confidence intervals.

    Exit status: 0, or 2 if something could not be read or run. The figures then cover the rest.
    """
    pair = options.names_in([sensitivity or ""])
    if sensitivity and len(pair) != 2:
        raise TracelensError(f"--sensitivity takes two different labels, such as variant,harness; got '{sensitivity}'")
    batch = Batch(paths, make_checker(asked), summarise, takes_saved=True, jobs=jobs, cluster=cluster)
    with watching(batch) as (results, _):
        sample = collect(results, batch.studies())
    for problem in sample.unchecked:
        complain(problem)
    report = make_report(
        sample,
        by=options.names_in(by),
        sensitivity=(pair[0], pair[1]) if pair else None,
        without=options.names_in(without),
        seed=seed,
        reviews=reviews_of(sample, asked.store),
    )
    outputs.publish(report, report_document(report))
    return 2 if report.unchecked else 0
