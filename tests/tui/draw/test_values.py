"""Values as rows, and one against another."""

import pytest

from tracelens.render.styled import plain
from tracelens.suite.compare import ABSENT
from tracelens.tui.draw.blocks import rows_of
from tracelens.tui.draw.contrast import contrast
from tracelens.tui.draw.tree import Tree
from tracelens.tui.draw.values import in_full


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
    nodes = rows_of(contrast(expected, actual), 60)
    assert [text for node in nodes for text, role in node.line if role.endswith("_wash") and text] == highlighted
    assert len(nodes) < 12


def test_a_large_value_starts_small_and_unfolds_in_full():
    rows = [{"n": n, "note": "x" * 80} for n in range(5000)]
    tree = Tree(rows_of(in_full({"rows": rows}, wrong=[("rows", 4321, "n")]), 60))
    assert len(tree.rows) < 500
    assert [plain(row.line) for row in tree.rows if any(role == "bad_wash" for _, role in row.line)] == ["n: 4321"]

    text = "\n".join(f"line {n}" for n in range(20_000))
    tree = Tree(rows_of(in_full(text), 60))
    tree.fold_all([(node, True) for node in tree.top])
    assert [plain(row.line) for row in tree.rows if not row.folds] == text.split("\n")


def test_sql_is_highlighted_and_prose_is_not():
    def roles(text):
        return {part: role for node in rows_of(in_full(text), 80) for part, role in node.line}

    assert roles("select n from t where a = 'x'").items() >= {"select": "accent", "'x'": "string"}.items()
    assert roles("selected nothing") == {"selected nothing": "text"}
