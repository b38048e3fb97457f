"""tracelens [PATH…]"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from tracelens.cli import options
from tracelens.tui.launch import open_app


def command(
    asked: options.Checking,
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH…]", help="Logs, run folders, or folders of them.", show_default=False),
    ] = None,
    reviewer: options.Reviewer = None,
) -> None:
    """Open runs in the app. With no path, list your recent Claude Code, Codex and Gemini CLI logs."""
    open_app(paths or [], asked, reviewer=reviewer)
