"""The options that several commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tracelens.runs.checker import CheckOptions
from tracelens.runs.gather import EvidenceOptions
from tracelens.suite.inputs import parse_pairs

Command = Callable[..., None]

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


# The options that say how to check a run, by the name of their field in `check_options`.
_CHECKING: dict[str, Any] = {
    "suite": SuiteName,
    "inputs": Inputs,
    "truth": TruthFile,
    "database": Database,
    "judge": JudgeModel,
    "judge_calls": JudgeCalls,
    "store": StoreUrl,
}


def checking(*only: str) -> Callable[[Command], Command]:
    """Gives a command the options that say how to check a run, or `only` some of them.

    They take the place of the command's parameter of type CheckOptions, which receives their values.
    """

    def decorate(command: Command) -> Command:
        parameters = [one.replace(kind=Parameter.KEYWORD_ONLY) for one in signature(command).parameters.values()]
        at = next(n for n, one in enumerate(parameters) if one.annotation is CheckOptions)
        receiver, names = parameters[at].name, only or tuple(_CHECKING)
        parameters[at : at + 1] = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=_CHECKING[name]) for name in names
        ]

        @wraps(command, assigned=("__name__", "__doc__"))
        def with_options(**given: Any) -> None:
            asked = check_options(**{name: given.pop(name) for name in names})
            command(**given, **{receiver: asked})

        with_options.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {one.name: one.annotation for one in parameters}
        return with_options

    return decorate


def check_options(
    suite: str | None = None,
    inputs: list[str] | None = None,
    truth: Path | None = None,
    database: str | None = None,
    judge: str | None = None,
    judge_calls: int | None = None,
    store: str | None = None,
) -> CheckOptions:
    evidence = EvidenceOptions(parse_pairs(inputs or [], "--input"), truth, database)
    return CheckOptions(suite, evidence, judge, store, judge_calls)
