"""Which files in a folder may be logs, though no reader takes them."""

import pytest

from tracelens.trace.logs.triage import may_be_a_log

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
    "credit.log": "Credit balance is too low\n",
    "gateway.json": '{"message": "Unauthorized", "statusCode": 401}',
    "cut-after-a-brace.json": '{"meta": {"note": "}"}, "usage": {"in": 1}',
    "steps.json": '{"steps": [{"name": "drop", "input": {"t": "a"}, "output": "ok"}]}',
    "more.zip": "PK\x03\x04runs/1.jsonl",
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
    "package.json": '{"name": "x", "author": "Ana", "scripts": {"test": "x"},}',
    "settings.json": '{"role": "admin", "history": true, "params": {"seed": 1}}',
    "metrics.json": '{"tool_calls": 12, "tool_use_rate": 0.5, "messages": 30, "action": true}',
    "TODO": "Two runs failed.\n",
    "pictures.zip": "PK\x03\x04a.png",
}


@pytest.mark.parametrize("name", [*MAY_BE, *PLAINLY_NOT])
def test_only_what_plainly_is_no_log_can_be_passed_over(tmp_path, name):
    (tmp_path / name).write_text((MAY_BE | PLAINLY_NOT)[name])
    assert may_be_a_log(tmp_path / name) == (name in MAY_BE)


@pytest.mark.parametrize("text", ["", "Bitte zuerst anmelden\n"])
@pytest.mark.parametrize("suffix", [".txt", ""])
def test_a_short_file_in_a_series_of_logs_may_be_one(tmp_path, suffix, text):
    (tmp_path / f"trial-1{suffix}").write_text('{"tool": "get", "args": {}, "result": 1}\n')
    for name in ("trial-2", "seed-2"):
        (tmp_path / f"{name}{suffix}").write_text(text)
    assert may_be_a_log(tmp_path / f"trial-2{suffix}")
    assert not may_be_a_log(tmp_path / f"seed-2{suffix}")
