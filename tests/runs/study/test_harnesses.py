"""Starting Claude Code and Codex. Shell scripts stand in for them here."""

import json
import os
import shlex
import tomllib
from itertools import pairwise
from pathlib import Path

import pytest
from command_line import run
from studies import results, write_study
from support import call, write_log

SERVERS = {"shop": {"command": "serve", "args": ["{{ labels.harness }}"]}, "mail": {"url": "http://127.0.0.1:9/mcp"}}


def study_of(harness, **keys):
    return write_study(None, **{"matrix": {"harness": harness, "model": "m"}, "prompt": "--go", "mcp": SERVERS} | keys)


def command_of(harness, **keys):
    return shlex.split(run("run", study_of(harness, **keys), "--dry-run").out.splitlines()[0])[1:]


def settings_of(command):
    return tomllib.loads("\n".join(value for option, value in pairwise(command) if option == "-c"))


def test_claude_code_is_granted_only_what_is_allowed():
    command = command_of("claude-code", allow=["mcp__shop__get", "Bash(ls:*)"])
    assert json.loads(command[command.index("--mcp-config") + 1])["mcpServers"] == {
        "shop": {"type": "stdio", "command": "serve", "args": ["claude-code"]},
        "mail": {"type": "http", "url": "http://127.0.0.1:9/mcp"},
    }
    assert shlex.join(command[command.index("--allowedTools") :]) == (
        "--allowedTools mcp__shop__get 'Bash(ls:*)' --permission-mode dontAsk "
        "--setting-sources project --model m -- --go"
    )


def test_codex_is_granted_only_what_is_allowed(scratch_home):
    (scratch_home / ".codex").mkdir()
    (scratch_home / ".codex/config.toml").write_text('[mcp_servers.personal]\ncommand = "notes"')
    command = command_of("codex", allow=["mcp__shop__get"])
    servers = settings_of(command)["mcp_servers"]
    assert (servers["shop"]["enabled_tools"], servers["mail"]["enabled_tools"]) == (["get"], [])
    assert servers["personal"] == {"enabled": False}
    assert ("read-only" in command, settings_of(command)["features"]["shell_tool"]) == (True, False)
    command = command_of("codex", allow=["mcp__shop", "mcp__mail__*", "Bash", "Edit"])
    assert "enabled_tools" not in str(command)
    assert ("workspace-write" in command, settings_of(command)["features"]["shell_tool"]) == (True, True)


@pytest.mark.parametrize(
    ("harness", "keys", "said"),
    [
        ("claude", {}, "did you mean 'claude-code'?"),
        ("codex", {"allow": "Bash(ls:*)"}, "cannot hold a tool to a pattern"),
        ("codex", {"allow": "mcp__shp"}, "did you mean 'mcp__shop'?"),
        ("codex", {"mcp": {"shop": {"args": ["x"]}}}, "needs either a `command` or a `url`"),
        ("claude-code", {"skill": "."}, "has no SKILL.md"),
        ("claude-code", {"prompt": None}, "needs a `prompt`"),
    ],
)
def test_what_cannot_be_set_up_is_refused(harness, keys, said):
    done = run("run", study_of(harness, **keys), "--dry-run")
    assert done.status == 2
    assert said in done.err


@pytest.fixture
def claude(tmp_path, monkeypatch):
    """It prints a stream with no calls, and keeps a transcript with one, if it finds the skill."""

    def install(server_status):
        servers = [{"name": name, "status": server_status} for name in SERVERS]
        init = {"type": "system", "subtype": "init", "session_id": "s1", "mcp_servers": servers}
        end = {"type": "result", "subtype": "success", "session_id": "s1", "total_cost_usd": 0.25}
        Path("stream").write_text(f"{json.dumps(init)}\n{json.dumps(end)}\n")
        write_log(Path("s1.jsonl"), call("put"))
        Path("claude").write_text(f"""#!/bin/sh -e
grep -q Refund .claude/skills/refunds/notes/policy.md
mkdir -p ~/.claude/projects/p; cp {tmp_path}/s1.jsonl ~/.claude/projects/p; cat {tmp_path}/stream""")
        Path("claude").chmod(0o755)

    Path("v2/notes").mkdir(parents=True)
    Path("v2/SKILL.md").write_text("---\ndescription: Pays back.\nname: refunds\n---\nRead notes/policy.md.")
    Path("v2/notes/policy.md").write_text("Refund in full.")
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.defpath}")
    return install


def test_the_skill_is_installed_and_the_transcript_is_kept_with_the_streams_cost(claude):
    claude("connected")
    assert run("run", study_of("claude-code", skill="v2/SKILL.md"), "-o", "out").status == 0
    assert results()[0]["usage"]["cost_usd"] == 0.25
    assert sorted(path.name for path in Path("out").glob("runs/*/harness-log/*")) == ["s1.jsonl", "stdout.jsonl"]


def test_a_server_that_does_not_start_is_not_the_agents_fault(claude):
    claude("failed")
    done = run("run", study_of("claude-code", skill="v2"), "-o", "out")
    assert (done.status, results()) == (2, [])
    assert "could not connect to the MCP server 'mail'" in done.err


def test_nor_is_it_with_codex(claude):
    Path("codex").write_text(
        "#!/bin/sh\necho 'Error: required MCP servers failed to initialize: shop: closed' >&2; exit 1"
    )
    Path("codex").chmod(0o755)
    done = run("run", study_of("codex"), "-o", "out")
    assert (done.status, results()) == (2, [])
    assert "could not connect to the MCP server 'shop'" in done.err


def test_a_broken_file_of_servers_is_named_as_the_study_names_it():
    Path("servers.json").write_text('{"mcpServers": ')
    told = run("run", study_of("claude-code", mcp="servers.json"), "--dry-run").err
    assert told.startswith("tracelens: servers.json:1: not JSON")
