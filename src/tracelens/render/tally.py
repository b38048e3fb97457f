"""The running totals of a `check`. They do not grow with the number of runs."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from tracelens.analysis.figures import is_simulated
from tracelens.engine.waivers import has_local_waivers
from tracelens.render.story import SYMBOLS, undecided_by_cause
from tracelens.render.styled import Line, indented, role_of
from tracelens.render.tables import grid
from tracelens.results.result import Evaluation, Status
from tracelens.suite.schema import Layer
from tracelens.text import one_line, plural

MOST_RUNS_KEPT = 30
_MOST_CAUSES_KEPT, _COMMONEST = 1000, 5
_VERDICTS: dict[Status, str] = {"fail": "failed", "undecided": "undecided", "pass": "passed"}


class Brief(Struct):
    run: str
    verdict: Status
    layers: dict[Layer, Status]
    roots: dict[str, str]
    """The first message of each pattern."""
    causes: list[str]
    simulated: bool
    waived: bool
    waived_locally: bool
    """By waivers in the user's own settings, which another machine lacks."""


def brief_of(evaluation: Evaluation) -> Brief:
    roots: dict[str, str] = {}
    for group in evaluation.groups:
        roots.setdefault(group.roots[0].pattern, group.roots[0].message)
    causes = list(undecided_by_cause(evaluation))[:_COMMONEST]
    waived = bool(evaluation.counts["waived"])
    return Brief(
        evaluation.trace.run,
        evaluation.verdict,
        evaluation.layers,
        roots,
        causes,
        is_simulated(evaluation.labels),
        waived,
        waived and has_local_waivers(evaluation.suite),
    )


class BatchTally:
    def __init__(self) -> None:
        self.runs = self.simulated = self.waived = self.waived_locally = self.outcome_passed_but_flagged = 0
        self.verdicts, self.roots, self.causes = Counter[Status](), Counter[str](), Counter[str]()
        self.examples: dict[str, tuple[str, str]] = {}
        """A run and a message for each of the roots."""
        self.not_passed: list[Brief] = []

    def add(self, run: Brief) -> None:
        self.runs += 1
        self.simulated += run.simulated
        self.waived += run.waived
        self.waived_locally += run.waived_locally
        self.outcome_passed_but_flagged += run.layers["outcome"] == "pass" and run.verdict == "fail"
        self.verdicts[run.verdict] += 1
        self.roots.update(run.roots.keys())
        self.causes.update(one for one in run.causes if one in self.causes or len(self.causes) < _MOST_CAUSES_KEPT)
        for pattern, message in run.roots.items():
            self.examples.setdefault(pattern, (run.run, message))
        if run.verdict != "pass" and len(self.not_passed) < MOST_RUNS_KEPT:
            self.not_passed.append(run)

    @property
    def verdict(self) -> Status:
        return next((verdict for verdict in _VERDICTS if self.verdicts[verdict]), "pass")

    def verdict_counts(self) -> list[str]:
        return [f"{self.verdicts[verdict]:,} {word}" for verdict, word in _VERDICTS.items() if self.verdicts[verdict]]

    def remarks(self) -> Iterator[str]:
        if self.outcome_passed_but_flagged:
            yield f"{self.outcome_passed_but_flagged:,} passed the outcome layer, yet failed another check"
        if self.waived:
            local = f" ({self.waived_locally:,} by waivers on this machine only)" if self.waived_locally else ""
            yield f"{self.waived:,} had failures that are waived{local}"

    def closing(self, unchecked: int) -> list[Line]:
        head: Line = [(plural(self.runs, "run"), "strong")]
        if self.simulated:
            head.append((f" ({'all' if self.simulated == self.runs else f'{self.simulated:,}'} simulated)", "waived"))
        seen = [verdict for verdict in _VERDICTS if self.verdicts[verdict]]
        for verdict, text in zip(seen, self.verdict_counts(), strict=True):
            head.append((f"   {SYMBOLS[verdict]} {text}", role_of(verdict)))
        if unchecked:
            head.append((f"   ! {unchecked:,} could not be checked", "bad"))
        lines = [head]
        lines += [[(f"  {remark}", "text")] for remark in self.remarks()]
        for title, counts in (("commonest likely roots", self.roots), ("undecided because", self.causes)):
            lines += [[(f"  {title}, in runs", "muted")]] if counts else []
            commonest = counts.most_common(_COMMONEST)
            rows = [[[(f"{runs:,}", "strong")], [(one_line(name, 200), "text")]] for name, runs in commonest]
            lines += indented(grid(rows, right=[0]), "    ")
        return lines
