"""The running totals of a `check`. They do not grow with the number of runs."""

from collections import Counter
from collections.abc import Iterator

from tracelens.analysis.figures import is_simulated
from tracelens.render.styled import STATUS, STATUS_WORDS, Line, indented, spaced
from tracelens.render.tables import grid
from tracelens.results.check import Status
from tracelens.results.summary import RunSummary
from tracelens.text import one_line, plural

MOST_RUNS_KEPT = 30
_MOST_CAUSES_KEPT, _COMMONEST = 1000, 5
_WORST_FIRST: tuple[Status, ...] = ("fail", "undecided", "pass")


class BatchTally:
    def __init__(self) -> None:
        self.runs = self.simulated = self.waived = self.waived_locally = self.outcome_passed_but_flagged = 0
        self.verdicts, self.roots, self.causes = Counter[Status](), Counter[str](), Counter[str]()
        self.examples: dict[str, tuple[str, str]] = {}
        """A run and a message for each of the roots."""
        self.not_passed: list[RunSummary] = []

    def add(self, run: RunSummary) -> None:
        self.runs += 1
        self.simulated += is_simulated(run.labels)
        self.waived += bool(run.waived)
        self.waived_locally += run.waived_locally
        self.outcome_passed_but_flagged += run.layers["outcome"] == "pass" and run.verdict == "fail"
        self.verdicts[run.verdict] += 1
        self.roots.update(run.roots.keys())
        self.causes.update(
            one for one in run.doubts[:_COMMONEST] if one in self.causes or len(self.causes) < _MOST_CAUSES_KEPT
        )
        for pattern, message in run.roots.items():
            self.examples.setdefault(pattern, (run.run, message))
        if run.verdict != "pass" and len(self.not_passed) < MOST_RUNS_KEPT:
            self.not_passed.append(run)

    @property
    def verdict(self) -> Status:
        return next(iter(self.verdict_counts()), "pass")

    def verdict_counts(self) -> dict[Status, str]:
        return {one: f"{self.verdicts[one]:,} {STATUS_WORDS[one]}" for one in _WORST_FIRST if self.verdicts[one]}

    def remarks(self) -> Iterator[str]:
        if self.outcome_passed_but_flagged:
            yield f"{self.outcome_passed_but_flagged:,} passed the outcome layer, yet failed another check"
        if self.waived:
            local = f" ({self.waived_locally:,} by waivers on this machine only)" if self.waived_locally else ""
            yield f"{self.waived:,} had failures that are waived{local}"

    def closing(self, unchecked: int, passed_over: int = 0) -> list[Line]:
        head: Line = [(plural(self.runs, "run"), "strong")]
        if self.simulated:
            head.append((f" ({'all' if self.simulated == self.runs else f'{self.simulated:,}'} simulated)", "waived"))
        for one, text in self.verdict_counts().items():
            head += [("   ", "text"), spaced(STATUS[one], text)]
        if unchecked:
            head.append((f"   ! {unchecked:,} could not be checked", "bad"))
        if passed_over:
            head.append((f"   {plural(passed_over, 'other file')} passed over", "muted"))
        lines = [head, *([(f"  {remark}", "text")] for remark in self.remarks())]
        for title, counts in (("commonest likely roots", self.roots), ("undecided because", self.causes)):
            lines += [[(f"  {title}, in runs", "muted")]] if counts else []
            commonest = counts.most_common(_COMMONEST)
            rows = [[[(f"{runs:,}", "strong")], [(one_line(name, 200), "text")]] for name, runs in commonest]
            lines += indented(grid(rows, right=[0]), "    ")
        return lines
