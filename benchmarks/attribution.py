"""How often the likely roots are exactly the mistakes that were planted. docs/attribution.md gives the rules.

python benchmarks/attribution.py [--seeds N] [--first-seed N] [--pair-share X] [--jobs N] [--misses] [--json]
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from itertools import combinations
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tracelens.demo.agent.mistakes import catalogue
from tracelens.demo.agent.profiles import PROFILES
from tracelens.demo.agent.session import Committed
from tracelens.demo.agent.skills import SKILLS
from tracelens.demo.simulator import RunSpec, Simulator
from tracelens.results.check import Check
from tracelens.results.judging import Answer, Question
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.sources import Source, load_runs

KIND_OF_ROOT = {
    "omit": "presence",
    "misaim": "presence",
    "alter": "arguments",
    "fail": "execution",
    "hurry": "order",
    "repeat": "count",
    "add": "scope",
}
CLASSES = ("single", "independent", "overlapping")


class Case(NamedTuple):
    group: str
    """clean, prevented, or one of CLASSES."""
    skill: str
    seed: int
    mistakes: tuple[str, ...]
    right: list[set[str]]
    """The right roots of each mistake."""
    roots: set[str]
    failed: list[str]
    """Earliest first."""
    undecided: int

    @property
    def wanted(self) -> set[str]:
        return set().union(*self.right)

    @property
    def detected(self) -> int:
        return sum(roots <= set(self.failed) for roots in self.right)


def right_roots(made: Committed) -> set[str]:
    step, act = made.mistake.step, made.mistake.act
    if act == "wander":
        return {"no_irrelevant_tools"}
    return {f"{step}{'' if key is None else f'[{key}]'}.{KIND_OF_ROOT[act]}" for key in made.keys}


def class_of_pair(together: list[Committed], alone: dict[str, Committed]) -> str:
    if len(together) < 2:
        return "prevented"
    first, second = ({(one.mistake.step, one.mistake.act == "wander", key) for key in one.keys} for one in together)
    untouched = all(
        (one.keys, one.meant) == (alone[one.mistake.name].keys, alone[one.mistake.name].meant) for one in together
    )
    return "independent" if untouched and first.isdisjoint(second) else "overlapping"


def spec_of(skill: str, seed: int, mistakes: tuple[str, ...]) -> RunSpec:
    """The seed picks the period, the total, the harness format and the profile, and where each mistake falls."""
    chance = Random(f"attribution {seed}")
    start = date(2025, 1, 1) + timedelta(chance.randrange(700))
    end = start + timedelta(chance.randrange(1, 45))
    inputs = {"start": start.isoformat(), "end": end.isoformat(), "total": chance.randrange(10**6, 10**9) / 100}
    harness = ("claude-code", "codex")[seed % 2]
    model = chance.choice(list(PROFILES))
    return RunSpec(skill=skill, harness=harness, model=model, seed=seed, inputs=inputs, mistakes=mistakes)


class Bench:
    """Each run is written as a folder, read back and checked, as a user's would be."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self._checker = simulator, Checker(CheckOptions(), self._judge)
        self._misworded: list[object] = []

    def _judge(self, questions: Sequence[Question]) -> list[Answer]:
        """It knows what was planted. The benchmark measures roots, and not judges."""
        wrong = [question.actual in self._misworded for question in questions]
        return [Answer("different" if one else "equivalent", "as planted", "oracle") for one in wrong]

    def run(self, group: str, skill: str, seed: int, mistakes: tuple[str, ...]) -> tuple[Case, list[Committed]]:
        with TemporaryDirectory() as scratch:
            committed = self._simulator.write(spec_of(skill, seed, mistakes), folder := Path(scratch, "run"))
            made = [one for one in committed if not one.mistake.harmless]
            self._misworded = [v for one in made if one.mistake.act == "alter" for a in one.sent for v in a.values()]
            (run,) = load_runs(Source(folder))
            evaluation = self._checker.check(run)
        failed = [check.id for check in sorted(evaluation.checks, key=_position) if check.status == "fail"]
        roots, right = {root.id for root in evaluation.roots}, [right_roots(one) for one in made]
        return Case(group, skill, seed, mistakes, right, roots, failed, evaluation.counts["undecided"]), made

    def cases(self, skill: str, seed: int, pair_share: float) -> Iterator[Case]:
        """No mistake, each harmless one, each harmful one, and that share of all their pairs."""
        yield self.run("clean", skill, seed, ())[0]
        alone = {}
        for name, mistake in catalogue(skill).items():
            case, made = self.run("clean" if mistake.harmless else "single", skill, seed, (name,))
            if not mistake.harmless:
                (alone[name],) = made
            yield case
        pairs = list(combinations(alone, 2))
        for pair in Random(seed).sample(pairs, round(len(pairs) * pair_share)):
            case, made = self.run("", skill, seed, pair)
            yield case._replace(group=class_of_pair(made, alone))


def measure(skill: str, seed: int, pair_share: float) -> list[Case]:
    with Simulator() as simulator:
        return list(Bench(simulator).cases(skill, seed, pair_share))


def _position(check: Check) -> float:
    """For the baseline of the earliest failure. A missing call counts from the first moment it could have been made."""
    if check.missing_at is not None:
        return check.missing_at - 0.5
    return check.calls[0] if check.calls else float("inf")


def summarise(cases: Iterable[Case]) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for case in cases:
        counts[case.group].update(
            runs=1,
            mistakes=len(case.right),
            detected=case.detected,
            flagged=int(bool(case.failed or case.undecided)),
            failed_checks=len(case.failed),
            roots=len(case.roots),
            exact=int(case.roots == case.wanted),
            exact_if_every_failure=int(set(case.failed) == case.wanted),
            exact_if_earliest=int(set(case.failed[:1]) == case.wanted),
        )
    return counts


def table(counts: dict[str, Counter[str]]) -> Iterator[str]:
    yield "| Mistakes | Runs | Detected | Exact roots | Every failure | Earliest only | Failures, roots a run |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    for group in (group for group in CLASSES if group in counts):
        count, runs = counts[group], counts[group]["runs"]
        exact = " | ".join(
            f"{count[name] / runs:.1%}" for name in ("exact", "exact_if_every_failure", "exact_if_earliest")
        )
        yield (
            f"| {group} | {runs:,} | {count['detected']:,} of {count['mistakes']:,} | {exact} "
            f"| {count['failed_checks'] / runs:.1f}, {count['roots'] / runs:.1f} |"
        )
    yield f"\nClean runs with a failed or undecided check: {counts['clean']['flagged']} of {counts['clean']['runs']:,}"
    faulty = sum((counts[group] for group in (*CLASSES, "prevented") if group in counts), Counter())
    yield f"Faulty runs that were flagged: {faulty['flagged']:,} of {faulty['runs']:,}"
    yield f"Prevented pairs: {counts['prevented']['runs']:,}"


def misses(cases: Iterable[Case]) -> Iterator[str]:
    for case in cases:
        if case.group != "prevented" and case.roots != case.wanted:
            unseen = " (undetected)" if case.detected < len(case.right) else ""
            lacks, adds = sorted(case.wanted - case.roots), sorted(case.roots - case.wanted)
            planted = " + ".join(case.mistakes)
            yield f"{case.group} {case.skill} seed {case.seed} {planted}: lacks {lacks}, adds {adds}{unseen}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seeds", type=int, default=10, help="each gives every single mistake in both skills")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--pair-share", type=float, default=0.1, help="the share of all pairs drawn for each seed")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--misses", action="store_true", help="list the runs whose roots are not exact")
    parser.add_argument("--json", action="store_true")
    asked = parser.parse_args()
    seeds = range(asked.first_seed, asked.first_seed + asked.seeds)
    with ProcessPoolExecutor(asked.jobs) as pool:
        jobs = [pool.submit(measure, skill, seed, asked.pair_share) for skill in SKILLS for seed in seeds]
        cases = [case for job in jobs for case in job.result()]
    counts = summarise(cases)
    print(json.dumps(counts) if asked.json else "\n".join([*(misses(cases) if asked.misses else ()), *table(counts)]))


if __name__ == "__main__":
    main()
