"""The expressions that a draft tries as the source of a value.

A larger expression is built from smaller ones, and the suite's own evaluator works out its value from theirs. What the
draft sees of an expression is therefore what a check will see.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from tracelens.authoring.draft.recordings import Sample
from tracelens.authoring.draft.spelling import member
from tracelens.suite.compare import ABSENT, same
from tracelens.suite.expressions import trial_of
from tracelens.suite.index import dig

if TYPE_CHECKING:
    from tracelens.authoring.draft.model import DraftStep


class Reference(NamedTuple):
    code: str
    value: Callable[[Sample], Any]
    """Gives ABSENT for a call that it has no value for."""
    name: str = ""
    """The name of the field that its value comes from."""
    step: "DraftStep | None" = None
    """The step whose calls its value comes from."""
    by_item: bool = False
    """Its value differs from copy to copy."""
    is_guess: bool = False
    """It takes the first of several, which only runs with different values can confirm."""

    def at(self, *path: str) -> "Reference":
        """One of its fields, or a field of a field."""
        code = self.code + "".join(map(member, path))
        return self._replace(code=code, value=lambda sample: dig(self.value(sample), path), name=path[-1])

    def then(self, form: str, *others: "Reference") -> "Reference":
        """The expression `form`, with this reference in place of its first {} and the other in place of its second."""
        operands = (self, *others)
        by_item = any(one.by_item for one in operands)

        def value(sample: Sample) -> Any:
            return evaluated(form.format("a", "b"), *[one.value(sample) for one in operands])

        own = self.code.removesuffix(" | list") if "{} | " in form else self.code  # only a chain's end needs `list`
        code = form.format(own, *(one.code for one in others))
        return self._replace(code=code, value=remembered(value, by_item), by_item=by_item)


def constant(code: str, value: Any) -> Reference:
    return Reference(code, lambda _: value)


def remembered(value: Callable[[Sample], Any], by_item: bool = False) -> Callable[[Sample], Any]:
    """Works a value out once for each run, or for each item. Every call that might have used it asks for it."""
    known: dict[object, Any] = {}

    def look_up(sample: Sample) -> Any:
        key = (sample.run, sample.item, id(sample.row)) if by_item else sample.run
        return known[key] if key in known else known.setdefault(key, value(sample))

    return look_up


def evaluated(code: str, a: Any, b: Any = ABSENT) -> Any:
    """The value of code that names a and b. It is ABSENT where a check would have none."""
    scope = {} if a is ABSENT else {"a": a}
    return trial_of(code, ABSENT)(scope if b is ABSENT else scope | {"b": b})


def is_filled(value: Any) -> bool:
    return value is not ABSENT and bool(value)


@dataclass
class Given:
    """The values that some calls gave to one argument, or to a part of one. It yields each sample with its value."""

    name: str
    samples: list[Sample]
    values: list[Any]
    depth: int = 0

    @classmethod
    def to(cls, name: str, samples: list[Sample]) -> "Given":
        return cls(name, samples, [sample.call.args.get(name, ABSENT) for sample in samples])

    def __iter__(self) -> Iterator[tuple[Sample, Any]]:
        return zip(self.samples, self.values, strict=True)

    @cached_property
    def kinds(self) -> set[type]:
        return set(map(type, self.values))

    @cached_property
    def varies(self) -> bool:
        return not all(same(self.values[0], value) for value in self.values)

    def is_explained_by(self, reference: Reference, matches: Callable[[Any, Any], bool] = same) -> bool:
        return all(matches(reference.value(sample), value) for sample, value in self)
