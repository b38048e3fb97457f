import pytest
from support import call, check, roots

from tracelens.trace.effects import Edit, edits_of
from tracelens.trace.model import Call

CHANGE, LINES = Edit("a.py", "change", "x", "y"), Edit("a.py", "change", "k\nx\n", "k\ny\n")
WRITE, DELETE = Edit("a.py", "write", None, "y\n"), Edit("a.py", "delete")
HUNK = "@@\n k\n-x\n+y\n"
PATCH = f"*** Begin Patch\n*** Update File: a.py\n{HUNK}*** Add File: a.py\n+y\n*** Delete File: a.py\n*** End Patch"


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("Edit", {"file_path": "a.py", "old_string": "x", "new_string": "y"}, [CHANGE]),
        ("MultiEdit", {"file_path": "a.py", "edits": [{"old_string": "x", "new_string": "y"}] * 2}, [CHANGE] * 2),
        ("Write", {"file_path": "a.py", "content": "y\n"}, [WRITE]),
        ("edit", {"filePath": "a.py", "oldString": "x", "newString": "y"}, [CHANGE]),
        ("str_replace_editor", {"command": "str_replace", "path": "a.py", "old_str": "x", "new_str": "y"}, [CHANGE]),
        ("str_replace_editor", {"command": "create", "path": "a.py", "file_text": "y\n"}, [WRITE]),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, []),
        ("apply_patch", {"input": PATCH}, [LINES, WRITE, DELETE]),
        ("apply_patch", {"type": "update_file", "path": "a.py", "diff": HUNK}, [LINES]),
        ("apply_patch", {"changes": {"a.py": {"type": "update", "unified_diff": HUNK}}}, [LINES]),
        ("apply_patch", {"changes": {"a.py": {"add": {"content": "y\n"}}}}, [WRITE]),
        ("file_change", {"changes": [{"path": "a.py", "kind": "delete"}]}, [DELETE]),
        ("Read", {"file_path": "a.py"}, []),
        ("Edit", {"file_path": 7, "edits": "none", "changes": 3}, []),
    ],
)
def test_every_editing_tool_gives_the_same_edits(tool, args, expected):
    assert edits_of(Call(tool=tool, args=args)) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cat > a.py <<'E'\ny\nE", [WRITE]),
        ("echo y | tee a.py > /dev/null", [Edit("a.py", "write")]),
        ("echo y >> a.py", [Edit("a.py", "change", "", "y\n")]),
        ("sed -i '3s/x/y/g' a.py", [CHANGE]),
        ("sed -i '' -e 's|x|y|' a.py", [CHANGE]),
        ("sed 's/x/y/' a.py", []),
        ("python - <<E\nold = 'x'\ns = open('a.py').read()\nopen('a.py', 'w').write(s.replace(old, 'y'))\nE", [CHANGE]),
        ("git rm -f a.py", [DELETE]),
        (f"apply_patch <<'E'\n{PATCH}\nE", [LINES, WRITE, DELETE]),
        (f"git apply <<'E'\n--- a/a.py\n+++ b/a.py\n{HUNK}E", [LINES]),
        ("python - <<E\npath = 'a.py'\nopen(path, 'w').write(open('b.py').read())\nE", [Edit("a.py")]),
    ],
)
def test_a_shell_command_shows_the_files_that_it_changes(line, expected):
    assert edits_of(Call(tool="Bash", kind="shell", args={"command": line})) == expected


def test_one_rule_covers_every_harnesss_editing_tool():
    rule = {"id": "no_secrets", "each": "file_edit", "expect": "{{ '.env' not in call.files }}"}
    edits = [
        call("Write", file_path=".env", content=""),
        call("Edit", file_path="a.py"),
        call("Read", file_path=".env"),
    ]
    assert roots(check({"tools": {"allow": ["*"]}, "rules": [rule]}, *edits)) == ["no_secrets[0]"]
