"""One check of one run: what it is called, how it came out, and where in the run it points."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, get_args

from msgspec import Struct, field

from tracelens.results.judging import Ruling
from tracelens.suite.compare import Difference
from tracelens.suite.model import Origin
from tracelens.suite.schema import Layer
from tracelens.trace.model import Trace

Status = Literal["pass", "fail", "warn", "n/a", "undecided", "waived"]
Kind = Literal[
    "presence",
    "arguments",
    "execution",
    "order",
    "count",
    "scope",
    "allowlist",
    "redundancy",
    "rule",
    "state",
    "completion",
]
Family = Literal["data", "missing", "allowlist", "surplus", "order", "rule"]
"""The kinds of mistake that reports count."""

LAYERS: tuple[Layer, ...] = get_args(Layer)
NAMED_BY_ENTRY_ALONE = ("allowlist", "redundancy", "rule", "state")
_FAMILY_OF_KIND: dict[Kind, Family] = {
    "arguments": "data",
    "state": "data",
    "presence": "missing",
    "execution": "missing",
    "completion": "missing",
    "allowlist": "allowlist",
    "redundancy": "surplus",
    "count": "surplus",
    "scope": "surplus",
    "order": "order",
    "rule": "rule",
}
_NO_ROOTS: list[str] = []  # one list serves every check that passes, and is never added to
_ID = re.compile(r"([^.\[]*)(?:\[(.*)\])?(?:\.(.*))?", re.DOTALL)


class Place(Struct, frozen=True, omit_defaults=True, gc=False):
    """A call or a message of the run, as an index into Trace.calls or Trace.messages. Exactly one is set."""

    call: int | None = None
    message: int | None = None

    def moment(self, trace: Trace) -> tuple[int, int, int]:
        """Sorts places in the order of the run. A message comes before the calls that were issued with it."""
        if self.call is not None:
            return trace.calls[self.call].issued, 1, self.call
        assert self.message is not None
        return trace.messages[self.message].tick, 0, self.message

    def __str__(self) -> str:
        return f"message {self.message}" if self.call is None else f"call {self.call}"


class CheckId(NamedTuple):
    """The parts of an id such as usage[app-3].arguments, confirmed[7] or redundancy."""

    entry: str
    """The id of the step, rule or state check in the suite."""
    key: str | None = None
    """Which copy of a step, or which call or message a rule is about."""
    kind: str | None = None
    """Which of a step's several checks."""

    @classmethod
    def parse(cls, text: str) -> "CheckId":
        """Also reads a pattern, or the id of a copy."""
        found = _ID.fullmatch(text)
        return cls(*found.groups()) if found else cls(text)

    def __str__(self) -> str:
        return self.copy if self.kind is None else f"{self.copy}.{self.kind}"

    @property
    def copy(self) -> str:
        """The id without its kind: usage[app-3]."""
        return self.entry if self.key is None else f"{self.entry}[{self.key}]"

    @property
    def pattern(self) -> str:
        """The id without its key: usage.arguments."""
        return str(self._replace(key=None))

    @property
    def lasting(self) -> str:
        """What names the same check in another run. A rule's key is an index into one run, so it is left out."""
        return str(self) if self.kind else self.entry


class Check(Struct, eq=False, gc=False):
    """A large run has half a million of these, so the id is kept in its parts, which checks can share."""

    origin: Origin
    kind: Kind
    status: Status
    message: str
    key: str | None = None
    """Which copy of a step, or which call or message a rule is about."""
    calls: list[int] = []
    """For a failure, the calls at fault come first."""
    expected: Any = None
    """What the suite asked for. It may hold matchers; compare.written makes it plain data."""
    differences: Sequence[Difference] = ()
    rulings: Sequence[Ruling] = ()
    recovered: bool = False
    """An error was followed by a good retry."""
    missing_at: int | None = None
    """For a call that never happened, the index of the call that it belonged before."""
    place: Place | None = None
    """For a failure or a warning, the earliest point at which the log shows the mistake."""
    roots: Sequence[str] = field(default_factory=lambda: _NO_ROOTS)
    """The ids of the roots that a failure follows from. A root lists itself."""
    fold: str = ""
    """For a cascade, the name of the rule that folded it under its roots."""
    because: str = ""
    """For a cascade, why it follows from its roots. It completes "follows from X because …"."""
    counted_as: Family | None = None
    """Its family, where its kind does not tell that."""
    evidence: str = ""
    """Holds RunResult.evidence_digest once that has been worked out."""
    details: str = ""
    """For a failure or a warning, a digest of what else a waiver of it must match; see engine/waivers/details.py."""

    @property
    def id(self) -> str:
        """As it is shown and stored: usage[app-3].arguments."""
        name = self.origin.id if self.key is None else f"{self.origin.id}[{self.key}]"
        return name if self.kind in NAMED_BY_ENTRY_ALONE else f"{name}.{self.kind}"

    @property
    def parts(self) -> CheckId:
        return CheckId(self.origin.id, self.key, None if self.kind in NAMED_BY_ENTRY_ALONE else self.kind)

    @property
    def layer(self) -> Layer:
        return self.origin.layer

    @property
    def family(self) -> Family:
        return self.counted_as or _FAMILY_OF_KIND[self.kind]

    @property
    def is_flag(self) -> bool:
        """Whether it failed or warned, and so is for a reviewer to look at."""
        return self.status in ("fail", "warn")

    @property
    def is_root(self) -> bool:
        return self.status == "fail" and bool(self.roots) and self.roots[0] == self.id

    @property
    def can_only_warn(self) -> bool:
        return self.origin.severity == "warn"

    @property
    def restates_missing_call(self) -> bool:
        """Whether it failed only because its step's call was never made, and so has no evidence of its own."""
        return self.kind in ("arguments", "execution", "order") and not self.calls

    @property
    def pattern(self) -> str:
        """The id without its key, which is the same from run to run: usage.presence."""
        return self.origin.id if self.kind in NAMED_BY_ENTRY_ALONE else f"{self.origin.id}.{self.kind}"
