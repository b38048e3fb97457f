"""Everything that the app can do. The keys, the footer, help, the palette and the manual all come from here."""

from typing import NamedTuple

from textual.binding import Binding


class Action(NamedTuple):
    name: str
    """As Textual has it: "next_run(-1)" calls the page's action_next_run(-1), and "app.help" the app's action_help."""
    keys: str
    """Characters or Textual's key names, between spaces. The first is the one that the footer shows."""
    label: str
    help: str
    footer: bool = False

    @property
    def verb(self) -> str:
        """Its name without any arguments."""
        return self.name.partition("(")[0]

    @property
    def shown_keys(self) -> list[str]:
        return [_SPELLINGS.get(key, key) for key in self.keys.split()]

    @property
    def bindings(self) -> list[Binding]:
        """They have priority, so that the app runs each to its end before it looks at the next key."""
        keys, shown = self.keys.replace(" ", ","), self.shown_keys[0]
        binding = Binding(keys, self.name, self.label, self.footer, shown, priority=True, tooltip=self.help)
        return list(Binding.make_bindings([binding]))


class Topic(NamedTuple):
    title: str
    actions: tuple[Action, ...]

    def only(self, *names: str) -> "Topic":
        return Topic(self.title, tuple(action for action in self.actions if action.name in names))

    def without(self, *verbs: str) -> "Topic":
        return Topic(self.title, tuple(action for action in self.actions if action.verb not in verbs))


_SPELLINGS = {"up": "↑", "down": "↓", "left": "←", "right": "→", "escape": "esc", "pageup": "pgup", "pagedown": "pgdn"}

TAGGING = Topic(
    "Tag",
    (
        Action("tag('defect')", "d", "defect", "Defect: the agent got it wrong", footer=True),
        Action("tag('benign')", "b", "benign", "Benign: an acceptable alternative", footer=True),
        Action("tag('ambiguous')", "a", "ambiguous", "Ambiguous: the specification does not say", footer=True),
        Action("comment", "c", "comment", "Comment on the flag or the finding", footer=True),
        Action("undo", "z u", "undo", "Undo the last tagging", footer=True),
        Action("untag", "x", "untag", "Take the tag off, or remove the finding"),
    ),
)
RUN = Topic(
    "Run",
    (
        Action("next_untagged", "t", "next untagged", "Go to the next untagged root"),
        Action("next_untagged(-1)", "T", "previous untagged", "Go to the previous untagged root"),
        Action("search", "/", "search", "Search the messages, and the calls' arguments and results", footer=True),
        Action("next_match", "n", "next match", "Go to the next match"),
        Action("next_match(-1)", "N", "previous match", "Go to the previous match"),
        Action("filter", "f", "filter", "Filter the checks by status, kind or text"),
        Action("messages", "m", "messages", "Show or hide what the user and the agent said", footer=True),
        Action("context", "i", "task", "Show the task, the system prompt and the files changed", footer=True),
        Action("source", "o", "origin", "Go to where the wrong value first appears"),
        Action("move_root", "M", "move root", "Move the root to where the run really went wrong"),
        Action("edit", "e", "edit", "Open the suite in your editor, at this check"),
    ),
)
BETWEEN_RUNS = Topic(
    "Runs",
    (
        Action("next_run", "]", "next run", "Open the next run", footer=True),
        Action("next_run(-1)", "[", "previous run", "Open the previous run"),
        Action("app.runs", "r", "runs", "List the runs", footer=True),
        Action("app.patterns", "p", "patterns", "Group the same root across runs", footer=True),
        Action("app.history", "H", "history", "Show the studies over time", footer=True),
        Action("mark", "v", "compare", "Mark this run; on a second run, see the two side by side", footer=True),
        Action("beside_passing", "V", "beside a pass", "See this run beside the most similar run that passed"),
        Action("live", "F", "live", "Treat the log as finished, or as still being written"),
    ),
)
LISTING = Topic(
    "List",
    (
        Action("open", "enter", "open", "Open the run", footer=True),
        Action("filter", "/ f", "filter", "Filter by text or field:value; ! inverts a word", footer=True),
        Action("sort", "s", "sort", "Sort by the next column", footer=True),
        Action("reverse", "S", "reverse", "Reverse the order"),
    ),
)
SIDE_BY_SIDE = Topic(
    "Side by side",
    (
        Action("next_difference", "n", "next difference", "Go to the next difference", footer=True),
        Action("next_difference(-1)", "N", "previous", "Go to the previous difference", footer=True),
    ),
)
MOVING = Topic(
    "Move",
    (
        Action("enter", "enter", "open", "Go in: to the detail, or to the call or check that a row names"),
        Action("move(1)", "j down", "down", "Down"),
        Action("move(-1)", "k up", "up", "Up"),
        Action("top", "g home", "top", "To the top"),
        Action("bottom", "G end", "bottom", "To the bottom"),
        Action("turn_page(0.5)", "ctrl+d", "half down", "Half a page down"),
        Action("turn_page(-0.5)", "ctrl+u", "half up", "Half a page up"),
        Action("turn_page(1)", "pagedown ctrl+f", "page down", "A page down"),
        Action("turn_page(-1)", "pageup ctrl+b", "page up", "A page up"),
        Action("next_sibling", "J", "next sibling", "To the next row of the same depth"),
        Action("next_sibling(-1)", "K", "previous sibling", "To the previous row of the same depth"),
        Action("fold", "h left", "fold", "Fold, or go to the parent"),
        Action("unfold", "l right", "unfold", "Unfold"),
        Action("toggle_fold", "space", "toggle", "Fold or unfold"),
        Action("fold_level", "-", "fold all", "Fold or unfold every row of this depth"),
        Action("next_pane", "tab", "pane", "To the next pane", footer=True),
        Action("next_pane(-1)", "shift+tab", "previous pane", "To the previous pane"),
        Action("enlarge", "+", "enlarge", "Enlarge the pane, or restore it", footer=True),
    ),
)
GENERAL = Topic(
    "General",
    (
        Action("back", "escape", "back", "Back out one level, or clear the search or filter", footer=True),
        Action("copy", "y", "copy", "Copy what is selected"),
        Action("app.toggle_dark", "ctrl+t", "theme", "Switch between the light and the dark theme"),
        Action("app.command_palette", ": ctrl+p", "commands", "Open the command palette", footer=True),
        Action("app.help", "?", "help", "Show help", footer=True),
        Action("quit", "q ctrl+c", "quit", "Quit; tags are already saved", footer=True),
    ),
)
