"""tracelens check"""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple, Self

import typer

from tracelens.checking import make_checker
from tracelens.cli import options
from tracelens.cli.batches import Jobs, MarkdownFile, prepare_outputs, watching, write_output
from tracelens.cli.output import complain, has_colour, print_json
from tracelens.errors import TracelensError
from tracelens.render.story import EVERYTHING, Limits, tell, wrapped
from tracelens.render.styled import Line, to_text
from tracelens.render.tally import BatchTally
from tracelens.results.jsonform import to_json
from tracelens.results.result import Evaluation
from tracelens.results.summary import RunSummary, summarise
from tracelens.runs.batch import Batch
from tracelens.runs.checker import CheckOptions
from tracelens.runs.saved import UncheckedLine, numbered
from tracelens.runs.unchecked import Unchecked, UncheckedByCause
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
    with _JsonLines(as_json) as lines:
        batch = Batch(paths, make_checker(asked), wanted.render, jobs=jobs)
        tally, unchecked = _check(batch, lines, junit), lines.unchecked
    if readable and tally.runs and (quiet or tally.runs + unchecked.count + batch.passed_over > 1):
        print("\n" * (not quiet) + wanted.paint(tally.closing(unchecked.count, batch.passed_over)), flush=True)
    if markdown:
        from tracelens.render.job_summary import check_document
        from tracelens.render.markdown import to_markdown

        write_output(markdown, [to_markdown(check_document(tally, unchecked.lines()))])
    raise typer.Exit(2 if unchecked else _EXIT[tally.verdict])


class _Rendered(NamedTuple):
    summary: RunSummary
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
        return _Rendered(summarise(evaluation), text, to_json(evaluation) if self.json else b"", junit)

    def paint(self, lines: list[Line]) -> str:
        return to_text(wrapped(lines, self.width) if self.width else lines, colour=self.colour)


def _check(batch: Batch[_Rendered], lines: "_JsonLines", junit: Path | None) -> BatchTally:
    if junit:
        from tracelens.render.junit import JUnitFile

        suites = JUnitFile()
    tally, unchecked = BatchTally(), lines.unchecked
    with watching(batch) as (results, progress):
        for result in results:
            progress.clear(for_stdout=not isinstance(result, Unchecked))
            if isinstance(result, Unchecked):
                if unchecked.add(result):
                    complain(result)
                continue
            tally.add(result.summary)
            if result.junit:
                suites.add(result.junit)
            if result.text:
                print("\n" * (tally.runs > 1) + result.text, flush=True)
            if result.json:
                lines.add(result.json, may_be_last=not batch.is_sure_to_go_on)
    if repeats := unchecked.repeats():
        complain(f"the same stopped {plural(repeats, 'more run')}")
    if junit:
        write_output(junit, suites.lines(unchecked.lines()))
    return tally


class _JsonLines:
    """The output outlives the exit status, so it has to say for itself whether it is whole.

    A line that may be the last waits until that is known.
    """

    def __init__(self, wanted: bool) -> None:
        self._wanted, self._held, self._count = wanted, b"", 0
        self.unchecked = UncheckedByCause()

    def __enter__(self) -> Self:
        return self

    def add(self, line: bytes, *, may_be_last: bool) -> None:
        self._print_held()
        self._held = line
        if not may_be_last:
            self._print_held()

    def _print_held(self, *, last: bool = False) -> None:
        line, self._held = self._held, b""
        if line:
            self._count += 1
            print_json(numbered(line, self._count, last=last))

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error:
            cause = str(error) if isinstance(error, TracelensError) else "the command was stopped early"
            self.unchecked.add(Unchecked(cause))
        self._print_held(last=not self.unchecked)
        if self._wanted and _stdout_is_a_file():  # a pipe gets only the runs' lines
            for cause in self.unchecked.lines():
                print_json(UncheckedLine(unchecked=cause))


def _stdout_is_a_file() -> bool:
    with suppress(OSError):
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    return False
