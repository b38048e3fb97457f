"""tracelens init"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from tracelens.authoring.draft.folder import init_suite
from tracelens.cli import options
from tracelens.cli.output import complain, print_json
from tracelens.suite.inputs import parse_pairs
from tracelens.text import plural, printable

Out = Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The folder for suite.yaml.")]


def command(paths: options.Paths, out: Out, inputs: options.Inputs = None, as_json: options.AsJson = False) -> None:
    """Draft a suite from one or more good runs. Several, with different inputs, give a better draft than one.

    Run folders bring their own inputs. For a log, --input names the values that should become placeholders.

    Exit status: 0 the draft passes its runs; 2 nothing was written; 3 it fails none, but a log is incomplete.
    """
    typed = parse_pairs(inputs or [], "--input")
    path, drafted = init_suite(paths, out, typed)
    for name in sorted(typed.keys() - drafted.inputs.keys()):
        complain(f"the input {name} is left out: the draft has no argument that comes from it")
    undecided = [evaluation for evaluation in drafted.evaluations if evaluation.verdict != "pass"]
    for evaluation in undecided:
        check = next(check for check in evaluation.checks if check.status == "undecided")
        complain(f"{evaluation.trace.run}: fails nothing, but is undecided: {check.message}")
    if as_json:
        runs = [{"run": evaluation.trace.run, "verdict": evaluation.verdict} for evaluation in drafted.evaluations]
        print_json(
            {"tracelens_draft": 1, "suite": str(path), "steps": drafted.steps, "inputs": drafted.inputs, "runs": runs}
        )
    else:
        total, passed = len(drafted.evaluations), len(drafted.evaluations) - len(undecided)
        which = (
            f"{passed:,} of the {plural(total, 'run')}"
            if undecided
            else "the run"
            if total == 1
            else f"all {total:,} runs"
        )
        given = "".join(f" --input {name}=…" for name in typed if name in drafted.inputs)
        mutate = shlex.join(["tracelens", "mutate", str(paths[0]), "--suite", str(path)])
        print(printable(f"Wrote {path}: {plural(drafted.steps, 'step')}. It passes {which} that it came from."))
        print("Recorded values are not independent ground truth; the file shows where a truth script takes over.")
        print(printable(f"Read it, then see what it would miss: {mutate}{given}"))
    raise typer.Exit(3 if undecided else 0)
