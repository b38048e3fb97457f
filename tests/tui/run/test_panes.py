"""One run, by key presses."""

import json
from pathlib import Path

import pytest
from app_support import SUITE, opened, turns, write_suite
from support import call, failed, write_log
from textual.command import CommandList


@pytest.fixture
def suite(tmp_path):
    return write_suite(tmp_path)


@pytest.fixture
def two_roots(tmp_path):
    return write_log(tmp_path / "run.jsonl", *turns(hours=77, readback=False))


async def test_a_suite_saved_as_utf_16_is_quoted_too(two_roots, suite):
    Path(suite).write_text(Path(suite).read_text(), encoding="utf-16", newline="\r\n")
    async with opened(two_roots, suite=suite, size=(200, 60)) as user:
        await user.press("enter", "G", "l")
        assert "suite.yaml - id: stage" in user.pane("detail")


async def test_it_opens_on_the_first_root_and_explains_it(two_roots, suite):
    async with opened(two_roots, suite=suite, size=(200, 60)) as user:
        assert "trajectory ✗ fail  │  5 failed, 2 likely roots, 0 of 2 tagged" in user.screen
        assert "run.jsonl   claude-code" in user.screen
        assert "◆ stage.arguments ○ untagged rows[1].hours: expected 40, got 77 ▾ ◆ readback" in user.pane("roots")
        assert user.cursor("roots").startswith("◆ stage.arguments")
        assert "write_rows" in user.cursor("timeline")
        assert "stage.arguments" in user.cursor("checks")
        detail = user.pane("detail")
        assert "rows[1].hours expected 40 actual 77" in detail
        assert "It first appears in the result of call 1, get_usage at peak." in detail
        assert "The expected one was returned by call 2." in detail
        assert "The rule: Stage the hours as they were fetched." in detail
        assert detail.endswith("▸ In the suite, at line 14")
        assert washed(user) == {"40", "77"}

        await user.press("enter", "G", "l")
        assert "suite.yaml - id: stage" in user.pane("detail")

        await user.press("o")
        assert "app=billing" in user.cursor("timeline")
        assert "peak: 77" in user.pane("detail")


def washed(user):
    return {text for node in user.page.detail.model.rows for text, role in node.line if role.endswith("_wash")}


async def test_each_pane_moves_the_others(two_roots, suite):
    async with opened(two_roots, suite=suite) as user:
        await user.press("j")
        assert user.cursor("roots").endswith("+3 ○ untagged")
        assert user.cursor("timeline") == "◌ run_query missing ◆"
        assert "write_rows" in user.pane("timeline").partition("◌")[0]
        assert "publish" in user.pane("timeline").partition("◌")[2]
        await user.press("j")
        assert user.cursor("roots") == "▸ ↳ its arguments, execution, order"
        await user.press("l", "j")
        assert "Follows from ◆ readback.presence" in user.pane("detail")
        assert user.page.subject.because
        assert f"because {user.page.subject.because}" in user.pane("detail")

        await user.press("tab", "k")
        assert "stage.arguments" in user.cursor("roots")
        assert "stage.arguments" in user.cursor("checks")
        await user.press("g")
        assert user.cursor("checks") == "▸ apps ✓ 4"

        await user.press("tab", "g", "j", "j")
        assert "stage.arguments" in user.cursor("checks")
        assert "write_rows" in user.cursor("timeline")


async def test_a_call_aimed_at_the_wrong_entity_is_set_against_the_missing_one(tmp_path, suite):
    log = write_log(tmp_path / "run.jsonl", *turns(apps=("billing", "serch")))
    async with opened(log, suite=suite) as user:
        detail = user.pane("detail")
        assert 'Call 2 was aimed elsewhere app expected "search" actual "serch"' in detail
        assert "It appears in no earlier result." in detail
        assert user.cursor("timeline").startswith("╰ ◌ get_usage app=search")


async def test_batches_retries_and_subagents_are_grouped_and_fold(tmp_path):
    calls = [
        {"tool": "fetch", "args": {"n": 1}, "turn": 0},
        {"tool": "fetch", "args": {"n": 2}, "turn": 0},
        {"tool": "save", "args": {"n": 1}, "turn": 1, "status": "error"},
        {"tool": "save", "args": {"n": 1}, "turn": 2},
        {"tool": "spawn", "args": {}, "turn": 3},
        {"tool": "inner", "args": {}, "turn": 4, "parent": 4, "status": "denied"},
    ]
    (log := tmp_path / "run.json").write_text(json.dumps({"calls": [{"result": "x"} | one for one in calls]}))
    async with opened(log) as user:
        assert user.pane("timeline").removeprefix("Timeline ") == (
            "t0 ▾ 2 together fetch 0 ✓ fetch n=1 1 ✓ fetch n=2 "
            "t1 ▾ ↻ 2 attempts, recovered 2 t1 ✗ save n=1 → x 3 t2 ✓ ↻ save n=1 "
            "4 t3 ▾ ✓ spawn 1 call 5 t4 ⊘ inner ! → x 6 calls"
        )
        await user.burst("tab", "g", "-")
        assert len(user.page.timeline.model.rows) == 3
        assert "▸ ✓ spawn 1 call !" in user.pane("timeline")
        await user.burst("J", "l", "j")
        assert "✗ save" in user.cursor("timeline")
        await user.burst("h", "space")
        assert user.cursor("timeline") == "t1 ▸ ↻ 2 attempts, recovered"


async def test_messages_show_until_they_are_hidden(two_roots, suite):
    words = json.dumps({"type": "text", "text": "First the apps."})
    two_roots.write_text(
        two_roots.read_text().replace(
            '"content": [{"type": "tool_use"', f'"content": [{words}, {{"type": "tool_use"', 1
        )
    )
    async with opened(two_roots, suite=suite) as user:
        assert "agent First the apps. 0 t0 ✓ list_apps" in user.pane("timeline")
        assert "publish agent Done." in user.pane("timeline")
        assert "stage.arguments" in user.cursor("roots")
        await user.press("m")
        assert "Done." not in user.pane("timeline")


async def test_checks_put_failures_first_and_can_be_filtered(two_roots, suite):
    async with opened(two_roots, suite=suite) as user:
        checks = user.pane("checks")
        assert checks.index("stage.arguments") < checks.index("▸ ✓ 5 passed") < checks.index("▸ apps")
        for query, expected in {
            "status:fail kind:order": ["readback.order"],
            "kind:root !layer:state": ["stage.arguments", "readback.presence"],
            "Search !pass": [],
            "search kind:count": ["usage[search].count"],
        }.items():
            await user.burst("f", *["backspace"] * 30, *query, "enter")
            assert [row.key for row in user.page.checks.model.rows if isinstance(row.key, str)] == expected
        await user.press("escape")
        assert "▸ apps" in user.pane("checks")


async def test_search_goes_through_arguments_and_results(tmp_path):
    big = "\n".join(f"line {n}" for n in range(150_000)) + "\nthe Needle"
    calls = [call("a", q='say "needle"'), call("b"), call("c", _result=big), call("d", _result={"café": 1})]
    async with opened(write_log(tmp_path / "run.jsonl", *calls)) as user:
        await user.burst("/", *"needle", "enter")
        assert "Match 1 of 2" in user.screen
        await user.press("n")
        assert user.cursor("timeline").startswith("2 ")
        assert user.cursor("detail") == "the Needle"
        assert len(user.page.detail.model.rows) < 5000, "only the first block and the one with the match are unfolded"
        await user.press("n", "N")
        assert "Match 2 of 2" in user.screen
        for text, found in {
            "Needle": "1 of 1",
            '"needle"': "1 of 1",
            "café": "1 of 1",
            ".*": "No call or message holds",
        }.items():
            await user.burst("/", *text, "enter")
            assert found in user.screen
        await user.press("escape")
        assert "“" not in user.screen


HOSTILE = "[bold]ls [/tmp][/] \x1b[31m\x1b]0;title\x07 漢字🙂 \u202e\x00\r\t$x [@click=app.quit]"


@pytest.mark.parametrize("size", [(80, 24), (24, 8)])
async def test_trace_text_stays_text(tmp_path, size):
    log = write_log(
        tmp_path / "[b]run.jsonl",
        call("Bash", command=HOSTILE, _result=HOSTILE * 40, _fails=True),
        failed(HOSTILE, **{HOSTILE: {HOSTILE: [HOSTILE, 10**400, float("nan")]}}),
        answer=HOSTILE,
    )
    async with opened(log, size=size) as user:
        seen = ""
        for keys in (
            ["m"],
            ["j"],
            ["tab", "g"],
            ["j"],
            ["j"],
            ["+"],
            ["+", "/", *"[/t", "enter"],
            ["c", *"[/]", "enter", "d"],
        ):
            await user.burst(*keys)
            strips = user.page._compositor.render_strips()
            assert {sum(segment.cell_length for segment in strip) for strip in strips} == {size[0]}
            seen += user.screen
        assert seen.replace("\n", "").isprintable()
        assert "fault" not in seen.replace("default", "")
        assert size != (80, 24) or "[bold]ls [/tmp][/] ␛[31m" in seen


async def test_mouse_enlarging_copying_and_themes(two_roots, suite):
    async with opened(two_roots, suite=suite, size=(80, 24)) as user:
        await user.pilot.click("#roots", offset=(12, 3))
        await user.settle()
        assert "readback.presence" in user.cursor("roots")
        await user.press("y")
        assert user.app.clipboard.startswith("readback.presence: never called run_query")
        await user.pilot.click("Footer", offset=(3, 0))
        await user.settle()
        assert "1 of 2 tagged" in user.screen

        await user.press("tab", "+")
        assert user.page.timeline.outer_size == (80, 20)
        assert "Likely roots" not in user.screen
        await user.press("enter")
        assert user.page.detail.outer_size == (80, 20)
        assert "rows: 2 items" in user.screen
        await user.press("escape", "escape")
        assert "Likely roots" in user.screen

        def backgrounds():
            return {
                s.style.bgcolor.triplet.red
                for strip in user.page._compositor.render_strips()
                for s in strip
                if s.style and s.style.bgcolor
            }

        assert max(backgrounds()) < 128
        await user.press("ctrl+t")
        assert min(backgrounds()) > 128


async def test_no_color_draws_no_colour_and_still_shows_the_cursor(two_roots, suite, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with opened(two_roots, suite=suite) as user:
        segments = [s for strip in user.page._compositor.render_strips() for s in strip if s.style]
        assert all(colour.is_default for s in segments for colour in (s.style.color, s.style.bgcolor) if colour)
        assert "stage.arguments" in {s.text for s in segments if s.style.reverse}


async def test_help_and_the_palette_list_the_keys(two_roots, suite):
    async with opened(two_roots, suite=suite, size=(200, 60)) as user:
        actions = [action for topic in user.page.TOPICS for action in topic.actions]
        await user.press("?")
        assert [action.help for action in actions if action.help not in user.screen] == []
        await user.press("q")
        assert "Likely roots" in user.screen

        await user.press(":")
        await user.sees("Tag: Defect")
        user.type("pagedown", "down", *"benign", "pagedown", "pageup")
        await user.sees("Tag: Defect", gone=True)
        await user.sees("Tag: Benign")
        user.type("enter")
        await user.sees("● benign")


async def test_keys_typed_ahead_go_through_help_one_at_a_time(two_roots, suite):
    async with opened(two_roots, suite=suite) as user:
        await user.burst("?", "d", "q", "j", "?", "?")
        assert "readback.presence" in user.cursor("roots")
        assert "0 of 2 tagged" in user.screen
        await user.burst("?", "q", "q")
        assert user.app.return_code == 0


async def test_choosing_twice_in_the_palette_acts_once_and_keeps_the_page(two_roots, suite):
    async with opened(two_roots, suite=suite) as user:
        await user.press(":")
        await user.sees("Tag: Defect")
        commands = user.page.query_one(CommandList)
        for _ in range(2):
            user.page.post_message(CommandList.OptionSelected(commands, commands.get_option_at_index(0), 0))
        await user.sees("● defect")
        await user.settle()
        assert "1 of 2 tagged" in user.screen


async def test_a_failing_job_shows_its_error_and_the_app_carries_on(two_roots, suite, monkeypatch):
    async with opened(two_roots, suite=suite) as user:
        user.expects_faults = True
        with monkeypatch.context() as patch:
            patch.setattr("tracelens.tui.run.panes.detail", lambda *_: 1 / 0)
            await user.press("j")
        assert "a fault in tracelens: ZeroDivisionError" in user.screen
        await user.press("k")
        assert "expected 40" in user.pane("detail")


async def test_a_fault_in_evaluation_leaves_the_timeline(two_roots, monkeypatch):
    monkeypatch.setattr("tracelens.runs.checker.evaluate", lambda *_: 1 / 0)
    async with opened(two_roots) as user:
        assert "✗ a fault in tracelens: ZeroDivisionError" in user.screen
        await user.press("tab", "G", "k")
        assert "Call 4 ledger/publish" in user.pane("detail")
    assert user.app.failure is None


async def test_the_judge_finishes_behind_a_first_result(tmp_path, monkeypatch):
    from threading import Event

    from tracelens.tui.library.library import Library

    judged = SUITE.replace('"select * from staging"}', '"select * from staging", $judge: reads every row}')
    suite = write_suite(tmp_path, judged + "truth: truth.py\n")
    counter = f"open({str(tmp_path / 'fetches')!r}, 'a', buffering=1).write('x\\n')"
    (tmp_path / "truth.py").write_text(f"def compute(inputs, http):\n    return {counter}\n")
    made = turns()
    made[3] = call("run_query", sql="select app, hours from staging order by app")
    log, go, judge = write_log(tmp_path / "run.jsonl", *made), Event(), Library.judge
    monkeypatch.setattr(Library, "judge", lambda *args: go.wait() and judge(*args))
    async with opened(log, suite=suite, judge="stand-in", until="nothing failed") as user:
        assert "judging…" in user.screen
        assert "1 undecided" in user.screen
        go.set()
        await user.settle()
        assert "judging…" not in user.screen
        assert "nothing failed, 1 judged" in user.screen
        assert "readback.arguments judged" in user.pane("checks")
    assert (tmp_path / "fetches").read_text() == "x\n", "both results are held to one fetch of the truth"


async def test_the_scrollbar_of_a_long_run_moves_only_when_that_would_show(tmp_path):
    log = write_log(tmp_path / "long.jsonl", *(call("look", page=n) for n in range(2000)))
    async with opened(log, size=(80, 24)) as user:
        timeline = user.page.timeline
        await user.burst(*"j" * 16)
        assert timeline.scroll_y > 0 and timeline.vertical_scrollbar.position == 0
        await user.burst(*["pagedown"] * 5)
        assert 0 < timeline.vertical_scrollbar.position <= timeline.scroll_y
        await user.press("G")
        assert timeline.vertical_scrollbar.position == timeline.max_scroll_y
