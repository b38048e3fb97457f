import pytest
from authoring_support import good
from support import call

from tracelens.authoring.effects import effect


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        (call("getUserDetails"), "read"),
        (call("create_list"), "write"),
        (call("book_flight"), "write"),
        (call("book_search"), "read"),
        (call("audit_log"), "unknown"),
        (call("run_query", sql="with old as (delete from t returning *) select * from old"), "write"),
        (call("execute", sql="select * from t"), "read"),
        (call("search", text="select a nice hotel"), "read"),
        (call("Bash", command="cd src && git diff 2>&1 | grep -n 'a|b' | head"), "read"),
        (call("Bash", command="cat a > b"), "command"),
        (call("Bash", command="ls; rm a"), "command"),
        (call("Bash", command="find . -name a -delete"), "command"),
    ],
)
def test_what_a_call_does_is_guessed_from_its_name_its_sql_or_its_command(made, expected):
    assert effect(good(made).trace.calls[0]) == expected
