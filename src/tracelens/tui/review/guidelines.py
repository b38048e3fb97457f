"""A queue's guidelines, which a reviewer sees before the first item."""

from tracelens.store.queues import Queue
from tracelens.tui.draw.blocks import paragraph, rows_of
from tracelens.tui.draw.lines import Row, remark
from tracelens.tui.frame.outline import Document
from tracelens.tui.frame.page import Page


class GuidelinesPage(Page):
    ABOUT = "Whoever made the queue wrote these, so that its reviewers draw the same lines."

    def __init__(self, queue: Queue) -> None:
        text = paragraph(queue.plan.guidelines)
        super().__init__(Document("Guidelines", lambda width: rows_of(text, min(width, 100))))
        self._queue = queue

    def headline(self) -> list[Row]:
        return [remark(self._queue.name, "accent_strong")]

    def hint(self) -> Row:
        return remark("Enter goes to the queue, where I shows these again.")

    def action_enter(self) -> None:
        self.app.pop_screen()
