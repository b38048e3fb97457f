"""What an evaluation gives."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

from msgspec import Struct

from tracelens.evidence.model import Evidence
from tracelens.jsondata import digest, fingerprint
from tracelens.results.judging import Ruling
from tracelens.suite.compare import Difference, written
from tracelens.suite.model import Origin, Suite
from tracelens.suite.schema import Layer
from tracelens.trace.model import Trace

Status = Literal["pass", "fail", "n/a", "undecided", "waived"]
Kind = Literal[
    "presence", "arguments", "execution", "order", "count", "scope", "allowlist", "redundancy", "rule", "state"
]
LAYERS: tuple[Layer, ...] = get_args(Layer)


class Check(Struct, gc=False, eq=False):
    id: str
    kind: Kind
    origin: Origin
    status: Status
    message: str
    calls: list[int] = []
    """For a failure, the calls at fault come first."""
    roots: list[str] = []
    """A root holds itself."""
    expected: Any = None
    """What the suite asked for. It may hold matchers; compare.written makes it plain data."""
    differences: list[Difference] = []
    missing_at: int | None = None
    """For a call that never happened, the index of the call that it belonged before."""
    recovered: bool = False
    """An error was followed by a good retry."""
    rulings: list[Ruling] = []

    @property
    def layer(self) -> Layer:
        return self.origin.layer

    @property
    def is_root(self) -> bool:
        return self.status == "fail" and self.roots[:1] == [self.id]

    @property
    def pattern(self) -> str:
        """The id without its copy or call, which is the same from run to run: usage.presence."""
        return self.origin.id if self.kind in _WHOLE_ENTRY else f"{self.origin.id}.{self.kind}"


_WHOLE_ENTRY = ("allowlist", "redundancy", "rule", "state")


class RootGroup(Struct):
    """One root, or the same root in many copies of a step. It is shown and tagged as one."""

    roots: list[Check]
    cascades: list[Check]

    @property
    def label(self) -> str:
        first = self.roots[0]
        kind = first.pattern.removeprefix(first.origin.id)
        return first.id if len(self.roots) == 1 else f"{first.origin.id}[×{len(self.roots):,}]{kind}"


@dataclass
class Evaluation:
    trace: Trace
    suite: Suite
    evidence: Evidence
    checks: list[Check]
    owners: dict[int, str]
    """The copy of a step that each paired call belongs to, by call index: usage[app-3]."""
    labels: dict[str, str]
    _digests: dict[Check, str] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def by_id(self) -> dict[str, Check]:
        return {check.id: check for check in self.checks}

    @cached_property
    def counts(self) -> Counter[Status]:
        return Counter(check.status for check in self.checks)

    @property
    def verdict(self) -> Status:
        return "pass" if (verdict := _worst(self.counts)) == "n/a" else verdict

    @cached_property
    def layers(self) -> dict[Layer, Status]:
        seen = {(check.origin.layer, check.status) for check in self.checks}
        return {layer: _worst(status for of, status in seen if of == layer) for layer in LAYERS}

    @cached_property
    def roots(self) -> list[Check]:
        """Earliest first."""
        return sorted((check for check in self.checks if check.is_root), key=position)

    @cached_property
    def groups(self) -> list[RootGroup]:
        return group_roots(self.checks)

    @cached_property
    def cascades(self) -> dict[str, list[Check]]:
        """The failures that fold under each root, by its id."""
        under: dict[str, list[Check]] = {root.id: [] for root in self.roots}
        for check in self.checks:
            for root in () if check.is_root else check.roots:
                under[root].append(check)
        return under

    @cached_property
    def spare_calls(self) -> tuple[str, ...]:
        """The successful calls that no step vouches for, each as its tool and a digest of its arguments.

        Every missing call's flag holds these, so more than a few become one digest.
        """
        unchecked = {n for one in self.checks if one.kind == "arguments" and one.status == "n/a" for n in one.calls}
        spare = (
            call
            for call in self.trace.calls
            if call.index in unchecked or (call.index not in self.owners and not call.is_housekeeping)
        )
        names = sorted({f"{call.tool} {digest(call.args)}" for call in spare if call.status == "ok"})
        return tuple(names) if len(names) <= 20 else (f"{len(names)} calls {digest(names)}",)

    def evidence_digest(self, check: Check) -> str:
        """Changes when what a reviewer saw changes. It is the same in any run that fails in just the same way."""
        if check not in self._digests:
            self._digests[check] = self._digest(check)
        return self._digests[check]

    def _digest(self, check: Check) -> str:
        calls = [self.trace.calls[index] for index in check.calls]
        is_about_timing = check.kind in ("order", "rule")
        return digest(
            check.kind,
            [(call.issued > calls[0].issued) - (call.issued < calls[0].issued) for call in calls if is_about_timing],
            written(check.expected),
            [(found.path, written(found.expected), written(found.actual)) for found in check.differences],
            [(call.tool, call.args, call.status, call.status != "ok" and call.result_text) for call in calls],
        )


def position(check: Check) -> float:
    """Where in the run a failure happened. What is about the run as a whole comes last."""
    if check.missing_at is not None:
        return check.missing_at - 0.5
    return check.calls[0] if check.calls and check.kind != "state" else float("inf")


def group_roots(checks: list[Check]) -> list[RootGroup]:
    """Earliest first. A cascade of several roots is listed under each."""
    failed = [check for check in checks if check.status == "fail"]
    groups: dict[object, RootGroup] = defaultdict(lambda: RootGroup([], []))
    group_of = {}
    for root in sorted((check for check in failed if check.is_root), key=position):
        group_of[root.id] = key = _mistake(root)
        groups[key].roots.append(root)
    for check in failed:
        if not check.is_root:
            for owner in {group_of[root] for root in check.roots if root in group_of}:
                groups[owner].cascades.append(check)
    return list(groups.values())


def _mistake(root: Check) -> object:
    """Copies share one when the same fields are wrong. Calls that break a rule share one only if they lack one call."""
    if root.kind != "rule":
        return root.pattern, frozenset(found.path[:1] for found in root.differences)
    return (root.pattern, fingerprint(root.expected["sought"])) if "sought" in (root.expected or ()) else root.id


def _worst(statuses: Iterable[Status]) -> Status:
    seen = set(statuses)
    if "fail" in seen:
        return "fail"
    return "undecided" if "undecided" in seen else "pass" if seen - {"n/a"} else "n/a"
