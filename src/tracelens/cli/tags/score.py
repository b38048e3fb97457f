"""tracelens tags score"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tracelens.analysis.figures import percent, percent_range
from tracelens.cli import options
from tracelens.cli.batches import CheckedRuns
from tracelens.cli.output import print_answer
from tracelens.cli.tags.listing import of_suite, visible_history
from tracelens.errors import TracelensError, suggest
from tracelens.render.tables import table
from tracelens.review.scoring import Listed, Precision, Recheck, Score, score, score_again
from tracelens.runs.checker import CheckOptions
from tracelens.text import and_more, one_line, plural

_MOST_LISTED = 20


def score_suite(
    asked: options.Checking,
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH…]", help="Check these runs again, and compare with their tags.")
    ] = None,
    former_names: Annotated[
        list[str] | None, Option("--was", metavar="NAME", help="Only the tags given under the suite of this name.")
    ] = None,
    as_json: options.AsJson = False,
) -> int:
    """Test a suite against the reviewers' tags.

    It gives each check's precision, the findings that no check caught, and how often roots were moved. With runs, it
    also lists what --suite would no longer flag. Exit status 1 means that a confirmed defect would be lost, and 3 that
    the runs have no tags, or some are hidden from you.
    """
    history, hidden = visible_history(asked.store)
    suites = {tag.flag.suite for tag in history}
    if unknown := [name for name in former_names or () if name not in suites]:
        raise TracelensError(f"--was: no tag was given under '{unknown[0]}'{suggest(unknown[0], suites)}")
    history = of_suite(history, former_names) if former_names else history
    if not paths:
        has_run_options = asked != CheckOptions(asked.suite, store=asked.store, judge_calls=asked.judge_calls)
        if has_run_options or (asked.suite and asked.suite not in suites):
            raise TracelensError("name the runs to check again as well: tracelens tags score PATH… --suite SUITE")
        found = score(of_suite(history, [asked.suite]) if asked.suite else history)
        print_answer(found, _lines(found), as_json=as_json)
        return 0
    runs = CheckedRuns(paths, asked)
    found = score_again(history, runs)
    print_answer(found, _lines(found), as_json=as_json)
    runs.exit_if_any_unchecked()
    assert found.recheck
    return 1 if found.recheck.lost_defects else 3 if hidden or not found.recheck.runs else 0


def _lines(found: Score) -> Iterator[str]:
    if found.recheck and not found.recheck.runs:
        yield "None of these runs has a tag, so there is nothing to test the suite against."
        return
    yield from _precision_lines(found) if found.checks else ["No check's flag has been tagged yet."]
    if found.passing_runs:
        reviewed = plural(found.passing_runs, "passing run")
        yield from ("", f"Reviewers found a defect in {found.passing_with_defect:,} of {reviewed}.")
    yield from _listing("Findings that no check caught", found.missed)
    if found.recheck:
        yield from _recheck_lines(found.recheck)


def _precision_lines(found: Score) -> Iterator[str]:
    has_several_suites = len({one.suite for one in found.checks}) > 1

    def name(one: Precision) -> str:
        return f"{one.suite}/{one.check}" if has_several_suites else one.check

    def figures(one: Precision) -> tuple[object, ...]:
        rate = ("–", "–") if one.precision is None else (percent(one.precision), percent_range(one.low, one.high))
        return one.defect, one.benign, one.ambiguous, one.disputed, *rate, one.moved

    header = ("check", "defect", "benign", "ambiguous", "disputed", "precision", "95% interval", "moved")
    rows = [(name(one), *figures(one)) for one in found.checks]
    yield from table([header, *rows, ("all checks", *figures(found.overall))], range(1, 8))
    if total := found.overall.defect:
        moved = found.overall.moved
        yield from ("", f"Reviewers moved {moved:,} of {plural(total, 'confirmed defect')} ({percent(moved / total)}).")
    if found.noisiest:
        yield from ("", "The noisiest checks, by the runs in which they were benign:")
        yield from table([(name(one), one.benign) for one in found.noisiest], (1,), "  ")


def _recheck_lines(found: Recheck) -> Iterator[str]:
    yield from _listing("Findings that a check now flags", found.caught_findings)
    yield from _listing("Benign flags that would go", found.gone_benign)
    yield from _listing("Confirmed defects that would no longer be flagged", found.lost_defects)
    defects, benign = found.kept_defects + len(found.lost_defects), found.kept_benign + len(found.gone_benign)
    yield ""
    yield (
        f"In {plural(found.runs, 'tagged run')}, the suite keeps {found.kept_defects:,} of "
        f"{plural(defects, 'confirmed defect')} and drops "
        f"{len(found.gone_benign):,} of {plural(benign, 'benign flag')}."
    )
    if found.defects_elsewhere:
        yield f"Not tried: {plural(found.defects_elsewhere, 'confirmed defect')} in runs that were not named."


def _listing(title: str, listed: list[Listed]) -> Iterator[str]:
    if listed:
        yield from ("", f"{title} ({len(listed):,}):")
    for one in listed[:_MOST_LISTED]:
        yield f"  {one.run}  {one.check}" + (f"  (now {one.now})" if one.now else "")
        yield f"    {one_line(one.comment or one.message, 200)}"
    yield from (f"  {line}" for line in and_more(len(listed) - _MOST_LISTED, option="--json"))
