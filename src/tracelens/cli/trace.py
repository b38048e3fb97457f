"""tracelens trace"""

import shutil
import sys
from typing import Annotated

from typer import Option

from tracelens.cli.options import AsJson, Paths
from tracelens.cli.output import complain, has_colour
from tracelens.errors import TracelensError
from tracelens.render.listing import listing
from tracelens.render.styled import ansi, plain
from tracelens.runs.sources import find_sources, load_runs
from tracelens.text import some
from tracelens.trace.export import trace_line
from tracelens.trace.secrets import masked_trace

_PIPED_WIDTH = 160


def command(
    paths: Paths,
    as_json: AsJson = False,
    full: Annotated[bool, Option("--full", help="Show arguments, results and messages whole.")] = False,
) -> int:
    """Show a log as tracelens reads it. `-` is standard input.

    Exit status: 0, or 2 if something could not be read.
    """
    width, paint = shutil.get_terminal_size((_PIPED_WIDTH, 0)).columns, ansi if has_colour() else plain
    shown = unreadable = 0
    for source in find_sources(paths):
        try:
            runs = load_runs(source)
        except TracelensError as error:
            sys.stdout.flush()
            complain(error)
            unreadable += 1
            continue
        for run in runs:
            if as_json:
                sys.stdout.buffer.writelines(trace_line(masked_trace(run.trace, to_be_checked=True)))
                sys.stdout.flush()
            else:
                print(end="\n" if shown else "")
                for line in listing(masked_trace(run.trace), width, full=full):
                    print(paint(line))
            shown += 1
    if not (shown or unreadable):
        raise TracelensError(f"{some(paths)}: no logs found")
    return 2 if unreadable else 0
