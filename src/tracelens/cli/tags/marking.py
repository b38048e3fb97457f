"""tracelens tags set, and tracelens tags note"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tracelens.cli import options
from tracelens.cli.batches import CheckedRuns
from tracelens.cli.output import say
from tracelens.errors import TracelensError, suggest
from tracelens.results.check import Place
from tracelens.results.flags import finding_at, flag_of, has_place
from tracelens.results.result import RunResult
from tracelens.review.triage import Triage
from tracelens.runs.checker import CheckOptions
from tracelens.store.tags import is_named
from tracelens.text import plural

Choice = Annotated[
    Literal["defect", "benign", "ambiguous", "none"],
    Argument(metavar="TAG", help="The tag to give. With none, yours is taken off."),
]
Comment = Annotated[str | None, Option("--comment", "-m", metavar="TEXT", help="Your reason for the tag.")]
Settle = Annotated[bool, Option("--settle", help="Settle a disagreement, and leave your own tag as it is.")]


def set_tag(
    path: Annotated[Path, Argument(metavar="PATH", help="A log, a run folder, a folder of them, or FILE#N.")],
    check: Annotated[str, Argument(metavar="CHECK", help="A flagged check's id or pattern, or a glob.")],
    label: Choice,
    asked: options.Checking,
    comment: Comment = None,
    call: Annotated[int | None, Option(metavar="N", help="Move the root to this call.")] = None,
    message: Annotated[int | None, Option(metavar="N", help="Move the root to this message.")] = None,
    settle: Settle = False,
    reviewer: options.Reviewer = None,
) -> None:
    """Tag failures and warnings without the app."""
    from tracelens.store.database import Store

    results, place = _results(path, asked), None
    if call is not None or message is not None:
        if label == "none":
            raise TracelensError("a root that is moved needs a tag, and none takes it off")
        result = _only(path, results)
        results, place = iter([result]), _place(result, call, message)
    flags, flagged = [], set[str]()
    for result in results:
        checks = [one for one in result.checks if one.is_flag or one.status == "waived"]
        flagged.update(one.id for one in checks)
        flags += [flag_of(result, one) for one in checks if is_named(one, check)]
    if not flags:
        raise TracelensError(f"{path}: no failed check is called '{check}'{suggest(check, flagged)}")
    triage = Triage(Store(asked.store), reviewer, settles=settle)
    if label == "none":
        say(f"Took the tag off {plural(triage.tag(flags, None, comment), 'flag')}.")
        return
    triage.tag(flags, label, comment)
    if place:
        triage.move(flags, place)
    moved = f", at {place}" if place else ""
    say(f"{'Settled' if settle else 'Tagged'} {plural(len(flags), 'flag')} as {label}{moved}.")


def note_finding(
    path: Annotated[Path, Argument(metavar="RUN", help="A log, a run folder, or FILE#N for one run of several.")],
    label: Choice,
    asked: options.Checking,
    call: Annotated[int | None, Option(metavar="N", help="The call, counted from 0 as in `trace --json`.")] = None,
    message: Annotated[
        int | None, Option(metavar="N", help="The message, counted from 0 as in `trace --json`.")
    ] = None,
    comment: Comment = None,
    settle: Settle = False,
    reviewer: options.Reviewer = None,
) -> None:
    """Record a mistake that no check flagged, on any call or message."""
    from tracelens.store.database import Store

    result = _only(path, _results(path, asked))
    flag = finding_at(result, _place(result, call, message))
    triage = Triage(Store(asked.store), reviewer, settles=settle)
    if label != "none":
        triage.tag([flag], label, comment)
        say(f"{'Settled' if settle else 'Noted'} {flag.place} as {label}: {flag.message}")
    elif triage.tag([flag], None, comment):
        say(f"Took your finding off {flag.place}.")
    else:
        say(f"{triage.reviewer} has no finding on {flag.place}.")


def _results(path: Path, asked: CheckOptions) -> Iterator[RunResult]:
    yield from (runs := CheckedRuns([path], asked))
    runs.exit_if_any_unchecked()


def _only(path: Path, results: Iterator[RunResult]) -> RunResult:
    first = next(results)
    if next(results, None):
        raise TracelensError(f"{path}: this holds several runs; name one of them, such as {first.trace.run}")
    return first


def _place(result: RunResult, call: int | None, message: int | None) -> Place:
    if (call is None) == (message is None):
        raise TracelensError("say where, with either --call N or --message N")
    trace, place = result.trace, Place(call, message)
    if not has_place(trace, place):
        size = plural(len(trace.messages), "message") if call is None else plural(len(trace.calls), "call")
        raise TracelensError(f"{trace.run}: there is no {place}; the run has {size}, counted from 0")
    return place
