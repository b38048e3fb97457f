"""Plans the demo's runs: a number of trials for every skill, variant, harness and profile."""

from calendar import monthrange
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from typing import Any, get_args

from platformdirs import user_cache_path

from tracelens.demo import ownership
from tracelens.demo.agent.profiles import PROFILES, draw_mistakes
from tracelens.demo.agent.skills import SKILLS
from tracelens.demo.simulator import Harness, RunSpec, Simulator
from tracelens.demo.specifications import Variant
from tracelens.runs.study.runner import as_finished

SHOWCASE = RunSpec(model="simulated-steady", mistakes=("typo@stage", "skip@readback"))
"""The run that opens first. Its numbers are right; it stages a wrong figure, and skips the step that would show it."""


def default_folder(seed: int) -> Path:
    return user_cache_path("tracelens") / "demo" / f"seed-{seed}"


def plan(trials: int, seed: int = 0) -> list[RunSpec]:
    """More trials add runs, and change none."""
    specs = []
    cells = list(product(SKILLS, get_args(Variant), get_args(Harness), PROFILES))
    for trial in range(1, trials + 1):
        inputs = inputs_of(trial, seed)
        for skill, variant, harness, model in cells:
            spec = RunSpec(skill=skill, variant=variant, harness=harness, model=model, trial=trial, seed=seed)
            drawn = draw_mistakes(PROFILES[model], skill, variant, Random(f"{seed} {spec.name}"))
            spec.inputs, spec.mistakes = inputs, SHOWCASE.mistakes if spec.name == SHOWCASE.name else drawn
            specs.append(spec)
    return specs


def inputs_of(trial: int, seed: int) -> dict[str, Any]:
    """A month and its revenue. Every cell gets the same in a given trial, so that cells can be compared."""
    year, month = divmod(2026 * 12 + 10 - (trial - 1) % 12, 12)
    first, days = f"{year}-{month + 1:02}", monthrange(year, month + 1)[1]
    return {
        "start": f"{first}-01",
        "end": f"{first}-{days}",
        "total": Random(f"{seed} {trial}").randrange(90, 160) * 1250,
    }


def write_runs(specs: list[RunSpec], out: Path, progress: Callable[[int, int], None] = lambda *_: None) -> list[Path]:
    """Nothing is written if any run's place is taken by something else."""
    folders = [out / spec.name for spec in specs]
    for folder in folders:
        ownership.content_of(folder)
    with Simulator() as simulator, ThreadPoolExecutor(1) as thread:
        simulator.warm_up()
        # One at a time, since the runs share the stand-in database and plant their outages in the same services.
        trials = ((partial(simulator.write, spec, out / spec.name), None) for spec in specs)
        for done, trial in enumerate(as_finished(trials, thread, jobs=1), 1):
            trial.result()
            progress(done, len(specs))
    return folders
