"""How a command is declared: as a function whose parameters are its options, and which returns its exit status."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any

from typer import Exit, Typer
from typer.core import TyperGroup

from tracelens.errors import TracelensError

Command = Callable[..., int | None]
PLAIN: dict[str, Any] = {"rich_markup_mode": None, "pretty_exceptions_enable": False}


class MadeBy:
    """Marks a parameter that stands for several options: the parameters of `build`, or `only` some of them.

    A command with `asked: Annotated[CheckOptions, MadeBy(build)]` is given what `build` makes of those options.
    """

    def __init__(self, build: Callable[..., Any], *only: str) -> None:
        self.build = build
        self.options = [one for one in signature(build).parameters.values() if one.name in only or not only]


def for_typer(command: Command) -> Command:
    """The command as Typer takes it, with a parameter for each option."""
    groups: dict[str, MadeBy] = {}
    parameters: list[Parameter] = []
    for one in signature(command).parameters.values():
        if isinstance(mark := getattr(one.annotation, "__metadata__", [None])[0], MadeBy):
            groups[one.name] = mark
        parameters += mark.options if isinstance(mark, MadeBy) else [one]

    @wraps(command, assigned=("__name__", "__doc__"))
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group.build(**{one.name: given.pop(one.name) for one in group.options})
        if status := command(**given):
            raise Exit(status)

    run.__signature__ = Signature([one.replace(kind=one.KEYWORD_ONLY) for one in parameters])  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run


def with_subcommands(alone: Command, subcommands: dict[str, Command]) -> Typer:
    """`alone` is run if no subcommand is named."""
    app = Typer(cls=_Parent, **PLAIN)
    app.callback(invoke_without_command=True)(for_typer(alone))
    for name, command in subcommands.items():
        app.command(name)(for_typer(command))
    return app


class _Parent(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """The subcommand runs in its parent's place, so an option before it, such as --store, would be lost."""
        name, command, rest = super().resolve_command(ctx, args)
        for option in self.params:
            if ctx.get_parameter_source(option.name).name == "COMMANDLINE" and not ctx.resilient_parsing:
                raise TracelensError(f"put {option.opts[0]} after `{name}`")
        self.callback = None
        return name, command, rest
