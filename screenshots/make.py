"""Makes every screenshot, from simulated runs: python screenshots/make.py"""

import asyncio
import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from textual.pilot import Pilot

from tracelens.demo import cohort
from tracelens.runs.checker import CheckOptions
from tracelens.runs.sources import Source, load_runs
from tracelens.trace.export import trace_line
from tracelens.tui.app import TracelensApp
from tracelens.tui.draw import theme

BOOKSHOP = Path(__file__).with_name("bookshop")
TRIALS, SEED = 5, 0
SMALL, MEDIUM, LARGE = (80, 24), (160, 38), (200, 50)


class Shot(NamedTuple):
    name: str
    size: tuple[int, int]
    keys: str
    """Pressed once the run is open."""
    is_conversation: bool = False
    """It shows the made-up conversation in bookshop/, and not the demo's runs."""


SHOTS = [
    Shot("run-dark", (120, 36), "", is_conversation=True),
    Shot("run-80x24-dark", SMALL, "", is_conversation=True),
    Shot("run-80x24-light", SMALL, "d"),
    Shot("run-200x50-dark", LARGE, "d tab g j j j j j j j j j"),
    Shot("run-200x50-light", LARGE, ""),
    Shot("runs-light", MEDIUM, "d b r"),
    Shot("patterns-dark", MEDIUM, "p"),
    Shot("side-by-side-dark", MEDIUM, "V"),
]


def self_contained(svg: str) -> str:
    """Rich's SVG fetches its font from the web. This one uses whichever of these is installed."""
    svg = re.sub(r"\s*@font-face\s*\{.*?\}", "", svg, flags=re.S)
    svg = svg.replace(
        "font-size: 20px", "font-size: 19.825px"
    )  # a cell's width exactly, for viewers that do not stretch text
    return svg.replace(
        "Fira Code, monospace", "Fira Code, JetBrains Mono, Menlo, Consolas, DejaVu Sans Mono, monospace"
    )


def write_conversation(folder: Path) -> Path:
    """A list of events has no room for labels, so it is saved again as a whole trace."""
    (run,) = load_runs(Source(BOOKSHOP / "conversation.jsonl"))
    run.trace.run, run.trace.harness, run.trace.labels = "torn-atlas", "support desk", {"simulated": "true"}
    run.trace.scenario = "Priya's atlas arrived damaged. She wants the hardback instead, but only in the 4th edition."
    run.trace.ended = True
    (path := folder / "torn-atlas.json").write_bytes(b"".join(trace_line(run.trace)))
    return path


async def at_rest(pilot: Pilot[None]) -> None:
    await pilot.pause(0.1)
    while pilot.app.jobs.busy:
        await pilot.pause(0.1)
    await pilot.pause(0.1)


async def take(shot: Shot, runs: Path) -> str:
    options = CheckOptions(str(BOOKSHOP) if shot.is_conversation else None, store=f"{runs.parent / shot.name}.db")
    first = write_conversation(runs.parent) if shot.is_conversation else runs / cohort.SHOWCASE.name
    app = TracelensApp([first if shot.is_conversation else runs], options, first, reviewer="demo")
    app.theme = theme.LIGHT if shot.name.endswith("light") else theme.DARK
    async with app.run_test(size=shot.size) as pilot:
        await at_rest(pilot)
        for key in shot.keys.split():
            await pilot.press(key)
            await at_rest(pilot)
        return self_contained(app.export_screenshot(title="tracelens"))


def main() -> None:
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as scratch:
        cohort.write_runs(cohort.plan(TRIALS, SEED), runs := Path(scratch, "demo"))
        for shot in SHOTS:
            (path := Path(__file__).with_name(f"{shot.name}.svg")).write_text(asyncio.run(take(shot, runs)), "utf-8")
            print(path.name)


if __name__ == "__main__":
    main()
