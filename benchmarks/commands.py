"""Whole commands and the app, each on a small input and on a larger one."""

import app
import workloads
from measure import TRACELENS, Bench, Command, Table


def growth(bench: Bench) -> Table:
    yield "`check --json`", "10,000 calls", "100,000 calls", "Time", "Memory"
    for name, shape in workloads.SHAPES.items():
        small, large = (
            bench.once([TRACELENS, "check", *job.write(bench.scratch / "growth"), "--json"], job.exit_status)
            for job in map(shape, (10_000, 100_000))
        )
        yield name, small, large, f"×{large.seconds / small.seconds:.1f}", f"×{large.megabytes / small.megabytes:.1f}"


def one_run(bench: Bench) -> Table:
    yield "One run", "200 calls", "10,000 calls"

    def jobs(size: int) -> dict[str, tuple[Command, int]]:
        folder = bench.scratch / f"one-{size}"
        log, *suite = workloads.shuffled(size).write(folder)
        return {
            "`--help`": (["--help"], 0),
            "`check`, default suite": (["check", log], 0),
            "`trace --json`": (["trace", log, "--json"], 0),
            "`capture`": (["capture", log, *suite, "-o", folder / "captured"], 0),
            "`init`": (["init", log, "-o", folder / "drafted"], 0),
            "`lint`, of that draft": (["lint", folder / "drafted"], 0),
            "`expand`": (["expand", *suite[1:]], 0),
            "`mutate`": (["mutate", log, *suite], 0),
        }

    yield from _rows(bench, jobs(200), jobs(10_000))


def batches(bench: Bench) -> Table:
    yield "Demo runs", "48", "480"

    def jobs(trials: int) -> dict[str, tuple[Command, int]]:
        runs, store = bench.scratch / f"demo-{trials}", f"--store=sqlite:///{bench.scratch}/{trials}.db"
        return {
            "`demo --no-open`": (["demo", "--out", runs, "--trials", str(trials), "--no-open"], 0),
            "`check`": (["check", runs], 1),
            "`report`": (["report", runs], 0),
            "`compare`, as many a side": (["compare", runs, runs, "--no-strict"], 0),
            "`review create`": (["review", "create", "all", runs, store], 0),
            "`audit create`, stand-in judge": (["audit", "create", "all", runs, "--judge", "stand-in", store], 0),
        }

    yield from _rows(bench, jobs(2), jobs(20))


def _rows(bench: Bench, *columns: dict[str, tuple[Command, int]]) -> Table:
    """Each job has its arguments and its exit status. One may use what an earlier one made."""
    for name in columns[0]:
        yield name, *(bench.once([TRACELENS, *column[name][0]], column[name][1]) for column in columns)


def screens(bench: Bench) -> Table:
    yield "The app", "Measured"
    with app.Terminal([str(TRACELENS), "demo"], bench.scratch) as terminal:
        yield "`demo` with nothing cached, s", f"first root on screen {terminal.wait_for('likely root'):.2f}"
    for title, parts in app.measure(calls=100_000, runs=240).items():
        yield title, ", ".join(f"{name} {round(value, 2):g}" for name, value in parts.items())
