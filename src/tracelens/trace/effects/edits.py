"""Which files a call changes, and how, whichever harness's editing tool or shell command it uses."""

import re
from collections.abc import Iterator
from typing import Any

from tracelens.trace.effects.commands import Command, commands_of
from tracelens.trace.effects.patches import Edit, action_named, edits_in_hunks, edits_in_patch
from tracelens.trace.effects.scripts import INTERPRETERS, edits_by_script
from tracelens.trace.model import Call

__all__ = ["DELETING_PROGRAMS", "EDITING_TOOLS", "Edit", "edits_by", "edits_of", "is_edit"]

EDITING_TOOLS = frozenset(
    """Edit MultiEdit Write NotebookEdit apply_patch file_change str_replace_editor str_replace_based_edit_tool
    text_editor text_editor_code_execution file_editor edit multiedit write patch replace create insert str_replace
    write_file edit_file create_file delete_file write_to_file replace_in_file search_replace""".split()  # noqa: SIM905
)
DELETING_PROGRAMS = ("rm", "unlink", "rimraf", "shred")
# What each harness calls the arguments of its editing tools.
_PATH = ("file_path", "filePath", "notebook_path", "path", "target_file", "filename", "file")
_OLD = ("old_string", "oldString", "old_str", "oldText", "old_text", "search")
_NEW = ("new_string", "newString", "new_str", "newText", "new_text", "replace", "new_source", "replacement_text")
_INSERTED = ("insert_text", "text")
_WHOLE = ("content", "file_text", "contents")
_PATCH = ("input", "patch", "patchText", "patch_text", "command")

_SUBSTITUTION = re.compile(r"[^s]{0,20}s([/|#,@])((?:\\.|(?!\1)[^\\])*)\1((?:\\.|(?!\1)[^\\])*)\1\w*", re.DOTALL)
_DELETION = re.compile(r"/((?:\\.|[^/\\])+)/(?:,\S+)?\s*d")
_INSERTION = re.compile(r"(?:\d+|\$|/(?:\\.|[^/\\])+/)\s*[ia][\\ ]\n?(.+)", re.DOTALL)


def is_edit(call: Call) -> bool:
    """Whether it is a call to a tool for editing files. A shell command may change files too."""
    return call.tool in EDITING_TOOLS and (bool(edits_of(call)) or not call.args_known)


def edits_of(call: Call) -> list[Edit]:
    """What the call asks to change. Whether that happened is told by its status."""
    if call.kind == "shell":
        return [edit for command in commands_of(call) for edit in edits_by(command)]
    if call.tool not in EDITING_TOOLS or call.args.get("command") == "view":
        return []
    args = call.args
    if changes := args.get("changes"):
        return list(_listed_changes(changes))
    if not (path := _first(args, _PATH)):
        return edits_in_patch(_first(args, _PATCH) or "")
    if type(args.get("diff")) is str or "type" in args:
        return list(edits_in_hunks(path, action_named(args.get("type")), _first(args, ("diff",)) or ""))
    parts = args["edits"] if type(args.get("edits")) is list else [args]
    return [_edit(call.tool, path, part) for part in parts if type(part) is dict]


def _first(args: dict[str, Any], names: tuple[str, ...]) -> str | None:
    return next((value for name in names if type(value := args.get(name)) is str), None)


def _edit(tool: str, path: str, args: dict[str, Any]) -> Edit:
    old, new = _first(args, _OLD), _first(args, _NEW)
    if tool == "delete_file":
        return Edit(path, "delete")
    if old is not None:
        return Edit(path, "change", old, new or "")
    if "insert" in (tool, args.get("command")):
        return Edit(path, "change", "", new or _first(args, _INSERTED))
    if (whole := _first(args, _WHOLE)) is not None or tool == "create":
        return Edit(path, "write", None, whole or "")
    return Edit(path, "change", None, new)


def _listed_changes(changes: Any) -> Iterator[Edit]:
    """Codex's events list the files of a patch, in some versions with the text of each change."""
    if type(changes) is dict:
        changes = [{"path": path, **change} for path, change in changes.items() if type(change) is dict]
    for change in changes if type(changes) is list else ():
        if type(change) is dict and type(path := change.get("path")) is str:
            kind = change.get("kind") or change.get("type") or next(iter(change.keys() & {"add", "delete"}), "update")
            kind = kind.get("type") if type(kind) is dict else kind
            detail = change[kind] if type(kind) is str and type(change.get(kind)) is dict else change
            action, content = action_named(kind), _first(detail, _WHOLE)
            if content is None:
                yield from edits_in_hunks(path, action, _first(detail, ("unified_diff", "diff")) or "")
            else:
                yield Edit(path, action, *((content, None) if action == "delete" else (None, content)))


def edits_by(command: Command) -> Iterator[Edit]:
    """The changes that can be seen in the command itself. What a program does once it runs cannot be."""
    program, files = command.program, [word for word in command.arguments if word and word[0] != "-"]
    if program == "git" and files[:1] in (["apply"], ["rm"], ["mv"]) and not command.has_option("n", "--cached"):
        program = "patch" if files[0] == "apply" else files[0]
        del files[0]
    if program in ("apply_patch", "applypatch", "patch"):
        yield from edits_in_patch(command.input or "".join(word for word in files if "\n" in word))
    elif program in DELETING_PROGRAMS:
        yield from (Edit(path, "delete") for path in files)
    elif program in ("mv", "cp") and len(files) > 1:
        yield from (Edit(path, "delete") for path in files[:-1] if program == "mv")
        yield Edit(files[-1], "write")
    elif program in ("sed", "perl") and command.has_option("i", "--in-place"):
        yield from _edits_in_place(command, files)
    elif program in INTERPRETERS:
        yield from edits_by_script(command.input or (" ".join(files) if command.has_option("ce") else ""))
    written = " ".join(files) + "\n" if program in ("echo", "printf") else None
    written = command.input if program in ("cat", "tee") else written
    teed = [(path, command.has_option("a", "--append")) for path in files if program == "tee" and path != "/dev/null"]
    for path, appends in (*command.outputs, *teed):
        yield Edit(path, "change", "", written) if appends else Edit(path, "write", None, written)


def _edits_in_place(command: Command, words: list[str]) -> Iterator[Edit]:
    scripts = max(command.arguments.count("-e"), 1)
    for path in words[scripts:]:
        for script in words[:scripts]:
            if change := _SUBSTITUTION.fullmatch(script):
                yield Edit(path, "change", change[2], change[3].replace("\\n", "\n"))
            elif change := _DELETION.fullmatch(script):
                yield Edit(path, "change", change[1], "")
            elif change := _INSERTION.fullmatch(script):
                yield Edit(path, "change", "", change[1].lstrip("\\"))
            else:
                yield Edit(path)
