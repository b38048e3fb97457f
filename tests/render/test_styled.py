"""Styled text and tables."""

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tracelens.render.styled import ansi, plain, to_text, wrap
from tracelens.render.tables import grid, table

TEXT = st.text("ab \n\t\x1b漢🙂\u0301[", max_size=60)


@given(TEXT, TEXT, st.integers(8, 30))
def test_wrapping_fits_and_loses_nothing(one, other, width):
    lines = [plain(line) for line in wrap([(one, "text"), (other, "key")], width)]
    assert max(map(cell_len, lines)) <= width
    assert "".join("".join(lines).split()) == "".join((one + other).replace("\x1b", "␛").split())


def test_a_table_lines_up_wide_characters_and_figures():
    assert table([("name", "runs"), ("漢字", 1200), ("a\nb", 7)], numbers=[1]) == [
        "name   runs",
        "漢字  1,200",
        "a b       7",
    ]


def test_only_prose_wraps_to_fit_a_table_into_its_width():
    row = [[("one two three four five six seven", "text")], [("12,345 of 67,890", "text")]]
    assert to_text(grid([row], width=30, prose=[0])).splitlines() == [
        "one two three four  12,345 of 67,890",
        "five six seven",
    ]


def test_a_role_is_coloured_and_its_text_is_never_markup():
    assert ansi([("[red]x", "bad"), (" y", "text")]) == "\x1b[31m[red]x\x1b[0m y"
