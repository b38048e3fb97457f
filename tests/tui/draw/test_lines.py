"""Rows of the screen."""

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tracelens.render.styled import plain, wrap
from tracelens.tui.draw.lines import Row, lay_out

TEXT = st.text("ab \n\t\x1b漢🙂\u0301[", max_size=60)


@given(TEXT, TEXT, st.integers(0, 40))
def test_a_row_is_exactly_as_wide_as_its_pane(left, right, width):
    line = lay_out(Row([(left, "text")], [(right, "text")]), width)
    assert sum(cell_len(text) for text, _ in line) == width


def test_a_joined_emoji_is_drawn_as_its_parts_which_every_terminal_measures_alike():
    family = "👩\N{ZERO WIDTH JOINER}👧 ⚠\N{VARIATION SELECTOR-16}"
    assert plain(lay_out(Row([(family, "text")]), 7)) == "👩👧 ⚠ "
    assert [plain(line) for line in wrap([(family, "text")], 20)] == ["👩👧 ⚠"]
