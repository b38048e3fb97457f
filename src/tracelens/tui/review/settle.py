"""Settling a queue's disagreements: the queue screen, with what each reviewer said."""

from tracelens.render.styled import Line, wrap
from tracelens.review.queues.standing import Reviewed
from tracelens.review.triage import Triage
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.symbols import TAG, spaced
from tracelens.tui.frame.tagging import Target
from tracelens.tui.review.queue import QueuePage

_COMMENT_LINES = 3


class SettlePage(QueuePage):
    ABOUT = (
        "Reviewers tagged each of these flags differently. Their tags and comments are at the top. Settle a flag with "
        "one key: the settlement is what reports and waivers use, and the reviewers' own tags are kept."
    )
    VERB = "settled"

    def __init__(self, name: str, disputes: list[Reviewed], triage: Triage) -> None:
        self._disputes = disputes
        super().__init__(name, [one.item for one in disputes], triage)
        self.done = {number for number, one in enumerate(disputes) if one.settlement}

    def target(self) -> Target | None:
        """Only what is in dispute can be settled."""
        target = super().target()
        flags = [flag for flag in target.flags if flag.identity in self._item_of] if target else []
        return Target(target.name, flags) if target and flags else None

    def banner(self) -> list[Row]:
        rows, tags = super().banner(), self._disputes[self.at].tags
        hang = max(map(len, tags), default=0)
        for name, tag in tags.items():
            label = str(tag.label)
            said: Line = [(f"{name:<{hang}}  ", "strong"), spaced(TAG[label], f"{label:<9}  "), (tag.comment, "text")]
            rows += map(Row, list(wrap(said, self.app.size.width - 2))[:_COMMENT_LINES])
        return rows

    def question(self) -> Row:
        return Row([("Settle it as a defect, benign or ambiguous. The reviewers' own tags are kept.", "aside")])
