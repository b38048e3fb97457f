"""What every pane and page can ask of the app: styles, background jobs, the editor, and ending on an error."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from textual.app import App
from textual.filter import LineFilter, NoColor

from tracelens.errors import TracelensError
from tracelens.tui.draw import theme
from tracelens.tui.frame.jobs import Jobs

_NO_COLOUR = [NoColor()]


class Host(App[None]):
    jobs: Jobs

    def __init__(self) -> None:
        super().__init__()
        self.shows_messages = True
        self.enlarged_pane: str | None = None
        """The id of the run's pane that fills the screen. Like `shows_messages`, it stays from one run to the next."""
        self.failure: TracelensError | None = None
        """Raised once the terminal is back to normal."""
        for dark in (True, False):
            self.register_theme(theme.make_theme(dark=dark))
        self.theme = theme.named(os.environ.get("TRACELENS_THEME") or "dark", self.available_themes)
        self._role_styles: dict[str, theme.RoleStyles] = {}
        self.animation_level = "none"

    @property
    def role_styles(self) -> theme.RoleStyles:
        if self.theme not in self._role_styles:
            self._role_styles[self.theme] = theme.role_styles(self.get_css_variables(), colourless=self.no_color)
        return self._role_styles[self.theme]

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual's own filters go over every segment, and turn NO_COLOR into greys. No style here needs them.
        return _NO_COLOUR if self.no_color else ()

    def action_toggle_dark(self) -> None:
        self.theme = theme.LIGHT if self.current_theme.dark else theme.DARK

    def edit(self, path: Path, line: int) -> None:
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        problem = None
        with self.suspend():
            try:
                subprocess.run([*shlex.split(editor), f"+{line}", path.absolute()], check=False)
            except (OSError, ValueError) as error:
                problem = TracelensError(f"{editor}: {error}. Set EDITOR to your editor.")
        if problem:  # raised only now, since Textual would not take the terminal back after an exception
            raise problem

    def fail(self, error: TracelensError) -> None:
        self.failure = error
        self.exit()
