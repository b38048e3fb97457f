"""The run list, patterns, two runs side by side, and live logs."""

import json
import multiprocessing
import os
import threading
import time
from datetime import UTC, datetime

import pytest
from app_support import opened, stored, turns, write_suite
from support import write_log

from tracelens.tui.library import library, live, scan
from tracelens.tui.run import panes


@pytest.fixture
def suite(tmp_path):
    return write_suite(tmp_path)


@pytest.fixture
def runs(tmp_path):
    (folder := tmp_path / "runs").mkdir()
    write_log(folder / "a.jsonl", *turns())
    write_log(folder / "b.jsonl", *turns(readback=False))
    write_log(folder / "c.jsonl", *turns(hours=77, readback=False))
    (folder / "notes.txt").write_text("no log")
    return folder


def listed(user):
    return [row.subject.name[0] for row in user.page.query_one("#runs").model.rows]


async def test_t_in_the_list_opens_the_first_run_that_needs_a_tag(runs, suite):
    async with opened(runs, suite=suite, size=(100, 30)) as user:
        await user.press("t")
        assert "b.jsonl" in user.screen
        assert "0 of 1 tagged" in user.screen


async def test_the_mouse_sorts_by_a_heading_opens_a_run_and_folds_a_row(runs, suite):
    async def click(text, **how):
        y, line = next((y, line) for y, line in enumerate(user.screen.splitlines()) if y > 2 and text in line)
        pane, region = user.app.get_widget_at(x := line.index(text), y)
        await user.pilot.click(pane, offset=(x - region.x, y - region.y), **how)
        await user.settle()

    async with opened(runs, suite=suite, size=(100, 30)) as user:
        await click("failed")
        assert listed(user) == ["c", "b", "a"]
        await click("failed")
        assert listed(user) == ["a", "b", "c"]
        await click("b.jsonl", times=2)
        assert "run 2 of 3" in user.screen
        await click("▾ 2 together")
        assert "▸ 2 together" in user.cursor("timeline")


async def test_the_list_sorts_filters_and_leads_through_the_runs(runs, suite):
    async with opened(runs, suite=suite, size=(100, 30)) as user:
        assert "3 runs, 2 failed" in user.screen
        assert listed(user) == ["a", "b", "c"]
        await user.burst("s", "s", "s")
        assert (listed(user), user.page.query_one("#runs").border_subtitle) == (["c", "b", "a"], "by failed")
        await user.press("S")
        assert listed(user) == ["a", "b", "c"]
        await user.burst("/", *"outcome:pass trajectory:fail tag:untagged", "enter")
        assert "No run matches" in user.screen, "this suite has no outcome layer"
        await user.burst("escape", "/", *"root:readback trajectory:fail tag:untagged !run:zzz", "enter")
        assert listed(user) == ["b", "c"]

        await user.press("enter")
        assert "run 1 of 2" in user.screen
        await user.press("d", "t")
        assert "c.jsonl" in user.screen
        await user.press("]")
        assert "This is the last run." in user.screen
        await user.burst("[", "b")
        assert stored() == {("b.jsonl", "readback.presence"): "defect"}, "a key tags nothing that has not been shown"
        await user.press("escape")
        assert listed(user) == ["c"]
        await user.press("escape")
        assert listed(user) == ["a", "b", "c"]
        assert "1/1 readback.presence" in user.pane("runs")


async def test_a_pattern_is_tagged_in_one_undoable_step(runs, suite):
    async with opened(runs, suite=suite, size=(80, 24)) as user:
        await user.press("p")
        assert user.cursor("patterns") == "▸ ◆ readback.presence 2 runs ○ untagged"
        await user.press("b")
        assert stored() == {("b.jsonl", "readback.presence"): "benign", ("c.jsonl", "readback.presence"): "benign"}
        assert "stage.arguments" in user.cursor("patterns")
        await user.press("z")
        assert stored() == {}
        await user.press("space", "j", "j", "enter")
        assert "c.jsonl" in user.screen
        assert "readback.presence" in user.cursor("roots")
        await user.press("d", "escape")
        assert "◐ 1 of 2" in user.pane("patterns")


async def test_two_runs_open_at_their_first_divergence(runs, suite):
    async with opened(runs, suite=suite) as user:
        await user.press("v", "G", "v")
        assert user.cursor("pairs").startswith("stage 3 ✓ write_rows")
        assert "rows[1].hours left 40 right 77" in user.pane("detail")
        await user.press("n")
        assert user.cursor("pairs").endswith("◂ no such call")
        assert "right ◆ readback.presence" in user.pane("detail")
        await user.press("escape", "k", "V")
        assert user.screen.startswith(" left  a.jsonl")
        assert "right b.jsonl" in user.screen


async def test_a_first_run_opens_with_the_list_behind_it_and_dropped_runs_come_back(runs, suite, monkeypatch):
    monkeypatch.setattr(library, "_BUDGET", 0)
    async with opened(runs, suite=suite, first=runs / "c.jsonl") as user:
        assert "2 likely roots" in user.screen
        assert sum(entry.evaluation is not None for entry in user.app.library.entries) < 3
        await user.press("escape")
        assert listed(user) == ["c", "a", "b"]
        await user.press("j", "enter", "]", "[", "[")
        assert "2 likely roots" in user.screen


async def test_workers_give_the_list_that_one_process_does(runs, suite, monkeypatch):
    (runs / "d.jsonl").write_bytes((runs / "b.jsonl").read_bytes())
    async with opened(runs, suite=suite) as user:
        await user.press("p", "d", "escape")
        alone = user.screen
    monkeypatch.setattr("tracelens.runs.batch._WORTH_SPAWNING", 0)
    monkeypatch.setattr(scan, "_SHOWN_FIRST", 1)
    monkeypatch.setattr(scan, "cores", lambda: 2)
    async with opened(runs, suite=suite) as user:
        assert [entry.evaluation is None for entry in user.app.library.entries] == [False, True, True, True]
        assert user.screen == alone
        assert not multiprocessing.active_children()
        await user.burst("/", *"c.jsonl", "enter", "enter")
        assert "2 likely roots, 1 of 2 tagged" in user.screen


async def test_a_file_of_many_runs_opens_on_the_list(tmp_path):
    one = {"calls": [{"tool": "fetch", "args": {}, "result": "no"}], "failure": "out of steps"}
    (log := tmp_path / "runs.jsonl").write_text("".join(json.dumps(one | {"run": name}) + "\n" for name in "xy"))
    async with opened(log) as user:
        assert "2 runs, 2 failed" in user.screen


async def test_an_unreadable_file_does_not_stop_the_others_but_ends_as_bad_input(runs, suite):
    async with opened(runs / "notes.txt", runs / "b.jsonl", suite=suite) as user:
        assert "1 failed, 1 not checked" in user.screen
        assert "notes.txt: not a log" in user.pane("detail")
    assert "notes.txt" in str(user.app.failure)


class Transcript:
    """A Claude Code transcript, written as the run goes."""

    def __init__(self, path, at):
        self.path, self.at, self.lines = path, at, 0
        path.parent.mkdir(parents=True, exist_ok=True)
        self.add("user", "Stage the usage")

    def add(self, role, content):
        self.lines += 1
        message = {"id": f"m{self.lines}", "role": role, "content": content}
        stamp = datetime.fromtimestamp(self.at, UTC).isoformat()
        record = {"type": role, "sessionId": "s", "uuid": f"u{self.lines}", "timestamp": stamp, "cwd": "/srv/shop"}
        with self.path.open("a") as log:
            log.write(json.dumps(record | {"message": message}) + "\n")

    def make(self, turn):
        for one in turn if isinstance(turn, list) else [turn]:
            id = f"t{self.lines}"
            self.add("assistant", [{"type": "tool_use", "id": id, "name": one["name"], "input": one["args"]}])
            self.add("user", [{"type": "tool_result", "tool_use_id": id, "content": json.dumps(one["result"])}])


async def test_a_growing_log_is_followed_and_what_is_not_due_is_undecided(tmp_path, suite, monkeypatch):
    first, usage, stage, publish = turns(hours=77, readback=False)
    log = Transcript(tmp_path / "live.jsonl", time.time())
    log.make(first)

    async def status(check):
        user.page.follow()
        await user.settle()
        return user.page.view.result.by_id[check].status

    async with opened(log.path, suite=suite) as user:
        assert "● live" in user.screen
        assert await status("stage.presence") == "undecided"
        await user.press("F")
        assert "● live" not in user.screen
        await user.press("F")
        log.make(usage)
        log.make(stage)
        assert (await status("stage.arguments"), await status("readback.presence")) == ("fail", "undecided")
        assert "write_rows" in user.pane("timeline")

        log.make(publish)
        log.add("assistant", [{"type": "text", "text": "Done."}])
        monkeypatch.setattr(live, "_QUIET_AFTER_ANSWER", 0)
        assert await status("readback.presence") == "fail"
        assert "● live" not in user.screen


@pytest.mark.parametrize("ending", [("assistant", "Done."), ("user", "[Request interrupted by user]")])
async def test_a_log_that_was_finished_a_moment_ago_is_not_live(tmp_path, suite, ending):
    log = Transcript(tmp_path / "run.jsonl", time.time())
    for turn in turns(readback=False):
        log.make(turn)
    log.add(ending[0], [{"type": "text", "text": ending[1]}])
    async with opened(log.path, suite=suite, until="0 of 1 tagged") as user:
        assert not user.page.entry().facts.live_until
        os.utime(log.path, (1, 1))
        user.page.follow()
        await user.settle()
        assert not user.page.entry().facts.live_until, "a log that is only touched has not grown"
        await user.press("d")
    assert stored() == {("run.jsonl", "readback.presence"): "defect"}


async def test_with_no_path_recent_logs_are_listed_and_an_old_one_is_not_live(scratch_home):
    log = Transcript(scratch_home / ".claude/projects/-srv-shop/s.jsonl", at=1_700_000_000)
    log.make(turns()[0])
    async with opened() as user:
        assert "shop: Stage the usage" in user.cursor("runs")
        await user.press("enter")
        assert "list_apps" in user.pane("timeline")
        assert "live" not in user.screen


async def test_an_undecided_run_says_why_in_the_list_and_when_opened(runs, suite):
    write_log(runs / "d.jsonl", *turns()[:3], finished=False)
    async with opened(runs, suite=suite) as user:
        await user.press("G")
        assert "? apps.count: the log is incomplete" in user.pane("detail")
        await user.press("enter")
        assert "Undecided which never counts as a pass ? apps.count" in user.pane("detail")


async def test_undo_in_a_pattern_goes_back_to_the_run_that_was_tagged(runs, suite):
    async with opened(runs, suite=suite) as user:
        await user.press("p", "space", "j", "d")
        assert "c.jsonl" in user.cursor("patterns")
        await user.press("z", "b")
        assert stored() == {("b.jsonl", "readback.presence"): "benign"}
        await user.press("g", "a", "g", "j", "z")
        assert user.cursor("patterns").endswith("2 runs ◐ 1 of 2")


async def test_n_does_not_step_through_the_matches_of_the_run_before(runs, suite):
    async with opened(runs, suite=suite) as user:
        await user.press("enter")
        await user.burst("/", *"staging", "enter")
        assert "Match 1 of 1" in user.screen
        await user.burst("]", "n")
        assert "Match 1" not in user.screen


async def test_a_short_terminal_still_shows_rows_of_the_list(runs, suite):
    async with opened(runs, suite=suite, size=(80, 14)) as user:
        assert "a.jsonl" in user.pane("runs") and "b.jsonl" in user.pane("runs")


async def test_a_run_that_is_left_while_it_loads_is_not_shown_afterwards(runs, suite, monkeypatch):
    has_left, tree_of = threading.Event(), panes.checks_tree
    async with opened(runs, suite=suite) as user:
        await user.press("enter", "+", "r")
        monkeypatch.setattr(panes, "checks_tree", lambda *given: has_left.wait(10) and tree_of(*given))
        user.type("enter")
        await user.sees("run 1 of 3")
        page = user.page
        user.type("r")
        while page.is_attached:
            await user.pilot.pause(0.01)
        has_left.set()
        await user.settle()
        assert not page.view.is_checked and "Enter opens a run" in user.screen
