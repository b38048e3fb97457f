"""Tags: one key, saved first, and never silently kept or lost."""

import sqlite3
from contextlib import closing, contextmanager

import pytest
from app_support import SUITE, opened, stored, turns, write_suite
from review_support import current_tags
from support import write_log
from textual.events import Key

from tracelens.store.database import Store, StoreError
from tracelens.tui.frame import page

STAGE, READBACK = ("run.jsonl", "stage.arguments"), ("run.jsonl", "readback.presence")


@pytest.fixture
def suite(tmp_path):
    return write_suite(tmp_path)


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "run.jsonl", *turns(hours=77, readback=False))


async def test_one_key_tags_and_moves_on_and_the_tag_survives_a_move(log, suite, tmp_path):
    async with opened(log, suite=suite) as user:
        await user.press("d")
        assert stored() == {STAGE: "defect"}
        assert "readback.presence" in user.cursor("roots")
        await user.press("a")
        assert "2 of 2 tagged" in user.screen
        await user.press("z")
        assert stored() == {STAGE: "defect"}
        assert user.cursor("roots").endswith("untagged")
        await user.press("q")
        assert user.app.return_code == 0
    async with opened(log.rename(tmp_path / "moved.jsonl"), suite=suite) as user:
        assert "● defect" in user.pane("roots")
        assert "readback.presence" in user.cursor("roots"), "it opens on what is left to do"
        await user.press("k")
        assert "● defect by ada" in user.pane("detail")
        await user.press("x")
        assert stored() == {}


async def test_fast_keys_tag_one_root_each_and_a_prompt_swallows_tagging_keys(log, suite):
    async with opened(log, suite=suite) as user:
        await user.burst("/", *"bad", "escape", "b", "d")
        assert stored() == {STAGE: "benign", READBACK: "defect"}


async def test_a_comment_is_saved_with_its_tag_and_can_be_changed(log, suite):
    async with opened(log, suite=suite) as user:
        await user.burst("c", *"took the peak", "enter")
        assert "took the peak (not saved until you tag)" in user.pane("detail")
        await user.burst("d", "d")
        assert [tag.comment for tag in current_tags(Store())] == ["took the peak", ""]
        await user.burst("g", "c", *"!", "enter")
        assert {(tag.comment, tag.label) for tag in current_tags(Store())} == {
            ("took the peak!", "defect"),
            ("", "defect"),
        }


async def test_a_roots_tag_covers_its_cascades_unless_one_has_its_own(log, suite):
    async with opened(log, suite=suite) as user:
        await user.burst("j", "d", "G", "l", "G")
        assert user.cursor("roots").startswith("↳ readback.order")
        assert "● defect, as its root is" in user.pane("detail")
        await user.burst("b", "G")
        assert user.cursor("roots").endswith("● benign")
        assert stored() == {READBACK: "defect", ("run.jsonl", "readback.order"): "benign"}


async def test_copies_of_a_root_are_tagged_and_undone_as_one(tmp_path, suite):
    async with opened(write_log(tmp_path / "run.jsonl", *turns(month="2026-10")), suite=suite) as user:
        assert "usage[×2].arguments" in user.cursor("roots")
        await user.press("d")
        assert {check for _, check in stored()} == {"usage[billing].arguments", "usage[search].arguments"}
        await user.burst("z", "j", "b")
        assert stored() == {("run.jsonl", "usage[billing].arguments"): "benign"}
        assert user.cursor("roots").endswith("◐ 1 of 2")
        assert "0 of 1 tagged" in user.screen


async def test_a_check_that_passed_takes_no_tag(log, suite):
    async with opened(log, suite=suite) as user:
        await user.burst("tab", "tab", "G", "d")
        assert "Nothing to tag here" in user.screen
        assert stored() == {}


async def test_a_failed_write_shows_as_not_saved(log, suite, monkeypatch):
    def refuse(*_):
        raise StoreError("the disk is full")

    async with opened(log, suite=suite) as user:
        monkeypatch.setattr(Store, "add", refuse)
        await user.burst("d", "j", "q")
        assert "Not saved. the disk is full" in user.screen, "the keys behind it are dropped, so that this is seen"
        assert "0 of 2 tagged" in user.screen
        assert "stage.arguments" in user.cursor("roots")


@contextmanager
def locked_store():
    with closing(sqlite3.connect(Store().location)) as other:
        other.execute("begin immediate")
        yield


async def test_a_locked_store_leaves_the_keys_free_and_the_tag_waits(log, suite, monkeypatch):
    monkeypatch.setattr(page, "_PATIENCE", 0.001)
    async with opened(log, suite=suite) as user:
        with locked_store():
            user.type("d")
            await user.sees("the review store is slow")
            user.type("tab", "g")
            await user.sees("Call 0")
            assert "0 of 2 tagged" in user.screen
        await user.sees("1 of 2 tagged")
        assert "list_apps" in user.cursor("timeline"), "someone who has moved on is left there"
        assert stored() == {STAGE: "defect"}


async def test_q_waits_for_the_tags_before_it_and_ctrl_c_owns_up(log, suite, monkeypatch):
    monkeypatch.setattr(page, "_PATIENCE", 0.001)
    async with opened(log, suite=suite) as user:
        with locked_store():
            user.type("d", "b", "q")
            await user.sees("the review store is slow")
        await user.settle()
        assert (user.app.return_code, user.app.failure) == (0, None)
    assert stored() == {STAGE: "defect", READBACK: "benign"}
    async with opened(log, suite=suite) as user:
        with locked_store():
            user.type("a")
            await user.sees("the review store is slow")
            await user.press("ctrl+c")
            assert "may not be saved" in str(user.app.failure)


async def test_a_key_from_before_the_root_was_drawn_tags_nothing(log, suite):
    early = Key("d", "d")
    async with opened(log, suite=suite) as user:
        user.app.post_message(early)
        await user.settle()
        assert "came up only after the key was pressed" in user.screen
        assert stored() == {}


async def test_a_key_behind_a_search_acts_on_what_was_found(tmp_path, suite):
    async with opened(write_log(tmp_path / "run.jsonl", *turns(hours=77, readback=False)), suite=suite) as user:
        await user.burst("G", "/", *"write_rows", "enter", "b")
        assert stored() == {STAGE: "benign"}


async def test_saving_the_suite_evaluates_again_and_keeps_tags_in_sight(log, suite, tmp_path):
    async def save(text):
        write_suite(tmp_path, text)
        user.app.watch_suites()
        await user.settle()

    async with opened(log, suite=suite) as user:
        await user.burst("d", "b", "g")
        await save(SUITE.replace("hours: 40", "hours: 41.5"))
        assert user.cursor("roots").endswith("● stale")
        assert "1 of 2 tagged" in user.screen
        assert "It then said: rows[1].hours: expected 40, got 77" in user.pane("detail")

        await save(SUITE.replace("needs: [apps]", "needs: [aps]"))
        assert "✗ suite.yaml:13:" in user.screen
        assert "expected 41.5" in user.pane("detail")
        await user.press("a")
        assert "2 of 2 tagged" in user.screen

        await save(SUITE + "inputs: {month: string}\n")
        assert "month" in user.screen.partition("╭")[0], "a suite that loads but cannot check the run is still watched"

        await save(SUITE.replace("hours: 40", "hours: 77"))
        assert user.screen.splitlines()[2].startswith("╭"), "no problem is left in the header"
        assert "1 tag on what is no longer flagged stage.arguments was ambiguous" in user.pane("roots")
        assert stored() == {STAGE: "ambiguous", READBACK: "benign"}
