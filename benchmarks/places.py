"""How often the first root stands where a reader put the first mistake, in real tau-bench runs.

    python benchmarks/places.py FOLDER [--misses]

FOLDER holds the result files and first-mistakes.jsonl. Each line of that names a run by `file`, `position` and `suite`,
and gives the mistake's position among the run's raw messages as `step`, with other acceptable ones as `also`.
"""

import argparse
import gzip
import json
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import tracelens
from tracelens.results.check import Place


@cache
def results(path: Path, suite: str) -> list[tracelens.RunResult]:
    return list(tracelens.check_all(path, suite=suite))


@cache
def conversations(path: Path) -> list[list[dict[str, Any]]]:
    data = json.loads(gzip.decompress(path.read_bytes()))
    return [run["traj"] for run in data] if isinstance(data, list) else [run["messages"] for run in data["simulations"]]


def steps_of(messages: list[dict[str, Any]]) -> dict[Place, int]:
    """The position among the raw messages of each message and call of the trace."""
    said = [
        n for n, one in enumerate(messages) if one["role"] in ("user", "assistant") and (one["content"] or "").strip()
    ]
    called = [n for n, one in enumerate(messages) if one["role"] == "assistant" for _ in one.get("tool_calls") or ()]
    return {Place(message=n): at for n, at in enumerate(said)} | {Place(call=n): at for n, at in enumerate(called)}


def scored(folder: Path) -> Iterator[tuple[dict[str, Any], int | None]]:
    """Each label, with the step at which the run's first root stands."""
    for line in (folder / "first-mistakes.jsonl").read_text().splitlines():
        label = json.loads(line)
        path, position = folder / label["file"], label["position"]
        result, steps = results(path, label["suite"])[position], steps_of(conversations(path)[position])
        if len(steps) != len(result.trace.messages) + len(result.trace.calls):
            raise SystemExit(f"{path}#{position}: the raw messages do not line up with the trace")
        place = result.roots[0].place if result.roots else None
        yield label, steps[place] if place else None


def figures(folder: Path) -> dict[str, Counter[str]]:
    by_kind: dict[str, Counter[str]] = {"all": Counter()}
    for label, step in scored(folder):
        is_exact = step == label["step"]
        for kind in ("all", label["kind"]):
            by_kind.setdefault(kind, Counter()).update(
                runs=1,
                placed=int(step is not None),
                acceptable=int(is_exact or step in label["also"]),
                exact=int(is_exact),
            )
    return by_kind


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the runs whose place is not acceptable")
    asked = parser.parse_args()
    for label, step in scored(asked.folder) if asked.misses else ():
        if step not in (label["step"], *label["also"]):
            print(f"{label['file']}#{label['position']}: at {step}, not {label['step']}. {label['why']}")
    print("| The mistake | Runs | Has a place | Acceptable | Exact |\n|---|--:|--:|--:|--:|")
    for kind, count in figures(asked.folder).items():
        print(f"| {kind} | {count['runs']} | {count['placed']} | {count['acceptable']} | {count['exact']} |")


if __name__ == "__main__":
    main()
