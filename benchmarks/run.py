"""tracelens beside its peers, as whole processes. Prints the tables of docs/performance.md.

python benchmarks/run.py [PART…]
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import venv
from collections.abc import Callable, Iterator
from pathlib import Path

import app
import formats
import span_formats
import workloads
from measure import Bench, Command
from studies import studies

HERE = Path(__file__).resolve().parent
PEERS = HERE.parent / ".venv-peers/bin"
TRACELENS = Path(sys.executable).with_name("tracelens")
_READ = """
import pathlib, sys
from tracelens.trace.readers import read_traces
read_traces(pathlib.Path(sys.argv[1]))
"""
Table = Iterator[tuple[object, ...]]


def install_peers() -> None:
    requirements, installed = HERE / "peers/requirements.txt", PEERS.parent / "requirements.txt"
    if not installed.exists() or installed.read_text() != requirements.read_text():
        venv.create(PEERS.parent, with_pip=True)
        subprocess.run([PEERS / "python", "-m", "pip", "install", "-q", "-r", requirements], check=True)
        installed.write_text(requirements.read_text())


def peers(bench: Bench) -> Table:
    yield "Job", "tracelens", "Peer", "Peer's time", "Times faster"
    for size in (200, 10_000):
        workload, folder = workloads.shuffled(size), bench.scratch / f"peers-{size}"
        ours: Command = [TRACELENS, "check", *workload.write(folder), "--json"]
        (folder / "calls.json").write_text(json.dumps({"made": workload.made, "expected": workload.expected}))
        theirs: Command = [PEERS / "python", HERE / "peers/agentevals_match.py", folder / "calls.json"]
        we, they = (cost.seconds for cost in bench.side_by_side(ours, theirs))
        yield f"`check --json`, {size:,} shuffled calls", *_against(we, "agentevals", they)
    (we,) = bench.until_shown([TRACELENS, *ours[2:-1]], "tool_3")
    (they,) = bench.until_shown([PEERS / "deepeval", "inspect", _as_deepeval_run(workload.made, folder)], "tool_3")
    yield "The app, 10,000 calls on screen", *_against(we, "`deepeval inspect`", they)


def _against(we: float, peer: str, they: float) -> tuple[str, ...]:
    return f"{we:.2f} s", peer, f"{they:.2f} s", f"{they / we:.1f}"


def _as_deepeval_run(calls: list[workloads.Made], folder: Path) -> Path:
    common = {"status": "SUCCESS", "startTime": "2026-11-01T00:00:00Z", "endTime": "2026-11-01T00:00:01Z"}
    spans = [
        {"uuid": f"s{n}", "type": "tool", "name": tool, "input": args, "output": {"ok": True}, **common}
        for n, (tool, args) in enumerate(calls)
    ]
    path = folder / "test_run_1.json"
    path.write_text(json.dumps({"testCases": [{"trace": {"uuid": "t", "name": "run", "toolSpans": spans, **common}}]}))
    return path


def growth(bench: Bench) -> Table:
    yield "`check --json`", "10,000 calls", "100,000 calls", "Time", "Memory"
    for name, shape in workloads.SHAPES.items():
        small, large = (
            bench.side_by_side(
                [TRACELENS, "check", *job.write(bench.scratch / "growth"), "--json"], status=job.exit_status
            )[0]
            for job in map(shape, (10_000, 100_000))
        )
        yield name, small, large, f"×{large.seconds / small.seconds:.1f}", f"×{large.megabytes / small.megabytes:.1f}"


def reading(bench: Bench) -> Table:
    yield "A 100 MB log", "Calls", "Read", "Bare orjson loop", "Ratio", "The app's first frame"
    log = bench.scratch / "large.jsonl"

    def measured(name: str, calls: int) -> tuple[str, ...]:
        bare: Command = [PEERS / "python", HERE / "peers/orjson_loop.py", log]
        ours, theirs = bench.side_by_side([sys.executable, "-c", _READ, log], bare)
        (frame,) = bench.until_shown([TRACELENS, log], "Timeline")
        return name, f"{calls:,}", str(ours), str(theirs), f"{ours.seconds / theirs.seconds:.1f}", f"{frame:.2f} s"

    workloads.write_stream(log, workloads.shuffled(20_000).made, lambda n: f"{n:<8}" + "x" * 4_550)
    yield measured("`claude -p`, long results", 20_000)
    for name in formats.FORMATS:
        calls = round(100e6 / len(formats.log_text(name, 10_000)) * 10) * 1_000
        log.write_text(formats.log_text(name, calls))
        yield measured(name, calls)
    for name in span_formats.RECORDS:
        calls = span_formats.fill(log, span_formats.lines(name))
        yield measured(name, calls)


def readers(bench: Bench) -> Table:
    yield "`trace --json`", "100 calls", "10,000 calls", "100,000 calls"
    for name in formats.FORMATS:
        costs = []
        for size in (100, 10_000, 100_000):
            (log := bench.scratch / "format.json").write_text(formats.log_text(name, size))
            costs.append(bench.once([TRACELENS, "trace", log, "--json"]))
        yield name, *costs


def batches(bench: Bench) -> Table:
    yield "Demo runs", "240", "2,400"
    columns: list[dict[str, object]] = []
    for trials in (10, 100):
        runs, store = bench.scratch / f"demo-{trials}", f"--store=sqlite:///{bench.scratch}/{trials}.db"
        jobs: dict[str, tuple[Command, int]] = {
            "`demo --no-open`": (["demo", "--out", runs, "--trials", str(trials), "--no-open"], 0),
            "`check`": (["check", runs], 1),
            "`report`": (["report", runs], 0),
            "`compare`, as many a side": (["compare", runs, runs], 0),
            "`review create`": (["review", "create", "all", runs, store], 0),
            "`audit create`, stand-in judge": (["audit", "create", "all", runs, "--judge", "stand-in", store], 0),
        }
        columns.append({name: bench.once([TRACELENS, *job], status) for name, (job, status) in jobs.items()})
    for name in columns[0]:
        yield name, *(column[name] for column in columns)


def one_run(bench: Bench) -> Table:
    yield "One run", "200 calls", "10,000 calls"
    columns: list[dict[str, object]] = []
    for size in (200, 10_000):
        folder = bench.scratch / f"one-{size}"
        log, *suite = workloads.shuffled(size).write(folder)
        jobs: dict[str, Command] = {
            "`--help`": ["--help"],
            "`check`, default suite": ["check", log],
            "`capture`": ["capture", log, *suite, "-o", folder / "captured"],
            "`init`": ["init", log, "-o", folder / "drafted"],
            "`lint`, of that draft": ["lint", folder / "drafted"],
            "`expand`": ["expand", *suite[1:]],
            "`mutate`": ["mutate", log, *suite],
        }
        columns.append({name: bench.once([TRACELENS, *job]) for name, job in jobs.items()})
    for name in columns[0]:
        yield name, *(column[name] for column in columns)


def screens(bench: Bench) -> Table:
    yield "The app", "Measured"
    with app.Terminal([str(TRACELENS), "demo"], bench.scratch) as terminal:
        yield "`demo` with nothing cached, s", f"first root on screen {terminal.wait_for('likely root'):.2f}"
    for title, parts in app.measure(100_000).items():
        yield title, ", ".join(f"{name} {round(value, 2):g}" for name, value in parts.items())


PARTS: dict[str, Callable[[Bench], Table]] = {
    part.__name__: part for part in (peers, growth, reading, batches, studies, one_run, readers, screens)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--repeats", type=int, default=5, help="the median of this many is given")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    install_peers()
    print(f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.repeats)
        for name in options.parts or PARTS:
            print()
            for number, row in enumerate(PARTS[name](bench)):
                print("| " + " | ".join(map(str, row)) + " |", flush=True)
                if number == 0:
                    print("|---" * len(row) + "|")


if __name__ == "__main__":
    main()
