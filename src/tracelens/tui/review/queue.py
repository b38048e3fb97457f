"""Working through a queue: the run screen, taken from one item to the next."""

from collections.abc import Sequence
from functools import lru_cache

from textual import events

from tracelens.render.styled import plain
from tracelens.results.flags import Flag
from tracelens.results.result import RunResult
from tracelens.review.triage import Triage
from tracelens.store.queues import Item, Queue
from tracelens.store.snapshots import load_result
from tracelens.tui.draw.lines import Row, remark
from tracelens.tui.frame.actions import GENERAL, MOVING, RUN, TAGGING, Action, Topic
from tracelens.tui.frame.panes import ring
from tracelens.tui.frame.tagging import Target
from tracelens.tui.review.guidelines import GuidelinesPage
from tracelens.tui.review.progress import progress
from tracelens.tui.run.header import header
from tracelens.tui.run.page import QUESTION, RunPage
from tracelens.tui.run.roots import group_key
from tracelens.tui.run.transcript import row_key
from tracelens.tui.run.view import NO_RUN

QUEUE = Topic(
    "Queue",
    (
        Action("next_item", "]", "skip", "Go to the next item", footer=True),
        Action("next_item(-1)", "[", "back", "Go to the previous item", footer=True),
        Action("finding", "F", "finding", "Record a finding of your own on a call or a message", footer=True),
        Action("guidelines", "I", "guidelines", "Show the queue's guidelines"),
        Action("next_untagged", "t", "next open", "Go to the next item that is not done"),
        Action("next_untagged(-1)", "T", "previous open", "Go to the previous item that is not done"),
        Action("this_item", ".", "this item", "Select the item's flag again"),
    ),
)
_NEVER_HELD = ("ctrl+c", "ctrl+q")
_UNUSUAL = {
    "run": "No check failed. b: nothing is wrong; d: something is; F records where.",
    "finding": "No check flagged this; a reviewer did.",
}


class QueuePage(RunPage):
    TOPICS = (TAGGING, QUEUE, RUN.without("next_untagged", "edit"), MOVING, GENERAL)
    ABOUT = (
        "Each item of the queue is a flag, shown in its run. Look around as you like: d, b and a always tag the item. "
        "The tag is saved at once, and the next item comes up. Other reviewers' tags are not shown. Quit when you "
        "like; the queue resumes where you were."
    )
    verb, question = "tagged", QUESTION

    def __init__(self, queue: Queue, items: list[Item], triage: Triage, start: int | None = None) -> None:
        """It starts at the first item that is not done, unless `start` names another."""
        super().__init__()
        self.queue, self.items, self.at, self._start = queue, items, 0, start
        self._own = triage
        self._result = lru_cache(maxsize=2)(lambda key: load_result(triage.store, key))
        self._item_of = {(one.key, one.course): number for number, item in enumerate(items) for one in item.flags}
        self._noting = False
        """The tagging keys are for a finding under the cursor, and not for the item."""
        triage.load({item.flag.run_key for item in items})
        self.done = {number for number in range(len(items)) if self.is_done(number)}

    @property
    def item(self) -> Item:
        return self.items[self.at]

    def is_done(self, number: int) -> bool:
        return all(map(self._own.label, self.items[number].flags))

    def on_mount(self) -> None:
        first_open = next((n for n in range(len(self.items)) if n not in self.done), 0)
        self._open(first_open if self._start is None else self._start)
        if self.queue.plan.guidelines and not self.done and self._start is None:
            self.call_later(self.action_guidelines)

    def _open(self, number: int) -> None:
        self.at, self._noting, item = number, False, self.items[number]
        self.clear()

        def show(result: RunResult) -> None:
            self.show(result, self._own, _row_of(result, item.flag))

        self.app.jobs.start((self, "item"), lambda: self._result(item.snapshot), show)

    def holds(self, event: events.Key) -> bool:
        """A key that is typed while an item loads waits for it, so that the speed of typing changes nothing."""
        return super().holds(event) or (self.view is NO_RUN and self.app.jobs.busy and event.key not in _NEVER_HELD)

    def banner(self) -> list[Row]:
        item, what = f"item {self.at + 1:,}: {self.item.title}", f"items {self.verb}"
        rows = [progress(self.queue.name, self._own.reviewer, item, len(self.done), len(self.items), what)]
        return [*rows, remark(about)] if (about := _UNUSUAL.get(self.item.flag.kind)) else rows

    def headline(self) -> list[Row]:
        return self.banner() + header(self.view, self.view.trace.run, [], self.room)

    def target(self) -> Target | None:
        if self._noting:
            return self.finding_on(self.timeline.subject)
        return Target(self.item.title, self.item.flags) if self.view.is_checked else None

    def offers(self, action: str) -> bool:
        if action == "guidelines":
            return bool(self.queue.plan.guidelines)
        return (action == "back" and self._noting) or super().offers(action)

    def what_next(self) -> Row:
        if self._noting:
            return remark("Go to the call or the message, and press d, b or a for your finding. Esc cancels.", "warn")
        if len(self.done) == len(self.items):
            return remark(f"Every item is {self.verb}. [ and ] go back over them; q quits.", "good")
        aside = [("I: guidelines", "faint")] if self.queue.plan.guidelines else []
        if self.at in self.done:
            label = self._own.label(self.item.flag)
            return remark(f"Its tag is {label}. " * bool(label) + "t goes to the next open item.")
        if (flagged := super().target()) and flagged.flags[0].is_check and flagged.name != self.item.title:
            return Row([(f"d, b and a still tag {self.item.title}; . goes back to it.", "aside")], aside)
        return Row([(self.question, "aside")], aside)

    def _items_of(self, flags: Sequence[Flag]) -> list[int]:
        found = (self._item_of.get((one.key, one.course), self._item_of.get((one.key, ""))) for one in flags)
        return sorted({number for number in found if number is not None})

    def tags_changed(self, undone: Sequence[Flag] = ()) -> None:
        numbers = self._items_of(undone or self.saved)
        self.done = self.done - set(numbers) | set(filter(self.is_done, numbers))
        if undone and numbers and numbers[0] != self.at:
            self._open(numbers[0])
        else:
            super().tags_changed(undone)

    def tagged(self) -> None:
        if self._noting:
            self._noting = False
            self.redraw()
        elif len(self.done) == len(self.items):
            self.say(f"Saved. {plain(self.hint().left)}", "good")
        else:
            self.action_next_untagged()

    def action_finding(self) -> None:
        if self.view.is_checked:
            self._noting, self._moving = not self._noting, None
            self.enter_pane(self.timeline)

    def action_untag(self) -> None:
        super().action_untag()
        self._noting = False

    def action_move_root(self) -> None:
        if not self._moving:
            self._noting = False
            self.action_this_item()
        super().action_move_root()

    def step_back(self) -> bool:
        was_noting, self._noting = self._noting, False
        return was_noting or super().step_back()

    async def action_guidelines(self) -> None:
        if self.queue.plan.guidelines:
            await self.app.push_screen(GuidelinesPage(self.queue))
        else:
            self.say("This queue has no guidelines.")

    def action_next_untagged(self, step: int = 1) -> None:
        if left := [number for number in ring(range(len(self.items)), self.at, step) if number not in self.done]:
            self._open(left[0])

    def action_next_item(self, step: int = 1) -> None:
        self._open((self.at + step) % len(self.items))

    def action_this_item(self) -> None:
        row = _row_of(self.view.result, self.item.flag)
        any(self.go_to(pane, row) for pane in (self.roots, self.checks, self.timeline))


def _row_of(result: RunResult, flag: Flag) -> object:
    if not flag.is_check:
        return flag.place and row_key(flag.place)
    own = (group for group in result.groups if any(root.id == flag.check for root in group.roots))
    return next(map(group_key, own), flag.check)
