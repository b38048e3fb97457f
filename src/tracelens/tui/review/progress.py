"""How far a reviewer has come."""

from tracelens.render.styled import Line

_BAR = 16


def progress(done: int, total: int, what: str) -> Line:
    filled = _BAR * done // total
    return [
        ("━" * filled, "good"),
        ("─" * (_BAR - filled), "faint"),
        (f" {done:,} of {total:,} {what}", "good" if done == total else "text"),
    ]
