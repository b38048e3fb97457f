"""Going through the lists and objects of a value."""

import pytest

from tracelens.jsondata import all_parts, map_members, parsed, path_text


def test_every_part_is_given_with_its_path_in_the_order_written():
    value = {"rows": [{"id": 7}, "ab"], "none": {}}
    assert [(path_text(path), part) for path, part in all_parts(value)] == [
        ("", value),
        ("rows", [{"id": 7}, "ab"]),
        ("rows[0]", {"id": 7}),
        ("rows[0].id", 7),
        ("rows[1]", "ab"),
        ("none", {}),
    ]


@pytest.mark.parametrize(("value", "changed"), [({"a": [1]}, {"a": "[1]"}), ([1, [2]], ["1", "[2]"]), (3, 3)])
def test_only_the_members_of_a_value_are_mapped(value, changed):
    assert map_members(value, str) == changed


@pytest.mark.parametrize(("text", "value"), [("null", None), ("[0]", [0]), ("{", "kept"), ("", "kept")])
def test_a_text_that_is_not_json_gives_the_other_value(text, value):
    assert parsed(text, otherwise="kept") == value


def test_a_name_keeps_its_leading_dot():
    assert path_text((".env", 0)) == ".env[0]"
