"""The app as a whole process on a pseudo-terminal of 200x50: start-up, key-to-paint during evaluation, and each screen.

python benchmarks/app.py [--calls 100000] [--runs 2400] [--json]
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from terminal import Terminal
from workloads import shuffled, write_stream

_KEY_REPEAT = 1 / 30
_APP = [sys.executable, "-m", "tracelens"]
_RUNS_A_TRIAL = 24


def write_case(folder: Path, calls: int) -> list[str]:
    """Gives the app's arguments. One call in a thousand has a wrong month."""
    workload = shuffled(calls)
    for n in range(999, calls, 1000):
        workload.made[n][1]["month"] = "2026-10"
    return [*workload.write(folder), "--store", f"sqlite:///{folder}/reviews.db"]


def scroll(terminal: Terminal, *, row: int, until: bytes, most: int) -> list[float]:
    """Holds j down in the timeline, so that every key scrolls the whole pane."""
    times = []
    while until not in terminal.drawn and len(times) < most:
        row += 1
        times.append(terminal.key_to_paint(b"j", "▌ *".encode() + b"%d t" % row))
        terminal.idle(_KEY_REPEAT - times[-1])
    return times


def milliseconds(times: list[float]) -> dict[str, float]:
    cuts = statistics.quantiles(times, n=20, method="inclusive")
    return {"keys": len(times), "median": 1000 * cuts[9], "p95": 1000 * cuts[18], "worst": 1000 * max(times)}


def measure(calls: int, runs: int = 2400) -> dict[str, dict[str, float]]:
    figures = {}
    for count in (200, 10_000, calls):
        with tempfile.TemporaryDirectory() as name:
            command = [*_APP, *write_case(Path(name), count)]
            with Terminal(command, Path(name)) as terminal:
                figures[f"opening {count:,} calls, s"] = {
                    "first frame": terminal.wait_for("Timeline"),
                    "calls on screen": terminal.wait_for("item-"),
                    "evaluated": terminal.wait_for("outcome"),
                }
            if count == calls:
                figures |= _keys(command, Path(name), calls)
    for count in (200, calls):
        figures[f"two runs of {count:,} calls, s"] = _two_runs(count)
    for count in (_RUNS_A_TRIAL, runs):
        figures[f"{count:,} simulated runs, s"] = _many_runs(count)
    return figures


def _two_runs(calls: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        (log, *options), made = write_case(Path(name), calls), shuffled(calls).made
        write_stream(Path(log), [*made, ("stray", {})])
        write_stream(other := Path(name, "other.jsonl"), [("stray", {}), *made[1:]])
        with Terminal([*_APP, log, str(other), *options], Path(name)) as terminal:
            terminal.wait_for("2 runs, 2 failed")
            terminal.key_to_paint(b"\r", b"outcome")
            terminal.idle(0.5)
            return {
                "search": terminal.key_to_paint(b"/item-%d\r" % (calls - 1), b"Match 1 of 1"),
                "filter the checks": terminal.key_to_paint(b"fkind:order\r", b"filter: kind"),
                "side by side": terminal.key_to_paint(b"vrjv", b"first divergence"),
            }


def _many_runs(runs: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        trials = str(runs // _RUNS_A_TRIAL)
        make = [*_APP, "demo", "--out", "runs", "--trials", trials, "--no-open"]
        subprocess.run(make, cwd=name, check=True, capture_output=True)
        with Terminal([*_APP, "runs", "--store", "reviews.db"], Path(name)) as terminal:
            figures = {
                "first runs listed": terminal.wait_for("traj"),
                "all listed": terminal.wait_for(f"{runs:,} runs"),
            }
            terminal.idle(0.5)
            return figures | {
                "sort": terminal.key_to_paint(b"s", b"by run"),
                "filter": terminal.key_to_paint(b"/tag:untagged\r", b"match tag"),
                "patterns": terminal.key_to_paint(b"p", b"A tag here covers"),
                "tag a pattern": terminal.key_to_paint(b"d", b"Saved as defect"),
            }


def _keys(command: list[str], folder: Path, calls: int) -> dict[str, dict[str, float]]:
    with Terminal(command, folder) as terminal:
        terminal.wait_for("item-")
        terminal.key_to_paint(b"\t" + b"j" * 50, "▌ *50 t".encode())
        during = scroll(terminal, row=50, until=b"outcome", most=2000)
        terminal.wait_for("outcome")
        after = scroll(terminal, row=50 + len(during), until=b"never", most=150)
    if len(during) < 20:
        raise SystemExit(f"the evaluation was over after {len(during)} keys; give more --calls")
    with Terminal(command, folder) as terminal:
        terminal.wait_for("item-")
        terminal.idle(0.5)
        quitting = terminal.quit()
    return {
        f"key to paint, {calls:,} calls, during evaluation, ms": milliseconds(during),
        f"key to paint, {calls:,} calls, after it, ms": milliseconds(after),
        "quitting during evaluation, s": {"to exit": quitting},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=2400, help=f"a multiple of {_RUNS_A_TRIAL}")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    figures = measure(options.calls, options.runs)
    if options.json:
        print(json.dumps(figures))
        return
    for title, parts in figures.items():
        print(f"{title}: " + ", ".join(f"{name} {round(value, 2):g}" for name, value in parts.items()))


if __name__ == "__main__":
    main()
