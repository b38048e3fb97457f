"""How far a reviewer has come."""

from tracelens.tui.draw.lines import Row

_BAR = 16


def progress(name: str, reviewer: str, task: str, done: int, total: int, what: str) -> Row:
    filled, count = _BAR * done // total, f" {done:,} of {total:,} {what}"
    return Row(
        [(name, "accent_strong"), (f" · {reviewer} · ", "muted"), (task, "text")],
        [("━" * filled, "good"), ("─" * (_BAR - filled), "faint"), (count, "good" if done == total else "text")],
    )
