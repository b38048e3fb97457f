"""tracelens history"""

from pathlib import Path
from typing import Annotated

import typer

from tracelens.analysis.history import make_history
from tracelens.cli import options
from tracelens.cli.batches import HtmlFile, MarkdownFile, prepare_outputs
from tracelens.cli.documents import publish
from tracelens.cli.output import complain
from tracelens.render.history import history_document

Folders = Annotated[
    list[Path] | None,
    typer.Argument(metavar="DIR…", help="Folders that `run` wrote, or folders of them. By default, ./studies."),
]


def command(
    folders: Folders = None,
    unfold: Annotated[bool, typer.Option("--all", "-a", help="Also print the long tables.")] = False,
    as_json: options.AsJson = False,
    markdown: MarkdownFile = None,
    html: HtmlFile = None,
) -> None:
    """Show studies over time: each cell's pass rate and cost, when each root came and went, and what had changed.

    In the app, H shows the same. Exit status: 0, or 2 if something could not be read.
    """
    prepare_outputs(markdown, html, as_json=as_json)
    history = make_history(folders or [Path("studies")])
    for problem in history.unchecked:
        complain(problem)
    publish(history, history_document(history), as_json, markdown, html, unfold=unfold)
    raise typer.Exit(2 if history.unchecked else 0)
