"""The run screen: tagging its flags, recording findings, and going from a flag to its value's source or its rule."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from tracelens.authoring.bundled import copy_suite
from tracelens.render.styled import plain
from tracelens.results.check import Check, Place
from tracelens.results.flags import Flag, finding_at, has_place
from tracelens.results.result import RootGroup
from tracelens.store.tags import Tag
from tracelens.suite.loading import is_bundled
from tracelens.text import plural
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.tree import Tree
from tracelens.tui.frame.actions import GENERAL, MOVING, RUN, TAGGING, Topic
from tracelens.tui.frame.page import MEDIUM
from tracelens.tui.frame.tagging import Target
from tracelens.tui.run.checks import checks_tree
from tracelens.tui.run.mismatch import origin, wrong_values
from tracelens.tui.run.panes import RunPanes
from tracelens.tui.run.roots import group_key
from tracelens.tui.run.view import FLAGGED, place_of_row


class RunPage(RunPanes):
    TOPICS: ClassVar[tuple[Topic, ...]] = (TAGGING, RUN, MOVING, GENERAL)
    ABOUT = (
        "A suite's checks were run against what the agent did. Failed checks are folded under their likely roots, "
        "earliest first. Read a root's detail and tag it with one key: the tag is saved at once, covers the root's "
        "cascades, and the next root comes up. On a call or a message that no check flagged, the same keys record "
        "a finding of your own."
    )

    def __init__(self) -> None:
        super().__init__()
        self._moving: Target | None = None
        """The root that is being moved to another place."""

    def clear(self) -> None:
        self._moving = None
        super().clear()

    def hint(self) -> Row:
        if not self.view:
            return Row([])
        if self._moving:
            return Row([(f"Go to where {self._moving.name} really went wrong, and press Enter. Esc cancels.", "warn")])
        if (flagged := self._flagged()) and not self.view.tally(flagged).done:
            if isinstance(flagged, Check) and flagged.roots and not flagged.is_root:
                return Row([("A cascade is covered by its root's tag, unless you tag it by itself.", "aside")])
            if self.app.size.width < MEDIUM and self.pane is not self.detail:
                return Row([("A defect, a benign alternative, or an ambiguity? Enter shows the detail.", "aside")])
            return Row([("Is this a defect, a benign alternative, or an ambiguity in the specification?", "aside")])
        if left := len(self.view.open_groups):
            return Row([(f"{plural(left, 'root')} to tag; t goes to the next. {self.finding_hint()}", "aside")])
        if self.view.groups:
            return Row([("Every root of this run is tagged. ", "good"), (self.finding_hint(), "aside")])
        return Row([(f"There is no root to tag. {self.finding_hint() or 'j and k move through the run.'}", "aside")])

    def finding_hint(self) -> str:
        flag = target.flags[0] if (target := self.target()) else None
        is_free = flag and flag.is_finding and self.view and flag.place not in self.view.findings
        return "d, b or a records a finding here." if is_free else ""

    def offers(self, action: str) -> bool:
        if action == "back":
            is_inside = self.pane is self.detail or self.has_class("enlarged")
            return is_inside or bool(self._search or self._query or self._moving)
        if action in ("next_match", "previous_match"):
            return bool(self._search and self._search.matches)
        return super().offers(action)

    def _flagged(self) -> RootGroup | Check | None:
        if isinstance(self.subject, RootGroup):
            return self.subject
        if self.view and place_of_row(self.subject) in self.view.findings:
            return None
        check = self.view.check_of(self.subject) if self.view else None
        return check if check and check.status in FLAGGED else None

    def target(self) -> Target | None:
        if not self.view:
            return None
        if isinstance(flagged := self._flagged(), RootGroup):
            return Target(flagged.label, self.view.flags_of(flagged))
        if flagged:
            return Target(flagged.id, [self.view.flag(flagged)])
        if isinstance(self.subject, Tag) and self.subject not in self.view.findings.values():
            return None
        on_timeline = self._list is self.timeline  # a run without flags opens there, with nothing selected
        return self.finding_target(self.place_under_cursor() if on_timeline else place_of_row(self.subject))

    def finding_target(self, place: Place | None) -> Target | None:
        if not (self.view and place and has_place(self.view.trace, place)):
            return None
        return Target(f"your finding at {place}", [finding_at(self.view.evaluation, place)])

    def no_target(self) -> str:
        if self.view:
            return "Nothing to tag here. Select a flag, or a call or a message to record a finding on."
        return "Nothing to tag yet: the run has not been evaluated."

    def tags_changed(self, undone: Sequence[Flag] = ()) -> None:
        self._taggings += 1
        if view := self.view:
            self.recount()
            own = [flag.check for flag in undone if flag.run_key == view.trace.key]
            group = view.group_of.get(own[0]) if len(own) > 1 else None
            if not (own and self.go_to(self.roots, group_key(group) if group else own[0])):
                # A finding's row holds its tag, and so has been replaced or has gone.
                if isinstance(self.subject, Tag):
                    self.subject = row.subject if (row := self.roots.current) else None
                self._select(self._list, self.subject, keep_place=True)

    def tagged(self) -> None:
        if self.saved[0].is_finding:
            return
        if self.view and self.view.open_groups:
            self.action_next_untagged()
        else:
            self.say(f"Saved. {plain(self.hint().left)}", "good")

    def action_next_untagged(self, step: int = 1) -> None:
        if self.view and self.view.open_groups:
            self.go_to(self.roots, group_key(self.view.untagged_from(self.subject, step)))
        else:
            self.say("No root of this run is left to tag.")

    def action_previous_untagged(self) -> None:
        self.action_next_untagged(-1)

    def action_move_root(self) -> None:
        flagged = self._flagged()
        if self._moving:
            self._drop_root(self._moving)
        elif flagged and (isinstance(flagged, RootGroup) or flagged.is_root):
            self._moving = self.target()
            self.activate(self.timeline)
            self.move_to(self.timeline.cursor)
        else:
            self.say("Select the root that you want to move first.", "warn")

    def action_enter(self) -> object:
        if not (self._moving and self.pane is self.timeline):
            return super().action_enter()
        self._drop_root(self._moving)
        return None

    def _drop_root(self, root: Target) -> None:
        if not ((triage := self.triage) and (place := self.place_under_cursor())):
            return self.say("A root can be moved only to a call or a message.", "warn")

        def moved(_: None) -> None:
            self.saved = root.flags
            self.tags_changed()
            how = "stays at" if place == root.flags[0].place else "has moved to"
            self.say(f"{root.name} {how} {place}, and is tagged {triage.label(root.flags[0])}.", "good")

        self._moving = None
        return self.save(partial(triage.move, root.flags, place), moved)

    def action_source(self) -> None:
        view = self.view
        if not view or not (check := view.check_of(self.subject)) or not wrong_values(view, check):
            return self.say("Select a flag with a wrong value first.")

        def found(place: Place | None) -> None:
            self.go_to_place(place) if place else self.say("It appears in no earlier result or message of the user.")

        return self.work((self, "origin"), partial(origin, view, check), found)

    def action_edit(self) -> None:
        if not (self.view and (suite := self.view.evaluation.suite).files):
            return self.say("There is no suite file to edit.")
        check = self.view.check_of(self.subject)
        file, line = (Path(check.origin.file or suite.path), check.origin.line) if check else (suite.path, 1)
        if not is_bundled(file):
            return self.app.edit(file, line)

        def copy(folder: str) -> None:
            if folder:
                self.edit_copy(copy_suite(file, Path(folder).expanduser()), line, is_whole=file == suite.path)

        return self.ask(f"{file.parent.name} is bundled. Edit a copy in the folder", copy, f"my-{file.parent.name}")

    def edit_copy(self, copy: Path, line: int, *, is_whole: bool) -> None:
        """`is_whole` is false where the suite in use only extends the one that was copied."""
        self.app.edit(copy, line)
        self.say(f"To use the copy, name {copy.parent} {'with --suite' if is_whole else 'after extends:'}.")

    def action_filter(self) -> None:
        self.ask("Filter checks (text, status:fail, kind:order, !pass)", self._filter, self._query)

    def _filter(self, query: str) -> None:
        self._query = query
        if view := self.view:

            def shown(tree: Tree) -> None:
                self.checks.show(tree)
                self._describe_panes()
                self.activate(self.checks)
                first = next((n for n, row in enumerate(tree.rows) if isinstance(row.subject, Check)), 0)
                self.move_to(first) if tree.rows else self._select(self.checks, None)

            self.work((self, "checks"), lambda: checks_tree(view, query), shown)

    def step_back(self) -> bool:
        if self._moving:
            self._moving = None
        elif self.pane is self.detail:
            self.close_detail()
        elif self._search:
            self._find("")
        elif self._query:
            self._filter("")
        else:
            return False
        return True
