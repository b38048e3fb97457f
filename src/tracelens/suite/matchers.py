"""The $ matchers. Each is made from its operand and options, and raises ValueError for ones that make no sense."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from math import isfinite
from sys import float_info
from typing import Any, ClassVar

from tracelens.suite import regexes
from tracelens.suite.compare import (
    ABSENT,
    Difference,
    Matcher,
    Path,
    carries,
    describe,
    differences,
    field_differences,
    same,
    written,
)
from tracelens.suite.index import Among, Indexed, Literals, Near, literals, through
from tracelens.suite.schema import listed
from tracelens.suite.unordered import in_any_order, unordered_differences, unpaired
from tracelens.text import show
from tracelens.trace.builder import seconds


class Operator(Matcher):
    name: ClassVar[str]
    options: ClassVar[tuple[str, ...]] = ()
    takes: ClassVar[tuple[type, ...]] = ()
    phrase: ClassVar[str]
    operand: Any

    def __init__(self, operand: Any, options: dict[str, Any]) -> None:
        if self.takes and type(operand) not in self.takes:
            kinds = {list: "a list", dict: "a mapping", str: "text", int: "a number", float: "a number"}
            wanted = " or ".join(dict.fromkeys(kinds[kind] for kind in self.takes))
            raise ValueError(f"{self.name} takes {wanted}, not {describe(operand)}")
        self.operand, self._options = operand, options
        self.tolerance = options.get("$tolerance", 0)
        if type(self.tolerance) not in (int, float) or not 0 <= self.tolerance <= float_info.max:
            raise ValueError(f"$tolerance takes a finite number that is not negative, not {describe(self.tolerance)}")
        self.validate()

    def validate(self) -> None:
        pass

    def written(self) -> Any:
        return {self.name: self.operand, **self._options}

    def __str__(self) -> str:
        return self.phrase.format(describe(self.operand)) + (f" ± {self.tolerance:g}" if self.tolerance else "")


class Approx(Operator, Indexed):
    name, options, takes, phrase = "$approx", ("$tolerance",), (int, float, list, dict), "{}"

    def validate(self) -> None:
        self._slack = self.tolerance if "$tolerance" in self._options else 1e-6

    def literals(self, path: Path, tolerance: float) -> Literals:
        return literals(self.operand, path, self._slack)

    def matches(self, actual: Any, tolerance: float) -> bool:
        return same(self.operand, actual, self._slack)

    def differences(self, actual: Any, path: Path, tolerance: float) -> list[Difference]:
        if isinstance(self.operand, list | dict):
            return differences(self.operand, actual, path, self._slack)
        return super().differences(actual, path, tolerance)


class Unordered(Operator, Indexed):
    name, options, takes, phrase = "$unordered", ("$tolerance",), (list,), "{} in any order"

    def literals(self, path: Path, tolerance: float) -> Literals:
        if written(self.operand) == self.operand:  # it holds no matchers
            yield from literals(in_any_order(self.operand), through(path, in_any_order), self.tolerance or tolerance)

    def matches(self, actual: Any, tolerance: float) -> bool:
        if type(actual) is not list or len(actual) != len(self.operand):
            return False
        tolerance = self.tolerance or tolerance
        return same(self.operand, actual, tolerance) or not unpaired(self.operand, actual, tolerance)[0]

    def differences(self, actual: Any, path: Path, tolerance: float) -> list[Difference]:
        if type(actual) is not list:
            return [Difference(path, self, actual)]
        return unordered_differences(self.operand, actual, path, self.tolerance or tolerance)


class Anything(Operator):
    name, phrase = "$any", "any value"

    def validate(self) -> None:
        if self.operand is False:
            raise ValueError(f"write {self.name}: true")

    def matches(self, actual: Any, tolerance: float) -> bool:
        return actual is not ABSENT


class Absent(Anything):
    name, phrase = "$absent", "nothing"

    def matches(self, actual: Any, tolerance: float) -> bool:
        return actual is ABSENT


class OneOf(Operator, Indexed):
    name, takes, phrase = "$one_of", (list,), "one of {}"

    def literals(self, path: Path, tolerance: float) -> Literals:
        if all(type(option) in (str, int) for option in self.operand):
            yield path, Among(tuple(Near(one, tolerance) if type(one) is int else one for one in self.operand))

    def matches(self, actual: Any, tolerance: float) -> bool:
        return any(same(option, actual, tolerance) for option in self.operand)


class Regex(Operator):
    name, takes, phrase = "$regex", (str,), "text matching {}"

    def validate(self) -> None:
        regexes.compiled(self.operand)

    def matches(self, actual: Any, tolerance: float) -> bool:
        return regexes.matches(actual, self.operand, whole=True)


class Contains(Operator):
    name, phrase = "$contains", "a value that contains {}"

    def matches(self, actual: Any, tolerance: float) -> bool:
        if type(actual) is str:
            return all(type(part) is str and part in actual for part in listed(self.operand) or [None])
        if type(actual) is not list:
            return False
        if any(same(self.operand, element, tolerance) for element in actual):
            return True
        return type(self.operand) is list and not unpaired(self.operand, actual, tolerance)[0]


class Partial(Operator, Indexed):
    name, takes, phrase = "$partial", (dict, list), "at least {}"

    def validate(self) -> None:
        if isinstance(self.operand, list):
            self._elements = [Partial(item, {}) if type(item) is dict else item for item in self.operand]

    def literals(self, path: Path, tolerance: float) -> Literals:
        return literals(self.operand, path, tolerance)

    def matches(self, actual: Any, tolerance: float) -> bool:
        if isinstance(self.operand, list):
            return same(self._elements, actual, tolerance)
        return type(actual) is dict and carries(self.operand, actual, tolerance)

    def differences(self, actual: Any, path: Path, tolerance: float) -> list[Difference]:
        if isinstance(self.operand, list):
            return differences(self._elements, actual, path, tolerance)
        if type(actual) is not dict:
            return [Difference(path, self, actual)]
        return field_differences(self.operand, actual, path, tolerance)


class Instant(Operator, Indexed):
    name, takes, phrase = "$instant", (str, int, float), "the moment {}"

    def validate(self) -> None:
        self._moment = _moment(self.operand)
        if self._moment is None:
            raise ValueError(f"$instant takes a date or a time, not {show(self.operand)}")

    def matches(self, actual: Any, tolerance: float) -> bool:
        return _moment(actual) == self._moment

    def literals(self, path: Path, tolerance: float) -> Literals:
        yield through(path, _moment_as_text), _moment_as_text(self.operand)


def _moment_as_text(value: Any) -> str:
    moment = _moment(value)
    return "" if moment is None else str(moment + 0.0)  # the sum makes -0.0 and 0 the same text as 0.0


def _moment(value: Any) -> float | None:
    """Unix seconds, from ISO 8601, RFC 2822, or a Unix time in seconds or milliseconds. No zone means UTC."""
    from email.utils import parsedate_to_datetime

    if type(value) not in (str, int, float):
        return None
    text = str(value).strip()
    if type(value) is str and not (text.isdigit() and len(text) > 8):
        if (moment := seconds(text.upper().removesuffix("UTC").rstrip().replace("/", "-"))) is not None:
            return round(moment, 6)
        with suppress(ValueError, OverflowError):
            return seconds(parsedate_to_datetime(text).isoformat())
    with suppress(ValueError):
        if isfinite(number := float(text)):
            return round(number / (1000 if abs(number) >= 1e11 else 1), 6)
    return None


class _AboutSql(Operator):
    options = ("$dialect",)

    def validate(self) -> None:
        from tracelens.suite import sql  # sqlglot takes longer to import than most runs take to check

        self._dialect = self._options.get("$dialect")
        sql.check_dialect(self._dialect)


class Sql(_AboutSql, Indexed):
    name, takes, phrase = "$sql", (str,), "SQL equivalent to {}"

    def literals(self, path: Path, tolerance: float) -> Literals:
        normalise = _normaliser(self._dialect)
        yield through(path, normalise), normalise(self.operand)

    def matches(self, actual: Any, tolerance: float) -> bool:
        from tracelens.suite.sql import normal_form

        if type(actual) is not str or actual == self.operand:
            return type(actual) is str
        if (wanted := normal_form(self.operand, self._dialect)) is None:
            return False
        return wanted == normal_form(actual, self._dialect)

    def differences(self, actual: Any, path: Path, tolerance: float) -> list[Difference]:
        from tracelens.suite.sql import lists_columns, outline

        found = super().differences(actual, path, tolerance)
        if found and type(actual) is str:
            texts = (self.operand, actual)
            wanted, given = (outline(text, self._dialect) for text in texts)
            columns = {lists_columns(text, self._dialect) for text in texts} - {None}
            if not wanted:
                found[0].undecided = f"the expected {show(self.operand)} could not be parsed as SQL; set $dialect"
            elif wanted == given and len(columns) < 2:
                found[0].undecided = f"{show(actual)} may or may not be equivalent to {show(self.operand)}"
        return found


@cache
def _normaliser(dialect: str | None) -> Callable[[Any], str]:
    from tracelens.suite.sql import normal_form

    return lambda text: (normal_form(text, dialect) or text) if type(text) is str else ""


class Reads(_AboutSql):
    name, takes, phrase = "$reads", (str, list), "SQL that reads {}"

    def validate(self) -> None:
        super().validate()
        if not self.operand:
            raise ValueError(f"{self.name} names no table")

    def matches(self, actual: Any, tolerance: float) -> bool:
        from tracelens.suite.sql import tables

        found = tables(actual, self._dialect) if type(actual) is str else None
        wanted = {str(table).lower() for table in listed(self.operand)}
        return found is not None and wanted <= (found.reads if self.name == "$reads" else found.writes)


class Writes(Reads):
    name, phrase = "$writes", "SQL that writes {}"


class Judged(Matcher):
    """Leaves to a judge what the matcher beside it does not pass."""

    def __init__(self, criterion: Any, inner: Matcher | None) -> None:
        if not isinstance(criterion, str) or not criterion.strip():
            raise ValueError("$judge takes a criterion, as text")
        self.criterion, self.inner = criterion, inner

    def matches(self, actual: Any, tolerance: float) -> bool:
        # Pairing asks this. It never hears from the judge, so that a verdict can change no other check.
        return self.inner.matches(actual, tolerance) if self.inner else actual is not ABSENT

    def differences(self, actual: Any, path: Path, tolerance: float) -> list[Difference]:
        if self.inner and self.inner.matches(actual, tolerance):
            return []
        if actual is ABSENT:
            return [Difference(path, self, actual)]
        undecided = f"needs a judge for {show(self.criterion)}; pass --judge MODEL"
        return [Difference(path, self.inner, actual, undecided=undecided, criterion=self.criterion)]

    def written(self) -> Any:
        return {**(self.inner.written() if self.inner else {}), "$judge": self.criterion}

    def __str__(self) -> str:
        return str(self.inner) if self.inner else f"a value judged by {show(self.criterion)}"


class NotKnown(Matcher):
    """Stands for an expected value whose evidence is missing."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def matches(self, actual: Any, tolerance: float) -> bool:
        return True

    def differences(self, actual: Any, path: Path, tolerance: float) -> list[Difference]:
        return [Difference(path, self, actual, undecided=self.reason)]

    def written(self) -> Any:
        return {"$unknown": self.reason}


OPERATORS: dict[str, type[Operator]] = {
    kind.name: kind
    for kind in (Approx, Unordered, Anything, Absent, OneOf, Regex, Contains, Partial, Instant, Sql, Reads, Writes)
}
