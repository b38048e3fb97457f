"""The one line of progress that long commands show on a terminal."""

import os
import pty
from contextlib import redirect_stderr

from tracelens.cli.output import Progress


def shown_on_a_terminal(**options):
    ours, theirs = pty.openpty()
    with os.fdopen(theirs, "w", encoding="utf-8") as terminal, redirect_stderr(terminal):
        with Progress(**options) as progress:
            progress.count("simulating", 600, 1200)
        print("end", end="", file=terminal)
    with os.fdopen(ours, "rb", buffering=0) as screen:
        shown = b""
        while not shown.endswith(b"end"):
            shown += screen.read(1000)
    return shown.decode().removesuffix("end")


def test_progress_is_wiped_when_the_work_is_done():
    assert shown_on_a_terminal(at_once=True) == f"\r\x1b[Ksimulating ▕{'█' * 10}{' ' * 10}▏ 600 of 1,200\r\x1b[K"


def test_quick_work_shows_no_progress():
    assert shown_on_a_terminal() == ""


def test_a_file_gets_no_progress(capsys):
    with Progress(at_once=True) as progress:
        progress.count("simulating", 1, 2)
    assert capsys.readouterr().err == ""
