from itertools import count

import pytest

from tracelens.demo.simulator import RunSpec, Simulator
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.sources import Source, load_runs


@pytest.fixture(scope="module")
def simulator():
    with Simulator() as opened:
        yield opened


@pytest.fixture(scope="module")
def simulate(simulator, tmp_path_factory):
    """Makes a run with those mistakes, and checks it."""
    checker, parent, numbers = Checker(CheckOptions()), tmp_path_factory.mktemp("simulated"), count()

    def make(*mistakes, **fields):
        simulator.write(RunSpec(mistakes=mistakes, **fields), folder := parent / str(next(numbers)))
        (run,) = load_runs(Source(folder))
        return checker.check(run)

    return make
