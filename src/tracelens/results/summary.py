"""A small summary of a run's result, which is all that tallies, lists, reports and comparisons keep in memory."""

import re
from collections import Counter
from functools import cached_property, lru_cache
from operator import attrgetter
from pathlib import PurePath

from msgspec import Struct

from tracelens.groups import grouped
from tracelens.results.check import Check, Family, Status
from tracelens.results.result import Heading, RunResult, layers_of, verdict_of
from tracelens.suite.schema import Layer
from tracelens.text import clip

_POSITION = re.compile(r"#\d+$")
_MESSAGE_WIDTH = 240


class Tally(Struct, frozen=True, gc=False):
    """A run's checks of one pattern, such as usage.presence for every copy of the step."""

    pattern: str
    layer: Layer
    critical: bool = False
    passed: int = 0
    waived: int = 0
    undecided: int = 0
    """Without those that could at worst have warned."""
    failed: int = 0
    roots: int = 0
    """How many of the failed checks are roots."""
    groups: int = 0
    """The roots, when the same one in many copies of the step counts once."""
    family: Family | None = None
    follows: tuple[str, ...] = ()
    """The patterns of the failures' roots."""
    message: str = ""
    """The message of a root, or else of a failure, or else of a warning."""
    doubt: str = ""
    """Why one of the checks is undecided."""
    warned: int = 0

    @property
    def status(self) -> Status:
        if self.failed:
            return "fail"
        return "undecided" if self.undecided else "pass" if self.passed or self.waived or self.warned else "n/a"


class RunSummary(Heading, Struct, kw_only=True, dict=True):
    tallies: list[Tally]
    unlisted: dict[Layer, Status] = {}
    """The verdicts that a saved result gives without listing the checks behind them."""
    flags: list[tuple[str, str, str]] = []
    """Each root's pattern, id and evidence digest, earliest first, to find reviewers' tags by."""
    incomplete: str = ""
    """Why the log is incomplete, if it is."""
    waived_locally: bool = False
    as_saved: bool = False
    """It is a study's saved result, and nothing tells whether its suite has changed since."""

    def label(self, name: str) -> str:
        """Every run also has the labels `suite` and `file`."""
        if name in self.labels:
            return self.labels[name]
        if name == "file" and self.source:
            return PurePath(_POSITION.sub("", self.source)).name
        return self.suite if name == "suite" else "(none)"

    @property
    def verdict(self) -> Status:
        return verdict_of(self.layers)

    @property
    def fails(self) -> bool:
        return self.verdict == "fail"

    @cached_property
    def failed(self) -> int:
        return sum(tally.failed for tally in self.tallies)

    @property
    def warned(self) -> int:
        return sum(tally.warned for tally in self.tallies)

    @property
    def waived(self) -> int:
        return sum(tally.waived for tally in self.tallies)

    @property
    def undecided(self) -> int:
        return sum(tally.undecided for tally in self.tallies)

    @property
    def roots(self) -> dict[str, str]:
        """The pattern of each root, earliest first, with the message of one such root."""
        messages = {tally.pattern: tally.message for tally in self.tallies if tally.roots}
        return {pattern: messages[pattern] for pattern, _, _ in self.flags}

    @property
    def doubts(self) -> list[str]:
        """Why checks are undecided, each cause once."""
        return list(dict.fromkeys(tally.doubt for tally in self.tallies if tally.undecided))

    @property
    def score(self) -> float | None:
        """The share of its decided checks that did not fail. None if most of its checks are undecided."""
        good = sum(tally.passed + tally.waived + tally.warned for tally in self.tallies)
        return good / decided if (decided := good + self.failed) > self.undecided and not self.unlisted else None

    @cached_property
    def layers(self) -> dict[Layer, Status]:
        return layers_of({(tally.layer, tally.status) for tally in self.tallies}) | self.unlisted


def summarise(result: RunResult, *, to_find_tags: bool = True) -> RunSummary:
    """A result and its JSON give the same summary. One that is only counted can do without the run's course."""
    gaps, by_pattern = result.trace.gaps, grouped(result.checks, attrgetter("origin.id", "kind"))
    root_patterns = {root.id: root.pattern for root in result.roots}
    groups = Counter(group.roots[0].pattern for group in result.groups)
    return RunSummary(
        **result.heading(),
        course=result.course if to_find_tags else "",
        tallies=[shared(_tally(alike, groups, root_patterns)) for alike in by_pattern.values()],
        unlisted=result.unlisted,
        flags=[(root.pattern, root.id, result.evidence_digest(root)) for root in result.roots],
        incomplete=clip(gaps[0].reason, _MESSAGE_WIDTH) if gaps else "",
        waived_locally=result.waived_locally,
    )


@lru_cache(maxsize=4096)
def shared(tally: Tally) -> Tally:
    """Most runs' tallies are alike, so one copy serves them all."""
    return tally


def _tally(checks: list[Check], groups: Counter[str], root_patterns: dict[str, str]) -> Tally:
    first = checks[0]
    if all(check.status == "pass" for check in checks):
        return Tally(first.pattern, first.layer, first.origin.critical, len(checks))
    counts = Counter(check.status for check in checks)
    flagged = [check for check in checks if check.is_flag]
    roots = [check for check in flagged if check.is_root]
    followed = set[str]().union(*(check.roots for check in flagged))
    undecided = [check for check in checks if check.status == "undecided" and not check.can_only_warn]
    return Tally(
        first.pattern,
        first.layer,
        first.origin.critical,
        passed=counts["pass"],
        waived=counts["waived"],
        undecided=len(undecided),
        failed=counts["fail"],
        roots=len(roots),
        groups=groups[first.pattern],
        family=roots[0].family if roots else None,
        follows=tuple(sorted({root_patterns.get(root, root) for root in followed})),
        message=clip((roots or flagged)[0].message, _MESSAGE_WIDTH) if flagged else "",
        doubt=clip(undecided[0].message, _MESSAGE_WIDTH) if undecided else "",
        warned=counts["warn"],
    )
