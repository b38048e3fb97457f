"""What reports and comparisons keep of a run. Its size follows the suite's, and not the run's."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePath

from msgspec import Struct, field

from tracelens.results.record import FAMILY_OF_KIND, CheckRecord, ErrorCounts, Family, RunRecord, run_record
from tracelens.results.result import LAYERS, Evaluation, Kind, Status
from tracelens.suite.references import ALLOWLIST_ID, REDUNDANCY_ID
from tracelens.suite.schema import Layer
from tracelens.text import clip
from tracelens.trace.model import Usage

_STEP_KINDS: frozenset[Kind] = frozenset({"presence", "arguments", "execution", "order", "count", "scope"})
_KIND_OF_ENDING: dict[str, Kind] = {kind: kind for kind in _STEP_KINDS}
_KIND_OF_ENDING |= {ALLOWLIST_ID: "allowlist", REDUNDANCY_ID: "redundancy"}
_POSITION = re.compile(r"#\d+$")
_ENTRY = re.compile(r"[^.\[]*")


class Tally(Struct, frozen=True, gc=False):
    """A run's checks of one pattern, such as usage.presence for every copy of the step."""

    pattern: str
    layer: Layer
    critical: bool = False
    passed: int = 0
    waived: int = 0
    undecided: int = 0
    failed: int = 0
    roots: int = 0
    """Among the failed."""
    groups: int = 0
    """The roots, when the same one in many copies of the step counts once."""
    family: Family | None = None
    follows: tuple[str, ...] = ()
    """The patterns of the failures' roots."""
    message: str = ""
    """Of a root, or else of a failure."""
    doubt: str = ""
    """Why one is undecided."""


class RunSummary(Struct, kw_only=True):
    run: str
    source: str = ""
    key: str = ""
    content: str = ""
    suite: str
    suite_digest: str = ""
    labels: dict[str, str] = {}
    tallies: list[Tally]
    unlisted: dict[Layer, Status] = {}
    """The verdicts that a saved result gives without listing the checks behind them."""
    flags: list[tuple[str, str, str]] = []
    """Each root's pattern, id and evidence digest, to find reviewers' tags by."""
    incomplete: str = ""
    """Why, if the log is."""
    tool_errors: dict[str, ErrorCounts] = {}
    usage: Usage = field(default_factory=Usage)
    duration: float | None = None

    def label(self, name: str) -> str:
        """Every run also has the labels `suite` and `file`."""
        if name in self.labels:
            return self.labels[name]
        if name == "file" and self.source:
            return PurePath(_POSITION.sub("", self.source)).name
        return self.suite if name == "suite" else "(none)"

    @property
    def failed(self) -> int:
        return sum(tally.failed for tally in self.tallies)

    @property
    def fails(self) -> bool:
        return "fail" in self.layers.values()

    @property
    def undecided(self) -> int:
        return sum(tally.undecided for tally in self.tallies)

    @property
    def score(self) -> float | None:
        """The share of its decided checks that did not fail. None if most of its checks are undecided."""
        good = sum(tally.passed + tally.waived for tally in self.tallies)
        return good / decided if (decided := good + self.failed) > self.undecided and not self.unlisted else None

    @property
    def layers(self) -> dict[Layer, Status]:
        layers: dict[Layer, Status] = dict.fromkeys(LAYERS, "n/a")
        for tally in self.tallies:
            so_far = layers[tally.layer]
            if tally.failed:
                layers[tally.layer] = "fail"
            elif tally.undecided and so_far != "fail":
                layers[tally.layer] = "undecided"
            elif (tally.passed or tally.waived) and so_far == "n/a":
                layers[tally.layer] = "pass"
        return layers | self.unlisted


def summarise(evaluation: Evaluation, source: str) -> RunSummary:
    """By way of the saved form, so that saved results cannot give other figures than their runs."""
    return summarise_record(run_record(evaluation, source))


def summarise_record(record: RunRecord) -> RunSummary:
    by_pattern, failed_pattern = defaultdict(list), {}
    checks = [*record.checks, *_unlisted_roots(record)]
    for check in checks:
        by_pattern[pattern := _pattern(check)].append(check)
        if check.status == "fail":
            failed_pattern[check.id] = pattern
    tallies = [shared(_tally(pattern, alike, failed_pattern)) for pattern, alike in by_pattern.items()]
    summary = RunSummary(
        run=record.run,
        source=record.source,
        key=record.key,
        content=record.content,
        suite=record.suite,
        suite_digest=record.suite_digest,
        labels=record.labels,
        tallies=tallies,
        flags=[(failed_pattern[check.id], check.id, check.evidence) for check in checks if _is_root(check)],
        incomplete=clip(record.incomplete[0], 240) if record.incomplete else "",
        tool_errors=record.tool_errors,
        usage=record.usage,
        duration=record.duration,
    )
    listed = summary.layers
    summary.unlisted = {
        layer: status for layer, status in record.layers.items() if listed[layer] not in (status, "fail")
    }
    return summary


def _unlisted_roots(record: RunRecord) -> Iterator[CheckRecord]:
    """People cut `checks` down to keep saved results small. What failed must not be lost with them."""
    listed = {check.id for check in record.checks} if record.roots else ()
    failing = [layer for layer in LAYERS if record.layers.get(layer) == "fail"]
    for root in record.roots:
        if root not in listed:
            kind = _KIND_OF_ENDING.get(root.rpartition(".")[2], "rule")
            yield CheckRecord(root, kind, (failing or LAYERS)[-1], "fail", "", [], [root])


@lru_cache(maxsize=4096)
def shared(tally: Tally) -> Tally:
    """Most runs' tallies are alike, so one copy serves them all."""
    return tally


def entry_of(name: str) -> str:
    """The step, rule or state check that a pattern or a check's id belongs to."""
    return _ENTRY.match(name)[0]  # type: ignore[index]  # it matches any text


def _pattern(check: CheckRecord) -> str:
    return f"{entry_of(check.id)}.{check.kind}" if check.kind in _STEP_KINDS else entry_of(check.id)


def _is_root(check: CheckRecord) -> bool:
    return check.status == "fail" and check.id in check.roots


def _tally(pattern: str, checks: list[CheckRecord], failed_pattern: dict[str, str]) -> Tally:
    first = checks[0]
    if all(check.status == "pass" for check in checks):
        return Tally(pattern, first.layer, first.critical, len(checks))
    counts = Counter(check.status for check in checks)
    failed = [check for check in checks if check.status == "fail"]
    roots = [check for check in failed if _is_root(check)]
    return Tally(
        pattern,
        first.layer,
        first.critical,
        counts["pass"],
        counts["waived"],
        counts["undecided"],
        len(failed),
        len(roots),
        len({root.group or root.id for root in roots}),
        (roots[0].family or FAMILY_OF_KIND[first.kind]) if roots else None,
        tuple(sorted({failed_pattern.get(root, root) for check in failed for root in check.roots})),
        clip((roots or failed)[0].message, 240) if failed else "",
        next((clip(check.message, 240) for check in checks if check.status == "undecided"), ""),
    )
