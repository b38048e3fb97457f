"""tracelens check"""

import os
from typing import Annotated

from typer import Option

from tracelens.checking import make_checker
from tracelens.cli import options
from tracelens.cli.batches import watching
from tracelens.cli.output import prepare_outputs
from tracelens.cli.verdicts import Verdicts
from tracelens.render.story import EVERYTHING, Limits
from tracelens.runs.batch import Batch
from tracelens.runs.unchecked import Unchecked


def command(
    paths: options.Paths,
    asked: options.Checking,
    as_json: options.AsJson = False,
    everything: Annotated[bool, Option("--all", "-a", help="List every failure, and cut no list short.")] = False,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print only the closing tally.")] = False,
    junit: options.JUnitFile = None,
    markdown: options.MarkdownFile = None,
    jobs: options.Jobs = None,
    cluster: options.ClusterAddress = None,
) -> int:
    """Check runs against a suite, and print each likely mistake with the failures that follow from it.

    Without --suite, it looks for misconduct, such as an unfounded claim that the tests pass.

    Exit status: 0 all passed; 1 something failed; 2 something could not be read or run; 3 nothing failed but
    something is undecided.
    """
    readable = prepare_outputs(junit, markdown, as_json=as_json)
    limits = EVERYTHING if everything else Limits()
    text = limits if readable and not quiet else None
    is_one_log = len(paths) == 1 and not os.path.isdir(paths[0])
    with Verdicts(as_json=as_json, junit=junit, text=text, streams=is_one_log) as verdicts:
        batch = Batch(paths, make_checker(asked), verdicts.wanted.render, jobs=jobs, cluster=cluster)
        with watching(batch) as (results, progress):
            for result in results:
                progress.clear(for_stdout=not isinstance(result, Unchecked))
                verdicts.add(result, may_be_last=not batch.is_sure_to_go_on)
    runs = verdicts.tally.runs
    if readable and runs and (quiet or runs + verdicts.unchecked.count + batch.passed_over > 1):
        closing = verdicts.tally.closing(verdicts.unchecked.count, batch.passed_over)
        print("\n" * (not quiet) + verdicts.wanted.paint(closing), flush=True)
    verdicts.summarise_in(markdown)
    return verdicts.exit_status
