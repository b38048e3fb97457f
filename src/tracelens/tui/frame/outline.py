"""The list that every pane is. It draws only the lines on screen, so its length does not slow it."""

import re
from collections.abc import Callable, Hashable, Set
from itertools import dropwhile
from math import inf
from typing import Any, ClassVar

from textual.content import Content
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tracelens.render.styled import Line, plain, wrap
from tracelens.text import one_line
from tracelens.tui.draw.blocks import Block, rows_of
from tracelens.tui.draw.lines import Row, lay_out, marked, paint
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.frame.host import Host
from tracelens.tui.frame.jobs import now

NARROW = 60
"""Below this width, rows leave out what the detail shows anyway."""
_CONTEXT = 2  # rows kept in sight beyond the cursor
_SETTLING = 0.08  # seconds; a held key outruns this, and so builds no detail that nobody would see
_KEPT_STRIPS = 1000
_THUMB_STEPS = 8  # to a cell


class Outline(ScrollView, can_focus=False, inherit_bindings=False):
    app: Host
    LEAF: ClassVar[str] = "  "
    PINNED: ClassVar[int] = 0
    """1 where `headings` stays above the rows."""

    def __init__(self, title: str, *, id: str | None = None, empty: str = "") -> None:
        super().__init__(id=id)
        self.model, self.cursor, self.empty = Tree(), 0, empty
        self._related: Set[Hashable] = set()
        self._rests = True
        self.seen_since = -inf
        """When it was first drawn after this was set to infinity."""
        self._strips: dict[Hashable, Strip] = {}
        self._ground: object = None
        self.sought: re.Pattern[str] | None = None
        self._folded: dict[Hashable, bool] = {}
        self._title, self._note, self.border_title = title, "", title

    def entitle(self, title: str = "", *, note: str = "") -> None:
        """Without a title it keeps the one that it has."""
        if (title := title or self._title, note) != (self._title, self._note):
            self._title, self._note = title, note
            self.border_title = Content(one_line(title))
            self.border_subtitle = Content(one_line(note)) if note else None

    @property
    def current(self) -> Node | None:
        return self.model.rows[self.cursor] if self.model.rows else None

    @property
    def subject(self) -> Any:
        """What the row under the cursor stands for."""
        return self.current and self.current.subject

    @property
    def room(self) -> int:
        """The width that a row has."""
        return max(self.scrollable_content_region.width - 1, 0)

    def show(self, model: Tree, *, keep_place: bool = False) -> None:
        old, self.model = self.current, model
        if not keep_place:
            self._folded.clear()
        if folds := [(model.by_key[key], state) for key, state in self._folded.items() if key in model.by_key]:
            model.fold_all(folds)
        again = model.by_key.get(old.key) if old and keep_place else None
        was, self.cursor = self.cursor, 0
        self._resized()
        row = model.row_of(again, unfold=False) if again else was if keep_place else 0
        self.scroll_to_row(self.scroll_offset.y + row - was if keep_place else 0)
        self.move_to(row)

    def move_to(self, row: int) -> None:
        old, rows = self.cursor, self.model.rows
        if 0 <= old < row < len(rows) and rows[row] is rows[old]:
            row = old + 1 + len(rows[old].tail)
        self.cursor = self.model.head(max(min(row, len(rows) - 1), 0))
        for moved in {old, self.cursor} if old != self.cursor else ():
            self.refresh_lines(moved + self.PINNED, 1 + (len(rows[moved].tail) if moved < len(rows) else 0))
        if rows and (height := self.size.height - self.PINNED) > 0:
            margin, top = min(_CONTEXT, (height - 1) // 3), self.scroll_offset.y
            if not top - height // 2 <= self.cursor < top + height + height // 2:
                top = self.cursor - height // 3
            bottom = self.cursor + max(margin, len(rows[self.cursor].tail))
            self.scroll_to_row(min(max(min(top, self.cursor - margin), bottom - height + 1), self.cursor))

    def advance_to(self, wanted: Callable[[Node], bool], step: int = 1) -> None:
        """Moves to the next or the previous row that is wanted, if there is one."""
        rows, at = self.model.rows, self.cursor
        beyond = range(at + step, len(rows) if step > 0 else -1, step)
        self.move_to(next((n for n in beyond if rows[n] is not rows[at] and wanted(rows[n])), at))

    def reveal(self, key: Hashable, *, unfold: bool = True) -> bool:
        """Puts the cursor on that row, if there is one."""
        if node := self.model.by_key.get(key):
            rows, row = len(self.model.rows), self.model.row_of(node, unfold=unfold)
            if len(self.model.rows) != rows:
                self._resized()
            self.move_to(row)
        return node is not None

    def relate(self, keys: Set[Hashable], *, rests: bool) -> None:
        """Marks the rows that have to do with a selection elsewhere. `rests` keeps the cursor in sight meanwhile."""
        if (keys, rests) != (self._related, self._rests):
            self._related, self._rests = keys, rests
            self.repaint()

    def fold(self, *, open: bool) -> None:
        if (node := self.current) and node.folds:
            self.model.fold(self.cursor, open=open)
            self._folded[node.key] = open
            self._resized()

    def fold_level(self) -> None:
        if node := self.current:
            node = node if node.folds or not node.parent else node.parent
            states = [(row, not node.open) for row in self.model.rows if row.folds and row.depth == node.depth]
            self._folded.update((row.key, state) for row, state in states)
            self.model.fold_all(states)
            self._resized()
            self.move_to(self.model.rows.index(node))

    def _resized(self) -> None:
        self.virtual_size = Size(0, len(self.model.rows) + self.PINNED)
        self.repaint()

    def scroll_to_row(self, top: int) -> None:
        self.scroll_target_y = self.scroll_y = max(top, 0)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        """A scrollbar costs as much to draw as its pane, so it is told only of a move that would show in it."""
        rows_to_a_move = max(self.virtual_size.height // (_THUMB_STEPS * max(self.size.height, 1)), 1)
        is_at_end = new_value >= self.max_scroll_y
        self.vertical_scrollbar.position = new_value if is_at_end else new_value - new_value % rows_to_a_move
        if round(old_value) != round(new_value):
            self.refresh(self.size.region)

    def on_resize(self) -> None:
        self.move_to(self.cursor)

    def row_at(self, y: int) -> int:
        return y - self.PINNED + self.scroll_offset.y

    def headings(self) -> Row:
        return Row()

    def row(self, node: Node) -> Row:
        return Row([*self.indent(node), *node.line])

    def tail(self, node: Node, line: int) -> Row:
        return Row(node.tail[line])

    def indent(self, node: Node) -> Line:
        return [("  " * node.depth + (("▾ " if node.open else "▸ ") if node.folds else self.LEAF), "faint")]

    def render_lines(self, crop: Region) -> list[Strip]:
        if (ground := (self.room, self.app.role_styles)) != self._ground or len(self._strips) > _KEPT_STRIPS:
            self._ground, self._strips = ground, {}
        self.seen_since = min(self.seen_since, now())
        return super().render_lines(crop)

    def repaint(self) -> None:
        """After what the rows show has changed. Scrolling alone reuses the lines that were drawn."""
        self._strips = {}
        self.refresh()

    def render_line(self, y: int) -> Strip:
        rows, at = self.model.rows, self.row_at(y)
        key: Hashable = "headings" if y < self.PINNED else not rows and at + 1
        if y >= self.PINNED and at < len(rows):
            key = rows[at], (head := self.model.head(at)) == self.cursor, at - head
        if key not in self._strips:
            self._strips[key] = self._draw(y, at)
        return self._strips[key]

    def _draw(self, y: int, at: int) -> Strip:
        styles, rows, room = self.app.role_styles, self.model.rows, self.room
        if y < self.PINNED:
            return paint([(" ", "text"), *lay_out(self.headings(), room)], styles.page)
        if at >= len(rows):
            note = [] if rows else list(wrap([(self.empty, "aside")], room - 2))[at : at + 1]
            return paint(lay_out(Row([("  ", "text"), *(note[0] if note else ())]), room + 1), styles.page)
        node, head, active = rows[at], self.model.head(at), self.has_class("active")
        line = lay_out(self.row(node) if at == head else self.tail(node, at - head - 1), room)
        if self.sought:
            line = marked(line, self.sought)
        if head == self.cursor and (active or self._rests):
            return paint([("▌" if active else "▏", "accent"), *line], styles.cursor if active else styles.panel)
        key = node.parent.key if node.key is None and node.parent else node.key  # the rest of a long message has none
        return paint([("▏" if key in self._related else " ", "accent"), *line], styles.page)


class Document(Outline):
    """Wrapped content. It is built in the background, and again when the pane's width changes."""

    LEAF = ""

    def __init__(
        self, title: str, content: Callable[[int], Block] | None = None, *, id: str | None = None, empty: str = ""
    ) -> None:
        super().__init__(title, id=id, empty=empty)
        self._content, self._rests, self._asked_at, self._built_for = content, False, 0.0, 0

    def display_with(self, content: Callable[[int], Block], *, keep_place: bool = False) -> None:
        """`content` gets the width, and runs in another thread."""
        self._content, self._built_for = content, self.room
        width = self.room - 1

        def work() -> Tree:
            return Tree(dropwhile(lambda node: not node.line, rows_of(content, width)))

        def built(model: Tree) -> None:
            self.show(model, keep_place=keep_place)
            if (sought := self.sought) and not keep_place:
                self.move_to(next((n for n, row in enumerate(model.rows) if sought.search(plain(row.line))), 0))

        held, self._asked_at = now() - self._asked_at < _SETTLING, now()
        if width > 0:
            self.app.jobs.start(self, work, built, delay=_SETTLING if held else 0)

    def on_resize(self) -> None:
        if self._content and self.room not in (0, self._built_for):
            self.display_with(self._content, keep_place=self._built_for > 0 and not self.app.jobs.running(self))
