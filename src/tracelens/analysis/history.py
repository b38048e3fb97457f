"""Studies over time, from their saved results: each cell's pass rate and cost, and when each root came and went."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from tracelens.analysis.figures import is_simulated
from tracelens.analysis.grouping import by_cell, by_check, cells_in
from tracelens.analysis.statistics.describe import Estimate, Share, mean_of, share
from tracelens.errors import TracelensError
from tracelens.jsondata import gc_paused
from tracelens.results.summary import RunSummary, summarise
from tracelens.runs.folder.layout import RESULTS, STUDY_RECORD
from tracelens.runs.saved import read_results
from tracelens.runs.study.index import as_saved
from tracelens.runs.study.record import Commit, StudyRecord, read_record
from tracelens.runs.unchecked import Unchecked
from tracelens.trace.logs.logfile import LogFile

VERSION = 1
_DEEPEST = 3


class Point(Struct):
    """The pass rate and cost of one study, or of one cell in it."""

    passed: Share
    cost_usd: Estimate
    """The mean for one run, over the runs whose log gives a cost."""


class PastStudy(Struct, kw_only=True):
    folder: str
    name: str
    started_at: datetime
    commit: Commit | None
    planned: int
    all_runs: Point
    cut_short: str | None
    """Why it has fewer results than it planned."""
    changes: list[str]
    """How it differs from the last study before it that has the same name, or else from the one just before it."""


class CellHistory(Struct):
    labels: dict[str, str]
    points: list[Point | None]
    """One for each study. None where a study has no run in this cell."""


class RootHistory(Struct):
    suite: str
    check: str
    runs: list[Share]
    """For each study, the runs of this suite that have the root."""
    first: int
    last: int
    """Like `first`, an index into the studies."""
    gone: int | None
    """The first study after the last appearance that ran this suite to its end."""
    rises: list[int]
    """The studies after the first appearance in which it was clearly more frequent than in the one before."""
    message: str
    """From the first appearance."""


class History(Struct, kw_only=True):
    tracelens_history: int = VERSION
    studies: list[PastStudy]
    cells: list[CellHistory]
    roots: list[RootHistory]
    simulated_runs: int
    unchecked: list[str]


class _Read(NamedTuple):
    folder: Path
    record: StudyRecord
    runs: list[RunSummary]


def find_studies(path: Path, depth: int = _DEEPEST) -> Iterator[Path]:
    """The folder if it is a study's, and else the studies in it."""
    if (path / STUDY_RECORD).is_file():
        yield path
    elif depth and path.is_dir():
        for inner in sorted(path.iterdir()):
            if not inner.name.startswith(".") and not inner.is_symlink():
                yield from find_studies(inner, depth - 1)


@gc_paused()
def make_history(paths: Iterable[Path]) -> History:
    folders: dict[Path, Path] = {}
    for path in paths:
        if not (found := list(find_studies(path))):
            cause = "no folder that `tracelens run` wrote is in it" if path.exists() else "no such folder"
            raise TracelensError(f"{path}: {cause}")
        folders |= {folder.resolve(): folder for folder in found}
    unchecked: list[str] = []
    read = [_Read(folder, read_record(folder), _saved_runs(folder, unchecked)) for folder in folders.values()]
    read.sort(key=lambda study: study.record.started_at)
    studies, latest = [], dict[str, _Read]()
    for study, previous in zip(read, [None, *read], strict=False):
        studies.append(_past_study(study, latest.get(study.record.name, previous)))
        latest[study.record.name] = study
    return History(
        studies=studies,
        cells=_cells(read),
        roots=sorted(_roots(read, studies), key=lambda root: (root.gone is not None, -root.first, root.check)),
        simulated_runs=sum(is_simulated(run.labels) for study in read for run in study.runs),
        unchecked=unchecked,
    )


def _saved_runs(folder: Path, unchecked: list[str]) -> list[RunSummary]:
    """A study that was cut short is shown as such. Any other trouble with its results is added to `unchecked`."""
    path, runs = folder / RESULTS, []
    if path.is_symlink() or not path.is_file():
        unchecked.append(f"{path}: the study's results are missing; `tracelens run` with the same folder remakes them")
    elif (indexed := as_saved(folder, only_whole=False)) is not None:
        return indexed
    elif path.stat().st_size:
        for result in read_results(LogFile(path), only_whole=False):
            if isinstance(result, Unchecked):
                unchecked.append(result.cause)
            else:
                runs.append(summarise(result))
    return runs


def _point(runs: list[RunSummary]) -> Point:
    """Its intervals are those of running the same tasks again, which is what the next study does."""
    passed = sum(run.verdict == "pass" for run in runs)
    return Point(share(passed, len(runs)), mean_of(run.usage.cost_usd for run in runs))


def _past_study(study: _Read, earlier: _Read | None) -> PastStudy:
    record = study.record
    why = record.stopped or ("not every trial could be checked" if record.ended_at else "it has not ended")
    return PastStudy(
        folder=str(study.folder),
        name=record.name,
        started_at=record.started_at,
        commit=record.commit,
        planned=record.planned,
        all_runs=_point(study.runs),
        cut_short=why if len(study.runs) < record.planned else None,
        changes=list(_changes(earlier, study)) if earlier else [],
    )


def _changes(earlier: _Read, later: _Read) -> Iterator[str]:
    old, new = earlier.record, later.record
    for name in old.digests | new.digests:
        if old.digests.get(name) != new.digests.get(name):
            how = "was added" if name not in old.digests else "changed" if name in new.digests else "was removed"
            yield f"the {name} {how}"
    # A log names its own model and harness, which can change with no file of the study changing.
    for label in dict.fromkeys([*old.matrix, *new.matrix, "model", "harness"]):
        was, now = (
            study.record.matrix.get(label) or sorted({run.labels[label] for run in study.runs if label in run.labels})
            for study in (earlier, later)
        )
        if was and now and set(was) != set(now):
            yield f"{label} went from {', '.join(was)} to {', '.join(now)}"
    if new.commit and (not old.commit or old.commit.id != new.commit.id):
        yield f"commit {new.commit.id[:7]}: {new.commit.subject}"
    if new.commit and new.commit.dirty:
        yield "there were uncommitted changes"


def _cells(studies: list[_Read]) -> list[CellHistory]:
    labels = list(dict.fromkeys(label for study in studies for label in study.record.matrix))
    each = [by_cell(study.runs, labels) for study in studies]
    return [
        CellHistory(dict(zip(labels, cell, strict=True)), [_point(own[cell]) if cell in own else None for own in each])
        for cell in cells_in((runs[0] for own in each for runs in own.values()), labels)
    ]


def _roots(read: list[_Read], studies: list[PastStudy]) -> Iterator[RootHistory]:
    sizes = [Counter(run.suite for run in study.runs) for study in read]
    each = [by_check((run for run in study.runs if run.flags), lambda tally: tally.roots) for study in read]
    for suite, check in sorted(set().union(*each)):
        shares = [share(len(own[suite, check]), size[suite]) for own, size in zip(each, sizes, strict=True)]
        seen = [n for n, one in enumerate(shares) if one.count]
        later = (n for n in range(seen[-1] + 1, len(read)) if shares[n].of and not studies[n].cut_short)
        ran = (n for n in range(seen[0], len(read)) if shares[n].of)
        rises = [now for before, now in pairwise(ran) if _has_risen(shares[before], shares[now])]
        _, tally = each[seen[0]][suite, check][-1]
        yield RootHistory(suite, check, shares, seen[0], seen[-1], next(later, None), rises, tally.message)


def _has_risen(old: Share, new: Share) -> bool:
    return old.high is not None and new.low is not None and new.low > old.high
