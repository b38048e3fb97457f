import re
import shlex
from pathlib import Path

import pytest
from review_support import run
from support import suite_of

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["reviewing.md", "judge.md"])
def test_the_examples_run_in_order(page, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (DOCS / page).read_text()
    for suite in re.findall(r"```yaml\n(.*?)```", text, re.DOTALL):
        assert suite_of(suite).steps
    commands = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).splitlines()
    assert len(commands) > 5
    for _, *args in map(shlex.split, commands):
        if args[1:2] != ["work"]:
            run(*args, status=1 if args[0] == "check" else 0)
            continue
        assert "needs a terminal" in run(*args, status=2)
        if args[0] == "audit":  # one decision stands for the work in the app
            run("audit", "decide", args[2], run("audit", "cases", args[2]).splitlines()[1].split()[0], "different")
