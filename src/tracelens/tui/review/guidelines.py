"""A queue's guidelines, which a reviewer sees before the first item."""

from textual.app import ComposeResult

from tracelens.store.queues import Queue
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.tree import Node
from tracelens.tui.draw.values import paragraph
from tracelens.tui.frame.outline import Document, Outline
from tracelens.tui.frame.page import Page


class GuidelinesPage(Page):
    ABOUT = "Whoever made the queue wrote these, so that its reviewers draw the same lines."

    def __init__(self, queue: Queue) -> None:
        super().__init__()
        self._queue, self._text = queue, Document("Guidelines")

    def body(self) -> ComposeResult:
        yield self._text

    def on_mount(self) -> None:
        self._text.display_with(lambda width: paragraph(self._queue.plan.guidelines, min(width, 100)))

    def headline(self) -> list[Row]:
        return [Row([(self._queue.name, "accent_strong")])]

    def hint(self) -> Row:
        return Row([("Enter goes to the queue, where I shows these again.", "aside")])

    def entered(self, pane: Outline, node: Node) -> object:
        return self.leave()
