"""Capturing a run: a log that exists, or what a harness prints, frozen with its evidence."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from tracelens.errors import LogError, TracelensError
from tracelens.evidence.model import Evidence, Taken
from tracelens.evidence.state.queries import bound_names
from tracelens.evidence.timing import run_end
from tracelens.jsondata import fingerprint
from tracelens.runs.folder.harness import on_interrupt, run_harness
from tracelens.runs.folder.layout import EXPORTED_LOG, PRINTED_LOG
from tracelens.runs.folder.manifest import HarnessExit, Manifest, TruthEntry
from tracelens.runs.folder.writing import Draft, drafting
from tracelens.runs.gather import EvidenceOptions, Gatherer, inputs_of
from tracelens.runs.sources import labels_of
from tracelens.suite.expressions import Unavailable, Unknown
from tracelens.suite.inputs import resolve_inputs
from tracelens.suite.model import Suite
from tracelens.trace.logs.source import STDIN
from tracelens.trace.model import Trace
from tracelens.trace.readers import read_traces

_NO_SPANS = (
    "exported no spans. It must use an OTLP/HTTP exporter, leave that exporter's endpoint to the environment, "
    "and flush it before it exits"
)


class Captured(Struct):
    manifest: Manifest
    evidence: Evidence
    traces: list[Trace]
    """Empty if the harness printed no log."""
    lacking: list[str]
    """Why each piece of evidence that was asked for is not in the folder."""
    notes: list[str]
    interrupted: bool


class Capture:
    """Captures one run.

    It checks the suite, inputs and folder before starting a harness, which costs time and money.
    """

    def __init__(self, target: Path, suite: Suite, options: EvidenceOptions, labels: dict[str, str]) -> None:
        self._target, self._suite, self._options, self._labels = target, suite, options, labels
        self._gatherer = Gatherer(options)

    def of_log(self, log: Path) -> Captured:
        self._check_database(must_exist=True)
        with drafting(self._target) as draft, on_interrupt():
            if log == STDIN or log.is_fifo():
                traces = read_traces(_drain(log, draft))
            else:
                traces = read_traces(log)
                draft.copy_log(log, [name for trace in traces for name in trace.side_files])
            return self._freeze(draft, traces, None)

    def of_command(self, command: Sequence[str], *, otlp: bool = False) -> Captured:
        """The log is what the command prints or, with `otlp`, the spans that it exports."""
        inputs = resolve_inputs(self._suite, self._options.inputs, {})
        self._check_database(must_exist=False)
        with drafting(self._target) as draft, on_interrupt():
            before = self._take(inputs)
            log = draft.log_file(EXPORTED_LOG if otlp else PRINTED_LOG)
            harness = run_harness(command, log, started=draft.keep, otlp=otlp)
            traces, unread = [], []
            try:
                traces = read_traces(log)
            except LogError as error:
                given, fault = "exported" if otlp else "printed", str(error).removeprefix(f"{log}:")
                unread = [f"what {harness.program} {given} is kept, but{fault}"]
                if otlp and not log.stat().st_size:
                    unread = [f"{harness.program} {_NO_SPANS}"]
            captured = self._freeze(draft, traces, harness, before)
            captured.notes += unread
            return captured

    def _check_database(self, must_exist: bool) -> None:
        if self._options.database is not None:
            from tracelens.evidence.state.readonly import check_database

            check_database(self._options.database, must_exist)

    def _freeze(
        self, draft: Draft, traces: list[Trace], harness: HarnessExit | None, before: Taken | None = None
    ) -> Captured:
        suite, inputs, interrupted = self._suite, self._inputs(traces), bool(harness and harness.interrupted)
        after = Taken()
        try:
            if not interrupted:
                after = self._take(inputs)
        except KeyboardInterrupt:
            if not draft.is_kept:
                raise
            interrupted = True
        labels = _common([labels_of(trace) for trace in traces]) | self._labels
        manifest = draft.freeze(suite, inputs, labels, after.truth, after.state, harness, before)
        draft.sync()
        ends = [harness.ended_at.timestamp()] if harness else map(run_end, traces)
        evidence = Evidence(inputs=inputs, run_ended_at=max(filter(None, ends), default=None))
        truth, entry = after.truth, manifest.truth
        if before and suite.truth_at == "before":
            truth, entry = before.truth, manifest.truth_before
        if truth and entry and entry.error is None:
            evidence = evidence.with_truth(truth)
        if suite.state and self._options.database is None:
            draft.notes.append("no --db was given, so the suite's state checks will be undecided")
        lacking = _lacking(manifest, entry, suite, evidence)
        return Captured(manifest, evidence, traces, lacking, draft.notes, interrupted)

    def _inputs(self, traces: list[Trace]) -> dict[str, Any]:
        """Those that all of the log's runs share. The rest stay in the log."""
        suite, options = self._suite, self._options
        each = [inputs_of(trace, None, suite, options.inputs) for trace in traces]
        shared = _common(each or [resolve_inputs(suite, options.inputs, {})])
        needed = [*suite.inputs, *options.inputs] if suite.truth_script and not options.truth else []
        if options.database is not None:
            needed += [name for query in suite.state for name in bound_names(query.spec.query)]
        for name in needed:
            if name not in shared and any(name in inputs for inputs in each):
                raise TracelensError(
                    f"the log's {len(traces):,} runs differ in the input '{name}', and a run folder holds one truth "
                    "and one state; capture them one by one (`tracelens trace LOG --json` prints each as a line)"
                )
        return shared

    def _take(self, inputs: dict[str, Any]) -> Taken:
        taken, file = self._gatherer.take(self._suite, inputs, self._options), self._options.truth
        if taken.truth and isinstance(file, Path) and file.is_file():
            taken.truth.taken_at = file.stat().st_mtime
        return taken


def _drain(pipe: Path, draft: Draft) -> Path:
    """A pipe can be read only once, so it is saved before it is parsed."""
    log = draft.log_file(PRINTED_LOG)
    with nullcontext(sys.stdin.buffer) if pipe == STDIN else pipe.open("rb") as source, log.open("wb", 0) as copy:
        if source.peek(1):  # type: ignore[union-attr]
            draft.keep()
        while block := source.read1():  # type: ignore[union-attr]
            copy.write(block)
    return log


def _common(mappings: list[dict[str, Any]]) -> dict[str, Any]:
    def spelling(value: Any) -> bytes:
        return fingerprint(value.reason if isinstance(value, Unknown) else value)

    first, *others = mappings or [{}]
    return {
        name: value
        for name, value in first.items()
        if all(name in other and spelling(other[name]) == spelling(value) for other in others)
    }


def _lacking(manifest: Manifest, truth: TruthEntry | None, suite: Suite, evidence: Evidence) -> list[str]:
    """A query that its `when` leaves out may fail, and nothing is lacking."""
    left_out = set()
    for query in suite.state:
        with suppress(Unavailable, TracelensError):
            if not query.when.bind({"inputs": evidence.inputs, "truth": evidence.truth}):
                left_out.add(query.id)
    failed: dict[str, list[str]] = {}
    for entry in manifest.state.queries if manifest.state else []:
        if entry.error and entry.id not in left_out:
            failed.setdefault(entry.error, []).append(entry.id)
    no_truth = [truth.error] if truth and truth.error else []
    return no_truth + [f"{', '.join(ids)}: {error}" for error, ids in failed.items()]
