"""tracelens expand"""

from pathlib import Path
from typing import Annotated

from msgspec import to_builtins
from typer import Argument, Option

from tracelens.authoring.expand import expand, expansion_json, expansion_lines
from tracelens.authoring.premises import Premises
from tracelens.authoring.runs import runs_in
from tracelens.cli import options
from tracelens.cli.output import print_json
from tracelens.masking import Masker
from tracelens.runs.checker import CheckOptions
from tracelens.runs.gather import Gatherer
from tracelens.suite.loading import load_suite
from tracelens.trace.secrets import masker_of

SuiteName = Annotated[str, Argument(metavar="SUITE", help="A suite's file or folder, or a bundled suite's name.")]
FromRun = Annotated[Path | None, Option("--run", metavar="RUN", help="Take inputs, truth and results from a run.")]


def command(
    name: SuiteName,
    asked: Annotated[CheckOptions, options.checking("inputs", "truth")],
    from_run: FromRun = None,
    as_json: options.AsJson = False,
) -> None:
    """List every check that a suite will make, with its expected values and the steps that must come before it.

    Given all its inputs, the suite's truth script is run, as `check` would. What cannot be filled in is shown as the
    suite writes it.
    """
    suite, typed = load_suite(name), asked.evidence.inputs
    if from_run:
        run = next(runs_in([from_run]))
        expansion = expand(suite, Gatherer(asked.evidence).gather(run, suite), run.trace)
        masker = masker_of(run.trace, typed)
    else:
        expansion = expand(suite, Premises(asked.evidence, run_truth=True).evidence(suite))
        masker = Masker.knowing(typed)
    if as_json:
        print_json(masker.data(to_builtins(expansion_json(suite, expansion))))
    else:
        print(masker.text("\n".join(expansion_lines(suite, expansion))))
