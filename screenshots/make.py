"""Makes every screenshot, from the demo's simulated runs: python screenshots/make.py"""

import asyncio
import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from textual.pilot import Pilot

from tracelens.demo import cohort
from tracelens.runs.checker import CheckOptions
from tracelens.tui.app import TracelensApp
from tracelens.tui.draw import theme

TRIALS, SEED = 5, 0
SMALL, MEDIUM, LARGE = (80, 24), (160, 38), (200, 50)


class Shot(NamedTuple):
    name: str
    size: tuple[int, int]
    keys: str
    """Pressed on the demo's first run."""


SHOTS = [
    Shot("run-dark", (150, 34), ""),
    Shot("run-80x24-dark", SMALL, ""),
    Shot("run-80x24-light", SMALL, "d"),
    Shot("run-200x50-dark", LARGE, "d m tab g j j j j j j j j j"),
    Shot("run-200x50-light", LARGE, "m"),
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


async def at_rest(pilot: Pilot[None]) -> None:
    await pilot.pause(0.1)
    while pilot.app.jobs.busy:
        await pilot.pause(0.1)
    await pilot.pause(0.1)


async def take(shot: Shot, runs: Path) -> str:
    options = CheckOptions(store=f"sqlite:///{runs.parent / shot.name}.db")
    app = TracelensApp([runs], options, runs / cohort.SHOWCASE.name, reviewer="demo")
    app.theme = theme.LIGHT if shot.name.endswith("light") else theme.DARK
    async with app.run_test(size=shot.size) as pilot:
        await at_rest(pilot)
        for key in shot.keys.split():
            await pilot.press(key)
            await at_rest(pilot)
        return self_contained(app.export_screenshot(title="tracelens demo"))


def main() -> None:
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as scratch:
        cohort.write_runs(cohort.plan(TRIALS, SEED), runs := Path(scratch, "demo"))
        for shot in SHOTS:
            (path := Path(__file__).with_name(f"{shot.name}.svg")).write_text(asyncio.run(take(shot, runs)), "utf-8")
            print(path.name)


if __name__ == "__main__":
    main()
