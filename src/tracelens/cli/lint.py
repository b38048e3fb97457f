"""tracelens lint"""

from typing import Annotated

from typer import Argument, Option

from tracelens.authoring.editor_schema import schema_text
from tracelens.authoring.lint.linter import lint
from tracelens.authoring.premises import Premises
from tracelens.cli import options
from tracelens.cli.output import complain, print_answer
from tracelens.errors import TracelensError
from tracelens.runs.checker import CheckOptions
from tracelens.text import plural

Suites = Annotated[list[str] | None, Argument(metavar="SUITE…", help="Files, folders or bundled suites' names.")]
RunTruth = Annotated[bool, Option("--run-truth", help="Run the truth script, to check the suite's use of it.")]
Schema = Annotated[bool, Option("--schema", help="Print the JSON Schema for editors, and stop.")]

_EXIT = {"note": 0, "invalid": 2}


def command(
    asked: Annotated[CheckOptions, options.checking("inputs", "truth", "database")],
    suites: Suites = None,
    run_truth: RunTruth = False,
    schema: Schema = False,
    as_json: options.AsJson = False,
) -> int:
    """Find the mistakes in a suite: invalid entries, checks that can never fail or never pass, and steps that cannot
    be told apart. With no SUITE it reads ./suite.yaml. No truth script is run without --run-truth. With --db,
    each state query is tried on that database.

    Exit status: 0 no problems; 1 problems in a suite that is valid; 2 a suite is invalid or could not be opened.
    """
    if schema:
        print(schema_text(), end="")
        return 0
    premises, status = Premises(asked.evidence, run_truth), 0
    for name in suites or ["."]:
        try:
            findings = lint(name, premises)
        except TracelensError as error:
            complain(error)
            status = 2
            continue
        problems = sum(finding.code != "note" for finding in findings)
        status = max([status, *(_EXIT.get(finding.code, 1) for finding in findings)])
        data = {"tracelens_lint": 1, "suite": name, "problems": problems, "findings": findings}
        closing = f"{name}: {plural(problems, 'problem') if problems else 'no problems'}"
        print_answer(data, [*map(str, findings), closing], as_json=as_json)
    return status
