import pytest

from tracelens.trace.effects import effect, may_write
from tracelens.trace.model import Call


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("getUserDetails", {}, "read"),
        ("create_list", {}, "write"),
        ("get_or_create_user", {}, "write"),
        ("book_flight", {}, "write"),
        ("book_search", {}, "read"),
        ("audit_log", {}, "unknown"),
        ("run_query", {"sql": "with old as (delete from t returning *) select * from old"}, "write"),
        ("execute", {"sql": "select * from t where note = 'delete from t'"}, "read"),
        ("search", {"text": "select a nice hotel"}, "read"),
        ("send_message", {"text": "select a seat from the map"}, "write"),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, "read"),
        ("str_replace_editor", {"command": "create", "path": "a.py"}, "write"),
    ],
)
def test_what_a_tool_does_is_guessed_from_its_name_or_its_sql(tool, args, expected):
    assert effect(Call(tool=tool, args=args)) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cd src && git diff 2>&1 | grep -n 'a|b' | head", "read"),
        ("sed -n 1,5p a 2>/dev/null", "read"),
        ("cat a > b", "command"),
        ("ls; rm a", "command"),
        ("echo $(rm a)", "command"),
        ("sed -ni 1p a", "command"),
        ("find . -name a -delete", "command"),
    ],
)
def test_a_command_line_reads_only_if_each_of_its_commands_does(line, expected):
    assert effect(Call(tool="Bash", kind="shell", args={"command": line})) == expected


def test_a_refused_call_wrote_nothing():
    assert may_write(Call(tool="pay", status="error"))
    assert not may_write(Call(tool="pay", status="denied"))
