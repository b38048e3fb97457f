"""What a shell command line runs. This is a reading good enough to compare two lines by, and no shell parser."""

import re
from typing import NamedTuple

from tracelens.trace.model import Call
from tracelens.trace.shell import split_words

_HEREDOC = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n.*?(?:\n\s*\1\s*(?=\n|$)|\Z)", re.DOTALL)
_SIMPLE = re.compile(r"""(\|\||\|)?((?:'[^']*'|"(?:[^"\\]|\\.)*+"|\\.|>&|&>|[^|;&\n])++)""", re.DOTALL)
_REDIRECTION = re.compile(r"[\d&]?[<>]+&?")
_ASSIGNMENT = re.compile(r"\w+=")
_PROGRAM_VERSION = re.compile(r"(?<=[a-z])[\d.]+$")
_LAUNCHERS = re.compile(
    r"(sudo|time|env|nice|nohup|exec|xargs|npx|bunx|uvx|if|then|else|do|while|!|timeout \d\S*|python[\d.]* -m"
    r"|(uv|poetry|pipenv|pdm|hatch) run|(pnpm|npm|yarn|bundle) exec) "
)
_SCAFFOLDING = frozenset(
    {"cd", "pushd", "popd", "export", "set", "source", ".", "echo", "printf", "true", "fi", "done"}
)
_FILTERS = frozenset(
    {"head", "tail", "grep", "rg", "sort", "uniq", "wc", "tee", "cat", "sed", "awk", "cut", "tr", "jq"}
)
_LONGEST = 20_000


class Command(NamedTuple):
    program: str
    """Without its folder or version: python, for /usr/bin/python3.12."""
    operands: tuple[str, ...]
    """Subcommands, files and the like. Options, numbers and free text are left out."""
    is_filter: bool
    """It only trims the output of the command before it."""


def commands_of(call: Call) -> list[Command]:
    line = call.args.get("command")
    if call.kind != "shell" or not isinstance(line, str):
        return []
    found = (_command(text, joint == "|") for joint, text in _SIMPLE.findall(_HEREDOC.sub(r"\2", line)[:_LONGEST]))
    return [command for command in found if command and command.program not in _SCAFFOLDING]


def _command(text: str, piped: bool) -> Command | None:
    words = split_words(text.strip().lstrip("({"))
    while words:
        if launcher := _LAUNCHERS.match(" ".join([words[0].rpartition("/")[2], *words[1:2], ""])):
            words = words[launcher[0].count(" ") :]
        elif _ASSIGNMENT.match(words[0]) or words[0].startswith("-"):
            words = words[1:]
        else:
            break
    if not words or words[0].startswith("#"):
        return None
    program, operands, skip = _PROGRAM_VERSION.sub("", words[0].rpartition("/")[2]), [], False
    for word in words[1:]:
        if not skip and _is_operand(word):
            operands.append(word.removeprefix("./").rstrip("/)") or ".")
        skip = bool(_REDIRECTION.fullmatch(word))
    return Command(program, tuple(operands), piped and program in _FILTERS)


def _is_operand(word: str) -> bool:
    numeric = word[:1].isdigit() and "." not in word
    return bool(word) and not (word[0] == "-" or numeric or _REDIRECTION.match(word) or len(word.split()) != 1)
