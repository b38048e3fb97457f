"""A study's index: a short line for each trial, with its results in brief and what they were made from.

It only saves time. Wherever it is missing, damaged or of another version, the results or the runs are read instead.
"""

import zlib
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from tracelens.errors import TracelensError
from tracelens.files import plain_file, read_bytes, starts_as_before
from tracelens.jsondata import gc_paused
from tracelens.masking import mask, masked
from tracelens.results.jsonform import to_json
from tracelens.results.listed import ListedRun, RootSummary, listed
from tracelens.results.result import RunResult
from tracelens.results.summary import RunSummary, Tally
from tracelens.runs.folder.layout import INDEX, RESULTS
from tracelens.runs.saved import numbered
from tracelens.runs.study.seal import Seal
from tracelens.trace import limits

_FIRST_LINE = b'{"tracelens_index":1}\n'


class Basis(Struct, array_like=True, frozen=True, gc=False):
    """Everything apart from the run itself that a result depends on, such as the suite and the build of tracelens."""

    build: str
    suite: str
    """Checker.digest_of, which covers the suite's files and its waivers."""
    bundled: str | None
    """The suite's name, if it is a bundled one."""


class IndexedTrial(Struct, array_like=True, gc=False):
    name: str
    basis: Basis
    seal: Seal
    results_so_far: tuple[int, int]
    """The size and the checksum of the results file, up to and with this trial."""
    is_last: bool
    """With it, every trial of the study has been checked."""
    runs: list[ListedRun]
    roots: Raw
    """Those of each run. Only the app needs them, and to decode them would double the time to read the index."""
    tallies: list[tuple[int, ...]]
    """Most runs' tallies are alike, so each run has only their numbers, among all that the index has had so far."""
    new_tallies: list[Tally]

    def summaries(self) -> list[RunSummary]:
        return [run.summary for run in self.runs]

    def listed(self) -> list[ListedRun]:
        """Raises ValueError if the roots are damaged. Each flag takes its run's present name."""
        for run, roots in zip(self.runs, _decode_roots(self.roots), strict=True):
            run.roots = roots
            for root in run.roots:
                root.flags = [replace(flag, run=run.summary.run) for flag in root.flags]
        return self.runs


_decode_trials = msgspec.json.Decoder(IndexedTrial).decode_lines
_decode_roots = msgspec.json.Decoder(list[list[RootSummary]]).decode


class ResultsWriter:
    """Writes a study's results file and its index, side by side."""

    def __init__(self, results: IO[bytes], index: IO[bytes]) -> None:
        self._results, self._index, self._lines, self._checksum = results, index, 0, 0
        self._numbers: dict[Tally, int] = {}
        index.write(_FIRST_LINE)

    def add(self, name: str, basis: Basis, seal: Seal, results: list[RunResult], *, last: bool) -> None:
        for result in results:
            self._lines += 1
            line = numbered(to_json(result), self._lines, last=last and result is results[-1]) + b"\n"
            self._results.write(line)
            self._checksum = zlib.crc32(line, self._checksum)
        self._results.flush()
        runs, known = list(map(listed, results)), len(self._numbers)
        numbers = [tuple(map(self._number_of, run.summary.tallies)) for run in runs]
        new = list(islice(reversed(self._numbers), len(self._numbers) - known))[::-1]
        roots = Raw(msgspec.json.encode([run.roots for run in runs]))
        for run in runs:
            summary, run.roots = run.summary, []
            summary.tallies, summary.labels, summary.incomplete = [], masked(summary.labels), mask(summary.incomplete)
        trial = IndexedTrial(name, basis, seal, (self._results.tell(), self._checksum), last, runs, roots, numbers, new)
        self._index.write(msgspec.json.encode(trial) + b"\n")
        self._index.flush()

    def _number_of(self, tally: Tally) -> int:
        return self._numbers.setdefault(tally, len(self._numbers))


def read_index(folder: Path) -> dict[str, IndexedTrial]:
    """The trials by name. The study may still be running, so the last line may not be whole yet."""
    with suppress(TracelensError, ValueError, IndexError, RecursionError), gc_paused():
        data = read_bytes(plain_file(folder / INDEX), limits.MAX_BYTES)
        end = data.rfind(b"\n") + 1 if data.startswith(_FIRST_LINE) else 0
        trials, tallies = _decode_trials(memoryview(data)[len(_FIRST_LINE) : end]), list[Tally]()
        first_with: dict[tuple[int, ...], RunSummary] = {}
        for trial in trials:
            tallies += trial.new_tallies
            for summary, numbers in zip(trial.summaries(), trial.tallies, strict=True):
                if (alike := first_with.setdefault(numbers, summary)) is summary:
                    summary.tallies = [tallies[number] for number in numbers]
                else:  # most runs are like an earlier one, and their figures need not be worked out again
                    summary.tallies, summary.layers, summary.failed = alike.tallies, alike.layers, alike.failed
        return {trial.name: trial for trial in trials}
    return {}


def as_saved(folder: Path, *, only_whole: bool) -> list[RunSummary] | None:
    """The summaries of exactly what the study's results file holds. None if that file has to be read for them."""
    trials = read_index(folder).values()
    last = next(reversed(trials), None)
    if last is None or (only_whole and not last.is_last):
        return None
    with suppress(TracelensError, OSError):
        results, (size, checksum) = plain_file(folder / RESULTS), last.results_so_far
        if results.stat().st_size == size <= limits.MAX_BYTES and starts_as_before(results, size, checksum):
            return [summary for trial in trials for summary in trial.summaries()]
    return None
