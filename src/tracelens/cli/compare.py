"""tracelens compare"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tracelens.analysis.compare.gate import compare_samples
from tracelens.analysis.compare.result import ALPHA, exit_status
from tracelens.analysis.sample import collect_sides
from tracelens.checking import make_checker
from tracelens.cli import options
from tracelens.cli.batches import watching
from tracelens.cli.declaring import MadeBy
from tracelens.cli.documents import Outputs
from tracelens.cli.output import complain
from tracelens.render.comparison import comparison_document
from tracelens.results.summary import summarise
from tracelens.runs.batch import Batch

_SIDE = "The runs from before the change: a log, a run folder, saved `check --json`, or a folder of them."


def command(
    old: Annotated[Path, Argument(readable=False, metavar="OLD", help=_SIDE)],
    new: Annotated[Path, Argument(readable=False, metavar="NEW", help="The runs from after the change.")],
    asked: options.Checking,
    outputs: Annotated[Outputs, MadeBy(Outputs, "as_json", "markdown", "html")],
    by: Annotated[
        list[str] | None, Option(metavar="LABEL,…", help="Compare only runs that agree on these labels.")
    ] = None,
    alpha: Annotated[
        float, Option(metavar="RATE", help=f"The accepted chance of a false alarm. The default is {ALPHA}.")
    ] = ALPHA,
    gate_tool_errors: Annotated[
        bool, Option("--gate-tool-errors", help="Count more tool errors, even recovered, as a regression.")
    ] = False,
    strict: Annotated[bool, Option(help="With too few runs to tell, exit 3. --no-strict exits 0.")] = True,
    jobs: options.Jobs = None,
    cluster: options.ClusterAddress = None,
) -> int:
    """Fail if a new set of runs is worse than an old one.

    Exit status: 0 no regression found; 1 a regression; 2 something could not be read or run; 3 something could not
    be compared, such as a check that is newly undecided, or there are too few runs to tell.
    """
    # One batch for both sides: one pool of workers, and one cap on the judge.
    batch = Batch([old, new], make_checker(asked), summarise, takes_saved=True, baselines=1, jobs=jobs, cluster=cluster)
    with watching(batch) as (results, _):
        samples = collect_sides(batch, results)
    comparison = compare_samples(*samples, by=options.names_in(by), alpha=alpha, gate_tool_errors=gate_tool_errors)
    for problem in comparison.unchecked:
        complain(problem)
    outputs.publish(comparison, comparison_document(comparison))
    return exit_status(comparison, strict=strict)
