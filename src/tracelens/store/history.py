"""Works out which tags are current, and which run each belongs to.

Runs that start alike have the same key, so a tag also keeps its run's course (see trace/course.py). Two courses are
taken for the same log if they are equal, or if the log has kept its name and one continues the other. A log that has
both moved and grown keeps its tags only if no log is left under its old name. Otherwise it is another run that went
further.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache

from tracelens.masking import MASK, mask
from tracelens.results.flags import Flag, FlagKey, Identity
from tracelens.store.tags import Tag
from tracelens.trace.course import continues

CourseOf = Callable[[Flag], str]
_A_CROWD = 32


def slots(tag: Tag, course_of: CourseOf) -> list[Hashable]:
    """A tag is replaced by any later one that shares a slot with it. A settlement's slots are no one reviewer's."""
    whose, course = None if tag.settles else tag.reviewer, course_of(tag.flag)
    return [(whose, course, tag.flag.identity), (whose, course, tag.flag.key)]


def latest(history: Sequence[Tag], course_of: CourseOf | None = None) -> list[Tag]:
    """Keeps each reviewer's last act on each flag, and each flag's last settlement. The history must be in order."""
    course_of = course_of or final_courses(tag.flag for tag in history)
    kept, replaced = [], set[Hashable]()
    for tag in reversed(history):
        if replaced.isdisjoint(its := slots(tag, course_of)):
            kept.append(tag)
        replaced.update(its)
    return kept[::-1]


def final_courses(flags: Iterable[Flag]) -> CourseOf:
    """Gives all the flags of one log the same course, however far the log had grown when each was made."""
    under_name = defaultdict[tuple[str, str], set[str]](set)
    by_key: dict[FlagKey, str] = {}
    by_name: dict[tuple[str, Identity], str] = {}
    without_course = []
    for flag in flags:
        if flag.course:
            under_name[flag.run_key, flag.run].add(flag.course)
            by_key.setdefault(flag.key, flag.course)
            by_name.setdefault((flag.run, flag.identity), flag.course)
        else:
            without_course.append(flag)
    for flag in without_course:
        if course := by_name.get((flag.run, flag.identity)):
            by_key.setdefault(flag.key, course)
    grown = {
        (run_key, earlier): later
        for (run_key, _), courses in under_name.items()
        for earlier in courses
        for later in sorted(courses - {earlier})
        if continues(later, earlier) and (later > earlier or not continues(earlier, later))
    }

    def course_of(flag: Flag) -> str:
        course = flag.course or by_key.get(flag.key, "")
        while (flag.run_key, course) in grown:
            course = grown[flag.run_key, course]
        return course

    return course_of


def is_same_log(one: Flag, other: Flag) -> bool:
    """For flags with one run key. Where one has no course, the same name or the same failure has to do."""
    if one.course == other.course:
        return True
    if not (one.course and other.course):
        return one.run == other.run or one.evidence == other.evidence
    return one.run == other.run and (continues(one.course, other.course) or continues(other.course, one.course))


def _has_moved_and_grown(before: Flag, now: Flag) -> bool:
    if not (before.course and now.course and continues(now.course, before.course)):
        return False
    return not os.access(before.run, os.F_OK) or os.path.realpath(before.run) == os.path.realpath(now.run)


@lru_cache(maxsize=1 << 17)
def _as_exported(check: str) -> str:
    """A copy's key can hold a credential, which an export masks. The imported tag must still find its check."""
    return mask(check)


class _Crowd:
    """An index of the many tags on one check in runs with one key, so that a run is not compared with each of them."""

    def __init__(self, tags: list[Tag]) -> None:
        self.tags = tags[:]
        self._filed = defaultdict[str, list[int]](list)
        for position, flag in enumerate(tag.flag for tag in self.tags):
            may_be_anyones = not flag.course or not os.access(flag.run, os.F_OK)
            for name in ("",) if may_be_anyones else (flag.course, os.path.realpath(flag.run)):
                self._filed[name].append(position)

    def near(self, flag: Flag) -> list[Tag]:
        """In order, those that may belong to the flag's run."""
        names = "", flag.course, os.path.realpath(flag.run)
        return [self.tags[n] for n in sorted({n for name in names for n in self._filed.get(name, ())})]


class TagIndex:
    """A history of tags, for looking up those of a run that is at hand."""

    def __init__(self, history: Iterable[Tag] = ()) -> None:
        self._acts: dict[str, dict[str, list[Tag]]] = {}
        self._crowds: dict[tuple[str, str], _Crowd] = {}
        self.add(history)

    def add(self, tags: Iterable[Tag]) -> None:
        for tag in tags:
            self._acts.setdefault(tag.flag.run_key, {}).setdefault(_as_exported(tag.flag.check), []).append(tag)

    def update(self, other: "TagIndex") -> None:
        """Takes the other's runs in place of its own, each at a stroke, so that a reader needs no lock."""
        self._acts.update(other._acts)
        self._crowds = {}

    def on(self, flag: Flag, *, same_evidence: bool = False) -> list[Tag]:
        """Each reviewer's last act on the flag's check in its run, and the last settlement. Some may be stale."""
        in_run = self._acts.get(flag.run_key)
        if not in_run:
            return []
        acts = in_run.get(_as_exported(flag.check), [])
        if len(acts) > _A_CROWD and flag.course:
            crowd = self._crowds.get(which := (flag.run_key, flag.check))
            if crowd is None or len(crowd.tags) != len(acts):
                crowd = self._crowds[which] = _Crowd(acts)
            acts = crowd.near(flag)
        if MASK in flag.check:  # the first release stored the id with its credential
            others = (tag for tags in list(in_run.values()) for tag in tags if MASK not in tag.flag.check)
            acts = [*(t for t in others if (t.flag.pattern, t.flag.evidence) == (flag.pattern, flag.evidence)), *acts]
        own, inherited = [], []
        for tag in acts:
            if same_evidence and tag.flag.evidence != flag.evidence:
                continue
            if is_same_log(tag.flag, flag):
                own.append(tag)
            elif _has_moved_and_grown(tag.flag, flag):
                inherited.append(tag)
        return latest(inherited + own, lambda _: "")

    def flags_under(self, run_key: str) -> list[Flag]:
        """One for each failure or finding that was ever tagged in a run with this key."""
        checks = list(self._acts.get(run_key, {}).values())
        return list({tag.flag.key: tag.flag for acts in checks for tag in acts}.values())
