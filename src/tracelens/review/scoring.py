"""Reviewers' tags as a test of the suite: how often each check was right, and what an edit would lose."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct

from tracelens.analysis.statistics.intervals import wilson
from tracelens.groups import grouped
from tracelens.results.check import Check, Place
from tracelens.results.flags import NO_EVIDENCE, Flag, flag_of, is_finding_in
from tracelens.results.result import RunResult
from tracelens.store.history import TagIndex
from tracelens.store.outcomes import Outcome, outcomes, outcomes_in_run
from tracelens.store.tags import Tag

VERSION = 1
_NOISIEST = 5


class Precision(Struct, kw_only=True):
    """In how many runs a check got each tag. Precision is the defects' share of the defect and benign tags."""

    suite: str
    check: str
    defect: int
    benign: int
    ambiguous: int
    disputed: int
    precision: float | None
    low: float
    high: float
    moved: int


class Listed(Struct):
    run: str
    check: str
    message: str
    comment: str
    now: str = ""
    """What the rechecked suite makes of it."""


class Recheck(Struct, kw_only=True):
    runs: int = 0
    """How many of the named runs have tags."""
    kept_defects: int = 0
    lost_defects: list[Listed] = []
    kept_benign: int = 0
    gone_benign: list[Listed] = []
    caught_findings: list[Listed] = []
    defects_elsewhere: int = 0
    """Confirmed defects of these suites in runs that were not named, which could not be tried."""


class Score(Struct, kw_only=True):
    tracelens_score: int = VERSION
    overall: Precision
    checks: list[Precision]
    noisiest: list[Precision]
    """The checks that were found benign in the most runs."""
    missed: list[Listed]
    """The findings that are confirmed defects, and that no check caught."""
    passing_runs: int
    """Runs that passed and were reviewed in a queue."""
    passing_with_defect: int
    recheck: Recheck | None = None


def score(history: Sequence[Tag]) -> Score:
    """From the tags alone. A finding counts as caught if a confirmed flag stands at its place."""
    by_run = grouped(outcomes(history), lambda one: (one.flag.run_key, one.flag.course))
    missed = []
    for found in by_run.values():
        caught = {one.flag.place for one in found if one.flag.is_check and one.label == "defect"}
        missed += [_listed(one) for one in found if _is_found_defect(one) and one.flag.place not in caught]
    return _score(by_run.values(), missed)


def score_again(history: Sequence[Tag], results: Iterable[RunResult]) -> Score:
    """From the tags on some runs, which have been checked anew, perhaps by an edited suite."""
    index, recheck, missed = TagIndex(history), Recheck(), list[Listed]()
    by_run: dict[tuple[str, str], list[Outcome]] = {}
    for result in results:
        run = result.trace.key, result.course
        if run in by_run or not (found := outcomes_in_run(index, *run, result.trace.run)):
            continue
        by_run[run] = found
        _try_checks(recheck, result, [one for one in found if one.flag.is_check])
        for one in filter(_is_found_defect, found):
            if catcher := _catcher(result, one.flag, {other.flag.key for other in found if other.label == "benign"}):
                recheck.caught_findings.append(_listed(one, f"flagged by {catcher.id}"))
            else:
                missed.append(_listed(one))
    tried = [one for found in by_run.values() for one in found]
    suites, acts = {one.flag.suite for one in tried}, {tag.act for one in tried for tag in one.deciding}
    recheck.runs = len(by_run)
    recheck.defects_elsewhere = sum(
        acts.isdisjoint(tag.act for tag in one.deciding)
        for one in outcomes(history)
        if one.flag.is_check and one.label == "defect" and one.flag.suite in suites
    )
    return _score(by_run.values(), missed, recheck)


def _is_found_defect(outcome: Outcome) -> bool:
    return outcome.flag.is_finding and outcome.label == "defect"


def _catcher(result: RunResult, finding: Flag, benign: Collection[object]) -> Check | None:
    """A check that points at the finding's place, unless reviewers found that it is there for no good reason."""
    if not is_finding_in(result, finding):
        return None
    there = (check for check in (*result.roots, *result.warnings) if finding.place in _places(check))
    return next((check for check in there if flag_of(result, check).key not in benign), None)


def _places(check: Check) -> Iterator[Place | None]:
    """A missing call and the final state have a place too, but say nothing about what stands there."""
    if check.kind not in ("presence", "state", "completion"):
        yield check.place
        yield from (Place(call=index) for index in check.calls[:1])


def _try_checks(recheck: Recheck, result: RunResult, found: list[Outcome]) -> None:
    """A flag is still raised if its check still raises it, or a check of another name does on the same evidence."""
    by_evidence = {result.evidence_digest(check): check for check in result.checks if check.is_flag}
    for one in found:
        same = result.by_id.get(one.flag.check)
        renamed = by_evidence.get(one.flag.evidence) if one.flag.evidence != NO_EVIDENCE else None
        now = same if same and same.is_flag else renamed or same
        is_raised = now is not None and (now.status == "fail" or (now.status == "warn" and one.flag.kind == "warning"))
        if one.label == "defect":
            recheck.kept_defects += is_raised
            recheck.lost_defects += [] if is_raised else [_listed(one, _fate(now))]
        elif one.label == "benign":
            recheck.kept_benign += is_raised
            recheck.gone_benign += [] if is_raised else [_listed(one, _fate(now))]


def _fate(check: Check | None) -> str:
    if check is None:
        return "not a check"
    return {"pass": "passes", "warn": "only warns", "n/a": "does not apply"}.get(check.status, check.status)


def _listed(outcome: Outcome, now: str = "") -> Listed:
    comment = "; ".join(dict.fromkeys(tag.comment for tag in outcome.deciding if tag.comment))
    return Listed(outcome.flag.run, outcome.flag.check, outcome.flag.message, comment, now)


def _score(runs: Iterable[list[Outcome]], missed: list[Listed], recheck: Recheck | None = None) -> Score:
    """A check counts once in a run for each tag that it got there, since its copies are not independent trials."""
    counts = defaultdict[tuple[str, str], Counter[str]](Counter)
    passing = with_defect = 0
    for found in runs:
        flags = [(one.flag.suite, one.flag.pattern, one) for one in found if one.flag.is_check]
        moved = {(suite, check, "moved") for suite, check, one in flags if one.moved_to and one.label == "defect"}
        for suite, check, state in {(suite, check, one.state) for suite, check, one in flags} | moved:
            counts[suite, check][state] += 1
        if any(one.flag.kind == "run" for one in found):
            passing += 1
            with_defect += any(one.label == "defect" and not one.flag.is_check for one in found)
    checks = [_precision(*name, counted) for name, counted in sorted(counts.items())]
    return Score(
        overall=_precision("", "", sum(counts.values(), Counter[str]())),
        checks=checks,
        noisiest=sorted((one for one in checks if one.benign), key=lambda one: (-one.benign, one.defect))[:_NOISIEST],
        missed=missed,
        passing_runs=passing,
        passing_with_defect=with_defect,
        recheck=recheck,
    )


def _precision(suite: str, check: str, counted: Counter[str]) -> Precision:
    decided = counted["defect"] + counted["benign"]
    low, high = wilson(counted["defect"], decided)
    states = {state: counted[state] for state in ("defect", "benign", "ambiguous", "disputed", "moved")}
    precision = counted["defect"] / decided if decided else None
    return Precision(suite=suite, check=check, precision=precision, low=low, high=high, **states)
