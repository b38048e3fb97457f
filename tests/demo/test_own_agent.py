"""Serving the stand-in world for a user's own agent."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from command_line import run

from tracelens.demo import workspace
from tracelens.demo.world.server import Services
from tracelens.errors import TracelensError

HERE = Path(__file__).parent
SKILL = ".claude/skills/revenue/SKILL.md"


@pytest.fixture
def programs(tmp_path):
    """A PATH with tracelens on it, and a scripted stand-in for each harness."""
    pytest.importorskip("mcp")
    (folder := tmp_path / "bin").mkdir()
    stand_ins = {name: f'"{HERE / "scripted_harness.py"}" {name}' for name in ("claude", "codex")}
    for name, arguments in (stand_ins | {"tracelens": "-m tracelens"}).items():
        (folder / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" {arguments} "$@"\n')
        (folder / name).chmod(0o755)
    return f"{folder}{os.pathsep}{os.defpath}"


def test_the_shipped_study(tmp_path, programs, monkeypatch):
    with Services() as services:
        workspace.set_up(lab := tmp_path / "lab", services.port, "full")
        planned = run("run", lab / "study.yaml", "--dry-run", "-o", tmp_path / "out").out.splitlines()
        assert (len(planned), len({line.partition(": ")[2] for line in planned[:-1]})) == (241, 12)
        small = yaml.safe_load((lab / "study.yaml").read_text()) | {"trials": 1}
        small["matrix"] |= {"skill": "revenue", "variant": "condensed", "model": "small"}
        (lab / "small.yaml").write_text(yaml.safe_dump(small))
        done = run(
            "run", lab / "small.yaml", "-o", tmp_path / "out", "--json", env=services.script_env | {"PATH": programs}
        )
    assert (done.status, [one["layers"]["state"] for one in done.lines]) == (0, ["pass", "pass"]), done.err


def test_the_commands_in_the_docs(tmp_path, programs):
    page = (HERE.parents[1] / "docs" / "demo.md").read_text(encoding="utf-8")
    demo, serve, *capture = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    (work := tmp_path / "it's a földer").mkdir()
    shell = {"cwd": work, "text": True, "env": os.environ | {"PATH": programs}}

    with subprocess.Popen(["sh", "-c", f"exec {serve}"], stderr=subprocess.PIPE, **shell) as server:
        try:
            assert "Stand-in services at http://127.0.0.1:" in server.stderr.readline()
            done = subprocess.run(["sh", "-ec", demo + "".join(capture)], capture_output=True, timeout=120, **shell)
        finally:
            server.send_signal(signal.SIGTERM)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "48 runs" in done.stdout
    assert sorted(path.name for path in (work / "lab" / "runs").iterdir()) == ["claude-1", "codex-1"]


def test_serving_again_keeps_edited_files_and_the_database(tmp_path):
    workspace.set_up(tmp_path, 1111, "full")
    (tmp_path / SKILL).write_text("mine")
    with workspace.toolbox_of(tmp_path) as tools:
        tools.record_run("revenue", "2026-11-01", "")
        assert workspace.set_up(tmp_path, 2222, "condensed") == [SKILL]
        assert len(tools.run_query("select * from run_log")) == 1
        workspace.reset(tmp_path)
        assert tools.run_query("select * from run_log") == []
    assert (tmp_path / SKILL).read_text() == "mine"
    assert "127.0.0.1:2222" in (tmp_path / "env.sh").read_text()
    condensed = (tmp_path / SKILL.replace(".claude", ".agents")).read_text()
    assert re.match(r"---\nname: revenue\ndescription: .*\n---\n\nApportion TOTAL", condensed)


@pytest.mark.parametrize("use", [lambda folder: workspace.set_up(folder, 1111, "full"), workspace.reset])
def test_someone_elses_folder_is_left_alone(tmp_path, use):
    (tmp_path / "finance.db").write_text("mine")
    with pytest.raises(TracelensError, match="not made by `tracelens demo serve`"):
        use(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_damaged_database_is_named(tmp_path):
    workspace.set_up(tmp_path, 1111, "full")
    (tmp_path / "finance.db").write_text("not a database, though long enough to be taken for one")
    with pytest.raises(TracelensError, match=r"finance\.db: file is not a database"):
        workspace.reset(tmp_path)
