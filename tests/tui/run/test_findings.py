"""What a reviewer adds to the checks' flags: findings of their own, moved roots, and tags on warnings."""

import json

import pytest
from app_support import opened, write_suite
from review_support import current_tags
from tau_runs import tau_run, write_runs

from tracelens.results.check import Place
from tracelens.store.database import Store


@pytest.fixture
def log(tmp_path):
    return write_runs(tmp_path / "results.json", tau_run(sends="5550003"))


def tags():
    return {tag.flag.check: (tag.label, tag.comment) for tag in current_tags(Store())}


async def test_a_key_on_an_unflagged_message_or_call_records_a_finding_with_a_comment(log):
    async with opened(log) as user:
        await user.burst("/", *"Which colour", "enter", "d", *"gave no bad pricez", "backspace", "s", "enter")
        await user.burst("g", "j", "a", "enter", "j", "b", *"never mind", "escape")
        assert tags() == {"finding[message 1]": ("defect", "gave no bad prices"), "finding[call 0]": ("ambiguous", "")}
        assert "2 findings" in user.screen
        await user.press("z")
        assert list(tags()) == ["finding[message 1]"]
    async with opened(log) as user:
        assert "your finding at message 1 ● defect gave no bad prices" in user.pane("roots")
        await user.press("G")
        assert user.cursor("timeline") == "agent Which colour would you like? ●"
        await user.press("b")
        assert tags() == {"finding[message 1]": ("benign", "gave no bad prices")}
        await user.press("x")
        assert (tags(), "your finding" in user.pane("roots")) == ({}, False)


async def test_a_run_that_passed_takes_findings(tmp_path):
    async with opened(write_runs(tmp_path / "results.json", tau_run())) as user:
        assert "d, b or a records a finding here" in user.screen
        await user.burst("G", "d", *"urt", "home", "c")
        await user.sees("enter accept  esc cancel")
        await user.press("enter")
        assert tags() == {"finding[message 3]": ("defect", "curt")}


async def test_a_root_is_moved_to_where_the_run_really_went_wrong(log):
    async with opened(log) as user:
        await user.burst("M", "escape", "g", "enter", "escape")
        assert tags() == {}
        await user.burst("t", "M", "/", *"Which colour", "enter", "enter")
        assert [(tag.label, tag.moved_to) for tag in current_tags(Store())] == [("defect", Place(message=1))]
    async with opened(log) as user:
        assert "moved to message 1" in user.cursor("roots")
        assert user.cursor("timeline") == "agent Which colour would you like? ◆"


async def test_a_warning_is_listed_marks_its_call_and_takes_a_tag(log, tmp_path):
    rule = {"id": "quiet", "each": "get_order_details", "never": True, "severity": "warn", "description": "Ask first."}
    async with opened(
        log, suite=write_suite(tmp_path, json.dumps({"tools": {"allow": ["*"]}, "rules": [rule]}))
    ) as user:
        assert "nothing failed, 1 warning" in user.screen
        assert user.cursor("roots").startswith("! quiet[1]")
        assert user.cursor("timeline").endswith("!")
        assert "The rule: Ask first." in user.pane("detail")
        await user.press("b")
        assert tags() == {"quiet[1]": ("benign", "")}
        assert user.cursor("roots").endswith("● benign")
