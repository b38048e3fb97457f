"""What can be said about SQL text without running it."""

import logging
import re
from functools import lru_cache
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.simplify import simplify

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # it warns about each statement that it cannot take apart

_WRITES = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Create, exp.Drop, exp.Alter, exp.TruncateTable, exp.Into)
_STATEMENTS = (
    exp.Query,
    exp.Command,
    exp.Transaction,
    exp.Commit,
    exp.Rollback,
    exp.Set,
    exp.Pragma,
    exp.Describe,
    *_WRITES,
)
_EXPLAIN = re.compile(r"(?is)\s*explain\s+((?:\([^)]*\)\s*|(?:analy[sz]e|verbose|query\s+plan)\s+)*)(.*)")
# The parser knows the standard functions. These are PostgreSQL's and SQLite's others that touch no table.
_HARMLESS_FUNCTION = re.compile(
    r"(?i)(json|regexp_|array_|string_|to_|make_|sqlite_|pragma_|pg_(get_|typeof|\w*size))\w*|age|btrim|clock_timestamp"
    r"|changes|char|datetime|glob|hex|instr|julianday|last_insert_rowid|nextval|printf|quote|strftime|time|timezone"
    r"|total|typeof|unixepoch|version|table_x?info|index_x?info|(table|index|foreign_key)_list"
)


class Tables(NamedTuple):
    reads: frozenset[str]
    writes: frozenset[str]


class Analysis(NamedTuple):
    tables: Tables
    """Those that it certainly touches, in lower case. Each is there bare, and as schema.table or else .table."""
    unseen: str
    """Why it may touch others too."""


def check_dialect(dialect: str | None) -> None:
    sqlglot.Dialect.get_or_raise(dialect)


@lru_cache(maxsize=32)
def _parse(text: str, dialect: str | None) -> list[exp.Expr]:
    """No statements if the text is not SQL. With no dialect named, it may be in either supported database's.

    One text is often asked about in several ways, so the trees are shared. Copy one before you change it.
    """
    for name in [dialect] if dialect else ["postgres", "sqlite"]:
        try:
            parsed = [statement for statement in sqlglot.parse(text, read=name) if statement]
        except (SqlglotError, RecursionError):
            continue
        statements = [statement for statement in parsed if not isinstance(statement, exp.Semicolon)]
        if all(isinstance(statement, _STATEMENTS) for statement in statements):
            return [normalize_identifiers(statement, dialect=name) for statement in statements]
    return []


def tables(text: str, dialect: str | None) -> Tables | None:
    """The tables that it names. None if the text is not understood."""
    found = analysis(text, dialect)
    return None if found.unseen and not any(found.tables) else found.tables


@lru_cache(maxsize=4096)
def analysis(text: str, dialect: str | None) -> Analysis:
    # sqlglot takes neither EXPLAIN nor REPLACE apart. EXPLAIN ANALYZE carries its statement out.
    if (explained := _EXPLAIN.fullmatch(text)) and ("analy" in explained[1].lower() or ";" not in text.rstrip("; \n")):
        (planned_reads, planned_writes), unseen = analysis(explained[2], dialect)
        if "analy" in explained[1].lower():
            return Analysis(Tables(planned_reads, planned_writes), unseen)
        return Analysis(Tables(planned_reads | planned_writes, frozenset()), unseen)
    statements = _parse(re.sub(r"(?i)(^|;)\s*replace\s+into\b", r"\1 insert into", text), dialect)
    reads: set[str] = set()
    writes: set[str] = set()
    for statement in statements:
        temporary = {cte.alias for cte in statement.find_all(exp.CTE)}
        named = list(statement.find_all(exp.Table))
        written = [table for table in named if _is_written(table)]
        aliases = {table.name for table in written}  # UPDATE p SET … FROM prod p
        for table in named:
            is_written = any(table is one for one in written) or (table.alias and table.alias in aliases)
            if is_written or table.db or table.name not in temporary:
                names = (table.name, f"{table.db}.{table.name}", ".".join(part.name for part in table.parts))
                (writes if is_written else reads).update(map(str.lower, names))
    reasons = [_unseen(node) for statement in statements for node in statement.walk()]
    unseen = next(filter(None, reasons), "") if statements else "it could not be parsed as SQL"
    return Analysis(Tables(frozenset(reads), frozenset(writes)), unseen)


def _is_written(table: exp.Table) -> bool:
    if isinstance(join := table.parent, exp.Join) and isinstance(first := join.parent, exp.Table):
        return isinstance(first.parent, exp.Update)  # MySQL's UPDATE a, b may set the columns of either
    holder = table.parent if isinstance(table.parent, exp.Schema | exp.AlterRename | exp.Index) else table
    return isinstance(holder.parent, _WRITES) and holder.arg_key != "using"


def _unseen(node: exp.Expr) -> str:
    if isinstance(node, exp.Command) and node.name.lower() != "show":
        return f"its {node.name.upper()} statement could not be analysed"
    if isinstance(node, exp.Anonymous) and not _HARMLESS_FUNCTION.fullmatch(node.name):
        return f"it calls {node.name}(), which may touch any table"
    if isinstance(node, exp.Delete) and not node.this:
        return "its DELETE names no table after FROM"
    if isinstance(node, _WRITES):
        if node.args.get("cascade") or str(node.args.get("option")).lower() == "cascade":
            return "CASCADE reaches tables that it does not name"
        if (kind := str(node.args.get("kind") or "TABLE").upper()) not in ("TABLE", "VIEW", "INDEX"):
            return f"a {kind.lower()} may involve any table"
    return ""


@lru_cache(maxsize=4096)
def normal_form(text: str, dialect: str | None) -> str | None:
    """Equal for statements that are certainly equivalent. None if the text is not SQL."""
    return "; ".join(_normalised(statement.copy()) for statement in _parse(text, dialect)) or None


@lru_cache(maxsize=4096)
def outline(text: str, dialect: str | None) -> str:
    """Equal for statements that differ only in ways that take the schema, or the caller, to settle."""
    outlines = []
    for statement in (shared.copy() for shared in _parse(text, dialect)):
        for alias in list(statement.find_all(exp.Alias)):
            alias.replace(alias.this)
        for node in statement.find_all(exp.Table, exp.Column):
            for part in ("db", "catalog", "table", "alias"):
                node.set(part, None)
        for number in list(statement.find_all(exp.Literal)):
            if number.is_number and "." in number.this and "e" not in number.this.lower():
                number.replace(exp.Literal.number(number.this.rstrip("0").rstrip(".") or "0"))
        for select in statement.find_all(exp.Select):
            plain = all(isinstance(column, exp.Column | exp.Star) for column in select.expressions)
            select.set("expressions", [exp.Star()] if plain else sorted(select.expressions, key=str))
        outlines.append(_normalised(statement))
    return "; ".join(outlines)


def lists_columns(text: str, dialect: str | None) -> frozenset[str] | None:
    """The columns that the statements select by name. None if one selects *."""
    selected = [column for s in _parse(text, dialect) for one in s.find_all(exp.Select) for column in one.expressions]
    if any(column.is_star for column in selected):
        return None
    return frozenset(column.unalias().name for column in selected if isinstance(column.unalias(), exp.Column))


def result_columns(text: str) -> set[str]:
    """The names of a query's columns, in lower case. It is empty unless the query gives each a name."""
    match _parse(text, "postgres"):
        case [exp.Query() as query] if all(isinstance(one, exp.Alias | exp.Column) for one in query.selects):
            return set() if query.is_star else {name.lower() for name in query.named_selects}
    return set()


def _normalised(statement: exp.Expr) -> str:
    """Its text in a standard form. The tree is changed on the way."""
    for name in statement.find_all(exp.Identifier):
        name.set("quoted", not (name.name.isidentifier() and name.name == name.name.lower()))
    for ordered in statement.find_all(exp.Ordered):
        ordered.set("desc", ordered.args.get("desc") or None)
    for select in statement.find_all(exp.Select):
        sources = list(select.find_all(exp.Table, exp.Subquery))
        if len(sources) == 1 and select is statement:
            sources[0].set("alias", None)
            for column in select.find_all(exp.Column):
                column.set("table", None)
    for member in list(statement.find_all(exp.In)):
        if 0 < len(member.expressions) <= 50:
            member.replace(exp.paren(exp.or_(*(member.this.eq(value) for value in member.expressions))))
    simplified: exp.Expr = simplify(statement)
    return simplified.sql(comments=False, copy=False)
