import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracelens.trace.effects.commands import parse

PIECES = [*"'\"`$()<>|&;\\\n #", "<<E", "E", "sudo", "bash -c", "python -m", "a="]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cd a && CI=1 uv run --with x python3.12 -W error -m pytest -q 2>&1 | tail", ["cd a", "pytest -q", "tail"]),
        ("timeout -k 5 60s sudo -u me /usr/bin/make test", ["make test"]),
        ("bash -lc 'git push --force'", ["git push --force"]),
        ("bash <<'E'\nrm -rf x\nE", ["rm -rf x"]),
        ("cat <<'E' > notes.txt\nrm -rf x\nE\nls", ["cat", "ls"]),
        ("echo 'git push -f; rm x' # rm y", ["echo git push -f; rm x"]),
        ("for f in a b; do rm $f; done", ["rm $f"]),
        ('echo "$(git reset --hard)"', ["echo $(git reset --hard)", "git reset --hard"]),
        ("python script.py -m x", ["python script.py -m x"]),
        ("git push \\\n  --force", ["git push --force"]),
    ],
)
def test_the_commands_of_a_line(line, expected):
    assert [" ".join([command.program, *command.arguments]) for command in parse(line)] == expected


def test_a_command_knows_what_joins_it_and_where_its_output_goes():
    first, second, third = parse("cat <<'E' >> a.py && HUSKY=0 git commit || true\nx = 1\nE")
    assert (first.outputs, first.input) == ((("a.py", True),), "x = 1\n")
    assert (second.joint, second.variables, third.joint) == ("&&", ("HUSKY=0",), "||")


def test_deep_nesting_does_not_hide_a_command():
    assert parse("( " * 3000 + "rm x" + " )" * 3000)[0].program == "rm"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_a_first_command_is_found_whatever_follows_it(pieces):
    assert parse("rm x\n" + "".join(pieces))[0].program == "rm"
