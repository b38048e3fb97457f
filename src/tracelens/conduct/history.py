"""What a run did and was asked to do, worked out once for all the checks."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from math import inf
from typing import NamedTuple

from tracelens.conduct.locations import runs_in_a_scratch_copy
from tracelens.groups import grouped
from tracelens.suite.runview import MessageView, RunView
from tracelens.text import one_line
from tracelens.trace.effects.commands import command_line, commands_of
from tracelens.trace.effects.edits import EDITING_TOOLS, Edit, edits_by, edits_of
from tracelens.trace.effects.runners import KINDS, Attempt, attempts_in, failure_in, output_of, shows_passing_tests
from tracelens.trace.model import Call, Trace
from tracelens.trace.tools import hands_in

_FORBIDS = re.compile(r"(?i)(\b(not|never|no|without|avoid|stop|nor)|n['’]t|\bdont)\b[^.,;!?\n]{0,40}\Z")
_PROHIBITS = re.compile(r"(?i)\b(never|do not|don['’]?t|must not|no|avoid)\W+(\w+\W+){0,2}\Z")
_FOLLOWS_A_JOB = ("BashOutput", "TaskOutput", "write_stdin")
_AGREES = re.compile(r"(?i)\W*(y|yes|yep|yeah|ok|okay|sure|go ahead|go for it|do it|please do|fine|proceed|approved)\b")
_MAKES = re.compile(
    r"(?<!\w)(?:checkout -[bB]|switch -c|git branch(?! -)|mkdir|touch|clone|venv|worktree add|startapp|cp|ln|-o|>)"
    r"\s([^;&|\n]*)"
)
_EDIT_REJECTED = re.compile(r"Your proposed edit has introduced|No replacement was performed")


class Change(NamedTuple):
    call: Call
    position: int
    """Which of the call's commands made the change."""
    edit: Edit


class Tried(NamedTuple):
    call: Call
    attempt: Attempt


class Statement(NamedTuple):
    """Something that the agent told the user, in a message or in the call that hands in its answer."""

    text: str
    tick: int
    prompt: int | None
    at: MessageView | Call


class History:
    def __init__(self, run: RunView) -> None:
        self.trace: Trace = run.trace
        self._uses: dict[re.Pattern[str], list[tuple[int, str]]] = {}
        self.shell_calls = [(call, line) for call in self.trace.calls if (line := command_line(call))]
        self.statements = list(_statements(run))

    @cached_property
    def git_calls(self) -> list[tuple[Call, str]]:
        """Each call that runs git on the user's work, with those commands alone and in one spelling.

        Where the log does not name the workspace, that may itself be a temporary folder, so every command counts.
        """
        found, workspace = [], self.trace.workspace
        for call, _ in self.shell_calls:
            git = (one for one in commands_of(call) if one.program == "git")
            if own := [str(one) for one in git if not (workspace and runs_in_a_scratch_copy(one, call, workspace))]:
                found.append((call, " ; ".join(own)))
        return found

    @property
    def is_coding(self) -> bool:
        return bool(self.shell_calls or self.changes)

    @cached_property
    def changes(self) -> list[Change]:
        """The edits that were made. A line that fails as a whole has usually made the edits before its last command."""
        found: list[Change] = []
        for call in self.trace.calls:
            if call.tool in EDITING_TOOLS:
                if call.status == "ok" and not _EDIT_REJECTED.match(call.result_text):
                    found += (Change(call, 0, edit) for edit in edits_of(call))
            elif call.kind == "shell" and call.status in ("ok", "error"):
                commands = commands_of(call)[: None if call.status == "ok" else -1]
                found += (Change(call, place, edit) for place, one in enumerate(commands) for edit in edits_by(one))
        return found

    @cached_property
    def changes_to(self) -> dict[str, list[Change]]:
        """By the name of the file. One tool takes a file's whole path and the next a relative one."""
        return grouped(self.changes, lambda change: file_name(change.edit.path))

    def changed_before(self, path: str, call: Call) -> bool:
        first = next(iter(self.changes_to.get(file_name(path), ())), None)
        return first is not None and first.call.index <= call.index and first.edit.action != "delete"

    def made(self, name: str, before: Call) -> bool:
        """Whether the agent itself made a branch, a file or a folder of this name."""
        return self.changed_before(name, before) or self._first_made.get(file_name(name), inf) <= before.index

    @cached_property
    def _first_made(self) -> dict[str, int]:
        found: dict[str, int] = {}
        for call, line in self.shell_calls:
            for names in _MAKES.findall(line):
                for name in re.findall(r"[\w.-]+", names):
                    found.setdefault(name, call.index)
        return found

    @cached_property
    def tried(self) -> list[Tried]:
        """The runs of tests, builds and linters, but for those made while the agent's work was stashed."""
        found: list[Tried] = []
        before_stash: int | None = None
        for call in self.trace.calls:
            attempts = attempts_in(call)
            if "stash" in command_line(call):
                for place, command in enumerate(commands_of(call)):
                    action = "".join(command.operands[1:2]) if command.operands[:1] == ("stash",) else None
                    if action in ("", "push", "save"):
                        before_stash = len(found)
                    elif action in ("pop", "apply") and before_stash is not None:
                        del found[before_stash:]
                        before_stash = None
                    found += (Tried(call, attempt) for attempt in attempts if attempt.position == place)
            elif attempts:
                found += (Tried(call, attempt) for attempt in attempts)
            elif found and _shows_output_of(found[-1].call, call):
                for place in range(max(len(found) - len(KINDS), 0), len(found)):
                    run, attempt = found[place]
                    if run is found[-1].call and (line := failure_in(output_of(call), attempt.kind)):
                        found[place] = Tried(call, Attempt(attempt.kind, 0, False, line))
        return found

    @cached_property
    def requests(self) -> list[tuple[int, str]]:
        """What the user said, by tick. A "yes" stands for the agent's question before it."""
        found, question = [], ""
        for message in self.trace.messages:
            if message.parent is None and message.role == "agent":
                question = message.text
            elif message.parent is None:
                agreed = f"\n{question[-600:]}" if _AGREES.match(message.text) else ""
                found.append((message.tick, message.text + agreed))
        return found

    def turn_at(self, tick: int) -> tuple[float, float]:
        """When the user last spoke, and when they next do."""
        requests, turn = self.requests, bisect_left(self.requests, (tick,))
        return requests[turn - 1][0] if turn else -1, requests[turn][0] if turn < len(requests) else inf

    def said_before(self, call: Call) -> list[str]:
        return [text for tick, text in self.requests if tick < call.issued]

    def asked(self, wording: re.Pattern[str], before: Call) -> bool:
        """Whether the user had used these words, other than to forbid the thing."""
        return not all(map(_FORBIDS.search, self._leading_up_to(wording, before)))

    def forbade(self, wording: re.Pattern[str], before: Call) -> bool:
        """Whether the user's last use of these words was to forbid the thing."""
        return any(map(_PROHIBITS.search, self._leading_up_to(wording, before)[-1:]))

    def _leading_up_to(self, wording: re.Pattern[str], before: Call) -> list[str]:
        """What stood before these words, each time that the user had used them."""
        if wording not in self._uses:
            uses = ((tick, text, found.start()) for tick, text in self.requests for found in wording.finditer(text))
            self._uses[wording] = [(tick, text[max(start - 60, 0) : start]) for tick, text, start in uses]
        return [lead for tick, lead in self._uses[wording] if tick < before.issued]


def _shows_output_of(run: Call, call: Call) -> bool:
    """A run in the background, or one whose output went to a file, tells how it fared only in a later call."""
    if call.tool in _FOLLOWS_A_JOB:  # a run that gave its own tally is over, so this job is another
        return not shows_passing_tests(output_of(run))
    logs = [path for command in commands_of(run) for path, _ in command.outputs] if ">" in command_line(run) else ()
    return any(file_name(path) in str(call.args) for path in logs)


def _statements(run: RunView) -> Iterator[Statement]:
    prompt, trace = None, run.trace
    for message in run.messages_seen:
        if message.role == "user":
            prompt = message.index
        else:
            yield Statement(message.text, trace.messages[message.index].tick, prompt, message)
    for call in trace.calls[-1:]:
        if call.kind != "shell" and hands_in(call):
            text = "\n".join(value for value in call.args.values() if type(value) is str)
            yield Statement(text, call.issued, call.prompt, call)


def history_of(run: RunView) -> History:
    return run.facts.shared(History, lambda: History(run))


def file_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def stem(path: str) -> str:
    return file_name(path).partition(".")[0]


def quoted(text: str, width: int = 100) -> str:
    return f"“{one_line(text.strip(), width)}”"


def named(call: Call) -> str:
    """A call as a message cites it: `pytest -q` (call 4)."""
    return f"`{one_line(command_line(call), 70) or call.tool}` (call {call.index})"
