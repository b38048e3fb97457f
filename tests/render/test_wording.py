"""Words and figures that the commands and the app share."""

import pytest

from tracelens.analysis.figures import dollars
from tracelens.text import and_more, plural


def test_a_list_that_is_cut_short_says_how_much_is_left_and_how_to_see_it():
    assert and_more(0, "root") == and_more(-3) == []
    assert and_more(1, "root", "--all") == ["… and 1 more root (--all lists them)"]
    assert and_more(1200) == ["… and 1,200 more"]


def test_an_irregular_plural():
    assert [plural(count, "study", "studies") for count in (0, 1, 2)] == ["0 studies", "1 study", "2 studies"]


@pytest.mark.parametrize(
    ("cost", "shown"), [(None, ""), (0, "$0.00"), (0.0004, "$0.0004"), (0.0421, "$0.042"), (1234.5, "$1,234.50")]
)
def test_a_small_cost_keeps_its_digits(cost, shown):
    assert dollars(cost) == shown
