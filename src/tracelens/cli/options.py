"""The options that several commands share."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tracelens.cli.declaring import MadeBy
from tracelens.errors import TracelensError
from tracelens.runs.checker import CheckOptions
from tracelens.runs.gather import EvidenceOptions
from tracelens.suite.inputs import parse_pairs

# With readable=False the parser lets an unreadable file through, so that it is reported like any other bad input.
Paths = Annotated[list[Path], Argument(readable=False, metavar="PATH…", help="Logs, run folders, or folders of them.")]
SuiteName = Annotated[
    str | None, Option("--suite", "-s", metavar="SUITE", help="A suite's file or folder, or a bundled suite's name.")
]
Inputs = Annotated[
    list[str] | None,
    Option("--input", "-i", metavar="K=V", help="A value for one of the suite's inputs. Repeat it for each."),
]
TruthFile = Annotated[
    Path | None,
    Option("--truth", metavar="FILE", help="A JSON file of right values, in place of the suite's truth script."),
]
Database = Annotated[str | None, Option("--db", metavar="URL", help="The database for state checks. It is only read.")]
JudgeModel = Annotated[
    str | None,
    Option("--judge", metavar="MODEL", help="The model to ask about the suite's judged arguments and rules."),
]
JudgeCalls = Annotated[
    int | None,
    Option(
        "--judge-calls",
        metavar="N",
        min=0,
        envvar="TRACELENS_JUDGE_CALLS",
        help="The most requests that the judge may make. The default is 500.",
    ),
]
Reviewer = Annotated[
    str | None,
    Option(
        "--reviewer", metavar="NAME", envvar="TRACELENS_REVIEWER", help="Who is tagging. By default, your login name."
    ),
]
StoreUrl = Annotated[
    str | None,
    Option(
        "--store",
        metavar="URL",
        envvar="TRACELENS_STORE",
        help="Where tags and the judge's verdicts are kept: a SQLite file or a PostgreSQL URL.",
    ),
]
QueueName = Annotated[str, Argument(metavar="QUEUE", help="The queue's name.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the changes, and write nothing.")]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write to this file.")]
RowFormat = Annotated[
    Literal["jsonl", "csv"] | None, Option("--format", help="By default csv for a FILE.csv, and else jsonl.")
]
SampleSeed = Annotated[int, Option(metavar="N", help="The same seed draws the same sample.")]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", min=1, metavar="N", help="How many processes to use. By default, one for each core."),
]
ClusterAddress = Annotated[
    str | None, Option("--cluster", metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
]
MarkdownFile = Annotated[
    Path | None, Option("--markdown", metavar="FILE", help="Write Markdown to this file, or to standard output for -.")
]
JUnitFile = Annotated[
    Path | None, Option("--junit", metavar="FILE", help="Write JUnit XML to this file, or to standard output for -.")
]
HtmlFile = Annotated[
    Path | None, Option("--html", metavar="FILE", help="Write an HTML page to this file, or to standard output for -.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def _check_options(
    suite: SuiteName = None,
    inputs: Inputs = None,
    truth: TruthFile = None,
    database: Database = None,
    judge: JudgeModel = None,
    judge_calls: JudgeCalls = None,
    store: StoreUrl = None,
) -> CheckOptions:
    evidence = EvidenceOptions(parse_pairs(inputs or [], "--input"), truth, database)
    return CheckOptions(suite, evidence, judge, store, judge_calls)


checking = partial(MadeBy, _check_options)
"""For a command that takes only some of the options that say how to check a run."""
Checking = Annotated[CheckOptions, checking()]


def _reviewer_name(reviewer: Reviewer = None) -> str:
    from tracelens.review.triage import reviewer_name  # the commands that only check runs do without it

    return reviewer_name(reviewer)


ReviewerName = Annotated[str, MadeBy(_reviewer_name)]


def names_in(values: Iterable[str] | None) -> list[str]:
    """The names given to an option, which may be repeated or hold a list with commas."""
    return list(dict.fromkeys(name.strip() for value in values or () for name in value.split(",") if name.strip()))


def parse_share(text: str, option: str) -> float:
    try:
        share = float(text.strip().removesuffix("%")) / (100 if text.strip().endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise TracelensError(f"{option} takes a share from 0 to 1, or a percentage such as 25%, not '{text}'")
    return share
