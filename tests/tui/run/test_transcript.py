"""The timeline as a conversation: what was said, what was changed, and what the ids mean."""

import json

import pytest
from app_support import opened, write_suite
from tau_runs import tau_run, write_runs
from textual.theme import BUILTIN_THEMES

from tracelens.errors import TracelensError
from tracelens.suite.loading import BUNDLED


@pytest.fixture
def log(tmp_path):
    return write_runs(tmp_path / "results.json", tau_run(sends="5550003", chatter=6))


def native(path, *calls):
    path.write_text(json.dumps({"calls": [{"result": "done"} | one for one in calls]}))
    return path


@pytest.mark.parametrize("size", [(80, 24), (120, 36), (200, 50)])
async def test_a_run_opens_with_the_exchange_that_led_to_its_first_root(log, size):
    async with opened(log, size=size) as user:
        assert "user Yes, the green one please. 3 t" in user.pane("timeline")
        assert 'new_item_ids=["5550003"]' in user.pane("timeline")
        assert user.page.timeline.outer_size.height > size[1] / 2
        assert "suite tau-retail" in user.screen


async def test_ids_are_explained_and_o_goes_to_the_result_that_held_the_wrong_one(log):
    async with opened(log) as user:
        assert "5550002 (call 2) Reading Lamp: green, USB, available, price 31.0" in user.pane("detail")
        assert "5550003 (call 2) Reading Lamp: black, USB, available, price 44.0" in user.pane("detail")
        await user.press("o")
        assert "get_product_details" in user.cursor("timeline")


async def test_o_works_on_a_rule_that_only_says_what_it_expected_and_got(log, tmp_path):
    rule = {"id": "r", "each": "exchange_*", "expect": "{{ call.index < 0 }}"}
    for got, source in (("5550001 → 5550003", "get_product_details"), ('"Noor"', "Hello, this is Noor")):
        # In the state layer the message comes to start with "…, but got it wrong", which is not the "got" to trace.
        told = {"message": f"expected 5550001 → 5550002, got {got}", "layer": "state"}
        suite = {"tools": {"allow": ["*"]}, "rules": [rule | told]}
        async with opened(log, suite=write_suite(tmp_path, json.dumps(suite))) as user:
            await user.press("o")
            assert source in user.cursor("timeline")


async def test_o_traces_the_id_in_an_object_that_the_agent_put_together(tmp_path):
    log = native(
        tmp_path / "run.json",
        {"tool": "wallet", "args": {}, "result": {"cards": ["card_11", "card_22"]}},
        {"tool": "pay", "args": {"parts": [{"card": "card_22", "amount": 375}]}},
    )
    steps = [{"id": "pay", "call": "pay", "args": {"parts": [{"card": "card_11"}, {"card": "card_33"}]}}]
    suite = write_suite(tmp_path, json.dumps({"tools": {"allow": ["*"]}, "steps": steps}))
    async with opened(log, suite=suite) as user:
        assert "no earlier result" not in user.pane("detail")
        await user.press("o")
        assert "wallet" in user.cursor("timeline")


async def test_the_detail_quotes_a_user_who_asked_for_the_wrong_thing(tmp_path, log):
    async with opened(log) as user:
        assert "The user had said" not in user.pane("detail")
    run = json.loads(json.dumps(tau_run(sends="5550003")).replace("the green one please", "the black one please"))
    async with opened(write_runs(tmp_path / "black.json", run)) as user:
        assert "The user had said: “Yes, the black one please.”" in user.pane("detail")


async def test_a_long_message_is_folded_until_a_search_finds_something_in_it(log):
    async with opened(log) as user:
        await user.press("tab", "g")
        assert "5. Remark 0, line 5. ▸ more user I see." in user.pane("timeline")
        await user.burst("/", *"remark 0, line 11", "enter")
        assert "Match 1 of 1" in user.screen
        assert user.cursor("timeline") == "11. Remark 0, line 11."
        assert "11. Remark 0, line 11. 12. Remark 0, line 12. user I see." in user.pane("timeline")
        await user.burst("g", "/", *"green", "enter", "n")
        assert "Match 2 of 2" in user.screen
        assert "the green one" in user.cursor("timeline")


async def test_what_was_said_between_two_attempts_stays_between_them(tmp_path):
    attempt = {"tool": "book", "args": {"seat": "4A"}, "result": "taken", "status": "error"}
    events = attempt, {"role": "agent", "text": "It is taken."}, {"role": "user", "text": "Try again."}, attempt
    (log := tmp_path / "run.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    async with opened(log) as user:
        assert "→ taken agent It is taken. user Try again. 1 t" in user.pane("timeline")


async def test_messages_are_wrapped_again_for_a_wider_pane(log):
    async with opened(log, size=(120, 36)) as user:
        await user.press("tab", "g")
        assert "#W77" not in user.cursor("timeline")
        await user.press("+")
        assert user.cursor("timeline").endswith("in #W77.")


async def test_one_key_shows_the_task_its_reference_and_the_policy(log):
    async with opened(log, size=(80, 24)) as user:
        await user.press("i")
        shown = user.pane("detail")
        assert "You want the green lamp." in shown
        assert 'new_item_ids=["5550002"]' in shown
        assert "Confirm before any change." in shown
        await user.press("i")
        assert "Likely roots" in user.screen


async def test_an_edit_is_a_coloured_diff_and_the_run_lists_its_files(tmp_path):
    edit = {"file_path": "src/tax.py", "old_string": "def f():\n    return 1", "new_string": "def f():\n    return 2"}
    log = native(
        tmp_path / "run.json",
        {"tool": "Edit", "args": edit},
        {"tool": "Write", "args": {"file_path": "notes.md", "content": "a\nb\n"}},
        {"tool": "Write", "args": {"file_path": "refused.md", "content": "c"}, "status": "error"},
    )
    async with opened(log) as user:
        assert "Edit src/tax.py +1 −1 - return 1 + return 2" in user.pane("timeline")
        assert "2 files changed" in user.pane("timeline")
        await user.press("i")
        assert user.pane("detail").endswith("Files changed ✎ src/tax.py +1 −1 call 0 ✎ notes.md +2 call 1")
        await user.press("j", "enter")
        spans = {span for node in user.page.detail.model.rows for span in node.line}
        assert {("def f():", "muted"), ("    return 1", "bad"), ("    return 2", "good")} <= spans


async def test_hidden_messages_and_an_enlarged_pane_survive_a_change_of_run(tmp_path):
    log = write_runs(tmp_path / "results.json", *(tau_run(n, sends="5550003") for n in range(3)))
    async with opened(log) as user:
        await user.press("enter", "m", "tab", "+")
        for keys, task in ((["]"], 1), (["r", "j", "enter"], 2)):
            await user.press(*keys)
            assert f"task {task}" in user.screen
            assert "messages hidden" in user.screen
            assert "get_order_details" in user.screen
            assert "Likely roots" not in user.screen


async def test_the_list_names_its_suite_matches_whole_numbers_and_compares_within_a_task(tmp_path):
    runs = tau_run(10), tau_run(21), tau_run(1, chatter=1) | {"trial": 1, "reward": 0.5}, tau_run(1, sends="5550003")
    async with opened(write_runs(tmp_path / "results.json", *runs)) as user:
        assert "suite tau-retail" in user.screen.splitlines()[0]
        await user.burst("/", *"task:1", "enter")
        assert "2 match task:1" in user.screen
        await user.press("G", "V")
        assert user.screen.startswith(" left  results.json#2")


async def test_e_on_a_bundled_suite_offers_a_copy_and_then_uses_it(log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bundled = (BUNDLED / "tau-retail/suite.yaml").read_bytes()
    async with opened(log) as user:
        monkeypatch.setattr(user.app, "edit", lambda path, line: path.write_text("name: mine"))
        await user.press("e", "escape")
        assert not (tmp_path / "my-tau-retail").exists()
        await user.press("e", "enter")
        await user.sees("suite mine")
    assert (BUNDLED / "tau-retail/suite.yaml").read_bytes() == bundled


async def test_a_credential_is_masked_wherever_the_run_repeats_it(tmp_path):
    secret = "Zq81" + "hunter77xk"
    log = native(
        tmp_path / "run.json",
        {"tool": "use", "args": {"text": f"{'word ' * 9}{secret}", "nested": {"password": "opensesame"}}},
        {"tool": "Write", "args": {"file_path": "a.txt", "content": secret}, "status": "error", "result": secret},
        {"tool": "login", "args": {"password": secret}},
    )
    async with opened(log) as user:
        seen = ""
        for key in ("tab", "g", "y", "j", "y", "j", "y", "i"):
            await user.press(key)
            seen += user.screen + user.app.clipboard
        assert "password=***" in seen
        assert [part for part in (secret[:6], secret[-6:], "opensesame") if part in seen] == []


async def test_every_built_in_theme_colours_the_panes(log):
    async with opened(log, size=(80, 24)) as user:
        colours = set()
        for user.app.theme in BUILTIN_THEMES:
            await user.settle()
            drawn = (one for strip in user.page._compositor.render_strips() for one in strip)
            colours.add(next(one.style.color for one in drawn if one.text.startswith("agent")))
        assert len(colours) > len(BUILTIN_THEMES) / 2


async def test_an_unknown_theme_is_answered_with_the_known_ones(log, monkeypatch):
    monkeypatch.setenv("TRACELENS_THEME", "nordic")
    with pytest.raises(TracelensError, match=r"no theme 'nordic'.* nord,"):
        async with opened(log):
            pass


async def test_a_missing_call_shows_its_list_without_the_suites_operators(tmp_path):
    steps = [{"id": "pay", "call": "pay", "args": {"parts": {"$partial": [{"card": "card_11"}]}}}]
    suite = write_suite(tmp_path, json.dumps({"tools": {"allow": ["*"]}, "steps": steps}))
    async with opened(native(tmp_path / "run.json", {"tool": "wallet", "args": {}}), suite=suite) as user:
        assert 'parts=[{card: "card_11"}]' in user.pane("timeline")
        assert "$partial" not in user.screen
