"""The commands, code and figures in docs/ci.md and docs/reports.md."""

import glob
import os
import re
import runpy
import shlex
import shutil
from pathlib import Path

import msgspec
import pytest
import yaml
from command_line import run
from ledger_runs import write_run, write_runs
from studies import PUT, write_study

from tracelens.results.jsonform import ResultFields

CI, REPORTS = ((Path(__file__).parents[2] / "docs" / name).read_text() for name in ("ci.md", "reports.md"))
MANUAL, EXAMPLE = REPORTS.split("## A worked example")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def shell(line):
    command, _, target = os.path.expandvars(line).partition(" > ")
    program, *args = (name for word in shlex.split(command) for name in sorted(glob.glob(word)) or [word])  # noqa: PTH207
    done = run(*args)
    assert program == "tracelens"
    assert done.status != 2, done.err
    if target:
        Path(target).write_text(done.out)
    return done


@pytest.fixture
def project(suite, tmp_path):
    for harness in ("claude-code", "codex"):
        for variant in ("full", "condensed"):
            labels = {"harness": harness, "variant": variant}
            write_runs(tmp_path / "baseline" / harness, (4,), labels=labels)
            write_runs(tmp_path / "runs" / harness, (3, "skip"), (1,), labels=labels)


@pytest.mark.parametrize("block", blocks(CI + MANUAL, "sh"))
def test_commands(project, block):
    assert "readback.presence" in [shell(line) for line in block.splitlines()][-1].out


def test_the_output_shown(suite, tmp_path):
    write_run(tmp_path / "runs/001.json", "month", "skip", "total", "retry", text="timed out", run="runs/001.json")
    assert [shell(blocks(CI, "sh")[0]).out] == blocks(CI, "text")


def test_the_workflow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary")
    *_, study, upload = yaml.safe_load(blocks(CI, "yaml")[0])["jobs"]["process"]["steps"]
    command, baseline, option = re.fullmatch(
        r"(.*)\$\{\{ hashFiles\('(.*)'\) && '(.*)' \|\| '' }}", study["run"]
    ).groups()

    def job(name, agent, **keys):
        write_study(agent, trials=20, **keys)
        status = shell(command + option * Path(baseline).exists()).status
        for path in upload["with"]["path"].split():
            os.renames(path, f"artifacts/{name}/{path}")
        shutil.rmtree("study")
        return status

    assert job("first", PUT) == 0
    shutil.copy("artifacts/first/study/results.jsonl", baseline)
    assert (job("same", PUT), job("worse", PUT.replace("put", "get"))) == (0, 1)
    assert "The regression was certain" in Path("summary").read_text()
    assert job("edited", PUT, suite="steps: [{id: renamed, call: put}]") == 3
    assert "s.presence came in with #3" in run("history", "artifacts").out


def test_the_python_example(suite, tmp_path):
    write_run(tmp_path / "good.json")
    write_run(tmp_path / "skipped.json", "skip")
    (tmp_path / "example.py").write_text(blocks(CI, "python")[0])
    tests = [value for name, value in runpy.run_path("example.py").items() if name.startswith("test_")]
    assert [test() for test in tests] == [None, None]


def test_every_saved_field_is_described():
    assert [field.name for field in msgspec.structs.fields(ResultFields) if f"`{field.name}`" not in CI] == []


def test_the_worked_example(suite, outside_data, monkeypatch):
    """Each figure in a row of its tables stands, in that order, in the row of that name that the commands print."""
    monkeypatch.setenv("TAU", str(outside_data / "tau"))
    printed = "\n".join(shell(line).out for block in blocks(EXAMPLE, "sh") for line in block.splitlines())
    printed = re.sub(r"\*\*|\\", "", printed)
    rows = [line.strip("| ").split(" | ") for line in EXAMPLE.splitlines() if re.match(r"\| .*\d of \d", line)]
    assert len(rows) > 5
    for row in rows:
        pieces = [piece for cell in row for piece in cell.split(", ")]
        assert re.search(".*".join(map(re.escape, pieces)), printed), row
