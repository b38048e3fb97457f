"""The changes in a patch, which is a unified diff or is in the format of OpenAI's `apply_patch`."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Action = Literal["write", "change", "delete"]

_ENVELOPE_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_DIFF_FILE = re.compile(r"^--- (?:a/)?([^\t\n]+).*\n\+\+\+ (?:b/)?([^\t\n]+).*\n", re.MULTILINE)
_HUNK = re.compile(r"^@@.*\n?", re.MULTILINE)
_ACTIONS: dict[str, Action] = {"add": "write", "create_file": "write", "delete": "delete", "delete_file": "delete"}


class Edit(NamedTuple):
    """One change to one file. A call that changes several places gives an edit for each."""

    path: str
    action: Action = "change"
    """`write` gives the file its whole content, `change` replaces a part of it, and `delete` removes it."""
    old: str | None = None
    """The text that was replaced. It is empty for an insertion, and None where the call does not show it."""
    new: str | None = None


def action_named(name: object) -> Action:
    return _ACTIONS.get(str(name).lower(), "change")


def edits_in_patch(patch: str) -> list[Edit]:
    is_envelope = bool(_ENVELOPE_FILE.search(patch))
    parts = (_ENVELOPE_FILE if is_envelope else _DIFF_FILE).split(patch)[1:]
    found: list[Edit] = []
    for first, second, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if is_envelope:
            found += edits_in_hunks(second.strip(), action_named(first), body)
        elif second == "/dev/null":
            found += edits_in_hunks(first, "delete", body)
        else:
            found += edits_in_hunks(second, "write" if first == "/dev/null" else "change", body)
    return found


def edits_in_hunks(path: str, action: Action, hunks: str) -> Iterator[Edit]:
    """The old and the new text of each hunk both include its lines of context."""
    changes = [lines for hunk in _HUNK.split(hunks) if (lines := _lines_of(hunk))]
    for lines in changes:
        old, new = ("".join(f"{line[1:]}\n" for line in lines if line[:1] != other) for other in "+-")
        yield Edit(path, action, None if action == "write" else old, None if action == "delete" else new)
    if not changes:
        yield Edit(path, action)


def _lines_of(hunk: str) -> list[str]:
    lines = [line for line in hunk.rstrip("\n").split("\n") if line[:1] in " +-"]
    return lines if any(line.startswith(("+", "-")) for line in lines) else []
