"""The table of keys."""

from pathlib import Path

import pytest

from tracelens.tui.app import TracelensApp
from tracelens.tui.browse.open_run import OpenRunPage
from tracelens.tui.browse.patterns import PatternsPage
from tracelens.tui.browse.run_list import RunListPage
from tracelens.tui.browse.side_by_side import SideBySidePage
from tracelens.tui.frame.actions import BETWEEN_RUNS, GENERAL, LISTING, MOVING, RUN, SIDE_BY_SIDE, TAGGING
from tracelens.tui.frame.help import HelpPage
from tracelens.tui.review.audit import AuditPage
from tracelens.tui.review.overview import OverviewPage
from tracelens.tui.review.queue import QueuePage


def method(page, action):
    return TracelensApp if action.startswith("app.") else page, f"action_{action.removeprefix('app.')}"


@pytest.mark.parametrize(
    "page", [OpenRunPage, RunListPage, PatternsPage, SideBySidePage, HelpPage, QueuePage, OverviewPage, AuditPage]
)
def test_every_action_exists_and_no_key_is_taken_twice(page):
    actions = [action for topic in page.TOPICS for action in topic.actions]
    assert [action.name for action in actions if not hasattr(*method(page, action.verb))] == []
    keys = [key for action in actions for key in action.keys.split() if key != "enter"]
    assert len(keys) == len(set(keys))


def test_the_manual_has_the_current_keys():
    rows = ["| | Keys | Action |", "|---|---|---|"]
    for topic in (TAGGING, RUN, BETWEEN_RUNS, LISTING, SIDE_BY_SIDE, MOVING, GENERAL):
        for n, action in enumerate(topic.actions):
            keys = " ".join(f"`{key}`" for key in action.shown_keys)
            rows.append(f"| {'' if n else f'**{topic.title}**'} | {keys} | {action.help} |")
    assert "\n".join(rows) in (Path(__file__).parents[3] / "docs/app.md").read_text("utf-8")
