"""What the commands `tags`, `review` and `audit` share."""

import sys
from collections.abc import Iterator
from pathlib import Path

import typer

from tracelens.checking import make_checker
from tracelens.cli.batches import STDOUT, watching, write_output
from tracelens.cli.output import complain
from tracelens.errors import TracelensError
from tracelens.files import Replaceable, is_our_document
from tracelens.results.result import Evaluation
from tracelens.runs.batch import Batch
from tracelens.runs.checker import CheckOptions
from tracelens.runs.unchecked import Unchecked, UncheckedByCause
from tracelens.text import printable


class Evaluations:
    """The runs under some paths, checked one by one. A file that cannot be read is named, and stops no other."""

    def __init__(self, paths: list[Path], options: CheckOptions) -> None:
        self._batch = Batch(paths, make_checker(options), lambda result: result, jobs=1)
        self._unchecked = UncheckedByCause()

    def __iter__(self) -> Iterator[Evaluation]:
        with watching(self._batch) as (results, _):
            for result in results:
                if isinstance(result, Unchecked):
                    self._unchecked.add(result)
                else:
                    yield result
        for line in self._unchecked.lines():
            complain(line)

    def exit_if_troubled(self) -> None:
        if self._unchecked:
            raise typer.Exit(2)


def runs_subcommand(context: typer.Context) -> bool:
    """An option before the subcommand would be dropped unseen, and --store is not one to drop."""
    if name := context.invoked_subcommand:
        for parameter in context.command.params:
            source = context.get_parameter_source(parameter.name or "")
            if source and source.name == "COMMANDLINE":
                raise TracelensError(f"put {parameter.opts[0]} after `{name}`")
    return bool(name)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def say(*lines: str) -> None:
    print(printable("\n".join(lines)))


def write_out(text: str, path: Path | None, replaceable: Replaceable = is_our_document) -> None:
    """To a file, or else to stdout: exactly, unless that is a terminal."""
    path = path or STDOUT
    write_output(path, [printable(text) if path == STDOUT and sys.stdout.isatty() else text], replaceable)


def parse_share(text: str, option: str) -> float:
    try:
        share = float(text.strip().removesuffix("%")) / (100 if text.strip().endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise TracelensError(f"{option} takes a share from 0 to 1, or a percentage such as 25%, not '{text}'")
    return share
