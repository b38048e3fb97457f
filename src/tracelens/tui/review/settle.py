"""Settling a queue's disagreements: the queue screen, with what each reviewer said."""

from collections.abc import Iterator, Mapping
from itertools import islice

from tracelens.render.styled import Line, column, spaced, wrap
from tracelens.review.exports.overview import comment_of
from tracelens.review.queues.standing import Reviewed
from tracelens.review.triage import Triage
from tracelens.store.queues import Queue
from tracelens.store.tags import Tag
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.symbols import TAG
from tracelens.tui.review.queue import QueuePage

_COMMENT_LINES = 3


def vote_lines(tags: Mapping[str, Tag]) -> Iterator[Line]:
    for name, tag in tags.items():
        who, label = column(name, max(map(len, tags)) + 1, "strong"), str(tag.label)
        yield [who, spaced(TAG[label], f"{label:<9}  "), (comment_of(tag), "text")]


class SettlePage(QueuePage):
    ABOUT = (
        "The reviewers' tags and comments on each item are at the top. Settle an item with one key: the settlement is "
        "what reports, scores and waivers use, and the reviewers' own tags are kept."
    )
    question = "Settle it as a defect, benign or ambiguous. The reviewers' own tags are kept."

    def __init__(self, queue: Queue, reviewed: list[Reviewed], triage: Triage, start: int | None = None) -> None:
        self._reviewed = reviewed
        self.verb = "settled" if all(one.disputed for one in reviewed) else "out of dispute"
        super().__init__(queue, [one.item for one in reviewed], triage, start)
        self.done = {number for number, one in enumerate(reviewed) if one.state != "disputed"}

    def is_done(self, number: int) -> bool:
        return not self._reviewed[number].disputed or super().is_done(number)

    def banner(self) -> list[Row]:
        votes = (wrap(line, self.room) for line in vote_lines(self._reviewed[self.at].tags))
        return super().banner() + [Row(line) for vote in votes for line in islice(vote, _COMMENT_LINES)]

    def offers(self, action: str) -> bool:
        return action != "finding" and super().offers(action)

    def action_finding(self) -> None:
        self.say("Findings are recorded in `tracelens review work`, as your own.", "warn")
