"""How the statistics of `report` and `compare` behave where the right answer is known. Every run here is simulated.

python benchmarks/statistics_simulation.py [--trials N]
"""

import argparse
from collections.abc import Sequence
from random import Random

from msgspec.structs import replace

from tracelens.analysis.compare.gate import compare_samples
from tracelens.analysis.compare.sequential import SequentialGate
from tracelens.analysis.sample import Sample
from tracelens.analysis.statistics.contrast import difference_in_differences
from tracelens.analysis.statistics.describe import share
from tracelens.analysis.statistics.tasks import Trials
from tracelens.results.summary import RunSummary, Tally

CHECKS = 100
# A run's score comes from independent mistakes. Each has a chance, and fails this many of the run's checks.
MISTAKES = {
    "many small mistakes": [(0.2, 1)] * 30,
    "small mistakes and cascades": [(0.4, 1), (0.3, 1), (0.3, 3), (0.2, 6), (0.15, 15)],
    "mostly clean, rare large cascades": [(0.1, 1), (0.05, 40)],
}
CELL_FACTORS = (1.0, 1.0, 1.0, 2.0)  # mistakes are twice as likely in the last cell


def coverage(mistakes: Sequence[tuple[float, int]], runs: int, trials: int, seed: int = 0) -> tuple[int, int]:
    """How many 95% intervals hold the true difference in differences, and how many were estimable at all."""
    random = Random(seed)
    a, b, c, d = (1 - factor * sum(chance * cost for chance, cost in mistakes) / CHECKS for factor in CELL_FACTORS)

    def score(factor: float) -> float:
        return 1 - sum(cost for chance, cost in mistakes if random.random() < chance * factor) / CHECKS

    held = given = 0
    for _ in range(trials):
        found = difference_in_differences([[(object(), score(factor)) for _ in range(runs)] for factor in CELL_FACTORS])
        if found.low is not None:
            given += 1
            held += found.low <= round((d - c) - (b - a), 12) <= found.high
    return held, given


def coverage_over_tasks(tasks: int, repeats: int, trials: int, seed: int = 0) -> tuple[float, float]:
    """How often a share's interval holds the true 30%, allowing for the tasks and not, where tasks differ widely."""
    random, allowing, plain = Random(seed), 0, 0
    for _ in range(trials):
        rates = [random.betavariate(0.3, 0.7) for _ in range(tasks)]
        found = Trials.of((task, random.random() < rate) for task, rate in enumerate(rates) for _ in range(repeats))
        ours, naive = found.share(), share(found.shown.total(), tasks * repeats)
        allowing += ours.low <= 0.3 <= ours.high
        plain += naive.low <= 0.3 <= naive.high
    return allowing / trials, plain / trials


def agent_runs(rates: Sequence[float], runs: int, random: Random) -> Sample:
    """Runs of an agent that makes each mistake independently, at its own rate."""

    def tally(n: int, rate: float) -> Tally:
        root = int(random.random() < rate)
        return Tally(f"step{n}.presence", "trajectory", passed=1 - root, failed=root, roots=root)

    return Sample(
        [
            RunSummary(run=f"run{k}", suite="simulated", tallies=[tally(*one) for one in enumerate(rates)])
            for k in range(runs)
        ]
    )


def alarms(others: int, runs: int, new_rate: float, trials: int, seed: int = 0) -> tuple[float, float]:
    """How often `compare` reports any regression, and how often it names the one root that went from 5% to `new_rate`.

    The other roots do not change. Their rates are drawn for each trial, evenly between 0 and 50%.
    """
    random, raised, named = Random(seed), 0, 0
    for _ in range(trials):
        noise = [random.uniform(0, 0.5) for _ in range(others)]
        found = compare_samples(agent_runs([0.05, *noise], runs, random), agent_runs([new_rate, *noise], runs, random))
        raised += found.verdict == "regression"
        named += "step0.presence" in found.regressions
    return raised / trials, named / trials


def task_runs(rates: Sequence[float], difficulties: Sequence[float], random: Random) -> Sample:
    """One run of each task. A task of difficulty 0 has the given rates. Towards 1, each rate grows by up to its own
    size, but not past 1, and towards -1 it shrinks by as much, so that the mean over tasks stays the same."""
    runs = []
    for task, difficulty in enumerate(difficulties):
        (run,) = agent_runs([rate + difficulty * min(rate, 1 - rate) for rate in rates], 1, random).runs
        runs.append(replace(run, run=f"run{task}", labels={"task": str(task)}))
    return Sample(runs)


def early_stops(
    others: int, old_runs: int, new_rate: float, trials: int, seed: int = 0, *, tasks: bool = False
) -> tuple[float, float]:
    """How often a study of 60 planned trials ends in a regression, and how many of them it runs on average.

    With `tasks`, each side has one trial of each of 60 tasks, in a random order as `run --against` has them.
    """
    random, raised, run = Random(seed), 0, 0
    for _ in range(trials):
        noise = [random.uniform(0, 0.5) for _ in range(others)]
        if tasks:
            difficulties = [random.uniform(-1, 1) for _ in range(60)]
            old, new = (task_runs([rate, *noise], difficulties, random) for rate in (0.05, new_rate))
        else:
            old, new = agent_runs([0.05, *noise], old_runs, random), agent_runs([new_rate, *noise], 60, random)
        gate = SequentialGate(old, 60, by=["task"] if tasks else [])
        run += next((n + 1 for n, one in enumerate(new.runs) if gate.add(n, one)), 60)
        raised += gate.conclude(new).verdict == "regression"
    return raised / trials, run / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    print(f"Coverage of the 95% sensitivity interval (and how often there is one), {trials:,} trials each\n")
    print("| Scores | 5 runs a cell | 10 runs a cell | 30 runs a cell |\n|---|---:|---:|---:|")
    for name, mistakes in MISTAKES.items():
        found = [coverage(mistakes, runs, trials) for runs in (5, 10, 30)]
        cells = [
            f"{held / given:.1%} ({given / trials:.0%})" if given > 20 else "not estimable" for held, given in found
        ]
        print(f"| {name} |", *(f"{cell} |" for cell in cells), flush=True)
    print(f"\nCoverage of a share's 95% interval, {trials:,} trials each\n")
    print("| Tasks | Trials of each | Allowing for tasks | Taking runs as independent |\n|---:|---:|---:|---:|")
    for tasks, repeats in [(5, 10), (20, 4), (50, 8)]:
        print(f"| {tasks} | {repeats} |", *(f"{one:.1%} |" for one in coverage_over_tasks(tasks, repeats, trials)))
    print(f"\nThe gate, {trials:,} trials each\n")
    print("| Other noisy roots | Runs a side | False alarms | 5% to 50% caught |\n|---:|---:|---:|---:|")
    for others, runs in [(0, 30), (10, 30), (30, 30), (60, 30), (100, 30), (10, 10)]:
        false, caught = alarms(others, runs, 0.05, trials)[0], alarms(others, runs, 0.5, trials)[1]
        print(f"| {others} | {runs} | {false:.1%} | {caught:.1%} |", flush=True)
    print(f"\nStopping a study of 60 planned trials early, {trials // 4:,} trials each\n")
    print("| Study | Other noisy roots | Old runs | False alarms | 5% to 60% caught | Trials run then |")
    print("|---|---:|---:|---:|---:|---:|")
    for tasks, others, old_runs in [(False, 0, 60), (False, 10, 60), (False, 30, 60), (False, 10, 30), (True, 10, 60)]:
        (false, _), (caught, run) = (
            early_stops(others, old_runs, rate, trials // 4, tasks=tasks) for rate in (0.05, 0.6)
        )
        design = "60 tasks, once each" if tasks else "one task"
        print(f"| {design} | {others} | {old_runs} | {false:.1%} | {caught:.1%} | {run:.1f} |", flush=True)


if __name__ == "__main__":
    main()
