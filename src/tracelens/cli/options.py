"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tracelens.runs.checker import CheckOptions
from tracelens.runs.gather import EvidenceOptions
from tracelens.suite.inputs import parse_pairs

Paths = Annotated[list[Path], Argument(metavar="PATH…", help="Logs, run folders, or folders of them.")]
SuiteName = Annotated[
    str | None, Option("--suite", "-s", metavar="SUITE", help="A suite's file or folder, or a bundled suite's name.")
]
Inputs = Annotated[list[str] | None, Option("--input", "-i", metavar="K=V", help="One of the suite's inputs.")]
TruthFile = Annotated[Path | None, Option("--truth", metavar="FILE", help="The truth as JSON, in place of the script.")]
Database = Annotated[str | None, Option("--db", metavar="URL", help="The database for state checks. It is only read.")]
JudgeModel = Annotated[str | None, Option("--judge", metavar="MODEL", help="Ask this model about $judge arguments.")]
JudgeCalls = Annotated[
    int | None,
    Option(
        "--judge-calls",
        metavar="N",
        min=0,
        envvar="TRACELENS_JUDGE_CALLS",
        help="The most requests that the judge may make (500).",
    ),
]
Reviewer = Annotated[
    str | None,
    Option("--reviewer", metavar="NAME", envvar="TRACELENS_REVIEWER", help="Who is tagging (your login name)."),
]
StoreUrl = Annotated[str | None, Option("--store", metavar="URL", envvar="TRACELENS_STORE", help="The review store.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def check_options(
    suite: str | None,
    inputs: list[str] | None = None,
    truth: Path | None = None,
    database: str | None = None,
    judge: str | None = None,
    store: str | None = None,
    judge_calls: int | None = None,
) -> CheckOptions:
    return CheckOptions(
        suite, EvidenceOptions(parse_pairs(inputs or [], "--input"), truth, database), judge, store, judge_calls
    )
