"""Which files in a folder may be logs, though no reader takes them."""

import pytest

from tracelens.trace.triage import may_be_a_log

MAY_BE = {
    "empty.jsonl": "",
    "empty.json": "[]\n",
    "empty.log": "",
    "complaint.json": "Please run /login\n",
    "complaint.txt": "Error: Invalid API key\n",
    "refused.json": '{"error": {"code": 401}}',
    "cut.json": '{"items": [{"n": "bo',
    "unknown.json": '{"turns": [{"tool_name": "drop"}]}',
    "react.txt": "Thought: drop it\nAction: drop\nAction Input: a\n",
    "run.2026-01-02": '{"events": []}',
}
PLAINLY_NOT = {
    "config.json": '{"temperature": 0, "error": null}',
    "tsconfig.json": '// settings\n{"strict": true}',
    "README.md": "Error: this is how it fails.\n",
    "notes.txt": "Monday's runs.\n",
    "stderr.log": "error: a warning\n",
    "agent.py": "messages = [{'role': 'user'}]",
    "suite.yaml": "steps: [{id: a, call: b}]",
    "tags.jsonl": '{"tracelens_tags": 1}\n',
    "__init__": "",
}


@pytest.mark.parametrize("name", [*MAY_BE, *PLAINLY_NOT])
def test_only_what_plainly_is_no_log_can_be_passed_over(tmp_path, name):
    (tmp_path / name).write_text((MAY_BE | PLAINLY_NOT)[name])
    assert may_be_a_log(tmp_path / name) == (name in MAY_BE)
