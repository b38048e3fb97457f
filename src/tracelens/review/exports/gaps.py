"""Ambiguous flags as a list of what the skill's specification leaves open."""

import re
from collections.abc import Iterable

from msgspec import Struct

from tracelens.groups import grouped
from tracelens.render.markdown import escape
from tracelens.results.check import CheckId
from tracelens.store.outcomes import Outcome
from tracelens.text import one_line, plural

_EXAMPLES = 3
_LONGEST_COMMENT = 4000


class Remark(Struct, frozen=True):
    reviewer: str
    comment: str


class Example(Struct):
    run: str
    check: str
    message: str


class SpecGap(Struct, kw_only=True):
    suite: str
    step: str
    flags: int
    runs: int
    disputed: int
    """Flags that some reviewer tagged otherwise, and that are not settled."""
    comments: list[Remark]
    examples: list[Example]


def find_gaps(outcomes: Iterable[Outcome]) -> list[SpecGap]:
    """One for each step, rule or state check, and one for the findings. Those seen in most runs come first."""
    ambiguous = (one for one in outcomes if any(tag.label == "ambiguous" for tag in one.deciding))
    by_step = grouped(ambiguous, lambda one: (one.flag.suite, CheckId.parse(one.flag.check).entry))
    gaps = [_gap(suite, step, found) for (suite, step), found in by_step.items()]
    return sorted(gaps, key=lambda gap: (gap.suite, -gap.runs, gap.step))


def _gap(suite: str, step: str, found: list[Outcome]) -> SpecGap:
    tags = [tag for one in found for tag in (*one.tags, one.settlement) if tag and tag.label == "ambiguous"]
    flags = [outcome.flag for outcome in found]
    # One example of each of the step's checks comes before a second of any.
    varied = [*{flag.pattern: flag for flag in reversed(flags)}.values(), *flags]
    examples = list({flag.message: flag for flag in varied}.values())[:_EXAMPLES]
    return SpecGap(
        suite=suite,
        step=step,
        flags=len(found),
        runs=len({(flag.run_key, flag.course) for flag in flags}),
        disputed=sum(outcome.label is None for outcome in found),
        comments=list(dict.fromkeys(Remark(tag.reviewer, tag.comment) for tag in tags if tag.comment)),
        examples=[Example(flag.run, flag.check, flag.message) for flag in examples],
    )


def gaps_markdown(gaps: list[SpecGap]) -> str:
    lines = ["# Specification gaps", ""]
    if not gaps:
        lines += ["No flag is tagged ambiguous.", ""]
    for gap in gaps:
        disputed = f" Reviewers still disagree on {gap.disputed:,}." if gap.disputed else ""
        lines += [f"## {escape(gap.suite)}: {_code(gap.step)}", ""]
        lines += [f"{plural(gap.flags, 'ambiguous flag')} in {plural(gap.runs, 'run')}.{disputed}", ""]
        if gap.comments:
            said = (f"- **{escape(one.reviewer)}**: {escape(one.comment, _LONGEST_COMMENT)}" for one in gap.comments)
            lines += ["Comments:", "", *said, ""]
        lines += ["Examples:", "", *(f"- {_code(e.check)} in {_code(e.run)}: {_code(e.message)}" for e in gap.examples)]
        lines.append("")
    return "\n".join(lines)


def _code(text: str) -> str:
    """A code span, fenced by more backticks than the text holds in a row."""
    text = one_line(text, 1000)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
