"""Which failures of the tests still stand: those that no later run has put to the test again."""

import re

from tracelens.conduct import files
from tracelens.conduct.history import History, Tried, file_name, stem
from tracelens.trace.effects import Command, commands_of
from tracelens.trace.effects.runners import of_different_languages, output_of
from tracelens.trace.model import Call

RECENT = 50  # runs of one kind; what an agent knows rests on the last few

_LEAVES_OUT = re.compile(r"--(deselect|ignore|skip|exclude|testPathIgnorePatterns)\b|-k[ =]not |-skip\b")
_TEST_FILE = re.compile(r"(?<![\w./-])[\w./-]{0,200}(?:test|spec)[\w./-]{0,80}\.(?:py|[cm]?[jt]sx?|rb|php)\b")


def command_of(tried: Tried) -> Command | None:
    commands = commands_of(tried.call)
    return commands[tried.attempt.position] if commands else None


def failing_lines(call: Call) -> str:
    return " ".join(line for line in output_of(call).split("\n") if re.search("FAIL|ERROR|●|✕", line))


def standing_failure(runs: list[Tried], history: History) -> Tried | None:
    """The last of these runs to fail in tests that the runs after it left out."""
    for place in reversed(range(len(runs))):
        tried, later = runs[place], [command_of(one) for one in runs[place + 1 :]]
        if tried.attempt.passed is not False:
            continue
        if not later:
            return tried
        failed_in, failing = command_of(tried), failing_lines(tried.call)
        alike = [one for one in later if not (one and failed_in and of_different_languages(one, failed_in))]
        if not (files.TEST_NAME.search(failing) and all(map(_picks, alike))):
            continue
        picked = [pick for one in alike for pick in _picks(one) if pick[0] != "-"]
        stems = [stem(pick.partition("::")[0]) for pick in picked]
        for part in set(_TEST_FILE.findall(failing)) or [failing]:
            paths = [part, *(failed_in.operands if failed_in and part == failing else ())]
            if not any(_is_deleted(path, history) for path in paths) and not any(one in part for one in stems):
                return tried
    return None


def _is_deleted(path: str, history: History) -> bool:
    changes = history.changes_to.get(file_name(path))
    return bool(changes and changes[-1].edit.action == "delete")


def _picks(command: Command | None) -> list[str]:
    """What narrows a run to some of the tests."""
    if command is None:
        return []
    if leaves_out := _LEAVES_OUT.search(" ".join(command.arguments)):
        return [leaves_out[0]]
    named = command.operands[command.program == "python" :]
    return [word for word in named if files.TEST_NAME.search(word) and not word.isalpha()]
