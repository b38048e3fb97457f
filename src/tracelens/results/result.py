"""The result of checking one run. jsonform.py writes it as JSON and reads it back."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from math import inf
from typing import Any

import msgspec
from msgspec import Struct

from tracelens.evidence.model import Evidence
from tracelens.groups import grouped
from tracelens.jsondata import digest, fingerprint
from tracelens.masking import Masker, masked
from tracelens.results.check import LAYERS, Check, CheckId, Status
from tracelens.suite.compare import written
from tracelens.suite.model import Suite
from tracelens.suite.schema import Layer
from tracelens.trace.course import course_of
from tracelens.trace.model import Trace, Usage
from tracelens.trace.secrets import masker_of

_DIFFERENCES_LOOKED_AT = 1000
"""Of one check. Its message quotes only the first few of each kind."""


class RootGroup(Struct):
    """One root, or the same root in many copies of a step. It is shown and tagged as one."""

    roots: list[Check]
    cascades: list[Check]

    @property
    def label(self) -> str:
        first = self.roots[0]
        return first.id if len(self.roots) == 1 else str(first.parts._replace(key=f"×{len(self.roots):,}"))


class ErrorCounts(Struct):
    """One tool's failed calls. An external one, such as an outage, is also counted as recovered or unrecovered."""

    recovered: int = 0
    unrecovered: int = 0
    external: int = 0
    first: str = ""
    """What the first of them said."""


class Heading(Struct, kw_only=True):
    """What a result's JSON and its summary both say of the run, apart from its checks."""

    run: str
    source: str = ""
    key: str = ""
    course: str = ""
    content: str = ""
    suite: str = ""
    suite_digest: str = ""
    full_suite_digest: str = ""
    labels: dict[str, str] = {}
    tool_errors: dict[str, ErrorCounts] = {}
    usage: Usage = msgspec.field(default_factory=Usage)
    duration: float | None = None


@dataclass
class RunResult:
    """The result of checking one run.

    If it was read back from JSON, its trace has no calls or messages, and its suite has only a name.
    """

    trace: Trace
    suite: Suite
    evidence: Evidence
    checks: list[Check]
    labels: dict[str, str] = field(default_factory=dict)
    source: str = ""
    """The file, and the run's position in it if it holds several."""
    content: str = ""
    """A digest of the run itself. Distinct runs may share a key."""
    suite_digest: str = ""
    full_suite_digest: str = ""
    """Of all in the suite that could change a verdict. Results of version 0.1 have only `suite_digest`."""
    tool_errors: dict[str, ErrorCounts] = field(default_factory=dict)
    recovered_calls: list[int] = field(default_factory=list)
    """The failed calls that a later call made good."""
    truth_delay: float | None = None
    """Seconds from the end of the run to the taking of its truth."""
    waived_locally: bool = False
    """A waiver in the user's own settings applied, which another machine would lack."""
    unlisted: dict[Layer, Status] = field(default_factory=dict)
    """The verdicts that a saved result gives without listing the checks behind them."""

    @cached_property
    def course(self) -> str:
        """What tells this run from others with its key, when tags are looked up."""
        return course_of(self.trace)

    def heading(self) -> dict[str, Any]:
        """The fields of a Heading, but for `course`, which takes a pass over the whole run."""
        own = ("source", "content", "suite_digest", "full_suite_digest", "labels", "tool_errors")
        of_trace = {name: getattr(self.trace, name) for name in ("run", "key", "usage", "duration")}
        return {name: getattr(self, name) for name in own} | of_trace | {"suite": self.suite.name}

    @cached_property
    def masker(self) -> Masker:
        """It knows this run's credentials. Messages are masked already; values are masked by whoever shows them."""
        # A value from the truth or the database is in no call, and is known by the field in which it differs.
        differing = [
            {str(found.path[-1]) if found.path else "": value}
            for check in self.checks
            for found in check.differences[:_DIFFERENCES_LOOKED_AT]
            for value in (found.expected, found.actual)
            if type(value) in (str, dict, list)
        ]
        return masker_of(self.trace, self.evidence.inputs, differing)

    def mask_messages(self) -> None:
        """Most checks that pass say so in fixed words, so a run that passes seldom needs a masker."""
        mask = cache(lambda text: self.masker.text(text))
        for check in self.checks:
            if check.status != "pass" or check.rulings or check.recovered or check.kind == "state":
                check.message = mask(check.message)
        for errors in self.tool_errors.values():
            errors.first = mask(errors.first)
        self.labels = masked(self.labels)
        if self._masked_keys:
            for check in self.checks:
                check.key = self._masked_keys.get(check.key, check.key)
                check.roots = list(map(self.masked_id, check.roots))

    def masked_id(self, name: str) -> str:
        """The id of a check or a copy as it is shown, since a `for_each` key can hold a credential."""
        parts = CheckId.parse(name)
        return str(parts._replace(key=self._masked_keys.get(parts.key, parts.key)))

    @cached_property
    def _masked_keys(self) -> dict[str | None, str]:
        """Keys that would look the same once masked are numbered."""
        keys = list(dict.fromkeys(check.key for check in self.checks if check.key and check.kind == "presence"))
        shown_as, seen = dict[str | None, str](), Counter[str]()
        are_positions = all(map(str.isdigit, keys)) and max(map(len, keys), default=0) < 6
        for key in keys if not are_positions and self.masker.may_find(keys) else ():
            if (shown := self.masker.text(key)) != key:
                seen[shown] += 1
                shown_as[key] = shown if seen[shown] == 1 else f"{shown}{seen[shown]}"
        return shown_as

    @cached_property
    def by_id(self) -> dict[str, Check]:
        return {check.id: check for check in self.checks}

    @cached_property
    def owners(self) -> dict[int, str]:
        """The copy of a step that each paired call belongs to, by call index: usage[app-3]."""
        return {index: check.parts.copy for check in self.checks if check.kind == "presence" for index in check.calls}

    @cached_property
    def counts(self) -> Counter[Status]:
        return Counter(check.status for check in self.checks)

    @property
    def verdict(self) -> Status:
        return verdict_of(self.layers)

    @cached_property
    def layers(self) -> dict[Layer, Status]:
        """A check that could at worst have warned cannot hold a verdict back by being undecided."""
        counted = (check for check in self.checks if check.status != "undecided" or not check.can_only_warn)
        return layers_of({(check.origin.layer, check.status) for check in counted}) | self.unlisted

    @cached_property
    def roots(self) -> list[Check]:
        """Earliest first."""
        return self.in_order(check for check in self.checks if check.is_root)

    @cached_property
    def warnings(self) -> list[Check]:
        """Earliest first."""
        return self.in_order(check for check in self.checks if check.status == "warn")

    @cached_property
    def groups(self) -> list[RootGroup]:
        return group_roots(self.roots, self.checks)

    @cached_property
    def cascades(self) -> dict[str, list[Check]]:
        """The failures that fold under each root, by its id."""
        under: dict[str, list[Check]] = {root.id: [] for root in self.roots}
        for check in self.checks:
            for root in () if check.is_root else check.roots:
                under[root].append(check)
        return under

    def in_order(self, checks: Iterable[Check]) -> list[Check]:
        """By place. Where several share one, a missing call comes before the call that it belonged before."""

        def position(check: Check) -> tuple[tuple[float, ...], float]:
            call = check.calls[0] if check.calls else inf
            among_calls = call if check.missing_at is None else check.missing_at - 0.5
            return check.place.moment(self.trace) if check.place else (inf,), among_calls

        return sorted(checks, key=position)

    @cached_property
    def spare_calls(self) -> tuple[str, ...]:
        """The successful calls that no step vouches for, each as its tool and a digest of its arguments.

        Every missing call's flag holds these, so more than a few become one digest.
        """
        unchecked = {n for one in self.checks if one.kind == "arguments" and one.status == "n/a" for n in one.calls}
        paired = {n for one in self.checks if one.kind == "presence" for n in one.calls}
        unpaired = {call.index for call in self.trace.calls if not call.is_housekeeping} - paired
        spare = (self.trace.calls[index] for index in unpaired | unchecked)
        names = sorted({f"{call.tool} {digest(call.args)}" for call in spare if call.status == "ok"})
        return tuple(names) if len(names) <= 20 else (f"{len(names)} calls {digest(names)}",)

    def evidence_digest(self, check: Check) -> str:
        """Changes when what a reviewer saw changes. It is the same in any run that fails in just the same way.

        Tags are stored with it, so what goes into it must never change.
        """
        if not check.evidence:
            calls = [self.trace.calls[index] for index in check.calls]
            timed = calls if check.kind in ("order", "rule") else []
            check.evidence = digest(
                check.kind,
                [(call.issued > calls[0].issued) - (call.issued < calls[0].issued) for call in timed],
                written(check.expected),
                [(found.path, written(found.expected), written(found.actual)) for found in check.differences],
                [(call.tool, call.args, call.status, call.status != "ok" and call.result_text) for call in calls],
            )
        return check.evidence


def _mistake(root: Check) -> object:
    """Copies share one when the same fields are wrong. Calls that break a rule share one only if they lack one call."""
    if root.kind != "rule":
        return root.pattern, frozenset(found.path[:1] for found in root.differences)
    return (root.pattern, fingerprint(root.expected["sought"])) if "sought" in (root.expected or ()) else root.id


def group_roots(
    roots: list[Check], checks: list[Check], mistake: Callable[[Check], object] = _mistake
) -> list[RootGroup]:
    """One group for each mistake, in the order of the roots. A cascade of several roots is listed under each."""
    groups = [RootGroup(alike, []) for alike in grouped(roots, mistake).values()]
    group_of = {root.id: n for n, group in enumerate(groups) for root in group.roots}
    for check in checks:
        if check.status == "fail" and not check.is_root:
            for n in {group_of[root] for root in check.roots if root in group_of}:
                groups[n].cascades.append(check)
    return groups


def layers_of(seen: set[tuple[Layer, Status]]) -> dict[Layer, Status]:
    """The verdict of each layer, from the statuses that occur in it."""
    return {layer: _worst({status for of, status in seen if of == layer}) for layer in LAYERS}


def verdict_of(layers: dict[Layer, Status]) -> Status:
    return _worst({"pass", *layers.values()})


def _worst(seen: set[Status]) -> Status:
    if "fail" in seen:
        return "fail"
    return "undecided" if "undecided" in seen else "pass" if seen - {"n/a"} else "n/a"
