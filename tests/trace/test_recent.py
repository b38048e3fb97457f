import os

from trace_support import ROLLOUT, header, save, sidechain, spawned_by, user

from tracelens.trace.recent import recent_logs


def saved_at(time, path, records):
    os.utime(save(path, records), (time, time))
    return path


def test_sessions_are_listed_newest_first_without_their_side_files(scratch_home):
    project, day = scratch_home / ".claude/projects/-work", scratch_home / ".codex/sessions/2026/09/21"
    asked = [user(0, "<command-name>/clear</command-name>"), user(1, "Close\n\x1b[2Jthe books", cwd="/work")]
    claude = saved_at(10, project / "s1.jsonl", asked)
    codex = saved_at(20, day / "rollout-a.jsonl", [header(cwd="/ledger"), *ROLLOUT[1:]])
    saved_at(30, project / "s1/subagents/agent-x.jsonl", sidechain(user(0, "stage")))
    saved_at(30, project / "agent-y.jsonl", sidechain(user(0, "stage")))
    saved_at(30, project / "broken.jsonl.gz", b"\x1f\x8bbroken data")
    saved_at(30, day / "rollout-b.jsonl", [header(**spawned_by("thread")), *ROLLOUT[1:]])
    saved_at(30, day / "rollout-unused.jsonl", [header()])
    assert [(log.path, log.harness, log.modified, log.project, log.prompt) for log in recent_logs()] == [
        (codex, "codex", 20, "/ledger", "Sum it"),
        (claude, "claude-code", 10, "/work", "Close ␛[2Jthe books"),
    ]
    assert [log.path for log in recent_logs(1)] == [codex]


def test_the_harnesses_own_variables_say_where_they_keep_logs(tmp_path, monkeypatch):
    claude = saved_at(2, tmp_path / "a/projects/p/s1.jsonl", [user(0, "go")])
    codex = saved_at(1, tmp_path / "b/archived_sessions/rollout-a.jsonl", ROLLOUT)
    assert recent_logs() == []
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "a"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "b"))
    assert [log.path for log in recent_logs()] == [claude, codex]
