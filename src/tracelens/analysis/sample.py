"""Loads a set of runs as summaries, whether they are logs, run folders or saved results."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from tracelens.analysis.figures import is_simulated
from tracelens.engine.first_release import todays_digest
from tracelens.errors import TracelensError, suggest
from tracelens.results.check import CheckId
from tracelens.results.summary import RunSummary, Tally, shared
from tracelens.runs.batch import Batch
from tracelens.runs.unchecked import Unchecked, UncheckedByCause
from tracelens.store.history import TagIndex
from tracelens.store.outcomes import Outcome, outcomes_in_run
from tracelens.store.reading import stored_history
from tracelens.text import plural, some


class Sample(Struct):
    runs: list[RunSummary]
    unchecked: list[str] = []
    notes: list[str] = []
    design: list[str] = []
    """If the runs are those of studies, the names in their matrices, and `task`."""

    @property
    def simulated(self) -> int:
        return sum(is_simulated(run.labels) for run in self.runs)


def collect(results: Iterable[RunSummary | Unchecked], studies: Iterable[Path] = ()) -> Sample:
    """A run that comes twice, with the same name, file and content, counts once, as it came last."""
    runs: dict[object, RunSummary] = {}
    unchecked, seen = UncheckedByCause(), 0
    for result in results:
        if isinstance(result, Unchecked):
            unchecked.add(result)
            continue
        seen += 1
        result.tallies = list(map(shared, result.tallies))  # those from another process are copies
        identity = result.run, result.source, result.suite, result.content, *sorted(result.labels.items())
        runs[identity if result.source else seen] = result
    if not runs:
        raise TracelensError("\n".join(unchecked.lines()) or "there are no runs")
    notes = []
    if repeats := seen - len(runs):
        notes.append(f"Left out: {plural(repeats, 'repeat')} of a run that was already given.")
    known = [(run.suite, run.content, *sorted(run.labels.items())) for run in runs.values() if run.content]
    if copies := len(known) - len(set(known)):
        notes.append(f"Counted: {plural(copies, 'run')} with the same session and calls as another.")
    if unknown := {run.suite for run in runs.values() if run.as_saved}:
        notes.append(as_saved_note(unknown))
    for suite in edited_suites(runs.values()):
        notes.append(f"The runs were checked with different versions of the suite {suite}.")
    return Sample(list(runs.values()), unchecked.lines(), notes, list(dict.fromkeys(_design(studies))))


def _design(studies: Iterable[Path]) -> Iterator[str]:
    for folder in studies:
        from tracelens.runs.study.record import read_record

        with suppress(TracelensError):  # the batch reports a damaged record
            yield from (*read_record(folder).matrix, "task")


def labels_to_compare_by(old: Sample, design: Mapping[str, Collection[str]]) -> list[str]:
    """Those of a study's labels that vary, and that the old runs have too.

    A study that has only begun has tried some tasks and cells and not others, so like must be compared with like.
    A label whose values are all new, such as another model, is the change that is being tested.
    """
    had = {label: {run.labels[label] for run in old.runs if label in run.labels} for label in design}
    return [label for label, values in design.items() if had[label] & set(values) and len(had[label] | set(values)) > 1]


def as_saved_note(suites: Iterable[str]) -> str:
    return (
        f"These results are as they were saved, and the suite {some(sorted(suites))} may have changed since; "
        "name it with --suite for today's."
    )


def require_labels(runs: list[RunSummary], names: Iterable[str]) -> None:
    known = {"suite", "file", *(name for run in runs for name in run.labels)}
    for name in names:
        if name not in known:
            raise TracelensError(f"no run has the label '{name}'{suggest(name, known)}")


def without_errors(runs: list[RunSummary]) -> list[RunSummary]:
    """The runs with a whole log, no outage, and no failed call that was left so."""
    return [
        run
        for run in runs
        if not run.incomplete and not any(errors.external or errors.unrecovered for errors in run.tool_errors.values())
    ]


def without_check(runs: list[RunSummary], name: str) -> list[RunSummary]:
    """The same runs as if the suite lacked a check, a whole step, or what a glob matches.

    Trajectory failures that only follow from it go too. A wrong final state is wrong whatever led to it, and stays.
    """
    patterns = {tally.pattern for run in runs for tally in run.tallies}
    entries = {pattern: CheckId.parse(pattern).entry for pattern in patterns}
    named = {pattern for pattern in patterns if fnmatchcase(pattern, name) or entries[pattern] == name}
    if not named:
        raise TracelensError(f"no run has the check '{name}'{suggest(name, patterns | set(entries.values()))}")

    def goes(tally: Tally) -> bool:
        only_follows = tally.failed and tally.layer == "trajectory" and named.issuperset(tally.follows)
        return tally.pattern in named or bool(only_follows)

    return [
        replace(
            run,
            tallies=[tally for tally in run.tallies if not goes(tally)],
            flags=[flag for flag in run.flags if flag[0] not in named],
        )
        for run in runs
    ]


def collect_sides(batch: Batch[RunSummary], results: Iterable[RunSummary | Unchecked]) -> list[Sample]:
    """A sample for each of the batch's paths."""
    return [collect(side, batch.studies(place)) for place, side in groupby(results, key=lambda _: batch.place)]


Reviews = Mapping[tuple[str, str, str], list[Outcome]]
"""What reviewers made of each run, by its key, its course and its name."""


def reviews_of(sample: Sample, store: str | None) -> Reviews:
    index = TagIndex(stored_history(store, {run.key for run in sample.runs}))
    return {which: outcomes_in_run(index, *which) for which in {(run.key, run.course, run.run) for run in sample.runs}}


def edited_suites(runs: Iterable[RunSummary]) -> list[str]:
    """The suites that are not the same for all of their runs, in anything that could change a verdict."""
    versions = defaultdict(set)
    for run in runs:
        versions[run.suite].add((todays_digest(run.suite_digest), run.full_suite_digest))
    edited = []
    for suite, seen in sorted(versions.items()):
        of_entries, full = map(set, zip(*seen, strict=True))
        # A result that lacks the full digest can be compared only by its steps, rules and state checks.
        if len(full - {""}) > 1 or ("" in full and len(of_entries - {""}) > 1):
            edited.append(suite)
    return edited
