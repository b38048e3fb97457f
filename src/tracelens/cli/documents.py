"""Printing a document: in the terminal, or to the files that the user named."""

import shutil
import sys
from dataclasses import dataclass
from typing import Annotated

from typer import Option

from tracelens.cli.options import AsJson, HtmlFile, MarkdownFile
from tracelens.cli.output import STDOUT, has_colour, prepare_outputs, print_json, write_output
from tracelens.render.document import Document
from tracelens.render.html import to_html
from tracelens.render.markdown import to_markdown
from tracelens.render.styled import to_text
from tracelens.render.terminal import to_terminal

_WIDTH_IN_A_FILE, _WIDEST = 120, 130


@dataclass(frozen=True)
class Outputs:
    """The options that say where a document goes. What is wrong with them is found before the work is done."""

    unfold: Annotated[bool, Option("--all", "-a", help="Also print the long tables.")] = False
    as_json: AsJson = False
    markdown: MarkdownFile = None
    html: HtmlFile = None

    def __post_init__(self) -> None:
        prepare_outputs(self.markdown, self.html, as_json=self.as_json)

    def publish(self, data: object, document: Document) -> None:
        for path, write in ((self.markdown, to_markdown), (self.html, to_html)):
            if path:
                write_output(path, [write(document)])
        if self.as_json:
            print_json(data)
        elif STDOUT not in (self.markdown, self.html):
            width = min(shutil.get_terminal_size().columns, _WIDEST) if sys.stdout.isatty() else _WIDTH_IN_A_FILE
            print(to_text(to_terminal(document, width, unfold=self.unfold), colour=has_colour()), flush=True)
