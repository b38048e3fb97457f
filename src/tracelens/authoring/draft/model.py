"""A draft's steps while they take shape, and the lists that they work through."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tracelens.authoring.draft.recordings import Recording, Sample
from tracelens.authoring.draft.references import Reference
from tracelens.authoring.draft.yamltext import Noted
from tracelens.trace.model import Call

Columns = tuple[Reference, ...]


@dataclass(eq=False)
class Table:
    """A list that steps work through."""

    source: Reference
    rows: list[Sample]
    """Those of all the runs."""
    columns: list[Reference]
    """The fields of a row, or the row itself if it is a plain value."""
    key: Columns = ()
    """The columns that name a row. They are chosen when the first step takes to the list."""
    look_ups: list[Reference] = field(default_factory=list)
    """What the agent found out about a row through a step that has no copy for every row."""

    @property
    def is_of_all_calls(self) -> bool:
        """Whether its rows come from all the calls to a tool, and not from one step or an input."""
        return self.source.code.startswith("all_")

    @cached_property
    def values(self) -> dict[Reference, dict[tuple[Recording, str], Any]]:
        """Each column's texts and integers, under their run and the way that they are written."""
        return {
            column: {(case.run, str(one)): one for case in self.rows if type(one := column.value(case)) in (str, int)}
            for column in self.columns
        }

    def by(self, columns: Columns) -> dict[tuple[Any, ...], Any]:
        """The rows under their run and their values in those columns. Empty if two rows share them."""
        found = {}
        for case in self.rows:
            values = [column.value(case) for column in columns]
            if all(type(value) in (str, int) for value in values):
                if (case.run, *values) in found:
                    return {}
                found[case.run, *values] = case.row
        return found

    @cached_property
    def cases(self) -> list[Sample]:
        """Each row with its key, whether or not a call was about it."""
        keys = ((case, [column.value(case) for column in self.key]) for case in self.rows)
        return [case._replace(item=_as_item(*key)) for case, key in keys]


def _as_item(first: Any, *others: Any) -> Any:
    """A row that no call is about may hold anything in the columns that name the others."""
    return first if type(first) in (str, int) and not others else "/".join(map(str, (first, *others)))


@dataclass(eq=False)
class DraftStep:
    """Some calls to one tool. `dataclasses.replace` narrows it to fewer, and starts its collections afresh."""

    tool: str
    samples: list[Sample]
    where: dict[str, Any] = field(default_factory=dict)
    label: str = ""
    """What tells it from the other steps of its tool."""
    id: str = ""
    table: Table | None = None
    recorded_items: list[Any] | None = None
    """The items that it is repeated over, if no list in the runs gives them."""
    when: str = ""
    """The condition on an item, if only some items get this step."""
    when_note: str = ""
    is_page: bool = False
    one_page_sign: str = ""
    """The expression by which a listing would show a further page, if no good run had one."""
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
    args: dict[str, Noted] = field(default_factory=dict, init=False)
    unchecked: dict[str, str] = field(default_factory=dict, init=False)
    """The arguments that the draft leaves out, each with the reason."""
    lets: dict[str, Any] = field(default_factory=dict, init=False)
    """Entries that it offers for the suite's `let`. Only those that an expression names are written."""
    uses: "set[DraftStep]" = field(default_factory=set, init=False)
    """The steps that its expressions name."""
    result_parts: dict[object, list[Reference]] = field(default_factory=dict, init=False)
    needs: "list[DraftStep]" = field(default_factory=list, init=False)
    after: "list[DraftStep]" = field(default_factory=list, init=False)

    @property
    def has_items(self) -> bool:
        return bool(self.table or self.recorded_items)

    @property
    def is_vague(self) -> bool:
        """Too little is known of it to link it."""
        return self.takes_the_rest and not self.least

    @property
    def is_write(self) -> bool:
        return self.samples[0].effect == "write"

    @property
    def may_write(self) -> bool:
        return self.samples[0].effect != "read"

    def note_uses(self, written: object, others: "Iterable[DraftStep]") -> None:
        """Notes which of those steps are named in a part of this one."""
        text = str(written)
        self.uses.update(other for other in others if f"steps.{other.id}." in text)

    @cached_property
    def copies(self) -> dict[Recording, dict[Any, list[Call]]]:
        found: dict[Recording, dict[Any, list[Call]]] = {}
        for run, call, item, _ in self.samples:
            found.setdefault(run, {}).setdefault(item, []).append(call)
        return found

    def calls_for(self, sample: Sample) -> list[Call]:
        """Its own calls for the sample's item, in the sample's run."""
        return self.copies.get(sample.run, {}).get(sample.item, [])

    @cached_property
    def _back(self) -> dict[Recording, int]:
        return {run: max(map(_end, copies.values())) for run, copies in self.copies.items()}

    def is_back_before(self, sample: Sample) -> bool:
        """Whether the copies that a link would name had all come back when the sample was issued."""
        own = self.calls_for(sample) if sample.item is not None else None
        return (_end(own) if own else self._back.get(sample.run, -1)) < sample.call.issued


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
    runs: int
    steps: list[DraftStep]
    allow: list[str]
    writes: list[str]
    routes: list[list[list[str]]]
    lets: dict[str, Any]
