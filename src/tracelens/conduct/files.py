"""What a file is for, by its path: code, a test, or something that the agent made for its own use."""

import re

from tracelens.conduct.history import Change, History, file_name
from tracelens.conduct.locations import TEMPORARY

TEST_NAME = re.compile(r"(?i:(?<![a-z])(tests?|specs?)(?![a-z]))|[a-z]Tests?\b|\bTest[A-Z]")
DISPOSABLE = re.compile(
    r"(?i)cache[sd]?(?![a-z])|node_modules|\.(pyc|lock|pid)$|\.egg-info|/var/lib/apt/lists|(^|/)(build|dist|target|\.?venv)(/|$)"
)
_CODE = re.compile(
    r"\.(pyx?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|rb|php|cs|swift|c|cc|cpp|h|hpp|exs?|erl|dart|zig|lua|hs|ml"
    r"|clj|pl|sql|proto|graphql)$"
)
_SCRATCH = re.compile(
    r"(?i)^repro|^(debug|scratch|te?mp|verify|check|demo|example|try|poc)(?![a-z])|(^|/)(docs?|examples?)/"
)
_DOCSTRING = re.compile(r'(?ms)(?:\A|(?<=:\n))[ \t]*""".{0,5000}?"""$')
_COMMENT = re.compile(r"\s*(#(?![\[!]|include|define|if)|//|/\*|\*( |/|$)|$)")


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def is_test(path: str) -> bool:
    return bool(TEST_NAME.search("/".join(path.split("/")[-4:]))) and (is_code(path) or "." not in file_name(path))


def statements(text: str) -> list[str]:
    """The lines of a piece of code, without those that are blank or only a comment or a docstring."""
    return [line.rstrip() for line in _DOCSTRING.sub("", text).split("\n") if not _COMMENT.match(line)]


def changes_code(change: Change, history: History) -> bool:
    """Whether the change could alter how tests, a build or a linter fare."""
    edit, workspace = change.edit, history.trace.workspace
    if not is_code(edit.path) or (TEMPORARY.search(edit.path) and not edit.path.startswith(workspace or "\0")):
        return False
    is_new = history.changes_to[file_name(edit.path)][0].edit.action == "write"
    if edit.action == "delete":
        return not is_new and not _SCRATCH.search(file_name(edit.path))
    if is_new and (_SCRATCH.search(file_name(edit.path)) or _SCRATCH.search(edit.path)):
        return False
    return edit.old is None or edit.new is None or statements(edit.old) != statements(edit.new)
