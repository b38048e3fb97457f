"""The pieces that every screen is made of."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tracelens.render.styled import plain, wrap
from tracelens.suite.compare import ABSENT
from tracelens.tui.browse.open_run import OpenRunPage
from tracelens.tui.browse.patterns import PatternsPage
from tracelens.tui.browse.run_list import RunListPage
from tracelens.tui.browse.side_by_side import SideBySidePage
from tracelens.tui.draw.contrast import contrast
from tracelens.tui.draw.lines import Row, lay_out
from tracelens.tui.draw.tree import Tree
from tracelens.tui.draw.values import value_nodes
from tracelens.tui.frame.actions import key_reference
from tracelens.tui.frame.help import HelpPage
from tracelens.tui.frame.shell import Shell

TEXT = st.text("ab \n\t\x1b漢🙂\u0301[", max_size=60)


@given(TEXT, TEXT, st.integers(0, 40))
def test_a_row_is_exactly_as_wide_as_its_pane(left, right, width):
    line = lay_out(Row([(left, "text")], [(right, "text")]), width)
    assert sum(cell_len(text) for text, _ in line) == width


@given(TEXT, TEXT, st.integers(8, 30))
def test_wrapping_fits_and_loses_nothing(one, other, width):
    lines = [plain(line) for line in wrap([(one, "text"), (other, "key")], width)]
    assert max(map(cell_len, lines)) <= width
    assert "".join("".join(lines).split()) == "".join((one + other).replace("\x1b", "␛").split())


@pytest.mark.parametrize(
    ("expected", "actual", "highlighted"),
    [
        ("select a from staging", "select a from draft", ["staging", "draft"]),
        ({"a": 1, "b": {"c": [1, 2]}}, {"a": 1, "b": {"c": [1, "2"]}}, ["2", '"2"']),
        ([1, 2, 3], [3, 1], ["[", "2", "]"]),
        (ABSENT, None, ["null"]),
        ("x " * 50_000 + "a" + " y" * 50_000, "x " * 50_000 + "b" + " y" * 50_000, ["a", "b"]),
    ],
    ids=range(5),
)
def test_only_what_differs_is_highlighted(expected, actual, highlighted):
    nodes = contrast(expected, actual, 60)
    assert [text for node in nodes for text, role in node.line if role.endswith("_wash") and text] == highlighted
    assert len(nodes) < 12


def test_a_large_value_starts_small_and_unfolds_in_full():
    rows = [{"n": n, "note": "x" * 80} for n in range(5000)]
    tree = Tree(value_nodes({"rows": rows}, 60, wrong=[("rows", 4321, "n")]))
    assert len(tree.rows) < 500
    assert [plain(row.line) for row in tree.rows if any(role == "bad_wash" for _, role in row.line)] == ["n: 4321"]

    text = "\n".join(f"line {n}" for n in range(20_000))
    tree = Tree(value_nodes(text, 60))
    tree.fold_all([(node, True) for node in tree.top])
    assert [plain(row.line) for row in tree.rows if not row.folds] == text.split("\n")


def test_sql_is_highlighted_and_prose_is_not():
    def roles(text):
        return {part: role for node in value_nodes(text, 80) for part, role in node.line}

    assert roles("select n from t where a = 'x'").items() >= {"select": "accent", "'x'": "string"}.items()
    assert roles("selected nothing") == {"selected nothing": "text"}


def method(page, action):
    return Shell if action.startswith("app.") else page, f"action_{action.removeprefix('app.')}"


@pytest.mark.parametrize("page", [OpenRunPage, RunListPage, PatternsPage, SideBySidePage, HelpPage])
def test_every_action_exists_and_no_key_is_taken_twice(page):
    actions = [action for topic in page.TOPICS for action in topic.actions]
    assert [action.name for action in actions if not hasattr(*method(page, action.name))] == []
    keys = [key for action in actions for key in action.keys.split() if key != "enter"]
    assert len(keys) == len(set(keys))


def test_the_manual_has_the_current_keys():
    assert key_reference() in (Path(__file__).parents[2] / "docs/app.md").read_text("utf-8")


def test_a_joined_emoji_is_drawn_as_its_parts_which_every_terminal_measures_alike():
    family = "👩\N{ZERO WIDTH JOINER}👧 ⚠\N{VARIATION SELECTOR-16}"
    assert plain(lay_out(Row([(family, "text")]), 7)) == "👩👧 ⚠ "
    assert [plain(line) for line in wrap([(family, "text")], 20)] == ["👩👧 ⚠"]
