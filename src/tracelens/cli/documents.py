"""Printing a document: in the terminal, or to the files that the user named."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from tracelens.cli.batches import STDOUT, write_output
from tracelens.cli.output import has_colour, print_json
from tracelens.render.document import Document
from tracelens.render.html import to_html
from tracelens.render.markdown import to_markdown
from tracelens.render.styled import to_text
from tracelens.render.terminal import to_terminal

_WIDTH_IN_A_FILE, _WIDEST = 120, 130


def publish(
    data: object, document: Document, as_json: bool, markdown: Path | None, html: Path | None, *, unfold: bool = False
) -> None:
    files: list[tuple[Path | None, Callable[[Document], str]]] = [(markdown, to_markdown), (html, to_html)]
    for path, write in files:
        if path:
            write_output(path, [write(document)])
    if as_json:
        print_json(data)
    elif STDOUT not in (markdown, html):
        width = min(shutil.get_terminal_size().columns, _WIDEST) if sys.stdout.isatty() else _WIDTH_IN_A_FILE
        print(to_text(to_terminal(document, width, unfold=unfold), colour=has_colour()), flush=True)
