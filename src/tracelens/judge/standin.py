"""A rule-based stand-in for a judge, so that judging and the audit can be tried without a model.

It compares the shape of SQL, the months of dates and the words of text.
It understands no criterion, and is sometimes wrong.
"""

import re
from typing import Any

from tracelens.jsondata import sorted_json
from tracelens.results.judging import Question, Verdict
from tracelens.text import some

_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_NEGATIONS = frozenset({"no", "not", "never", "none", "nothing", "cannot", "without"})
_FILLER = frozenset(
    "a an and are as at be been by for from has have in is it its mentions names now of on says states that the this "  # noqa: SIM905
    "to was were with".split()
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_IN_DIGITS = re.compile(r"\b(\d{4})[-/.](\d\d)\b")
_MONTH_IN_WORDS = re.compile(rf"\b({'|'.join(_MONTHS)})[a-z]*\.? (?:\d\d?,? )?(\d{{4}})\b", re.IGNORECASE)
_LITERAL = re.compile(r"'[^']*'|\b\d+\b")
_MOSTLY, _HARDLY = 0.6, 0.25


def ask(question: Question) -> tuple[Verdict, str]:
    expected, actual = question.expected, question.actual
    if isinstance(expected, dict) and isinstance(expected.get("$sql"), str):
        return _compare_sql(expected["$sql"], actual, expected.get("$dialect"))
    if wanted := _months(expected):
        return _compare_months(wanted, _months(actual))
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
    if lacking := sorted(set(_LITERAL.findall(expected)) - set(_LITERAL.findall(actual))):
        return "different", f"it lacks {some(lacking)} from the expected statement"
    if any((name in ours) != (name in theirs) for name in ("where", "having", "limit", "offset")):
        return "different", f"it differs in {clauses}, and only one of the two narrows its rows there"
    return "unsure", f"it differs in {clauses}, which rules cannot weigh"


def _clauses(statement: str) -> dict[str, list[str]]:
    parts = re.split(r"\b(select|from|where|group by|having|order by|limit|offset)\b", statement, flags=re.I)
    clauses = {"the statement": [parts[0]]}
    for name, text in zip(parts[1::2], parts[2::2], strict=True):
        clauses.setdefault(name.lower(), []).append(text.strip())
    return clauses


def _months(value: Any) -> set[str]:
    text = sorted_json(value)
    spelt = {f"{year}-{_MONTHS.index(name.lower()) + 1:02}" for name, year in _MONTH_IN_WORDS.findall(text)}
    return spelt | {"-".join(found) for found in _MONTH_IN_DIGITS.findall(text)}


def _compare_months(wanted: set[str], given: set[str]) -> tuple[Verdict, str]:
    if given == wanted:
        return "equivalent", "its dates are in the same months as the expected value's"
    if given and given < wanted:
        return "unsure", "it names only some of the months of the expected value"
    return "different", f"it names {some(sorted(given)) or 'no date'}, and the expected value {some(sorted(wanted))}"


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
    text = value if isinstance(value, str) else re.sub(r'"\$\w+":', "", sorted_json(value))
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text.casefold()).replace("n't", " not")
    words = (word for word in _WORD.findall(text) if word not in _FILLER)
    return {
        word if word in _NEGATIONS or word[0].isdigit() else re.sub("(?<=...)(ing|e?d|e?s|e)$", "", word)
        for word in words
    }
