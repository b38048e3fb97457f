"""tracelens [PATH…]"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from tracelens.cli import options
from tracelens.tui.launch import open_app


def command(
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH…]", help="Logs, run folders, or folders of them.", show_default=False),
    ] = None,
    suite: options.SuiteName = None,
    inputs: options.Inputs = None,
    truth: options.TruthFile = None,
    database: options.Database = None,
    judge: options.JudgeModel = None,
    judge_calls: options.JudgeCalls = None,
    store: options.StoreUrl = None,
    reviewer: options.Reviewer = None,
) -> None:
    """Open runs in the app. With no path, list your recent Claude Code and Codex logs."""
    chosen = options.check_options(suite, inputs, truth, database, judge, store, judge_calls)
    open_app(paths or [], chosen, reviewer=reviewer)
