"""Working through a queue: the run screen, taken from one item to the next."""

from collections.abc import Sequence
from functools import lru_cache

from textual import events

from tracelens.render.styled import plain
from tracelens.results.result import Evaluation
from tracelens.review.queues.model import Item, load_evaluation
from tracelens.review.triage import Triage
from tracelens.store.tags import Flag
from tracelens.tui.draw.lines import Row
from tracelens.tui.frame.actions import GENERAL, MOVING, RUN, TAGGING, Action, Topic
from tracelens.tui.review.progress import progress
from tracelens.tui.run.page import RunPage
from tracelens.tui.run.roots import group_key

QUEUE = Topic(
    "Queue",
    (
        Action("next_item", "]", "skip", "Go to the next item", footer=True),
        Action("previous_item", "[", "back", "Go to the previous item", footer=True),
        Action("next_untagged", "t", "next open", "Go to the next item that is not done"),
        Action("previous_untagged", "T", "previous open", "Go to the previous item that is not done"),
        Action("this_item", ".", "this item", "Select the item's flag again"),
    ),
)
_NOT_HERE = ("next_untagged", "previous_untagged", "edit")
_IN_THE_RUN = Topic(RUN.title, tuple(action for action in RUN.actions if action.name not in _NOT_HERE))
_NEVER_HELD = ("ctrl+c", "ctrl+q")


class QueuePage(RunPage):
    TOPICS = (TAGGING, QUEUE, _IN_THE_RUN, MOVING, GENERAL)
    ABOUT = (
        "Each item of the queue is a flag, shown in its run. Tag it with one key: the tag is saved at once, and the "
        "next item comes up. Other reviewers' tags are not shown. Quit when you like; the queue resumes where you were."
    )
    VERB = "tagged"

    def __init__(self, name: str, items: list[Item], triage: Triage) -> None:
        super().__init__()
        self.queue_name, self.items, self.at = name, items, 0
        self._own = triage
        self._evaluation = lru_cache(maxsize=2)(lambda key: load_evaluation(triage.store, key))
        self._item_of = {flag.identity: number for number, item in enumerate(items) for flag in item.flags}
        triage.load({item.flag.run_key for item in items})
        self.done = {number for number in range(len(items)) if self.is_done(number)}

    def is_done(self, number: int) -> bool:
        return all(map(self._own.label, self.items[number].flags))

    def on_mount(self) -> None:
        # Textual calls the base classes' handlers after this one, and they set up the panes.
        self.call_later(self._open, next((n for n in range(len(self.items)) if n not in self.done), 0))

    def _open(self, number: int) -> None:
        self.at, item = number, self.items[number]
        self.clear()

        def show(evaluation: Evaluation) -> None:
            self.show(evaluation, self._own, self._row_of(evaluation, item))

        self.app.jobs.start((self, "item"), lambda: self._evaluation(item.snapshot), show)
        self.redraw()

    def holds(self, event: events.Key) -> bool:
        """A key that is typed while an item loads waits for it, so that the speed of typing changes nothing."""
        return super().holds(event) or (self.view is None and self.app.jobs.busy and event.key not in _NEVER_HELD)

    def _row_of(self, evaluation: Evaluation, item: Item) -> object:
        own = (group for group in evaluation.groups if any(root.id == item.flag.check for root in group.roots))
        return next(map(group_key, own), item.flag.check)

    def banner(self) -> list[Row]:
        place = f"item {self.at + 1:,}: {self.items[self.at].title}"
        title = [(self.queue_name, "accent_strong"), (f" · {self._own.reviewer} · ", "muted"), (place, "text")]
        return [Row(title, progress(len(self.done), len(self.items), f"items {self.VERB}"))]

    def headline(self) -> list[Row]:
        return [*self.banner(), *super().headline()]

    def _is_on_item(self) -> bool:
        target = self.target()
        return target is not None and self.at in self._items_of(target.flags)

    def _items_of(self, flags: Sequence[Flag]) -> list[int]:
        return sorted({self._item_of[flag.identity] for flag in flags if flag.identity in self._item_of})

    def hint(self) -> Row:
        if len(self.done) == len(self.items):
            return Row([(f"Every item is {self.VERB}. [ and ] go back over them; q quits.", "good")])
        if self.view and not self._is_on_item():
            return Row([("This is not the item's flag; . goes back to it.", "aside")])
        return Row([("t goes to the next open item.", "aside")]) if self.at in self.done else self.question()

    def question(self) -> Row:
        return super().hint()

    def tags_changed(self, undone: Sequence[Flag] = ()) -> None:
        numbers = self._items_of(undone or self.saved)
        self.done = self.done - set(numbers) | set(filter(self.is_done, numbers))
        if undone and numbers and numbers[0] != self.at:
            self._open(numbers[0])
        else:
            super().tags_changed(undone)

    def tagged(self) -> None:
        if len(self.done) == len(self.items):
            self.say(f"Saved. {plain(self.hint().left)}", "good")
        elif self.at in self.done and self._is_on_item():
            self.action_next_untagged()

    def action_next_untagged(self, step: int = 1) -> None:
        ring = ((self.at + step * n) % len(self.items) for n in range(1, len(self.items) + 1))
        if (number := next((n for n in ring if n not in self.done), None)) is not None:
            self._open(number)

    def action_next_item(self, step: int = 1) -> None:
        self._open((self.at + step) % len(self.items))

    def action_previous_item(self) -> None:
        self.action_next_item(-1)

    def action_this_item(self) -> None:
        if self.view:
            self.go_to(self.roots, self._row_of(self.view.evaluation, self.items[self.at]))
