"""The changes that calls make to files, as coloured diffs."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice

from tracelens.engine.checks.wording import numbered
from tracelens.groups import grouped
from tracelens.masking import mask
from tracelens.render.styled import Line, Span
from tracelens.trace.effects.edits import Edit, edits_of
from tracelens.trace.model import Call, Trace
from tracelens.tui.draw.blocks import Block, Blocks, first_few, heading, labelled
from tracelens.tui.draw.tree import Node

_ROLES = {"+": "good", "-": "bad", " ": "muted", "@": "faint"}
_MOST_COMPARED = 2_000  # lines; matching them takes quadratic time
_VERBS = {"delete": "deleted", "write": "written whole"}


def diff(edit: Edit, context: int) -> Iterator[Span]:
    """Each line, with its sign."""
    old, new = (mask(text or "").splitlines() for text in (edit.old, edit.new))
    if old and new and max(len(old), len(new)) <= _MOST_COMPARED:
        lines = islice(unified_diff(old, new, n=context), 3, None)
    else:
        lines = islice([*(f"-{line}" for line in old), *(f"+{line}" for line in new)], None)
    return ((" ⋮" if line[0] == "@" else line, _ROLES[line[0]]) for line in lines)


def counts(edits: list[Edit]) -> Line:
    roles = [role for edit in edits for _, role in diff(edit, 0)]
    signs = (("+", "good"), ("−", "bad"))
    return [(f" {sign}{roles.count(role):,}", role) for sign, role in signs if role in roles]


def file_summary(edits: list[Edit]) -> Line:
    line: Line = []
    for path, own in islice(by_file(edits).items(), 8):
        line += [(f" {short_path(path)}", "key"), *counts(own), (" deleted" * (own[-1].action == "delete"), "bad")]
    return line


def short_path(path: str) -> str:
    return "…/" + "/".join(path.split("/")[-2:]) if len(path) > 30 and path.count("/") > 2 else path


def by_file(edits: list[Edit]) -> dict[str, list[Edit]]:
    return grouped(edits, lambda edit: edit.path)


def diffs(edits: list[Edit]) -> Blocks:
    def signed(line: Span) -> Block:
        text, role = line
        return labelled((text[0], role), [(text[1:], role)])

    for n, (path, own) in enumerate(by_file(edits).items()):
        lines = [line for edit in own for line in (*diff(edit, 3), (" ⋮", "faint"))][:-1]
        note = _VERBS.get(own[-1].action, "" if lines else "the log does not show how it changed")
        if n:
            yield Node()
        yield labelled(("✎ ", "accent"), [(path, "accent_strong"), *counts(own), (note and f"  {note}", "faint")])
        yield first_few(lines, signed, "line", 200)


def changed_files(trace: Trace) -> dict[str, list[Call]]:
    """The calls that changed each file. A shell command that failed may have changed it first, and so counts."""
    files = defaultdict(list)
    for call in trace.calls:
        if call.status == "ok" or (call.kind == "shell" and call.status == "error"):
            for path in dict.fromkeys(edit.path for edit in edits_of(call)):
                files[path].append(call)
    return files


def file_list(files: dict[str, list[Call]]) -> Block:
    """Enter on a file goes to the first call that changed it."""

    def file(path: str) -> Block:
        calls = files[path]
        edits = [edit for call in calls for edit in edits_of(call) if edit.path == path]
        change = [(" deleted", "muted")] if edits[-1].action == "delete" else counts(edits)
        return labelled(("✎ ", "accent"), [(path, "text"), *change, (f"  {numbered(calls)}", "faint")], calls[0])

    return (heading("Files changed"), first_few(list(files), file, "file", 20)) if files else ()
