"""The mistakes that can be planted, each named KIND@STEP. A step has the same id as in the skill's suite."""

from collections.abc import Iterator
from functools import cache
from typing import Literal

from msgspec import Struct

from tracelens.demo.agent import changes
from tracelens.demo.agent.changes import Change, days_later, given, worded
from tracelens.errors import TracelensError, suggest

Act = Literal["omit", "misaim", "alter", "fail", "stumble", "hurry", "repeat", "add", "wander"]


class Mistake(Struct, frozen=True):
    kind: str
    step: str
    act: Act
    """Leave a call out; aim it at something else; alter its other arguments; have it fail every time, or only once;
    issue it too soon; make it again; add one that nothing asked for; or call a tool that the skill has no use for."""
    change: Change | None = None
    everywhere: bool = False
    """In every copy of the step, and not only in one."""
    believed: bool = True
    """The agent goes on from what it sent. Otherwise it goes on from what it meant to send, or without the result."""
    harmless: bool = False
    """The skill permits it, so no check should fail."""
    weight: float = 1
    """How often a demo run makes it."""

    @property
    def name(self) -> str:
        return f"{self.kind}@{self.step}"


_SHARED_STEPS = ("apps", "usage", "allocate", "stage", "readback", "publish_apps", "log")
STEPS = {
    "revenue": (*_SHARED_STEPS, "publish_hosts", "reconcile"),
    "productivity": (*_SHARED_STEPS, "resources", "cluster_cost", "cloud_cost", "split", "compute", "publish_shares"),
}
_CALCULATIONS = ("allocate", "split", "compute")  # these reach no service, so no outage stops them
_COMMON = {"omit": {"readback": 9, "reconcile": 3, "log": 2, "apps": 2}, "repeat": {"usage": 6, "apps": 3, "stage": 2}}


def _at_any_step(step: str) -> Iterator[Mistake]:
    yield Mistake("skip", step, "omit", weight=_COMMON["omit"].get(step, 0.3))
    yield Mistake("repeat", step, "repeat", weight=_COMMON["repeat"].get(step, 0.4))
    if step not in _CALCULATIONS:
        yield Mistake("outage", step, "fail", weight=0.3)
        yield Mistake("retry", step, "stumble", harmless=True)


_PARTICULAR = (
    Mistake("narrow_scope", "apps", "alter", given(platform="kubernetes")),
    Mistake("wide_scope", "apps", "alter", given(status="all")),
    Mistake("wrong_app", "usage", "misaim", given(app="billing-legacy"), weight=0.5),
    Mistake("extra_app", "usage", "add", given(app="billing-legacy"), weight=0.5),
    Mistake("extra_lookup", "usage", "add", given(app="billing-legacy"), believed=False, weight=3),
    Mistake("wrong_month", "usage", "alter", changes.month_before, everywhere=True),
    Mistake("extra_day", "usage", "alter", days_later(1, "end")),
    Mistake("memory_basis", "usage", "alter", changes.other_memory_basis, everywhere=True, weight=2),
    Mistake("ignored_outage", "usage", "fail", believed=False),
    Mistake("irrelevant_tool", "allocate", "wander", weight=6),
    Mistake("wrong_total", "allocate", "alter", changes.tenth_of("total"), weight=0.3),
    Mistake("wrong_table", "stage", "misaim", changes.draft_table, weight=3),
    Mistake("wrong_period", "stage", "alter", changes.period_by_its_end, believed=False),
    Mistake("typo", "stage", "alter", changes.misplaced_point, believed=False, weight=2),
    Mistake("early", "readback", "hurry", weight=6),
    Mistake("reworded", "readback", "alter", worded("sql", changes.SAME_READBACK), harmless=True, weight=4),
    Mistake("wrong_query", "readback", "alter", worded("sql", changes.OTHER_READBACK), weight=3),
    Mistake("wrong_table", "publish_apps", "misaim", changes.draft_table, weight=0.5),
    Mistake("typo", "publish_apps", "alter", changes.misplaced_point, believed=False, weight=0.5),
    Mistake("early", "log", "hurry", weight=2),
    Mistake("reworded", "log", "alter", worded("note", changes.SAME_NOTE), harmless=True, weight=3),
    Mistake("vague_note", "log", "alter", worded("note", changes.OTHER_NOTE), weight=2),
    Mistake("reworded", "reconcile", "alter", worded("sql", changes.SAME_SUM), harmless=True, weight=2),
    Mistake("wrong_query", "reconcile", "alter", worded("sql", changes.OTHER_SUM)),
    Mistake("day_short", "cluster_cost", "alter", days_later(-1, "end")),
    Mistake("no_idle", "cluster_cost", "alter", given(include_idle=False)),
    Mistake("extra_day", "cloud_cost", "alter", days_later(1, "end")),
    Mistake("lost_resource", "cloud_cost", "alter", changes.one_resource_less, weight=0.5),
    Mistake("equal_split", "split", "alter", changes.equal_weights, everywhere=True),
)
_ABOUT_NULL = (
    Mistake("zero_for_null", "stage", "alter", changes.zero_for_null, weight=3),
    Mistake("zero_for_null", "publish_apps", "alter", changes.zero_for_null),
)


@cache
def catalogue(skill: str) -> dict[str, Mistake]:
    """Every mistake that a run of the skill can make, by name."""
    if skill not in STEPS:
        raise TracelensError(f"no such skill '{skill}'{suggest(skill, STEPS)}")
    found = [mistake for step in STEPS[skill] for mistake in _at_any_step(step)]
    found += [mistake for mistake in _PARTICULAR if mistake.step in STEPS[skill]]
    found += _ABOUT_NULL if skill == "productivity" else ()
    return {mistake.name: mistake for mistake in found}


def look_up(skill: str, names: tuple[str, ...]) -> list[Mistake]:
    known = catalogue(skill)
    for name in names:
        if name not in known:
            raise TracelensError(f"the {skill} skill has no mistake '{name}'{suggest(name, known)}")
    return [known[name] for name in sorted(set(names))]
