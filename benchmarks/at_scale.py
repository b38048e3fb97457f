"""Large studies, large live logs, long conversations and a cluster. Every run here is synthetic."""

import json
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
from measure import HERE, TRACELENS, Bench, Table
from terminal import Terminal
from workloads import write_stream

_CELLS, _APPS = 20, [f"app-{n}" for n in range(5)]
_SUITE = """
steps:
  - {id: fetch, for_each: %s, key: "{{ item }}", call: fetch, where: {id: "{{ item }}"}, args: {month: nov}}
  - {id: save, call: save, needs: [fetch]}
  - {id: read_back, call: query, needs: [save]}
"""


def _write_run(path: Path, seed: int) -> None:
    """Seven calls. About half of the runs have a mistake."""
    rng = random.Random(seed)
    calls = [("fetch", {"id": app, "month": "oct" if rng.random() < 0.08 else "nov"}) for app in _APPS]
    write_stream(path, [*calls, ("save", {"run": seed}), ("query", {})][: 6 if rng.random() < 0.25 else 7])


def _write_suite(folder: Path) -> None:
    folder.mkdir()
    (folder / "suite.yaml").write_text(_SUITE % json.dumps(_APPS))


def _make_study(folder: Path, runs: int) -> None:
    """One trial of each cell is really run. The others are copies with logs of their own, which `run` then checks."""

    def run(trials: int) -> None:
        study = {"suite": "suite.yaml", "matrix": {"cell": list(range(_CELLS))}, "trials": trials}
        (folder / "study.yaml").write_text(json.dumps(study | {"command": ["cat", str(folder / "first.jsonl")]}))
        done = subprocess.run([TRACELENS, "run", "study.yaml", "-o", "out"], cwd=folder, capture_output=True)
        if done.returncode > 1:
            raise SystemExit(done.stderr.decode())

    _write_suite(folder)
    _write_run(folder / "first.jsonl", 0)
    run(1)
    for cell, first in enumerate(sorted((folder / "out/runs").iterdir())):
        manifest = json.loads((first / "tracelens-run.json").read_text())
        for trial in range(2, runs // _CELLS + 1):
            place = first.with_name(first.name.replace("_001", f"_{trial:03}"))
            (place / "harness-log").mkdir(parents=True)
            manifest["labels"]["trial"] = str(trial)
            (place / "tracelens-run.json").write_text(json.dumps(manifest))
            _write_run(place / "harness-log/stdout.jsonl", trial * _CELLS + cell)
    run(runs // _CELLS)


def large_study(bench: Bench, runs: int = 10_000) -> Table:
    yield f"A study of {runs:,} runs", "Time"
    _make_study(folder := bench.scratch / "large-study", runs)
    with Terminal([str(TRACELENS), "out", "--suite", "suite.yaml"], folder) as terminal:
        listed = terminal.wait_for(" tagged")
        terminal.wait_for(f"{runs:,} runs")
        patterns = terminal.key_to_paint(b"p", b"A tag here covers")
    yield "the app, until its list is complete", f"{listed:.2f} s"
    yield "then `p`, until its patterns are", f"{patterns:.2f} s"
    yield "`report`", bench.once([TRACELENS, "report", folder / "out"])
    for n in range(20):  # `history` never looks at a study's runs
        shutil.copytree(folder / "out", folder / f"studies/{n}", ignore=lambda *_: ["runs"], copy_function=_link)
    yield "`history` of twenty such studies", bench.once([TRACELENS, "history", folder / "studies"])


def _link(source: str, target: str) -> None:
    Path(target).hardlink_to(source)


def live_log(bench: Bench, seconds: float = 20) -> Table:
    yield "A 100 MB log of `claude -p`", "Share of a core", "Seconds between updates"
    for calls in (4_000, 20_000):
        log, rows = bench.scratch / "live.jsonl", (10**8 // calls - 500) // 30
        made = [("fetch", {"id": n}) for n in range(calls + 1000)]
        write_stream(log, made, lambda n, rows=rows: f"row {n:5} of the long table\n" * rows)
        lines = log.read_bytes().splitlines(keepends=True)
        log.write_bytes(b"".join(lines[: 2 * calls + 1]))
        coming = iter(lines[2 * calls + 1 :])
        with Terminal([str(TRACELENS), str(log)], bench.scratch) as terminal, log.open("ab", buffering=0) as file:
            terminal.wait_for("outcome")
            terminal.idle(0.5)
            app, updates = psutil.Process(terminal.pid), list[tuple[float, float]]()
            # From one update to a later one, so that only whole rounds of work and rest are counted.
            while len(updates) < 2 or 2 * updates[-1][0] - updates[-2][0] - updates[0][0] < seconds:
                terminal.drawn = b""
                file.write(next(coming) + next(coming))
                terminal.idle(0.25)
                if b" calls" in terminal.drawn:
                    updates.append((time.perf_counter(), sum(app.cpu_times()[:2])))
        span, work = (last - first for first, last in zip(updates[0], updates[-1], strict=True))
        yield f"{calls:,} calls, and four more each second", f"{work / span:.1%}", f"{span / (len(updates) - 1):.1f}"


def long_conversation(bench: Bench) -> Table:
    sizes, columns = (2_000, 20_000), []
    for size in sizes:
        said = "Your order has five items, and the refund goes back to the card that you paid with. " * 5
        messages = [
            {"role": ("user", "assistant")[n % 2], "content": f"Message number-{n}. {said}"} for n in range(size)
        ]
        (log := bench.scratch / "conversation.json").write_text(json.dumps(messages))
        with Terminal([str(TRACELENS), str(log), "--store", f"{size}.db"], bench.scratch) as terminal:
            figures = {"the transcript on screen": terminal.wait_for("number-0")}
            figures["evaluated"] = terminal.wait_for("outcome")
            terminal.idle(0.3)
            terminal.key_to_paint(b"m", b"messages hidden")
            figures["showing the messages again"] = terminal.key_to_paint(b"m", b"number-2")
            figures["a search of the messages"] = terminal.key_to_paint(b"/number-%d.\r" % (size - 2), b"Match 1 of 1")
            figures["recording a finding"] = terminal.key_to_paint(b"dwrong\r", b"Saved")
        columns.append(figures)
    yield "The app", *(f"{size:,} messages" for size in sizes)
    for name in columns[0]:
        yield name, *(f"{figures[name]:.2f} s" for figures in columns)


def cluster(bench: Bench, runs: int = 4_000) -> Table:
    sys.path.append(str(HERE.parent / "tests" / "helpers"))
    from dask_cluster import DaskCluster

    _write_suite(folder := bench.scratch / "cluster")
    (folder / "runs").mkdir()
    for n in range(runs):
        _write_run(folder / f"runs/{n}.jsonl", n)
    yield "`report`", "One run", f"{runs:,} runs", "Processor time for each further run: the command", "the cluster"
    with DaskCluster(folder) as dask:

        def used() -> tuple[float, float]:
            theirs = (psutil.Process(one.pid).cpu_times()[:2] for one in (dask.scheduler, *dask.workers))
            return sum(psutil.Process().cpu_times()[2:4]), sum(map(sum, theirs))

        ways = {"one process": ["--jobs", "1"], "two workers of a cluster": ["--cluster", dask.ready()]}
        for name, options in ways.items():
            one, many = ([TRACELENS, "report", folder / at, "-s", folder, *options] for at in ("runs/0.jsonl", "runs"))
            bench.once(many if "--cluster" in options else one)  # each worker imports tracelens only once
            before, short, between, long, after = used(), bench.once(one), used(), bench.once(many), used()
            ours, theirs = (1000 * (c - 2 * b + a) / (runs - 1) for a, b, c in zip(before, between, after, strict=True))
            in_cluster = f"{theirs:.2f} ms" if "--cluster" in options else ""
            yield name, f"{short.seconds:.2f} s", f"{long.seconds:.2f} s", f"{ours:.2f} ms", in_cluster
