"""The matchers of SQL."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from tracelens.suite.compare import (
    ABSENT,
    Path,
)
from tracelens.suite.index import Indexed, Literals, through
from tracelens.suite.matchers.operator import Operator
from tracelens.suite.schema import listed
from tracelens.text import show


class _AboutSql(Operator):
    options, may_doubt = ("$dialect",), True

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

    def doubt(self, actual: Any, tolerance: float) -> str:
        from tracelens.suite.sql import lists_columns, outline

        if type(actual) is not str:
            return ""
        texts = (self.operand, actual)
        wanted, given = (outline(text, self._dialect) for text in texts)
        if not wanted:
            return f"the expected {show(self.operand)} could not be parsed as SQL; set $dialect"
        if wanted == given and len({lists_columns(text, self._dialect) for text in texts} - {None}) < 2:
            return f"{show(actual)} may or may not be equivalent to {show(self.operand)}"
        return ""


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
        return type(actual) is str and not self._lacking(actual)

    def doubt(self, actual: Any, tolerance: float) -> str:
        from tracelens.suite.sql import analysis

        if actual is ABSENT or actual is None:
            return ""
        if type(actual) is not str:
            why = "it is not text"
        elif all(
            "." in table and f".{table.rpartition('.')[2]}" in self._found(actual) for table in self._lacking(actual)
        ):
            why = "it does not name the table's schema"
        else:
            why = analysis(actual, self._dialect).unseen
        return why and f"cannot tell whether {show(actual)} is {self}: {why}"

    def _found(self, text: str) -> frozenset[str]:
        from tracelens.suite.sql import analysis

        found = analysis(text, self._dialect).tables
        return found.reads if self.name == "$reads" else found.writes

    def _lacking(self, text: str) -> list[str]:
        found, wanted = self._found(text), (str(table).lower() for table in listed(self.operand))
        return [table for table in wanted if table not in found and not any(fnmatchcase(one, table) for one in found)]


class Writes(Reads):
    name, phrase = "$writes", "SQL that writes {}"
