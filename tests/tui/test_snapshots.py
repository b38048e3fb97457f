"""Whole screens at the smallest size. After a change, look at them: UPDATE_SNAPSHOTS=1 pytest tests/tui"""

import os
import re
from pathlib import Path

from app_support import opened, turns, write_suite
from support import write_log

SNAPSHOTS = Path(__file__).with_name("snapshots")


async def test_the_screens_at_80_by_24(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (runs := Path("runs")).mkdir()
    write_log(runs / "good.jsonl", *turns())
    write_log(runs / "hasty.jsonl", *turns(hours=77, readback=False))
    write_log(runs / "october.jsonl", *turns(month="2026-10", readback=False))
    async with opened(runs, suite=write_suite(tmp_path), size=(80, 24)) as user:
        for name, keys in {"runs": "j", "run": "enter", "side-by-side": "V", "patterns": "escape d p space"}.items():
            await user.press(*keys.split())
            screen = re.sub("[▁-▇]", " ", user.screen) + "\n"  # without the scrollbars
            if os.environ.get("UPDATE_SNAPSHOTS"):
                (SNAPSHOTS / f"{name}.txt").write_text(screen, "utf-8")
            assert screen == (SNAPSHOTS / f"{name}.txt").read_text("utf-8")
