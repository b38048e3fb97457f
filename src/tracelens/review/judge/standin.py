"""A rule-based stand-in for a judge, so that judging and the audit can be tried without a model.

It compares the shape of SQL and the words of text. It understands no criterion, and is sometimes wrong.
"""

import re
from typing import Any

from tracelens.evaluate.judging import Question, Verdict
from tracelens.jsondata import fingerprint
from tracelens.text import some

_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_NEGATIONS = frozenset({"no", "not", "never", "none", "nothing", "cannot", "without"})
_FILLER = frozenset(
    "a an and are as at be been by for from has have in is it its mentions names now of on says states that the this "  # noqa: SIM905
    "to was were with".split()
)
_MOSTLY, _HARDLY = 0.6, 0.25


def ask(question: Question) -> tuple[Verdict, str]:
    expected, actual = question.expected, question.actual
    if isinstance(expected, dict) and isinstance(expected.get("$sql"), str):
        return _compare_sql(expected["$sql"], actual, expected.get("$dialect"))
    return _compare_words(question.criterion if expected is None else expected, actual, expected is not None)


def _compare_sql(expected: str, actual: Any, dialect: str | None) -> tuple[Verdict, str]:
    from tracelens.suite import sql

    wanted, given = sql.tables(expected, dialect), sql.tables(actual, dialect) if isinstance(actual, str) else None
    if wanted is None or given is None:
        return "unsure", "one of the two could not be read as SQL"
    if [{name.rpartition(".")[2] for name in part} for part in wanted] != [
        {name.rpartition(".")[2] for name in part} for part in given
    ]:
        return "different", "it reads or writes other tables"
    ours, theirs = _clauses(sql.outline(expected, dialect)), _clauses(sql.outline(actual, dialect))
    differing = sorted(name for name in {*ours, *theirs} - {"order by"} if ours.get(name) != theirs.get(name))
    if not differing:
        return "equivalent", "it has the same tables and clauses, apart from names, plain columns and row order"
    clauses = " and ".join(name.upper() for name in differing)
    if {"where", "limit", "offset", "having", "group by"} & set(differing):
        return "different", f"it differs in {clauses}"
    return "unsure", f"it differs in {clauses}, which rules cannot weigh"


def _clauses(statement: str) -> dict[str, list[str]]:
    parts = re.split(r"\b(select|from|where|group by|having|order by|limit|offset)\b", statement)
    clauses = {"the statement": [parts[0]]}
    for name, text in zip(parts[1::2], parts[2::2], strict=True):
        clauses.setdefault(name, []).append(text.strip())
    return clauses


def _compare_words(reference: Any, actual: Any, is_value: bool) -> tuple[Verdict, str]:
    wanted, given = _words(reference), _words(actual)
    source = "the expected value" if is_value else "the criterion"
    if not wanted:
        return "unsure", f"{source} has no words to compare"
    if bool(wanted & _NEGATIONS) != bool(given & _NEGATIONS):
        return "different", f"either it or {source} is negated, and the other is not"
    if lacking := sorted(word for word in wanted - given if word[0].isdigit()):
        return "different", f"it lacks {some(lacking)} from {source}"
    shared = len(wanted & given)
    verdict: Verdict = (
        "equivalent" if shared >= _MOSTLY * len(wanted) else "different" if shared < _HARDLY * len(wanted) else "unsure"
    )
    return verdict, f"it has {shared} of the {len(wanted)} main words of {source}"


def _words(value: Any) -> set[str]:
    """Cut to rough stems. A matcher's name is not one of its words."""
    text = value if isinstance(value, str) else re.sub(r'"\$\w+":', "", fingerprint(value).decode())
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text.casefold()).replace("n't", " not")
    words = (word for word in _WORD.findall(text) if word not in _FILLER)
    return {
        word if word in _NEGATIONS or word[0].isdigit() else re.sub("(?<=...)(ing|e?d|e?s|e)$", "", word)
        for word in words
    }
