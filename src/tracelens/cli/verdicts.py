"""Turns the results of `check` and `run` into text, JSON lines, JUnit, a tally and an exit status."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from tracelens.cli.output import complain, has_colour, print_json, write_output
from tracelens.errors import TracelensError
from tracelens.render.story import Limits, tell, wrapped
from tracelens.render.styled import Line, to_text
from tracelens.render.tally import BatchTally
from tracelens.results.jsonform import json_parts
from tracelens.results.result import RunResult
from tracelens.results.summary import RunSummary, summarise
from tracelens.runs.saved import UncheckedLine, mark_as_begun, numbered
from tracelens.runs.unchecked import Unchecked, UncheckedByCause
from tracelens.text import plural

# The JUnit and Markdown writers are imported only where they are asked for, since most checks need neither.
if TYPE_CHECKING:
    from tracelens.render.junit import JUnitSuite

_EXIT = {"pass": 0, "fail": 1, "undecided": 3}


class Rendered(NamedTuple):
    summary: RunSummary
    text: str
    json: Iterable[bytes] | None
    """The parts of its line."""
    junit: "JUnitSuite | None"


class Wanted(NamedTuple):
    """Which forms of output the user asked for.

    A run is rendered in the process that checked it, so that only its output has to be sent back.
    """

    text: Limits | None
    colour: bool
    width: int | None
    json: bool
    junit: bool
    streams: bool
    """Whether a line of JSON is made only as it is printed. That keeps the result in memory until then."""

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """It is pickled to be sent to a worker, which must send whole lines back."""
        return type(self), tuple(self._replace(streams=False))

    def render(self, result: RunResult) -> Rendered:
        junit = None
        if self.junit:
            from tracelens.render.junit import run_suite

            junit = run_suite(result)
        text = self.paint(tell(result, self.text)) if self.text else ""
        line = json_parts(result) if self.json else None
        summary = summarise(result, to_find_tags=False)
        return Rendered(summary, text, list(line) if line and not self.streams else line, junit)

    def paint(self, lines: list[Line]) -> str:
        return to_text(wrapped(lines, self.width) if self.width else lines, colour=self.colour)


class Verdicts:
    """Writes out each result as it comes.

    However the `with` block ends, the JSON output records whether it is complete, since whoever reads the file later
    cannot see the exit status.
    """

    def __init__(self, *, as_json: bool, junit: Path | None, text: Limits | None = None, streams: bool = False) -> None:
        width = (os.get_terminal_size().columns or None) if sys.stdout.isatty() else None
        self.wanted = Wanted(text, has_colour(), width, as_json, bool(junit), streams)
        self.tally, self.unchecked = BatchTally(), UncheckedByCause()
        self._junit, self._lines = junit, 0
        self._held_line: Iterable[bytes] | None = None
        if junit:
            from tracelens.render.junit import JUnitFile

            self._suites = JUnitFile()

    def __enter__(self) -> Self:
        if self.wanted.json and _stdout_is_a_file():
            mark_as_begun(sys.stdout.fileno())
        return self

    def add(self, result: Rendered | Unchecked, *, may_be_last: bool = True) -> None:
        """A line of JSON that may be the last waits until that is known."""
        if isinstance(result, Unchecked):
            if self.unchecked.add(result):
                complain(result)
            return
        self.tally.add(result.summary)
        if result.junit:
            self._suites.add(result.junit)
        if result.text:
            print("\n" * (self.tally.runs > 1) + result.text, flush=True)
        self._print_held_line()
        self._held_line = result.json
        if not may_be_last:
            self._print_held_line()

    def _print_held_line(self, *, last: bool = False) -> None:
        line, self._held_line = self._held_line, None
        if line:
            self._lines += 1
            ending = b""
            for part in line:
                sys.stdout.buffer.write(ending)
                ending = part
            print_json(numbered(ending, self._lines, last=last))

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error:
            cause = str(error) if isinstance(error, TracelensError) else "the command was stopped early"
            self.unchecked.add(Unchecked(cause))
        elif repeats := self.unchecked.repeats():
            complain(f"the same stopped {plural(repeats, 'more run')}")
        self._print_held_line(last=not self.unchecked)
        if self.wanted.json and _stdout_is_a_file():  # a pipe gets only the runs' lines
            for cause in self.unchecked.lines():
                print_json(UncheckedLine(unchecked=cause))
        if self._junit and not error:
            write_output(self._junit, self._suites.lines(self.unchecked.lines()))

    def summarise_in(self, markdown: Path | None) -> None:
        if markdown:
            from tracelens.render.job_summary import check_document
            from tracelens.render.markdown import to_markdown

            write_output(markdown, [to_markdown(check_document(self.tally, self.unchecked.lines()))])

    @property
    def exit_status(self) -> int:
        return 2 if self.unchecked else _EXIT[self.tally.verdict]


def _stdout_is_a_file() -> bool:
    with suppress(OSError):
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    return False
