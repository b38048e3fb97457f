"""Capturing a run: a log that exists, or what a harness prints, frozen with its evidence."""

import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tracelens.errors import LogError, TracelensError
from tracelens.evidence.credentials import credential_in, redact
from tracelens.evidence.folder.layout import LOG_FOLDER
from tracelens.evidence.folder.manifest import HarnessExit, Manifest
from tracelens.evidence.folder.writing import Draft, drafting
from tracelens.evidence.gather import EvidenceOptions, Gatherer
from tracelens.evidence.model import Evidence, Snapshot, Truth
from tracelens.evidence.runs import Run, labels_of
from tracelens.evidence.timing import run_end
from tracelens.suite.expressions import Unavailable
from tracelens.suite.inputs import resolve_inputs
from tracelens.suite.model import Suite
from tracelens.trace.model import Trace
from tracelens.trace.readers import read_traces
from tracelens.trace.source import STDIN

_PRINTED_LOG = "stdout.jsonl"
_GRACE_SECONDS = 5
_POLL_SECONDS = 0.02
_BLOCK = 2**22


@dataclass
class Captured:
    manifest: Manifest
    evidence: Evidence
    trace: Trace | None
    """None if the harness printed no log."""
    lacking: list[str] = field(default_factory=list)
    """Why each piece of evidence that was asked for is not in the folder."""
    notes: list[str] = field(default_factory=list)
    interrupted: bool = False


class Capture:
    """Whatever can be refused is refused before a harness is started, since running one costs time and money."""

    def __init__(self, target: Path, suite: Suite, options: EvidenceOptions, labels: dict[str, str]) -> None:
        self._target, self._suite, self._options, self._labels = target, suite, options, labels
        self._gatherer = Gatherer(options)

    def of_log(self, log: Path) -> Captured:
        self._check_database(must_exist=True)
        with drafting(self._target) as draft:
            if log == STDIN or log.is_fifo():
                with nullcontext(sys.stdin.buffer) if log == STDIN else log.open("rb") as pipe:
                    log = draft.log_file(_PRINTED_LOG)
                    with log.open("wb") as copy:
                        shutil.copyfileobj(pipe, copy)
                draft.holds_only_copy = log.stat().st_size > 0
            trace = _only_run(log)
            if not draft.holds_only_copy:
                draft.copy_log(log, trace.side_files)
            return self._freeze(draft, trace, None)

    def of_command(self, command: Sequence[str]) -> Captured:
        resolve_inputs(self._suite, self._options.inputs, {})
        if self._options.truth_file:
            Gatherer(self._options).live_truth(self._suite, {})
        self._check_database(must_exist=False)
        with drafting(self._target) as draft, _on_interrupt(signal.default_int_handler):
            log = draft.log_file(_PRINTED_LOG)
            harness = _run(command, log, draft)
            trace, unread = None, []
            try:
                trace = _only_run(log)
            except LogError as error:
                unread = [f"what {harness.program} printed is kept, but{str(error).removeprefix(f'{log}:')}"]
            captured = self._freeze(draft, trace, harness)
            captured.notes += unread
            return captured

    def _check_database(self, must_exist: bool) -> None:
        if self._options.database is not None:
            from tracelens.evidence.state.readonly import check_database

            check_database(self._options.database, must_exist)

    def _freeze(self, draft: Draft, trace: Trace | None, harness: HarnessExit | None) -> Captured:
        suite, interrupted = self._suite, bool(harness and harness.interrupted)
        if trace:
            inputs = self._gatherer.inputs(Run(path=draft.path, trace=trace, labels={}), suite)
        else:
            inputs = resolve_inputs(suite, self._options.inputs, {})
        state: Snapshot | None = None
        truth: Truth | None = None
        try:
            if not interrupted:
                state = self._gatherer.live_state(suite, inputs)  # first: it is quick, and the next run will change it
                truth = self._gatherer.live_truth(suite, inputs)
        except KeyboardInterrupt:
            if not draft.holds_only_copy:
                raise
            interrupted = True
        if truth and (file := self._options.truth_file) and file.is_file():
            truth = replace(truth, taken_at=file.stat().st_mtime)
        labels = (labels_of(trace) if trace else {}) | self._labels
        manifest = draft.freeze(suite, inputs, labels, truth, state, harness)
        draft.sync()
        ended_at = harness.ended_at.timestamp() if harness else run_end(trace) if trace else None
        evidence = Evidence(inputs=inputs, run_ended_at=ended_at)
        if truth and manifest.truth and manifest.truth.error is None:
            evidence.truth, evidence.truth_at, evidence.truth_source = truth.value, truth.taken_at, truth.source
        captured = Captured(manifest, evidence, trace, _lacking(manifest, suite, evidence), interrupted=interrupted)
        captured.notes = [f"the input {name} holds a credential, so it was not stored" for name in manifest.withheld]
        if credential := _credential_in_log(draft):
            captured.notes.append(f"the log is kept untouched, and it holds {credential}; take care if you share it")
        if suite.state and self._options.database is None:
            captured.notes.append("no --db was given, so the suite's state checks will be undecided")
        return captured


def _lacking(manifest: Manifest, suite: Suite, evidence: Evidence) -> list[str]:
    scope: dict[str, Any] = {"inputs": evidence.inputs, "truth": evidence.truth}
    left_out = set()
    for query in suite.state:
        with suppress(Unavailable, TracelensError):
            left_out |= set() if query.when.bind(scope) else {query.id}
    failed: dict[str, list[str]] = {}
    for entry in manifest.state.queries if manifest.state else []:
        if entry.error and entry.id not in left_out:
            failed.setdefault(entry.error, []).append(entry.id)
    truth = [manifest.truth.error] if manifest.truth and manifest.truth.error else []
    return truth + [f"{', '.join(ids)}: {error}" for error, ids in failed.items()]


def _credential_in_log(draft: Draft) -> str | None:
    for path in filter(Path.is_file, (draft.path / LOG_FOLDER).rglob("*")):
        with path.open(encoding="utf-8", errors="replace") as file:
            while block := file.read(_BLOCK):
                if credential := credential_in(block + file.readline(_BLOCK)):
                    return credential
    return None


def _only_run(log: Path) -> Trace:
    trace, *others = read_traces(log)
    if others:
        raise LogError(f"{log}: it holds {len(others) + 1:,} runs, and a run folder holds one")
    return trace


def _run(command: Sequence[str], log: Path, draft: Draft) -> HarnessExit:
    """The harness writes straight to the file, so nothing that it printed is lost if either process dies."""
    # `KEY=secret program` is a shell's syntax. Here its first word would be taken for the program.
    program = redact(Path(command[0].partition("=")[0].partition(" ")[0]).name)
    # An interrupt is only noted here. Raised while the harness starts, it would leave the harness running.
    interrupts: list[int] = []
    with _on_interrupt(lambda number, _: interrupts.append(number)), log.open("wb") as output:
        try:
            process = subprocess.Popen(command, stdout=output)
        except OSError as error:
            raise TracelensError(f"{program}: could not be started: {error.strerror}") from None
        draft.holds_only_copy = True
        while process.poll() is None and not interrupts:
            time.sleep(_POLL_SECONDS)
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)
        process.kill()
        return HarnessExit(program, process.wait(), bool(interrupts), datetime.now(UTC))


@contextmanager
def _on_interrupt(handler: Callable[[int, Any], object]) -> Iterator[None]:
    """A closed terminal or a CI timeout must leave the log, as Ctrl-C does. A signal that nohup ignores stays so."""
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before = {one: signal.signal(one, handler) for one in numbers if signal.getsignal(one) != signal.SIG_IGN}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
