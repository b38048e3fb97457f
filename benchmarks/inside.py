"""Times one job inside a running process, and prints its seconds on standard error: python inside.py JOB FILE

It is run both in the project's environment and in the peers', so each job imports what it needs.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter


def tracelens_check(path: Path) -> float:
    import tracelens

    run = json.loads(path.read_text())
    return _typical(lambda: tracelens.check(run["messages"], suite=path.parent, truth=run["truth"]).verdict == "pass")


def agentevals_match(path: Path) -> float:
    from agentevals.trajectory.match import create_trajectory_match_evaluator

    run, match = json.loads(path.read_text()), create_trajectory_match_evaluator(trajectory_match_mode="unordered")
    return _typical(lambda: match(outputs=run["messages"], reference_outputs=run["reference"])["score"])


def tracelens_read(path: Path) -> float:
    from tracelens.trace.readers import read_traces

    read_traces(path.with_stem("small"))  # which imports the reader
    return _seconds(lambda: read_traces(path))


def orjson_loop(path: Path) -> float:
    """The least that any reader of JSON Lines must do: parse each line and keep it."""
    import orjson

    with path.open("rb") as lines:
        return _seconds(lambda: [orjson.loads(line) for line in lines])


def _seconds(job: Callable[[], object]) -> float:
    began = perf_counter()
    if not job():
        raise SystemExit("the job did not give the expected answer")
    return perf_counter() - began


def _typical(job: Callable[[], object]) -> float:
    """The median of a third of a second's worth of repeats, and of at least three, after one to warm up."""
    _seconds(job)
    times: list[float] = []
    while len(times) < 3 or sum(times) < 1 / 3:
        times.append(_seconds(job))
    return median(times)


if __name__ == "__main__":
    print(globals()[sys.argv[1]](Path(sys.argv[2])), file=sys.stderr)
