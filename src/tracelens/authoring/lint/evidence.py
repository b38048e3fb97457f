"""Mistakes in how a suite asks for its inputs, its truth and the final state. Nothing is run or contacted unasked."""

import ast
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tracelens.authoring.lint.findings import Finding, finding, invalid
from tracelens.authoring.lint.static import accepts
from tracelens.authoring.premises import inputs_used
from tracelens.errors import suggest
from tracelens.evidence.state.queries import bound_names
from tracelens.jsondata import fingerprint
from tracelens.suite.expressions import Unknown
from tracelens.suite.model import StateQuery, Suite
from tracelens.suite.schema import listed
from tracelens.suite.truth_paths import misspelt_truth


def evidence_findings(suite: Suite) -> Iterator[Finding]:
    if suite.truth_script:
        yield from _script(suite, suite.truth_script)
    elif users := [entry for entry in suite.entries() if any("truth" in one.names for one in entry.templates())]:
        message = "it uses truth, but the suite has no truth script; it is undecided unless the run brings its own"
        yield finding("note", users[0], (), message, "add truth: truth.py, or pass --truth FILE")
    for query in suite.state:
        yield from _query(suite, query)
    used = inputs_used(suite)
    used.update(name for query in suite.state for name in bound_names(query.spec.query))
    runs_code = suite.truth_script or any(rule.python for rule in suite.rules)  # which may read any input
    for name in () if runs_code else sorted(suite.inputs.keys() - used):
        message = f"the input {name} must be given for every run, and nothing uses it"
        yield finding("note", suite, ("inputs", name), message, f'use "{{{{ inputs.{name} }}}}", or remove it')


def database_findings(suite: Suite, database: str | None) -> Iterator[Finding]:
    """Only the database knows its tables and columns. Each query is tried with null for every input."""
    if database is None:
        return
    from tracelens.evidence.state.readonly import check_database
    from tracelens.evidence.state.snapshot import take_snapshot

    check_database(database, must_exist=True)
    queries = suite.state
    nulls = {name: None for query in queries for name in bound_names(query.spec.query)}
    for query, result in zip(queries, take_snapshot(database, queries, nulls).results, strict=True):
        if isinstance(result.rows, Unknown):
            yield finding("invalid", query, ("query",), result.rows.reason, "correct the query")


def _script(suite: Suite, path: Path) -> Iterator[Finding]:
    try:
        tree = ast.parse(path.read_bytes())
    except OSError as error:
        nearby = suggest(path.name, (other.name for other in path.parent.glob("*.py")))
        yield finding(
            "invalid", suite, ("truth",), f"{path}: {error.strerror}", nearby or "write that script, or remove truth"
        )
        return
    except SyntaxError as error:
        yield Finding(str(path), error.lineno or 1, "invalid", f"not valid Python: {error.msg}", "correct this line")
        return
    signature = "write def compute(inputs, http) or compute(inputs, http, db), which returns JSON data"
    names = {getattr(node, field, None) for node in ast.walk(tree) for field in ("name", "asname", "id")}
    if not names & {"compute", "*"}:
        yield Finding(str(path), 1, "invalid", "the truth script has no compute", signature)
    for function in (node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == "compute"):
        if not (accepts(function, 2) or accepts(function, 3)):
            message = "compute is called with two or three arguments"
            yield Finding(str(path), function.lineno, "invalid", message, signature)
        returned = [_outline(node.value) for node in _own_nodes(function) if isinstance(node, ast.Return)]
        if len(returned) == 1 and not function.decorator_list:
            yield from map(invalid, misspelt_truth(suite, returned[0]))


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Those of a function, without those of the functions inside it."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield child
            yield from _own_nodes(child)


def _outline(node: ast.expr | None) -> dict[str, object] | None:
    """The fields of a value that is written out as a dict. None for any other, whose fields take a run to know."""
    if not isinstance(node, ast.Dict):
        return None
    names = [str(key.value) for key in node.keys if isinstance(key, ast.Constant)]
    return dict(zip(names, map(_outline, node.values), strict=True)) if len(names) == len(node.keys) else None


def _query(suite: Suite, query: StateQuery) -> Iterator[Finding]:
    from tracelens.suite import sql

    for name in sorted(set(bound_names(query.spec.query)) - suite.inputs.keys()):
        nearest = suggest(name, suite.inputs) or "declare it under inputs"
        yield finding("never-passes", query, ("query",), f"the query binds :{name}, which is no input", nearest)
    found = sql.tables(query.spec.query, None)
    if found is None:
        message = "the query could not be parsed as PostgreSQL's or SQLite's SQL"
        yield finding("note", query, ("query",), message, "try it on the database")
    elif found.writes:
        message = "the query writes, and the database is only ever read"
        yield finding("never-passes", query, ("query",), message, "write a SELECT")
    elif not found.reads:
        message = "the query reads no table, so no run can change its rows"
        yield finding("never-fails", query, ("query",), message, "select from the table that the agent writes")
    yield from _columns(query, sql.result_columns(query.spec.query) if found else set())


def _columns(query: StateQuery, selected: set[str]) -> Iterator[Finding]:
    """`selected` is empty if the names of the query's columns are not known."""
    key, rows = listed(query.spec.key), query.spec.rows if isinstance(query.spec.rows, list) else []
    for name in key:
        if selected and name.lower() not in selected:
            message = f"the query selects no column {name}"
            yield finding("never-passes", query, ("key",), message, suggest(name, selected))
    for n, row in enumerate(rows):
        given = {name.lower() for name in row if row[name] != {"$absent": True}}
        if selected and given != selected and not any(name.startswith("$") for name in row):
            message = (
                f"rows are compared whole, and this one differs from the query in {', '.join(sorted(given ^ selected))}"
            )
            yield finding("never-passes", query, ("rows", n), message, f"give each row {', '.join(sorted(selected))}")
            break
    keys = Counter(fingerprint([row[name] for name in key]) for row in rows if key and set(key) <= row.keys())
    if repeated := next((value for value, count in keys.items() if count > 1), None):
        message = f"two expected rows have the key {repeated.decode()}"
        yield finding("ambiguous", query, ("rows",), message, "remove one, or add a column to key")
