"""The problems that lint reports, each with its line and a suggested fix."""

import re
from typing import Literal

from msgspec import Struct

from tracelens.errors import Problem
from tracelens.jsondata import KeyPath
from tracelens.suite.document import Document, Location
from tracelens.suite.model import Entry, Suite

Code = Literal["invalid", "never-passes", "never-fails", "ambiguous", "note"]

_OWN_SUGGESTION = re.compile(r"(?s)(.*); ((?:did you mean|known:|put|use|bind|write|only|one file|it is one of) .*)")
_ANY_FIX = "correct this line; `tracelens lint --schema` lets an editor list what it may hold"
_FIXES = {
    "in a cycle": "remove one of these links from needs or after",
    "already taken": "give it another id",
    "given twice": "keep one of the two",
    "not valid YAML": "check the indentation, quotes and brackets on this line and the one before",
    "missing the key": "add that key",
    "only if it is in needs": "add it to this step's needs",
    "is not defined": "define it, or use a name that is",
    "unknown step": "add a step with that id, or remove the name",
    "below its min": "raise max or lower min",
    "not a regular expression": "put a backslash before each character that is meant literally",
    "cannot stand beside": "keep one matcher; wrap an object's other fields in $partial",
    "the file is empty": "draft a suite with `tracelens init RUN -o DIR`",
    "with for_each": "add for_each, or remove key",
    "have the key": "build key from a field that differs in every item",
    "needs one of": "add one of those keys",
    "needs each": "add each: TOOL",
    "may hold letters": "rename it",
}


class Finding(Struct, frozen=True):
    file: str
    line: int
    code: Code
    """A note is worth knowing, and may well be meant."""
    message: str
    suggestion: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.code}: {self.message}\n    {self.suggestion}"


def finding(code: Code, about: Entry | Suite, inside: KeyPath, message: str, suggestion: str) -> Finding:
    """`inside` leads from the entry, or from the top of the suite's file, to the value at fault.

    The suggestion may be one that `suggest` has worded as the end of a message.
    """
    at = (about.location if isinstance(about, Entry) else Location(Document(about.path))).at(*inside)
    message = f"{about.id}: {message}" if isinstance(about, Entry) else message
    return Finding(str(at.path), at.line, code, message, suggestion.removeprefix("; "))


def invalid(problem: Problem) -> Finding:
    """A problem that stops the suite from loading. Most end in a suggestion of their own."""
    if own := _OWN_SUGGESTION.fullmatch(problem.message):
        message, suggestion = own.groups()
    else:
        message = problem.message
        suggestion = next((fix for sign, fix in _FIXES.items() if sign in message), _ANY_FIX)
    return Finding(str(problem.file), problem.line, "invalid", message, suggestion)
