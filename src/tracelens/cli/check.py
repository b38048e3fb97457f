"""tracelens check"""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from tracelens.cli import options
from tracelens.cli.batches import Jobs, MarkdownFile, prepare_outputs, watching, write_output
from tracelens.cli.output import complain, has_colour, print_json
from tracelens.errors import TracelensError
from tracelens.render.story import EVERYTHING, Limits, tell, wrapped
from tracelens.render.styled import Line, to_text
from tracelens.render.tally import BatchTally, Brief, brief_of
from tracelens.results.jsonform import to_json
from tracelens.results.result import Evaluation
from tracelens.runs.batch import Batch, Troubles, Unchecked
from tracelens.runs.checker import CheckOptions
from tracelens.runs.saved import Hole
from tracelens.text import plural

if TYPE_CHECKING:
    from tracelens.render.junit import JUnitSuite

_EXIT = {"pass": 0, "fail": 1, "undecided": 3}


@options.checking()
def command(
    paths: options.Paths,
    asked: CheckOptions,
    as_json: options.AsJson = False,
    everything: Annotated[bool, typer.Option("--all", "-a", help="List every root and cascade.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only the closing tally.")] = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML; - is stdout.")] = None,
    markdown: MarkdownFile = None,
    jobs: Jobs = None,
) -> None:
    """Evaluate runs without the app.

    Exit status: 0 all passed; 1 something failed; 2 something could not be read or run; 3 nothing failed but
    something is undecided.
    """
    readable = not prepare_outputs(junit, markdown, as_json=as_json) and not as_json
    limits = EVERYTHING if everything else Limits()
    width = (os.get_terminal_size().columns or None) if sys.stdout.isatty() else None
    wanted = _Wanted(limits if readable and not quiet else None, has_colour(), width, as_json, bool(junit))
    with _marking_holes(as_json) as troubles:
        tally = _check(Batch(paths, asked, wanted.render, jobs=jobs), troubles, junit)
    if readable and tally.runs and (quiet or tally.runs + troubles.count > 1):
        print("\n" * (not quiet) + wanted.paint(tally.closing(troubles.count)), flush=True)
    if markdown:
        from tracelens.render.job_summary import check_document
        from tracelens.render.markdown import to_markdown

        write_output(markdown, [to_markdown(check_document(tally, troubles.lines()))])
    raise typer.Exit(2 if troubles else _EXIT[tally.verdict])


class _Rendered(NamedTuple):
    brief: Brief
    text: str
    json: bytes
    junit: "JUnitSuite | None"


class _Wanted(NamedTuple):
    """A run is rendered in the process that checked it, so that only its output has to travel."""

    text: Limits | None
    colour: bool
    width: int | None
    json: bool
    junit: bool

    def render(self, evaluation: Evaluation) -> _Rendered:
        junit = None
        if self.junit:
            from tracelens.render.junit import run_suite

            junit = run_suite(evaluation)
        text = self.paint(tell(evaluation, self.text)) if self.text else ""
        return _Rendered(brief_of(evaluation), text, to_json(evaluation) if self.json else b"", junit)

    def paint(self, lines: list[Line]) -> str:
        return to_text(wrapped(lines, self.width) if self.width else lines, colour=self.colour)


def _check(batch: Batch[_Rendered], troubles: Troubles, junit: Path | None) -> BatchTally:
    if junit:
        from tracelens.render.junit import JUnitFile

        suites = JUnitFile()
    tally = BatchTally()
    with watching(batch) as (results, progress):
        for result in results:
            progress.clear(for_stdout=not isinstance(result, Unchecked))
            if isinstance(result, Unchecked):
                if troubles.add(result):
                    complain(result)
                continue
            tally.add(result.brief)
            if result.junit:
                suites.add(result.junit)
            if result.text:
                print("\n" * (tally.runs > 1) + result.text, flush=True)
            if result.json:
                print_json(result.json)
    if repeats := troubles.repeats():
        complain(f"the same stopped {plural(repeats, 'more run')}")
    if junit:
        write_output(junit, suites.lines(troubles.lines()))
    return tally


@contextmanager
def _marking_holes(as_json: bool) -> Iterator[Troubles]:
    """A file of results outlives the exit status, so it has to say for itself what went unchecked."""
    troubles = Troubles()
    try:
        yield troubles
    except BaseException as error:
        troubles.add(Unchecked(str(error) if isinstance(error, TracelensError) else "the command was stopped early"))
        raise
    finally:
        if as_json and _stdout_is_a_file():
            for cause in troubles.lines():
                print_json(Hole(unchecked=cause))


def _stdout_is_a_file() -> bool:
    with suppress(OSError):
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    return False
