"""Formats the numbers that reports and the app show."""

import re
from collections.abc import Mapping

NOT_ESTIMABLE = "not estimable"


def is_simulated(labels: Mapping[str, str]) -> bool:
    return labels.get("simulated", "no").lower() not in ("no", "false", "0", "")


def named_labels(labels: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in labels.items())


def percent(fraction: float) -> str:
    """Only everything is 100%, and only nothing 0%."""
    return f"{min(max(fraction, 0.001), 0.999) if 0 < fraction < 1 else fraction:.1%}"


def percent_range(low: float, high: float) -> str:
    return f"{100 * low:.1f}–{100 * high:.1f}%"


def points(difference: float) -> str:
    """A difference between fractions, in percentage points."""
    return f"{100 * difference:+z.1f}"


def duration(seconds: float | None) -> str:
    if seconds is None or not 0 <= seconds < float("inf"):
        return ""
    if seconds < 59.95:
        return f"{seconds * 1000:.0f}ms" if seconds < 0.9995 else f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def amount(count: int) -> str:
    return str(count) if count < 1000 else f"{count / 1e3:.1f}k" if count < 999_950 else f"{count / 1e6:.1f}M"


def dollars(cost: float | None) -> str:
    return "" if cost is None else f"${cost:,.{2 if cost >= 0.1 or not cost else 3 if cost >= 0.01 else 4}f}"


def natural(text: str) -> list[tuple[int, str]]:
    """A sort key that puts trial 2 before trial 10."""
    return [(len(part) if n % 2 else 0, part) for n, part in enumerate(re.split(r"(\d+)", text))]
