"""The matchers of SQL."""

from collections.abc import Callable
from functools import cache
from typing import Any

from tracelens.suite.compare import (
    Difference,
    Path,
)
from tracelens.suite.index import Indexed, Literals, through
from tracelens.suite.matchers.operator import Operator
from tracelens.suite.schema import listed
from tracelens.text import show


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
