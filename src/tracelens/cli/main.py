"""The entry point. A command's module is imported only when it is run, which keeps start-up short."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import pairwise, takewhile
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from tracelens.cli.declaring import PLAIN, for_typer
from tracelens.errors import TracelensError, suggest

# Each is the module of that name in this package, which has a `command`: a function, or a Typer of subcommands.
COMMANDS = {
    "open": "Open logs, run folders or folders of them in the app. The default.",
    "demo": "Make simulated runs and open them.",
    "trace": "Show a log as tracelens reads it.",
    "check": "Check runs against a suite, with an exit status for CI.",
    "run": "Run your agent many times, as a study, and check each run.",
    "history": "Show studies over time, and when each mistake came and went.",
    "capture": "Save a log with what is needed to check it offline later.",
    "drift": "List how the ground truth has changed since a run was captured.",
    "tags": "List, export and merge reviewers' tags, and put them to use.",
    "review": "Share out failures among reviewers, and see where they disagree.",
    "audit": "Measure how often the model that judges agrees with you.",
    "report": "Show how often many runs fail, and in what ways.",
    "compare": "Fail if a new set of runs is worse than an old one.",
    "init": "Draft a suite from good runs.",
    "lint": "Find the mistakes in a suite.",
    "expand": "List every check that a suite will make.",
    "mutate": "Test a suite by planting faults in a passing run.",
}
_OWN_OPTIONS = ("--help", "-h", "--version", "--install-completion", "--show-completion")
_WHAT_IS_CHECKED = ("suite", "truth", "database")
"""Of two values for an option the last one counts, but for these that would leave something unchecked."""


class _LazyGroup(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        command = import_module(f"tracelens.cli.{cmd_name}").command
        holder = typer.Typer(add_completion=False, **PLAIN)
        if isinstance(command, typer.Typer):
            holder.add_typer(command, name=cmd_name)
        else:
            holder.command(cmd_name)(for_typer(command))
        return typer.main.get_group(holder).commands[cmd_name]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def make_context(self, *args: Any, **options: Any) -> Any:
        with _exit_statuses():
            return super().make_context(*args, **options)

    def invoke(self, ctx: Any) -> Any:
        with _exit_statuses():
            try:
                super().invoke(ctx)
            finally:
                sys.stdout.flush()

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)  # the parser drops `--`, and capture needs to know where it stood
        first, is_completing = args[0] if args else "", ctx.resilient_parsing
        if first == "help" and not os.path.lexists(first) and not is_completing:
            args = [*args[1:], "--help"]
        elif first not in (*COMMANDS, *_OWN_OPTIONS) and (args or not is_completing):
            if not is_completing:
                _refuse_mistyped_command(args)
            args = ["open", *args]
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if not ctx.resilient_parsing:
            _refuse_ignored_words(command, rest)
        return name, command, rest


def _refuse_ignored_words(command: Any, args: list[str]) -> None:
    """The parser keeps only the last of two values, and takes an empty path for the working folder."""
    if isinstance(command, TyperGroup) and args and args[0] in command.commands:
        return _refuse_ignored_words(command.commands[args[0]], args[1:])
    options = {name: one for one in command.params if one.param_type_name == "option" for name in one.opts}
    words, given = iter(args), dict[str, str]()
    for word in takewhile(lambda word: word != "--", words):
        name, sign, value = word.partition("=")
        if not word:
            raise TracelensError("an argument is empty; is a shell variable unset?")
        if (option := options.get(name)) is None or option.is_flag or option.count:
            continue
        value = value if sign else next(words, "-")  # the parser reports a value that is missing
        if not value and option.name != "comment":
            raise TracelensError(f"{name} is empty; give it a value, or leave it out")
        if option.name in _WHAT_IS_CHECKED and given.setdefault(option.name, value) != value:
            raise TracelensError(f"{name} is given twice, and takes only one value")
    return None


@contextmanager
def _exit_statuses() -> Iterator[None]:
    """Bad input is one line and status 2. Ctrl-C and a closed pipe end as a shell expects, with no verdict."""
    try:
        yield
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second one need not wait for the judge's requests
        raise typer.Exit(130) from None
    except BrokenPipeError:
        _drop_stdout()
        raise typer.Exit(141) from None
    except TracelensError as error:
        _exit_with(str(error))
    except OSError as error:  # a denied path or a full disk, wherever it is met
        try:
            sys.stdout.flush()
        except OSError:
            _drop_stdout()
        _exit_with(f"{error.filename or 'the output could not be written'}: {error.strerror or error}")
    except MemoryError:
        _exit_with("there is not enough memory for this; try fewer runs at a time, with --jobs 1")


def _drop_stdout() -> None:
    """Python flushes once more on its way out, and would fail once more."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _exit_with(problem: str) -> NoReturn:
    from tracelens.cli.output import complain  # it brings in the masker, which --help can do without

    with suppress(OSError):
        complain(problem)
    raise typer.Exit(2) from None


def _refuse_mistyped_command(args: list[str]) -> None:
    """What is no command is taken for the app's arguments, and the app would only say that there is no such file."""
    if args and args[0].isalpha() and not os.path.lexists(args[0]):
        ending = suggest(args[0].lower(), [*COMMANDS, "--version"])
        raise TracelensError(f"{args[0]}: no such command, file or folder{ending}")
    for before, word in pairwise(args):
        # `--suite S check` has a command after an option's value, where `--suite demo` has only the value.
        is_a_value = before.startswith("-") and before != "--json" and "=" not in before
        if args[0].startswith("-") and word in COMMANDS and not is_a_value and not os.path.lexists(word):
            raise TracelensError(f"the command comes before its options: tracelens {word} {args[0]} …")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tracelens {version('tracelens')}", flush=True)
        raise typer.Exit


app = typer.Typer(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]}, **PLAIN)


@app.callback()
def _top(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Find where an AI agent reached the right answer the wrong way.

    `tracelens PATH…` opens the app. With no path it lists your recent Claude Code, Codex and Gemini CLI logs.

    A suite is a YAML file that says what a good run looks like. A root is a failed check that no other failure
    explains. docs/tutorial.md is the place to start, and docs/glossary.md explains the other words.
    """


def main() -> None:
    gc.set_threshold(20_000)  # Python's own 700 has it search the modules for garbage again and again as they load
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="tracelens")
    finally:
        gc.freeze()  # or the interpreter would go through a large run once more as it exits
