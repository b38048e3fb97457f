"""Whether a failed call mattered. docs/bundled-suites.md gives the rules.

A call has aims, such as running the tests or changing one file. It is recovered when later calls reach them all.
"""

import re
from collections.abc import Hashable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from tracelens.jsondata import fingerprint
from tracelens.trace.effects import Command, commands_of, edits_of
from tracelens.trace.model import Call, Trace

_Aim = list[Hashable]
"""The marks that a successful call could leave, any of which shows that the aim was reached."""

_NAMES_A_THING = re.compile(r"(?i:(^|_)(id|path|file|table|url|key)$)|[a-z]Id$")
_BLAMES_ARGUMENTS = re.compile(
    r"not found|no such|unknown|not exist|invalid|not (a )?valid|validation|required|missing|malformed|unexpected"
    r"|expect(ed|ing)|must be|\b40[04]\b",
    re.IGNORECASE,
)
_SEARCH_TOOL = re.compile(r"(?i)(^|_)(find|search|lookup|grep|glob)(_|$)")
_NO_HITS = re.compile(r"(?i)\W*(error\W*)?(\w+ not found|no (\w+ ){0,2}(found|matches|results))\W*$")
# These answer a question, and exit with 1 for "no".
_PROBES = frozenset(
    {"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "pgrep", "pkill", "lsof", "which", "type", "command"}
    | {"test", "[", "[[", "diff", "cmp"}
)
_GIT_PROBES = ("grep", "diff", "check-ignore")
_VIEWERS = frozenset({"ls", "cat", "sed", "find", "head", "tail", "wc", "ps", "pwd", "nl"})
_SCAFFOLDING = frozenset({"", "cd", "pushd", "popd", "export", "set", "source", ".", "echo", "printf", "true"})
_NOT_INSTALLED = 127
_ERROR_LENGTH = 500
_DEEPEST = 30


def _work_of(call: Call) -> list[Command]:
    return [command for command in commands_of(call) if command.program not in _SCAFFOLDING]


def _is_probe(command: Command) -> bool:
    return command.program in _PROBES or (command.program == "git" and "".join(command.operands[:1]) in _GIT_PROBES)


class Recovery:
    """The part of Facts that is about failed calls."""

    trace: Trace

    def found_nothing(self, call: Call) -> bool:
        """Whether a failure is only the answer "no" of a search or a test."""
        if call.status != "error":
            return False
        said = call.result_text[:_ERROR_LENGTH].strip()
        if call.kind != "shell":
            return bool(_SEARCH_TOOL.search(call.tool) and _NO_HITS.match(said))
        commands = _work_of(call)
        if call.exit_code != 1 and (call.exit_code is not None or said):
            return False
        if not any(map(_is_probe, commands)) or "No such file" in said:
            return False
        only_looks = all(_is_probe(one) or one.is_filter or one.program in _VIEWERS for one in commands)
        return only_looks or (_is_probe(commands[-1]) and not said)

    @cached_property
    def _aims(self) -> dict[int, list[_Aim]]:
        return {call.index: list(_aims(call)) for call in self.trace.calls if call.status in ("error", "denied")}

    @cached_property
    def _reached(self) -> dict[Hashable, int]:
        """When each mark was last left."""
        failed = [self.trace.calls[index] for index in self._aims]
        first, tools = min(call.issued for call in failed), {_family(call) for call in failed}
        edits = any(map(_edited_files, failed))
        return {
            mark: call.issued
            for call in self.trace.calls
            if call.status == "ok" and call.issued > first and (edits or _family(call) in tools)
            for mark in _marks(call)
        }

    def recovered(self, call: Call) -> bool:
        aims = self._aims.get(call.index)
        return bool(aims) and all(any(self._reached.get(m, -1) > call.issued for m in aim) for aim in aims or ())

    @cached_property
    def _failed_again(self) -> set[int]:
        found, later = set(), set[Hashable]()
        for call in reversed(self.trace.calls):
            if call.status == "error" and not self.recovered(call) and not self.found_nothing(call):
                same: set[Hashable] = {tuple(aim[0] for aim in self._aims[call.index])}
                if call.kind != "shell" and (said := call.result_text):
                    same.add((call.name, said))
                if not later.isdisjoint(same):
                    found.add(call.index)
                later |= same
        return found

    def failed_again(self, call: Call) -> bool:
        """Whether a later call failed for good at the same thing, or with the same error from the same tool."""
        return call.index in self._failed_again


def _family(call: Call) -> str:
    return "shell" if call.kind == "shell" else call.name


def _aims(call: Call) -> Iterator[_Aim]:
    if files := _edited_files(call):
        for path in files:
            yield [("edit", path), *(("edit", end) for end in _ends(path)), ("edit within", path)]
    elif commands := [command for command in _work_of(call) if not command.is_filter]:
        yield from (list(_ways_to_run(command, call.exit_code == _NOT_INSTALLED)) for command in commands)
    elif call.kind == "shell" and call.args_known:
        yield [("line", fingerprint(call.args.get("command")))]
    elif subject := min(_subjects(call), key=lambda name: not _NAMES_A_THING.search(name), default=None):
        # To go on to the next record is no retry, unless the error said that this one was wrongly named.
        wrongly_named = _BLAMES_ARGUMENTS.search(call.result_text[:_ERROR_LENGTH])
        yield [(call.name, subject, call.args[subject]), *([call.name] if wrongly_named else [])]
    else:
        yield [call.name]


def _marks(call: Call) -> Iterator[Hashable]:
    if call.kind != "shell" or not call.args_known:  # any command at all would otherwise make good an unknown one
        yield call.name
    for path in _edited_files(call):
        yield "edit", path
        yield from (("edit within", end) for end in _ends(path))
    if call.kind != "shell":
        yield from ((call.name, name, call.args[name]) for name in _subjects(call))
        return
    yield "line", fingerprint(call.args.get("command"))
    for command in _work_of(call):
        if not command.is_filter:
            yield "run", command.program, _last_parts(command.operands)
            yield "use", _last_parts(command.operands)


def _ways_to_run(command: Command, not_installed: bool) -> Iterator[Hashable]:
    """The same again, wherever its files are; or over a folder that holds them; or with a program that is there."""
    yield "run", command.program, _last_parts(command.operands)
    if not_installed and command.operands:
        yield "use", _last_parts(command.operands)
    paths = [operand for operand in command.operands if "/" in operand or "." in operand]
    if paths and command.program not in _VIEWERS and not _is_script(command):
        words = [operand for operand in command.operands if operand not in paths]
        path = PurePosixPath(paths[0].partition("::")[0])
        for wider in ([], ["."], ["..."], *([part] for part in path.parts[-_DEEPEST:])):
            yield "run", command.program, _last_parts((*words, *wider))


def _is_script(command: Command) -> bool:
    return command.program in ("python", "node", "ruby", "perl", "bash", "sh")


def _last_parts(operands: tuple[str, ...]) -> frozenset[str]:
    return frozenset(operand.rpartition("/")[2] for operand in operands)


def _subjects(call: Call) -> list[str]:
    """The arguments that could say what the call is about: names and ids, not options or free text."""
    return [
        name
        for name, value in call.args.items()
        if (type(value) is int and _NAMES_A_THING.search(name))
        or (type(value) is str and name != "input" and len(value) < _ERROR_LENGTH and _is_name(name, value))
    ]


def _is_name(argument: str, value: str) -> bool:
    return len(value.split()) == 1 or bool(_NAMES_A_THING.search(argument))


def _edited_files(call: Call) -> list[str]:
    """Harnesses have several tools that change a file, and any of them makes good a failure of another."""
    if call.kind == "shell" and "patch" not in str(call.args.get("command")):
        return []
    return [edit.path.removeprefix("./") for edit in edits_of(call)]


def _ends(path: str) -> list[str]:
    """The relative paths that could name the same file."""
    parts = path.rsplit("/", _DEEPEST)
    return ["/".join(parts[start:]) for start in range(1, len(parts))]
