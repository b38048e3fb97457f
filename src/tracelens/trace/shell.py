"""A shell call's command line, however its harness spells it."""

import re
import shlex
from typing import Any

_COMMAND_KEYS = ("command", "cmd", "commands", "keystrokes")
_POSIX_SHELL = re.compile(r"(.*/)?(ba|z|da|k|fi)?sh")
_WINDOWS_SHELL = re.compile(r"(?i)(.*[/\\])?(pwsh|powershell|cmd)(\.exe)?")
_RUNS_SCRIPT = re.compile(r"-[a-z]*c[a-z]?")
# `shlex.split` goes a character at a time, and commands carry whole files. It also keeps the backslash of "\$".
_PIECE = re.compile(r"""(\s+)|'([^']*)'|"((?:[^"\\]|\\.)*+)"|\\(.)|([^\s'"\\]+|.)""", re.DOTALL)
_ESCAPE = re.compile(r'\\([$`"\\])')


def with_command(args: dict[str, Any]) -> dict[str, Any] | None:
    """The arguments with the command line as `command`. None if they hold none."""
    if type(args.get("command")) is str:
        return args
    for key in _COMMAND_KEYS:
        value = args.get(key)
        if isinstance(value, list) and all(isinstance(word, str) for word in value):
            value = "\n".join(value) if key == "commands" else wrapped_script(value) or shlex.join(value)
        if isinstance(value, str):
            return {name: other for name, other in args.items() if name != key} | {"command": value}
    return None


def wrapped_script(words: list[str]) -> str | None:
    """The script of `bash -lc SCRIPT` and its like."""
    if len(words) >= 3:
        shell, *options, flag, script = words
        posix = _POSIX_SHELL.fullmatch(shell) and _RUNS_SCRIPT.fullmatch(flag)
        windows = _WINDOWS_SHELL.fullmatch(shell) and flag.lower() in ("-command", "-c", "/c")
        if (posix or windows) and all(option.startswith(("-", "/")) for option in options):
            return script
    return None


def split_words(line: str) -> list[str]:
    if "'" not in line and '"' not in line and "\\" not in line:
        return line.split()
    words: list[list[str]] = [[]]
    for space, single, double, escaped, bare in _PIECE.findall(line.strip()):
        if space:
            words.append([])
        else:
            words[-1].append(single or escaped or bare or _ESCAPE.sub(r"\1", double))
    return ["".join(word) for word in words if word]
