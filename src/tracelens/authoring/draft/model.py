"""The runs that a draft is made from, and its steps while they take shape."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from tracelens.authoring.flow import Flow
from tracelens.groups import grouped
from tracelens.suite.compare import ABSENT
from tracelens.trace.model import Call, Trace


@dataclass(eq=False)
class Recording:
    trace: Trace
    inputs: dict[str, Any]
    step_of: "dict[int, DraftStep]" = field(default_factory=dict)
    _results: dict[int, Any] = field(default_factory=dict)

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.trace, self.inputs)

    @cached_property
    def is_a_conversation(self) -> bool:
        """Whether the user spoke again, and so may have told the agent which items to act on."""
        return sum(message.role == "user" and message.parent is None for message in self.trace.messages) > 1

    def result(self, call: Call) -> Any:
        if call.index not in self._results:
            self._results[call.index] = call.result
        return self._results[call.index]

    def outcome(self, call: Call) -> dict[str, Any]:
        """The parts of a call that a draft's expressions may name."""
        return {"result": self.result(call), "args": call.args}


class Sample(NamedTuple):
    """One successful call in one of the runs that the draft is made from."""

    run: Recording
    call: Call
    item: Any = None
    """The key of the entity that it is about, in a step with for_each."""
    row: Any = None
    """That entity as its list gives it, in a step that works through a Table."""

    @property
    def is_write(self) -> bool:
        return self.run.flow.effects[self.call.index] == "write"


class Reference(NamedTuple):
    """A suite expression that may explain an argument, with a Python function that gives its value for a call."""

    code: str
    value: Callable[[Sample], Any]
    """May raise LookupError or TypeError."""
    step: "DraftStep | None" = None
    by_item: bool = False
    """Its value differs from copy to copy."""
    is_guess: bool = False
    """It takes the first of several, which only runs with different values can confirm."""
    other_steps: "tuple[DraftStep, ...]" = ()
    """The steps that it names beside `step`."""
    field_name: str = ""
    lets: dict[str, Any] = {}  # noqa: RUF012
    """The entries that it needs in the suite's `let`."""

    @property
    def steps(self) -> "tuple[DraftStep, ...]":
        """The steps that it names. One that it reaches through `let` is not among them."""
        return (self.step, *self.other_steps) if self.step and not self.lets else self.other_steps

    @property
    def name(self) -> str:
        """The name of the field that its value comes from."""
        return self.field_name or re.findall(r"\w+", self.code)[-1]

    def then(self, form: str, change: Callable[[Any], Any]) -> "Reference":
        """A reference that is worked out from this one, whose code takes the place of {} in `form`."""

        def value(sample: Sample) -> Any:
            return ABSENT if (own := self.value(sample)) is ABSENT else change(own)

        return self._replace(code=form.format(self.code), value=value, field_name=self.name)

    def joined(self, form: str, other: "Reference", combine: Callable[[Any, Any], Any]) -> "Reference":
        return self._replace(
            code=form.format(self.code, other.code),
            value=lambda sample: combine(self.value(sample), other.value(sample)),
            by_item=self.by_item or other.by_item,
            other_steps=(*self.other_steps, *other.steps),
        )


@dataclass(eq=False)
class Table:
    """A list that steps work through, with its rows in each run."""

    source: Reference
    rows: dict[Recording, list[Any]]
    columns: list[Reference]
    """The fields of a row, or the row itself if it is a plain value."""
    key: tuple[Reference, ...] = ()
    """The columns that name a row. They are chosen when the first step takes to the list."""
    look_ups: list[Reference] = field(default_factory=list)
    """What the agent found out about a row through a step that has no copy for every row."""
    _values: dict[tuple[str, Recording], dict[str, Any]] = field(default_factory=dict)

    def _each(self, run: Recording, columns: tuple[Reference, ...]) -> list[tuple[Any, ...]]:
        """The values of those columns in each row."""
        cases = (Sample(run, run.trace.calls[0], row=row) for row in self.rows[run])
        return [tuple(column.value(case) for column in columns) for case in cases]

    def values_in(self, column: Reference, run: Recording) -> dict[str, Any]:
        """The column's texts and integers, each under the way that it is written."""
        if (column.code, run) not in self._values:
            values = (value for (value,) in self._each(run, (column,)) if type(value) in (str, int))
            self._values[column.code, run] = {str(value): value for value in values}
        return self._values[column.code, run]

    def by(self, columns: tuple[Reference, ...]) -> dict[tuple[Recording, tuple[Any, ...]], Any]:
        """The rows under their values in those columns. Empty if two rows share them."""
        found = {}
        for run, rows in self.rows.items():
            for values, row in zip(self._each(run, columns), rows, strict=True):
                if all(type(value) in (str, int) for value in values):
                    if (run, values) in found:
                        return {}
                    found[run, values] = row
        return found

    @cached_property
    def cases(self) -> list[Sample]:
        """A sample for each row, whether or not a call was about it. Its call means nothing."""
        return [
            Sample(run, run.trace.calls[0], "/".join(map(str, values)) if values[1:] else values[0], row)
            for run, rows in self.rows.items()
            for values, row in zip(self._each(run, self.key), rows, strict=True)
        ]


class Argument(NamedTuple):
    raw: Any
    """The value as the suite writes it."""
    note: str = ""


@dataclass(eq=False)
class DraftStep:
    tool: str
    samples: list[Sample]
    where: dict[str, Any]
    label: str = ""
    """What tells it from the other steps of its tool."""
    id: str = ""
    for_each: Any = None
    key: str = "{{ item }}"
    table: Table | None = None
    when: str = ""
    """The condition on an item, if only some items get this step."""
    when_note: str = ""
    is_page: bool = False
    one_page_sign: str = ""
    """The expression by which a listing would show a further page, if no good run had one."""
    lets: dict[str, Any] = field(default_factory=dict)
    twin: "DraftStep | None" = None
    """The step before it with the same `where`."""
    takes_the_rest: bool = False
    """It stands for calls with nothing in common but their tool."""
    least: int = 1
    most: int | None = 1
    count_note: str = ""
    is_exact: bool = False
    ignores_failures: bool = False
    description: str = ""
    args: dict[str, Argument] = field(default_factory=dict)
    unchecked: dict[str, str] = field(default_factory=dict)
    """The arguments that the draft leaves out, each with the reason."""
    uses: "set[DraftStep]" = field(default_factory=set)
    """The steps whose results its expressions name."""
    result_parts: dict[object, list[Reference]] = field(default_factory=dict)
    needs: "list[DraftStep]" = field(default_factory=list)
    after: "list[DraftStep]" = field(default_factory=list)

    @property
    def is_vague(self) -> bool:
        """Too little is known of it to link it."""
        return self.takes_the_rest and not self.least

    @property
    def is_write(self) -> bool:
        return self.samples[0].is_write

    @property
    def may_write(self) -> bool:
        run, call, *_ = self.samples[0]
        return run.flow.effects[call.index] != "read"

    def work_through(self, table: Table) -> None:
        """Gives the step a copy for each row."""
        code, path = table.source.code, table.key[0].code.partition(".")[2]
        # A row may turn up on two pages.
        if table.source.lets and not self.is_page and not table.key[1:] and re.fullmatch(r"[\w.]*", path):
            code += f" | unique(true, '{path}')" if path else " | unique(true)"
        self.table, self.for_each = table, f"{{{{ {code} }}}}"
        self.key = "/".join(f"{{{{ {column.code} }}}}" for column in table.key)
        self.uses = set(table.source.steps)
        self.lets |= table.source.lets

    @cached_property
    def copies(self) -> dict[Recording, dict[Any, list[Call]]]:
        found: dict[Recording, dict[Any, list[Call]]] = {}
        for run, call, item, _ in self.samples:
            found.setdefault(run, {}).setdefault(item, []).append(call)
        return found

    @cached_property
    def _back(self) -> dict[Recording, int]:
        return {run: max(_end(calls) for calls in copies.values()) for run, copies in self.copies.items()}

    def is_back_before(self, sample: Sample) -> bool:
        """Whether the copies that a link would name had all come back when the sample was issued."""
        own = self.copies.get(sample.run, {}).get(sample.item) if sample.item is not None else None
        return (_end(own) if own else self._back.get(sample.run, -1)) < sample.call.issued

    def precedes(self, other: "DraftStep") -> bool:
        return all(map(self.is_back_before, other.samples))


def _end(calls: list[Call]) -> int:
    return max(call.returned or call.issued for call in calls)


@dataclass
class Concessions:
    """What the draft must loosen, because an earlier attempt at it failed one of the good runs."""

    loose_tools: set[str] = field(default_factory=set)
    repeated_tools: set[str] = field(default_factory=set)
    failing_tools: set[str] = field(default_factory=set)
    open_arguments: set[tuple[str, object]] = field(default_factory=set)
    unlisted_calls: set[tuple[Recording, int]] = field(default_factory=set)
    """The calls that seemed to work through a list, but do not."""
    unordered_steps: set[str] = field(default_factory=set)

    def unlist(self, samples: Iterable[Sample]) -> None:
        self.unlisted_calls.update((sample.run, sample.call.index) for sample in samples)

    def is_unlisted(self, sample: Sample) -> bool:
        return (sample.run, sample.call.index) in self.unlisted_calls

    def __len__(self) -> int:
        return sum(map(len, vars(self).values()))


@dataclass
class Draft:
    name: str
    runs: list[Recording]
    steps: list[DraftStep]
    allow: list[str]
    writes: list[str]
    routes: list[list[list[str]]]


def by_run(samples: Iterable[Sample]) -> dict[Recording, list[Sample]]:
    return dict(grouped(samples, attrgetter("run")))
