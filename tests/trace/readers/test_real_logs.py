"""Logs that the harnesses themselves wrote. They are other people's, and are not kept in this repository."""

import json
import shutil
from collections import Counter

import pytest
from support import suite_of
from trace_support import read, substance, tokens

from tracelens.engine.engine import evaluate
from tracelens.evidence.model import Evidence

FORMATS = ("claude-code", "codex", "anthropic-messages", "openai-responses")
# The published counts cover one file's own items. These are what the whole run comes to.
WHOLE_RUNS = {
    "claude-code-stream/handmade-denial.jsonl": {"input_tokens": 130 + 40, "output_tokens": 76 + 12},
    "codex-rollout/handmade-mcp-local-shell.jsonl": {
        "by_tool": {"mcp__linear__create_issue": 1, "local_shell": 1, "web_search": 1}
    },
    "codex-rollout/v0.123-subagents/rollout-subagents.jsonl": {
        "by_tool": {"close_agent": 2, "spawn_agent": 4, "wait_agent": 2, "exec_command": 1},
        "input_tokens": 116990,
        "output_tokens": 1201,
    },
    "codex-rollout/v0.147-paginated-code-mode.jsonl": {
        "by_tool": {"exec": 2, "exec_command": 2},
        "errored": 2,
        "without_result": 2,
    },
}
SUITE = """
name: ledger
tools: {allow: [export_all, Write]}
steps:
  - {id: apps, call: ledger/list_apps}
  - id: usage
    for_each: [app-1, app-2]
    key: "{{ item }}"
    call: get_usage
    where: {app: "{{ item }}"}
    args: {start: 2026-11-01}
    needs: [apps]
  - {id: look, call: shell, args: {command: ls no-such-folder}, exact: true}
  - {id: stage, call: write_rows, args: {table: staging}, needs: [usage]}
  - {id: readback, call: read_rows, where: {table: staging}, needs: [stage]}
  - {id: shares, call: read_rows, where: {table: shares}, count: {min: 0}}
rules:
  - {id: share, each: read_rows, expect: "{{ call.result[0].share == 0.3333 }}"}
  - {id: answered, layer: outcome, expect: "{{ answer == 'Done.' }}"}
"""


def counts(trace):
    statuses = Counter(call.status for call in trace.calls)
    return {
        "by_tool": Counter(f"mcp__{call.server}__{call.tool}" if call.server else call.tool for call in trace.calls),
        "errored": statuses["error"] + statuses["denied"],
        "without_result": statuses["pending"],
        "input_tokens": trace.usage.input_tokens,
        "output_tokens": trace.usage.output_tokens,
    }


def test_public_logs_give_their_counts(outside_data):
    folder = outside_data / "logs/public"
    samples = json.loads((folder / "expected.json").read_text())["samples"]
    names = [name for name in samples if name.startswith(FORMATS)]
    assert len(names) > 60
    for name in names:
        expected = samples[name].get("with_subagent_files", samples[name]) | WHOLE_RUNS.get(name, {})
        found = counts(read(folder / name))
        assert found == {field: expected[field] for field in found}, name


def test_recorded_runs_give_their_counts(outside_data):
    folder = outside_data / "logs/recorded"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        trace = read(folder / name)
        ledger = [call for call in trace.calls if call.server == "ledger"]
        assert Counter(call.tool for call in ledger) == expected["ledger_calls"], name
        assert sum(call.status != "ok" for call in ledger) == expected["ledger_failed"], name
        assert tokens(trace) == (expected["input_tokens"], expected["output_tokens"]), name
        assert bool(trace.gaps) == (name == "codex-subagent/stream.jsonl"), name


def stream_and_transcript(outside_data, run):
    folder = outside_data / "logs/recorded" / run
    return folder / "stream.jsonl", min(folder.glob("transcript/*.jsonl"))


def verdicts(log):
    checks = evaluate(read(log), suite_of(SUITE), Evidence()).checks
    return Counter((check.id.partition("[")[0] if check.kind == "rule" else check.id, check.status) for check in checks)


@pytest.mark.parametrize("run", ["claude-code", "codex-code-mode", "codex-direct"])
def test_one_suite_gives_the_same_verdicts_on_a_stream_and_its_transcript(outside_data, run):
    of_stream, of_transcript = map(verdicts, stream_and_transcript(outside_data, run))
    assert of_stream == of_transcript
    assert {id for id, status in of_stream if status in ("fail", "undecided")} == {"usage.scope", "look.execution"}


def test_what_a_stream_does_not_show_of_a_subagent_is_undecided(outside_data):
    of_stream, of_transcript = map(verdicts, stream_and_transcript(outside_data, "codex-subagent"))
    assert of_transcript["stage.presence", "pass"] == of_stream["stage.presence", "undecided"] == 1
    assert not any(status == "fail" for _, status in of_stream)


@pytest.mark.parametrize("run", ["claude-code", "codex-subagent"])
def test_a_renamed_log_with_its_side_files_reads_the_same(outside_data, tmp_path, run):
    trace = read(log := stream_and_transcript(outside_data, run)[1])
    for name in trace.side_files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(log.parent / name, tmp_path / name)
    assert substance(read(tmp_path / "renamed.jsonl", log.read_bytes())) == substance(trace)
