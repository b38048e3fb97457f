"""Turns good runs into the text of a suite that they all pass."""

import glob
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from tracelens.authoring.draft import results
from tracelens.authoring.draft.arguments import Explainer
from tracelens.authoring.draft.grouping import Grouper
from tracelens.authoring.draft.inputs import typed_values
from tracelens.authoring.draft.links import find_routes, in_running_order, link
from tracelens.authoring.draft.model import Concessions, Draft, DraftStep
from tracelens.authoring.draft.paging import sign_of_one_page
from tracelens.authoring.draft.recordings import Recording
from tracelens.authoring.draft.render import render
from tracelens.authoring.draft.selectors import Selectors
from tracelens.authoring.subjects import is_incidental
from tracelens.engine.engine import evaluate
from tracelens.errors import SuiteError, TracelensError
from tracelens.evidence.model import Evidence
from tracelens.jsondata import gc_paused
from tracelens.results.check import Check
from tracelens.results.result import RunResult
from tracelens.suite.inputs import resolve_inputs
from tracelens.suite.loading import load_suite
from tracelens.suite.model import Suite
from tracelens.suite.schema import InputType
from tracelens.text import one_line
from tracelens.trace.model import Trace

_MOST_LISTS = 8


class GoodRun(NamedTuple):
    trace: Trace
    inputs: Mapping[str, Any] = {}
    """The inputs that the run brings with it. They win over the command line's."""


class Drafted(NamedTuple):
    text: str
    steps: int
    inputs: dict[str, InputType]
    evaluations: list[RunResult]
    """The results of the runs that it came from. All pass, unless a log is incomplete or its run was cut short."""


def draft_suite(name: str, runs: list[GoodRun], typed: Mapping[str, str] = {}) -> Drafted:
    """Loosens whatever fails one of the good runs, until nothing does."""
    with gc_paused():
        drafter = _Drafter(name, runs, typed)
        while (drafted := drafter.attempt()) is None:
            pass
        return drafted


class _Drafter:
    def __init__(self, name: str, runs: list[GoodRun], typed: Mapping[str, str]) -> None:
        traces = [run.trace for run in runs]
        if not any(call.status == "ok" and not call.is_housekeeping for trace in traces for call in trace.calls):
            raise TracelensError(f"{traces[0].run}: no tool call succeeded, so there is nothing to draft steps from")
        given = typed_values(typed, traces)
        self._name, self._runs, self._typed = name, runs, typed
        self._recordings = [Recording(run.trace, {**given, **run.inputs}) for run in runs]
        self._selectors = Selectors(self._recordings)
        self._concessions = Concessions()

    def attempt(self) -> Drafted | None:
        """Drafts a suite and checks the good runs against it. None if that led to a concession."""
        conceded = len(self._concessions)
        steps = Grouper(self._recordings, self._selectors, self._concessions).steps()
        if len(self._concessions) > conceded:
            return None
        draft = self._build(in_running_order(steps))
        text, inputs = render(draft, self._selectors.inputs.types)
        suite, by_id = _load(text), {step.id: step for step in draft.steps}
        try:
            # A gap in a log, or an early end, would hide what the rest of it shows.
            trials = [self._evaluate(suite, run, replace(run.trace, gaps=[], failure=None)) for run in self._runs]
        except SuiteError:  # an input that a step goes by is no list in some run, or a row of it lacks a field
            if not (over_inputs := [step for step in steps if step.table and not step.table.source.step]):
                raise
            self._concessions.unlist(sample for step in over_inputs for sample in step.samples)
            return None
        for trial in trials:
            for check in trial.checks:
                if check.is_root or check.status == "undecided":
                    self._concede(check, trial, by_id.get(check.origin.id))
        if len(self._concessions) > conceded:
            return None
        if failed := next((trial for trial in trials if trial.roots), None):
            run, root = failed.trace.run, failed.roots[0]
            raise TracelensError(f"{run}: could not draft a suite that it passes: {root.id}: {root.message}")
        evaluations = [
            self._evaluate(suite, run, run.trace) if run.trace.gaps or run.trace.failure else trial
            for run, trial in zip(self._runs, trials, strict=True)
        ]
        return Drafted(text, len(draft.steps), inputs, evaluations)

    def _evaluate(self, suite: Suite, run: GoodRun, trace: Trace) -> RunResult:
        return evaluate(trace, suite, Evidence(inputs=resolve_inputs(suite, self._typed, run.inputs)))

    def _concede(self, check: Check, trial: RunResult, step: DraftStep | None) -> None:
        concessions = self._concessions
        if not check.is_root and not any(found.path for found in check.differences):
            # A list or a condition that cannot be worked out for a good run is of no use.
            if step and step.table and not check.calls and all(call.result_known for call in trial.trace.calls):
                concessions.unlist(step.samples)
        elif step is None:
            tools = {self._selectors.tool_of(trial.trace.calls[index]) for index in check.calls}
            concessions.loose_tools |= tools & concessions.repeated_tools
            concessions.repeated_tools |= tools
        elif not step.ignores_failures and any(trial.trace.calls[index].status != "ok" for index in check.calls):
            concessions.failing_tools.add(step.tool)
        elif wrong := step.args.keys() & {found.path[0] for found in check.differences if found.path}:
            concessions.open_arguments.update((step.id, name) for name in wrong)
        elif check.kind == "order" and (step.after or set(step.needs) - step.uses):
            concessions.unordered_steps.add(step.id)
        elif (step.table or step.is_page) and not concessions.is_unlisted(step.samples[0]):
            concessions.unlist(step.samples)
        else:
            concessions.loose_tools.add(step.tool)

    def _build(self, steps: list[DraftStep]) -> Draft:
        tables = [step.table for step in steps if step.table]
        listings = {table.source.step for table in tables}
        listing_tools = {table.source.step.tool for table in tables if table.source.step and table.is_of_all_calls}
        over_lists = [step for step in steps if step.table and not step.is_page][:_MOST_LISTS]
        place = {step: n for n, step in enumerate(steps)}
        for n, step in enumerate(steps):
            likely = set() if step.is_vague else {*results.likely_steps(step.samples), *over_lists}
            # The earliest first: a readback holds the same values, but is not where they come from.
            earlier = sorted((one for one in likely if place[one] < n and not one.is_page), key=place.__getitem__)
            self._fill_in(step, [other for other in earlier if results.can_feed(other, step.samples)])
            if (step in listings or step.tool in listing_tools) and step.tool != "shell":
                # Steps that go by a listing would follow it, however it had been narrowed or cut short.
                named = step.args.keys() | step.where.keys()
                step.is_exact = all(one.call.args.keys() <= named for one in step.samples)
                step.one_page_sign = sign_of_one_page(step)
        link(steps, self._concessions.unordered_steps)
        routes = find_routes(steps, self._recordings)
        lets = {name: raw for step in steps for name, raw in step.lets.items()}
        steps = _without_incidental_tools(steps, self._concessions.repeated_tools)
        tool_of, runs = self._selectors.tool_of, self._recordings
        used = {tool_of(call) for run in runs for call in run.trace.calls if not call.is_housekeeping}
        writes = {tool_of(call) for run in runs for call in run.flow.calls if run.flow.effects[call.index] != "read"}
        allow = used - {step.tool for step in steps}
        return Draft(self._name, len(self._runs), steps, _as_globs(allow), _as_globs(writes), routes, lets)

    def _fill_in(self, step: DraftStep, earlier: list[DraftStep]) -> None:
        Explainer(step, earlier, self._selectors).add_arguments(self._concessions)
        step.ignores_failures = step.tool in self._concessions.failing_tools
        is_one_command = step.tool == "shell" and not step.has_items and not step.takes_the_rest
        said = step.samples[0].call.args.get("description")
        if is_one_command and type(said) is str and not self._selectors.secrets.are_in(said):
            step.description = one_line(said, 90)


def _as_globs(tools: set[str]) -> list[str]:
    return sorted(map(glob.escape, tools))


def _without_incidental_tools(steps: list[DraftStep], keep: set[str]) -> list[DraftStep]:
    """A tool that good runs use as they please needs no steps: it is merely allowed."""
    built_on = {other for step in steps for other in (*step.needs, step.table and step.table.source.step)}

    def is_incidental_step(step: DraftStep) -> bool:
        run, call, *_ = step.samples[0]
        if step.is_vague and step.most is None and not step.args and not step.where:
            return True
        is_a_look = not step.may_write and call.index not in run.flow.reads_back
        is_a_thought = bool(call.args) and all(is_incidental(call, name) for name in call.args)
        return is_a_look and step not in built_on and (not step.least or is_a_thought)

    kept = keep | {step.tool for step in steps if not is_incidental_step(step)}
    for step in steps:
        step.after = [other for other in step.after if other.tool in kept]
    return [step for step in steps if step.tool in kept]


def _load(text: str) -> Suite:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "suite.yaml")
        path.write_text(text, encoding="utf-8")
        return load_suite(path)
