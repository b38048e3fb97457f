"""The matchers of SQL."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from tracelens.jsondata import KeyPath
from tracelens.suite.compare import ABSENT
from tracelens.suite.index import Literals, through
from tracelens.suite.matchers.operator import Operator
from tracelens.suite.schema import listed
from tracelens.text import show


class _AboutSql(Operator):
    options, may_doubt = ("$dialect",), True

    def validate(self) -> None:
        from tracelens.suite import sql  # sqlglot takes longer to import than most runs take to check

        self._dialect = self._options.get("$dialect")
        sql.check_dialect(self._dialect)


class Sql(_AboutSql):
    name, takes, phrase = "$sql", (str,), "SQL equivalent to {}"

    def literals(self, path: KeyPath, tolerance: float) -> Literals:
        normalise = _normaliser(self._dialect)
        yield through(path, normalise), normalise(self.operand)

    def matches(self, actual: Any, tolerance: float) -> bool:
        normalise = _normaliser(self._dialect)
        return type(actual) is str and (actual == self.operand or normalise(actual) == normalise(self.operand))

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
        return type(actual) is str and not self._shortfall(actual)[0]

    def doubt(self, actual: Any, tolerance: float) -> str:
        if actual is ABSENT or actual is None:
            return ""
        why = self._shortfall(actual)[1] if type(actual) is str else "it is not text"
        return why and f"cannot tell whether {show(actual)} is {self}: {why}"

    def _shortfall(self, text: str) -> tuple[list[str], str]:
        """The wanted tables that the text is not seen to touch, and why it may touch them all the same."""
        from tracelens.suite.sql import analysis

        tables, unseen = analysis(text, self._dialect)
        found = tables.reads if self.name == "$reads" else tables.writes
        wanted = (str(table).lower() for table in listed(self.operand))
        lacking = [one for one in wanted if one not in found and not any(fnmatchcase(name, one) for name in found)]
        if all("." in table and f".{table.rpartition('.')[2]}" in found for table in lacking):
            return lacking, "it does not name the table's schema"
        return lacking, unseen


class Writes(Reads):
    name, phrase = "$writes", "SQL that writes {}"
