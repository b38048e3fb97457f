"""Starting the app. Textual is imported only once there is a terminal to draw on."""

import gc
import os
import shlex
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from tracelens.errors import TracelensError
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.sources import Source, file_and_position, load_runs

if TYPE_CHECKING:
    from tracelens.tui.frame.page import Page
    from tracelens.tui.frame.shell import Shell

# A key hands the interpreter's lock back and forth a dozen times, and waits this long for a busy job each time.
# With Python's default of 5 ms, benchmarks/app.py finds keys more than twice as slow during an evaluation.
_SWITCH_INTERVAL = 0.0001  # seconds
# A full collection stops the keys for a second beside 100,000 calls, so it is made a hundred times rarer.
_COLLECTIONS_BETWEEN_FULL_ONES = 1000


def has_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))


def needs_terminal(instead: str) -> None:
    if not has_terminal():
        raise TracelensError(f"the app needs a terminal; `tracelens {instead}` works without one")


def open_app(
    paths: list[Path], options: CheckOptions | None = None, *, first: Path | None = None, reviewer: str | None = None
) -> None:
    """Opens the runs under `paths`, or the user's recent logs. `first` is the one to show at once."""
    file, position = file_and_position(paths[0]) if len(paths) == 1 else (None, None)
    if file and position is not None:
        paths, first = [file], file
    for path in paths:
        if str(path) == "-":
            raise TracelensError("the app cannot read a log from standard input; `tracelens check -` can")
        if not os.path.exists(path):
            raise TracelensError(f"{path}: no such file or folder")
    options = options or CheckOptions()
    if not has_terminal():
        _find_bad_input(paths, options)
    needs_terminal(f"check {shlex.join(map(str, paths)) or 'PATH…'}")
    # Textual reads this as it is imported. It draws only when something has changed, so a higher rate just shortens a
    # key's wait: at its usual 60, benchmarks/app.py finds the slowest keys half as slow again during an evaluation.
    os.environ.setdefault("TEXTUAL_FPS", "240")
    from tracelens.tui.app import TracelensApp

    run_app(TracelensApp(paths, options, first, reviewer, position or 0))


def _find_bad_input(paths: list[Path], options: CheckOptions) -> None:
    """A bad file is the first thing to put right, with or without a terminal."""
    Checker(options).suite()
    for path in paths:
        if path.is_file():
            load_runs(Source(path))


def open_page(page: "Page") -> None:
    """Runs an app that has only this page, such as a queue."""
    from tracelens.tui.frame.shell import Shell

    run_app(Shell(page))


def run_app(app: "Shell") -> None:
    sys.setswitchinterval(_SWITCH_INTERVAL)
    gc.set_threshold(*gc.get_threshold()[:2], _COLLECTIONS_BETWEEN_FULL_ONES)
    app.run()
    if app.failure:
        raise app.failure
    if any(not thread.daemon for thread in threading.enumerate() if thread is not threading.main_thread()):
        # An orderly exit would wait for the judge's requests. Every tag is already committed.
        sys.stdout.flush()
        os._exit(app.return_code or 0)
    if app.return_code:
        raise SystemExit(app.return_code)
