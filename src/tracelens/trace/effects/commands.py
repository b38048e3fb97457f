"""The programs that a shell command line runs, read with tree-sitter's Bash grammar."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from tracelens.trace.effects.folders import WorkingFolder, resolved
from tracelens.trace.model import Call
from tracelens.trace.shell import split_words, wrapped_script

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# Programs that only start another one, each with those of its options that take a value.
_LAUNCHERS = {
    **dict.fromkeys(["time", "nohup", "exec", "stdbuf", "xvfb-run", "bunx", "pnpx", "rustup run", "pipx run"], ""),
    **dict.fromkeys(["poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pixi run", "bundle exec"], ""),
    **dict.fromkeys(["pnpm exec", "npm exec", "yarn exec", "pnpm dlx", "yarn dlx", "cross-env"], ""),
    **dict.fromkeys(["uv run", "uvx"], "--with --from --python -p --extra --group --project --directory --package"),
    **dict.fromkeys(["conda run", "mamba run", "micromamba run"], "-n --name -p --prefix"),
    **dict.fromkeys(["docker exec", "docker compose exec", "docker compose run"], "-e -u -w -v --env --user --workdir"),
    **{"sudo": "-u -g", "env": "-u -C", "nice": "-n", "timeout": "-s -k", "xargs": "-I -n -P -d -L", "npx": "-p"},
    "command": "-v -V",  # with these it only looks the program up
    "coverage run": "--source --rcfile --include --omit",
}
_LAUNCHER_NAMES = frozenset(launcher.split()[0] for launcher in _LAUNCHERS)
# These name a duration, a container or a toolchain before the program.
_TAKE_AN_OPERAND = ("timeout", "docker", "rustup")
_GIT_OPTIONS_WITH_VALUES = ("-C", "-c", "--git-dir", "--work-tree")
_SUBSHELLS = ("subshell", "command_substitution")
_SHELLS = ("bash", "sh", "zsh", "dash")
_FILTERS = frozenset(
    {"head", "tail", "grep", "egrep", "rg", "sort", "uniq", "wc", "tee", "cat", "sed", "awk", "cut", "tr", "jq"}
)
_JOINTS = frozenset({"&&", "||", "|", "|&", ";", "&"})
_REDIRECTS = ("file_redirect", "herestring_redirect")
_ONLY_WORDS = re.compile(r"[\w ./:=@%+,*~-]*")
_ASSIGNMENT = re.compile(r"\w+=")
_PYTHON_MODULE = re.compile(r"(-[WX] \S+ |-[^cm ]\S* )*-m (?=\S)")
_DEEPEST_SCRIPT = 5


class Command(Struct, gc=False):
    program: str
    """Without its folder, its version or a launcher: `pytest`, for `uv run /usr/bin/python3.12 -m pytest`."""
    arguments: tuple[str, ...]
    """Without their quotes. Variables and globs are left as they were written."""
    joint: str = ";"
    """What joins it to the command before: `;`, `&&`, `||`, `|` or `&`."""
    variables: tuple[str, ...] = ()
    """The assignments in front of it, such as `CI=1`, and those of `git -c`."""
    outputs: tuple[tuple[str, bool], ...] = ()
    """The files that its output is sent to, each with whether the output is appended."""
    input: str | None = None
    """Its here-document."""
    folder: str = "."
    """Where it runs, after any `cd` or `git -C`, starting from where the line does."""
    _operands: tuple[str, ...] | None = None

    def __str__(self) -> str:
        return " ".join([self.program, *self.arguments])

    @property
    def operands(self) -> tuple[str, ...]:
        """Subcommands, files and the like. Options, numbers and free text are left out."""
        if self._operands is None:
            words = filter(_is_operand, self.arguments)
            self._operands = tuple([word.removeprefix("./").rstrip("/") or word[0] for word in words])
        return self._operands

    @property
    def is_filter(self) -> bool:
        """It only trims the output of the command before it."""
        return self.joint == "|" and self.program in _FILTERS

    def has_option(self, letters: str, *names: str) -> bool:
        """Whether it was given one of these short options, alone or in a cluster such as `-rf`, or a long one."""
        return any(
            word.partition("=")[0] in names if word[1] == "-" else any(letter in word for letter in letters)
            for word in self.arguments
            if len(word) > 1 and word[0] == "-" and " " not in word
        )


def command_line(call: Call) -> str:
    """Empty for a call that is not a shell's."""
    line = call.args.get("command") if call.kind == "shell" else None
    return line if type(line) is str else ""


def commands_of(call: Call) -> tuple[Command, ...]:
    """Every command of a shell call in the order written, with those in loops, substitutions and `bash -c`."""
    return parse(line) if (line := command_line(call)) else ()


@lru_cache(maxsize=2**17)  # several checks go over all of a long run in turn
def parse(line: str, depth: int = 0) -> tuple[Command, ...]:
    written = [_command(line.split(), ";")] if _ONLY_WORDS.fullmatch(line) else _commands_in(line)
    found: list[Command] = []
    for command in written:
        if depth < _DEEPEST_SCRIPT and (script := _script_of(command)):
            found += (replace(one, folder=resolved(command.folder, one.folder)) for one in parse(script, depth + 1))
        elif command.program or command.outputs or command.variables:
            found.append(command)
    return tuple(found)


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _tree(line: str) -> "Node":
    """A path such as app/(home)/page.tsx is a syntax error without quotes. It is read as the path that was meant."""
    source = line.encode(errors="replace") + b"\n"
    root = _parser().parse(source).root_node
    return _parser().parse(re.sub(rb"/\([\w.-]+\)", rb"'\g<0>'", source)).root_node if root.has_error else root


def _commands_in(line: str) -> list[Command]:
    """The grammar nests redirections and lists in ways that the shell does not, so only the order of nodes is used."""
    found: list[Command] = []
    substituted: list[Node] = []
    may_substitute = "$(" in line or "`" in line or "<(" in line
    joint, pending, shells = ";", [_tree(line)], [WorkingFolder()]
    while pending or substituted:
        node = (pending or substituted).pop()
        kind = node.type
        if kind in _JOINTS:
            joint = kind.replace("|&", "|")
        elif kind in ("command", "declaration_command", "unset_command", "variable_assignment", "test_command"):
            words = []
            for part in [node] if kind == "variable_assignment" else node.children:
                if part.type in _REDIRECTS:
                    pending.append(part)
                else:
                    words.append(_word(part))
            found.append(command := _command(words, joint))
            here = shells[-1].current
            command.folder = here if command.folder == "." else resolved(here, command.folder)
            shells[-1].follow(command.program, command.arguments)
            joint = ";"
            if may_substitute:
                substituted += _substitutions(node)
        elif kind in ("(", "$(", ")") and node.parent and node.parent.type in _SUBSHELLS:  # a `cd` in it ends with it
            if kind != ")":
                shells.append(WorkingFolder(shells[-1].current))
            elif len(shells) > 1:
                shells.pop()
        elif kind == "file_redirect":
            _redirect(node, found)
        elif kind == "heredoc_body":
            # Commands that follow the `<<` on its line come between a here-document and the command that reads it.
            if reader := next((one for one in reversed(found) if one.input == ""), None):
                reader.input = _text(node)
        else:
            if kind == "heredoc_redirect" and found:
                found[-1].input = ""
            pending += reversed(node.children)
    return found


def _substitutions(command: "Node") -> list["Node"]:
    found, pending = [], list(command.children)
    while pending:
        node = pending.pop()
        if node.type in ("command_substitution", "process_substitution"):
            found.append(node)
        else:
            pending += node.children
    return found


def _redirect(node: "Node", found: list[Command]) -> None:
    operator = next((child.type for child in node.children if not child.is_named), "")
    target, *arguments = [_word(word) for word in node.children_by_field_name("destination")] or [""]
    if not found:
        found.append(Command("", ()))
    found[-1].arguments += tuple(arguments)
    if ">" in operator and target and not target.isdigit() and not target.startswith("/dev/"):
        found[-1].outputs += ((target, ">>" in operator),)


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _word(node: "Node") -> str:
    text = _text(node)
    if node.type == "raw_string":
        return text[1:-1]
    return " ".join(split_words(text)) if "'" in text or '"' in text or "\\" in text else text


def _command(words: list[str], joint: str) -> Command:
    variables: list[str] = []
    at = 0
    while at < len(words):
        if "=" in words[at] and _ASSIGNMENT.match(words[at]):
            variables.append(words[at])
            at += 1
        elif launched := _launched(words, at):
            at = launched
        else:
            command = Command(_program(words[at]), tuple(words[at + 1 :]), joint, tuple(variables))
            return _from_its_subcommand(command) if command.program == "git" else command
    return Command("", (), joint, tuple(variables))


def _from_its_subcommand(git: Command) -> Command:
    """Takes git's own options off the front, so that `git -C app status` is known as `git status`."""
    while len(git.arguments) > 1 and git.arguments[0].startswith("-"):
        option, value, *_ = git.arguments
        git.folder = resolved(git.folder, value) if option == "-C" else git.folder
        git.variables += (value,) if option == "-c" else ()
        git.arguments = git.arguments[2 if option in _GIT_OPTIONS_WITH_VALUES else 1 :]
    return git


@lru_cache(maxsize=4096)
def _program(word: str) -> str:
    name = word.rpartition("/")[2].removesuffix(".exe")
    if name == "test" and word not in ("test", "/usr/bin/test", "/bin/test"):
        return "./test"  # a project's script, and not the shell's command
    return name.rstrip("0123456789.") or name


def _launched(words: list[str], at: int) -> int | None:
    """Where the program begins, if the word at this place only launches it."""
    name = _program(words[at])
    if name in ("python", "py", "pypy"):
        module = _PYTHON_MODULE.match(" ".join(words[at + 1 : at + 8]))
        return at + module[0].count(" ") + 1 if module else None
    if name not in _LAUNCHER_NAMES:
        return None
    spellings = (" ".join([name, *words[at + 1 : at + length]]) for length in (3, 2, 1))
    if not (launcher := next((one for one in spellings if one in _LAUNCHERS), None)):
        return None
    at += launcher.count(" ") + 1
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in _LAUNCHERS[launcher].split() else 1
    at += name in _TAKE_AN_OPERAND
    return at if at < len(words) else None


def _script_of(command: Command) -> str | None:
    if command.program == "eval":
        return " ".join(command.arguments)
    if command.program in _SHELLS and not command.outputs:
        return wrapped_script([command.program, *command.arguments]) or (None if command.operands else command.input)
    return None


def _is_operand(word: str) -> bool:
    is_number = word[:1].isdigit() and "." not in word
    return bool(word) and word[0] != "-" and not is_number and len(word.split()) == 1
