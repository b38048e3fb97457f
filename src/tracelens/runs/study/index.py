"""A study's index: a short line for each trial, with its results in brief and what they were made from.

It only saves time. Wherever it is missing, damaged or of another version, the results or the runs are read instead.
"""

import os
import zlib
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Annotated

import msgspec
from msgspec import Meta, Raw, Struct
from msgspec.structs import replace

from tracelens.jsondata import gc_paused
from tracelens.masking import mask, masked
from tracelens.results.check import LAYERS, Status
from tracelens.results.listed import ListedRun, RootSummary, listed
from tracelens.results.result import RunResult
from tracelens.results.summary import RunSummary, Tally
from tracelens.runs.folder.layout import INDEX, RESULTS
from tracelens.runs.study.seal import Seal
from tracelens.suite.schema import Layer
from tracelens.trace import limits

_OPENING = b'{"tracelens_index":1,"writing":"'


class Basis(Struct, array_like=True, frozen=True, gc=False):
    """Everything apart from the run itself that a result depends on, such as the suite and the build of tracelens."""

    build: str
    suite: str
    """Checker.digest_of, which covers the suite's files and its waivers."""
    bundled: str | None
    """The suite's name, if it is a bundled one."""


class _Run(Struct, array_like=True, gc=False):
    summary: RunSummary
    """Without its tallies."""
    tallies: list[int]
    """Their numbers, among all that the index has had so far. Most runs' are alike."""
    layers: Annotated[dict[Layer, Status], Meta(min_length=len(LAYERS))]
    failed: int
    """Like `layers`, it follows from the tallies, but working it out would double the time to list a run."""
    rest: Raw
    """Only the app needs it."""


_Rest = tuple[list[RootSummary], int, str, str, bool]


class IndexedTrial(Struct, array_like=True, gc=False):
    name: str
    basis: Basis
    seal: Seal
    was_judged: bool
    results_so_far: tuple[int, int]
    """The size and the checksum of the results file, up to and with this trial."""
    is_last: bool
    """With it, every trial of the study has been checked."""
    new_tallies: list[Tally]
    runs: list[_Run]

    def summaries(self) -> list[RunSummary]:
        return [run.summary for run in self.runs]

    def listed(self) -> list[ListedRun]:
        """Raises ValueError if that part of the line is damaged."""
        runs = [ListedRun(run.summary, *_decode_rest(run.rest), self.was_judged) for run in self.runs]
        for run in runs:
            for root in run.roots:
                root.flags = [replace(flag, run=run.summary.run, course=run.summary.course) for flag in root.flags]
        return runs


_decode_trials = msgspec.json.Decoder(IndexedTrial).decode_lines
_decode_rest = msgspec.json.Decoder(_Rest).decode


class IndexWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._numbers: dict[Tally, int] = {}
        file.write(b'%b%b"}\n' % (_OPENING, os.urandom(8).hex().encode()))

    def add(
        self, name: str, basis: Basis, seal: Seal, results: list[RunResult], so_far: tuple[int, int], *, last: bool
    ) -> None:
        runs, known = list(map(listed, results)), len(self._numbers)
        brief = list(map(self._in_brief, runs))
        new = list(islice(reversed(self._numbers), len(self._numbers) - known))[::-1]
        was_judged = any(run.was_judged for run in runs)
        line = IndexedTrial(name, basis, seal, was_judged, so_far, last, new, brief)
        self._file.write(msgspec.json.encode(line) + b"\n")
        self._file.flush()

    def _in_brief(self, run: ListedRun) -> _Run:
        whole = run.summary
        numbers = [self._numbers.setdefault(tally, len(self._numbers)) for tally in whole.tallies]
        summary = replace(whole, tallies=[], labels=masked(whole.labels), incomplete=mask(whole.incomplete))
        roots = [replace(root, flags=[replace(flag, run="", course="") for flag in root.flags]) for root in run.roots]
        rest: _Rest = roots, run.calls, run.asked, run.inputs, run.needs_judge
        return _Run(summary, numbers, whole.layers, whole.failed, Raw(msgspec.json.encode(rest)))


class Index:
    """Reads a study's index. The study may still be running, so each `catch_up` goes on from where the last ended."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._first_line, self._read = folder, b"", 0
        self._tallies: list[Tally] = []
        self.trials: dict[str, IndexedTrial] = {}

    def catch_up(self) -> None:
        try:
            with _opened(self._folder / INDEX) as file, gc_paused():
                if (first_line := file.readline(200)) != self._first_line:  # `run` has gone on, and started it afresh
                    self._first_line, self._read, self._tallies, self.trials = first_line, len(first_line), [], {}
                if first_line.startswith(_OPENING):
                    file.seek(self._read)
                    self._add(file.read())
        except (OSError, ValueError, IndexError, RecursionError):
            self._first_line, self.trials = b"", {}

    def _add(self, data: bytes) -> None:
        whole_lines = data.rfind(b"\n") + 1
        self._read += whole_lines
        for trial in _decode_trials(memoryview(data)[:whole_lines]):
            self._tallies += trial.new_tallies
            for run in trial.runs:
                run.summary.tallies = list(map(self._tallies.__getitem__, run.tallies))
                run.summary.layers, run.summary.failed = run.layers, run.failed
            self.trials[trial.name] = trial


def as_saved(folder: Path, *, only_whole: bool) -> list[RunSummary] | None:
    """The summaries of exactly what the study's results file holds. None if that file has to be read for them."""
    (index := Index(folder)).catch_up()
    last = next(reversed(index.trials.values()), None)
    if last is None or (only_whole and not last.is_last):
        return None
    with suppress(OSError), _opened(folder / RESULTS) as file:
        checksum = 0
        while block := file.read(limits.BLOCK):
            checksum = zlib.crc32(block, checksum)
        if (file.tell(), checksum) == last.results_so_far:
            return [summary for trial in index.trials.values() for summary in trial.summaries()]
    return None


def _opened(path: Path) -> IO[bytes]:
    """The folder may be a stranger's: a link could lead anywhere, and a pipe could keep us waiting."""
    if path.is_symlink() or not path.is_file() or path.stat().st_size > limits.MAX_BYTES:
        raise FileNotFoundError(path)
    return path.open("rb")
