"""The run screen: tagging its flags, recording findings, moving a root, and going to where a value came from."""

from collections.abc import Sequence
from functools import partial

from tracelens.results.check import Check, Place
from tracelens.results.flags import Flag, finding_at, has_place
from tracelens.results.result import RootGroup
from tracelens.store.tags import Tag
from tracelens.tui.draw.lines import Row, remark
from tracelens.tui.draw.tree import Tree
from tracelens.tui.frame.tagging import Target
from tracelens.tui.run.checks import checks_tree
from tracelens.tui.run.mismatch import origin, wrong_values
from tracelens.tui.run.panes import RunPanes
from tracelens.tui.run.roots import group_key
from tracelens.tui.run.view import FLAGGED, place_of_row

QUESTION = "Is this a defect, a benign alternative, or an ambiguity in the specification?"


class RunPage(RunPanes):
    _moving: Target | None = None
    """The root that is being moved to another place."""

    def clear(self) -> None:
        self._moving = None
        super().clear()

    def hint(self) -> Row:
        if self._moving:
            return remark(f"Go to where {self._moving.name} really went wrong, and press Enter. Esc cancels.", "warn")
        return self.what_next()

    def what_next(self) -> Row:
        """What the reviewer might do now."""
        raise NotImplementedError

    def offers(self, action: str) -> bool:
        if action == "back":
            is_inside = self.pane is self.detail or self.has_class("enlarged")
            return is_inside or bool(self._search or self._query or self._moving)
        return bool(self._search and self._search.matches) if action == "next_match" else super().offers(action)

    def flagged(self) -> RootGroup | Check | None:
        """The flag that the selection stands for. A finding on a call comes before the flags on it."""
        if isinstance(self.subject, RootGroup):
            return self.subject
        check = None if place_of_row(self.subject) in self.view.findings else self.view.check_of(self.subject)
        return check if check and check.status in FLAGGED else None

    def target(self) -> Target | None:
        if flagged := self.flagged():
            return Target(flagged.label if isinstance(flagged, RootGroup) else flagged.id, self.view.flags_of(flagged))
        if isinstance(self.subject, Tag) and self.subject not in self.view.findings.values():
            return None
        # A run without flags opens on the timeline, with nothing selected.
        return self.finding_on(self.timeline.subject if self._list is self.timeline else self.subject)

    def finding_on(self, subject: object) -> Target | None:
        if self.view.is_checked and (place := place_of_row(subject)) and has_place(self.view.trace, place):
            return Target(f"your finding at {place}", [finding_at(self.view.result, place)])
        return None

    def no_target(self) -> str:
        if self.view.is_checked:
            return "Nothing to tag here. Select a flag, or a call or a message to record a finding on."
        return "Nothing to tag yet: the run has not been evaluated."

    def tags_changed(self, undone: Sequence[Flag] = ()) -> None:
        view, findings = self.view, self.view.findings
        self._taggings += 1
        view.recount()
        if view.findings != findings:
            self.on_resize()
        self.roots.repaint()
        self.timeline.repaint()
        own = [flag.check for flag in undone if flag.run_key == view.trace.key]
        group = view.group_of.get(own[0]) if len(own) > 1 else None
        if not (own and self.go_to(self.roots, group_key(group) if group else own[0])):
            # A finding's row holds its tag, and so has been replaced or has gone.
            self._select(self.roots.subject if isinstance(self.subject, Tag) else self.subject, keep_place=True)

    def action_move_root(self) -> None:
        flagged = self.flagged()
        if self._moving:
            self._drop_root(self._moving)
        elif flagged and (isinstance(flagged, RootGroup) or flagged.is_root):
            self._moving = self.target()
            self.enter_pane(self.timeline)
        else:
            self.say("Select the root that you want to move first.", "warn")

    def action_enter(self) -> None:
        if self._moving and self.pane is self.timeline:
            self._drop_root(self._moving)
        else:
            super().action_enter()

    def _drop_root(self, root: Target) -> None:
        if not ((triage := self.triage) and (place := place_of_row(self.timeline.subject))):
            return self.say("A root can be moved only to a call or a message.", "warn")

        def moved(_: None) -> None:
            self.saved = root.flags
            self.tags_changed()
            how = "stays at" if place == root.flags[0].place else "has moved to"
            self.say(f"{root.name} {how} {place}, and is tagged {triage.label(root.flags[0])}.", "good")

        self._moving = None
        return self.save(partial(triage.move, root.flags, place), moved)

    def action_source(self) -> None:
        def found(place: Place | None) -> None:
            self.go_to_place(place) if place else self.say("It appears in no earlier result or message of the user.")

        if (check := self.view.check_of(self.subject)) and (values := wrong_values(self.view, check)):
            self.work((self, "origin"), partial(origin, self.view.trace, values), found)
        else:
            self.say("Select a flag with a wrong value first.")

    def action_filter(self) -> None:
        self.ask("Filter checks (text, status:fail, kind:order, !pass)", self._filter, self._query)

    def _filter(self, query: str) -> None:
        def shown(tree: Tree) -> None:
            self.checks.show(tree)
            self.checks.move_to(next((n for n, row in enumerate(tree.rows) if isinstance(row.subject, Check)), 0))
            self._describe_panes()
            self.activate(self.checks)
            self.selected()

        self._query = query
        if self.view.is_checked:
            self.work((self, "checks"), partial(checks_tree, self.view, query), shown)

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
