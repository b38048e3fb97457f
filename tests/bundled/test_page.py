import json
import re
from pathlib import Path

from command_line import run_in_subprocess
from formats_support import SAMPLES

from tracelens.suite.loading import load_suite

PAGE = (Path(__file__).parents[2] / "docs/bundled-suites.md").read_text()


def test_the_commands_on_the_page_run(tmp_path):
    (tmp_path / "session.jsonl").write_bytes(SAMPLES["calls.jsonl"])
    (tmp_path / "results.json").write_bytes(SAMPLES["tau1.json"])
    commands = re.findall(r"^```sh\ntracelens (.+)$", PAGE, re.MULTILINE)
    layers = [
        json.loads(run_in_subprocess(*command.split(), "--json", cwd=tmp_path).out)["layers"] for command in commands
    ]
    assert [list(found.values()) for found in layers] == [["n/a", "n/a", "pass"], ["pass", "pass", "pass"]]


def test_the_page_lists_every_default_rule():
    assert all(f"| `{rule.id}` |" in PAGE for rule in load_suite("default").rules)
