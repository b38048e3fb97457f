"""The table of keys."""

from pathlib import Path

import pytest

from tracelens.tui.browse.open_run import OpenRunPage
from tracelens.tui.browse.patterns import PatternsPage
from tracelens.tui.browse.run_list import RunListPage
from tracelens.tui.browse.side_by_side import SideBySidePage
from tracelens.tui.frame.actions import key_reference
from tracelens.tui.frame.help import HelpPage
from tracelens.tui.frame.shell import Shell


def method(page, action):
    return Shell if action.startswith("app.") else page, f"action_{action.removeprefix('app.')}"


@pytest.mark.parametrize("page", [OpenRunPage, RunListPage, PatternsPage, SideBySidePage, HelpPage])
def test_every_action_exists_and_no_key_is_taken_twice(page):
    actions = [action for topic in page.TOPICS for action in topic.actions]
    assert [action.name for action in actions if not hasattr(*method(page, action.name))] == []
    keys = [key for action in actions for key in action.keys.split() if key != "enter"]
    assert len(keys) == len(set(keys))


def test_the_manual_has_the_current_keys():
    assert key_reference() in (Path(__file__).parents[3] / "docs/app.md").read_text("utf-8")
