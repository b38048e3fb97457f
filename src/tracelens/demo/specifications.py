"""The two variants of a skill's specification, which stand beside its suite."""

from functools import cache
from typing import Literal

from tracelens.suite.loading import find_suite

Variant = Literal["full", "condensed"]


@cache
def specification(skill: str, variant: Variant) -> str:
    """As a SKILL.md. The condensed text takes the full one's front matter, which the harnesses need."""
    folder = find_suite(skill).parent
    full = (folder / "SKILL.md").read_text(encoding="utf-8")
    if variant == "full":
        return full
    front_matter = full[: full.index("\n---\n")]
    return f"{front_matter}\n---\n\n{(folder / 'condensed.txt').read_text(encoding='utf-8')}"
