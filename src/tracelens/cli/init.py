"""tracelens init"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from tracelens.authoring.draft.folder import init_suite
from tracelens.authoring.mutate.display import report_json, summary_lines
from tracelens.authoring.mutate.trial import plant_quickly, unfitness
from tracelens.cli import options
from tracelens.cli.output import complain, print_json, say
from tracelens.results.check import CheckId
from tracelens.suite.inputs import parse_pairs
from tracelens.text import plural

Out = Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder for suite.yaml.")]


def command(paths: options.Paths, out: Out, inputs: options.Inputs = None, as_json: options.AsJson = False) -> int:
    """Draft a suite from one or more good runs. Several, with different inputs, give a better draft than one.

    Use --input to name a value that will differ from run to run, such as a date. It applies to every plain log, so
    if the logs have different inputs, first save each with its own: `tracelens capture LOG --input K=V -o good/1`.

    After writing the draft, init plants faults in one of the runs, and prints those that the draft would miss.

    Exit status: 0 the draft passes its runs; 2 nothing was written; 3 a log is incomplete, or its run was cut short.
    """
    typed = parse_pairs(inputs or [], "--input")
    path, drafted = init_suite(paths, out, typed)
    hint = "; if it differs between the logs, give each its own with `tracelens capture LOG --input K=V -o DIR`"
    hint *= len(drafted.evaluations) > 1
    for name in sorted(typed.keys() - drafted.inputs.keys()):
        complain(f"the input {name} is left out: the draft has no argument that comes from it{hint}")
    unpassed = [result for result in drafted.evaluations if result.verdict != "pass"]
    for result in unpassed:
        check = next(iter(result.roots), None) or next(one for one in result.checks if one.status == "undecided")
        how = "is drafted as far as it goes, but fails" if result.roots else "fails nothing, but is undecided"
        complain(f"{result.trace.run}: {how}: {check.message}")
    fit = [result for result in drafted.evaluations if not unfitness(result)]
    # The run that takes the most of the draft's steps tests the most of it.
    tested = max(
        fit, key=lambda result: len({CheckId.parse(copy).entry for copy in result.owners.values()}), default=None
    )
    report = plant_quickly(tested) if tested else None
    if as_json:
        runs = [{"run": result.trace.run, "verdict": result.verdict} for result in drafted.evaluations]
        facts = {"suite": str(path), "steps": drafted.steps, "inputs": drafted.inputs, "runs": runs}
        print_json({"tracelens_draft": 1, **facts, "mutation": report and report_json(report)})
    else:
        which = _passed(len(drafted.evaluations), len(unpassed))
        unplanted = "The run is too long to plant faults in quickly" if tested else "No run passes"
        given = "".join(f" --input {name}=…" for name in typed if name in drafted.inputs)
        mutate = shlex.join(["tracelens", "mutate", str(paths[0]), "--suite", str(path)])
        say(
            f"Wrote {path}: {plural(drafted.steps, 'step')}. It passes {which} that it came from.",
            *(summary_lines(report) if report else [f"{unplanted}, so the draft has not been tried on any faults."]),
            "The draft trusts what the tools returned. Its last comment shows how to check that with a truth script.",
            f"Read it, and after each edit see what it would miss: {mutate}{given}",
        )
    return 3 if unpassed else 0


def _passed(total: int, unpassed: int) -> str:
    if unpassed:
        return f"{total - unpassed:,} of the {plural(total, 'run')}"
    return "the run" if total == 1 else f"all {total:,} runs"
