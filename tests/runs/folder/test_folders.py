"""Finding runs in a folder, and opening a stranger's."""

import json
import os
import shutil
import socket
import subprocess

import pytest
from evidence_support import write_run_folder, write_suite
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import call, suite_of, write_log

from tracelens.engine.engine import evaluate
from tracelens.errors import TracelensError
from tracelens.evidence.model import QueryResult, Snapshot, Truth
from tracelens.evidence.state.queries import query_digest
from tracelens.evidence.timing import truth_age
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.folder.layout import MANIFEST
from tracelens.runs.gather import EvidenceOptions, Gatherer
from tracelens.runs.sources import Source, find_sources, load_runs
from tracelens.suite.loading import bundled_suites, load_suite


@pytest.fixture
def folder(tmp_path, log):
    state = Snapshot([QueryResult("q", "select n", query_digest("select n", {}), [{"n": 1.5}])], 9.0, "books.db")
    target = tmp_path / "runs" / "theirs"
    write_run_folder(target, log, load_suite("default"), truth=Truth(1.5, 9.0), state=state)
    return target


def rewrite(folder, **fields):
    path = folder / MANIFEST
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def found(*paths):
    return [run.path for source in find_sources(paths) for run in load_runs(source)]


def test_only_runs_are_found(folder, log, tmp_path):
    top = folder.parent
    for name in ("b/deep", ".hidden", "node_modules", "a"):
        (top / name).mkdir(parents=True)
        shutil.copy(log, top / name)
    shutil.copy(log, top / "._run.jsonl")
    for name, content in {"notes.md": b"# x", "a.png": b"\x89PNG\0", "truth.json": b'{"a": 1}'}.items():
        (top / name).write_bytes(content)
    (top / "link.jsonl").symlink_to(top / "a" / log.name)
    (top / "loop").symlink_to(top)
    assert found(top) == [top / "a" / log.name, top / "b/deep" / log.name, folder]
    assert found(top / ".hidden", top / "link.jsonl", folder / MANIFEST) == [
        top / ".hidden" / log.name,
        top / "link.jsonl",
        folder,
    ]
    for name, said in {"notes.md": "not a log", "gone": "No such file"}.items():
        with pytest.raises(TracelensError, match=said):
            found(top / name)


def test_a_subagents_file_is_no_second_run(tmp_path):
    def line(kind, content, **more):
        record = {"type": kind, "uuid": str(content), "parentUuid": None, "sessionId": "s", **more}
        return json.dumps(record | {"message": {"id": str(content), "role": kind, "content": content}}) + "\n"

    def use(id, name):
        return [{"type": "tool_use", "id": id, "name": name, "input": {}}]

    answer = line(
        "user", [{"type": "tool_result", "tool_use_id": "1", "content": "ok"}], toolUseResult={"agentId": "x"}
    )
    (tmp_path / "s.jsonl").write_text(line("assistant", use("1", "Agent")) + answer)
    (tmp_path / "s/subagents").mkdir(parents=True)
    (tmp_path / "s/subagents/agent-x.jsonl").write_text(
        line("assistant", use("2", "Read"), isSidechain=True, agentId="x")
    )
    assert found(tmp_path) == [tmp_path / "s.jsonl"]
    (tmp_path / "s/subagents/link").symlink_to(tmp_path / "s.jsonl")
    target = tmp_path / "run"
    write_run_folder(
        target,
        tmp_path / "s.jsonl",
        load_suite("default"),
    )
    assert [call.tool for call in load_runs(Source(target))[0].trace.calls] == ["Agent", "Read"]
    assert not list(target.rglob("link"))


def test_labels_come_from_the_log(folder, log):
    for path in (folder, log):
        (run,) = load_runs(Source(path))
        assert run.labels == {"harness": "claude-code", "model": "scripted"}


@pytest.mark.parametrize("name", ["evil", "./evil", "{}/evil", "{}/evil/suite.yaml", "default/../evil", ""])
def test_a_folder_can_name_only_a_bundled_suite(cli, folder, monkeypatch, name):
    monkeypatch.chdir(folder)
    write_suite(folder / "evil", "truth: truth.py", "open('ran', 'w')")
    rewrite(folder, suite=name.format(folder), bundled=True, truth=None)
    done = cli("check", folder)
    assert done.status == 2 and "not bundled" in done.err
    assert not (folder / "ran").exists()


def test_checking_a_folder_starts_no_script_and_contacts_nothing(folder, monkeypatch):
    def forbidden(*_, **__):
        pytest.fail("a process or a socket was opened")

    monkeypatch.setattr(subprocess.Popen, "__init__", forbidden)
    monkeypatch.setattr(socket, "socket", forbidden)
    examples = {"date": "2026-11-01", "json": [], "boolean": True}
    scripted = [suite for suite in map(load_suite, bundled_suites()) if suite.truth_script]
    assert scripted
    state = {"database": "postgresql://theirs.invalid/x", "taken_at": "2026-11-01T00:00:00Z", "queries": []}
    for suite in scripted:
        inputs = {name: examples.get(kind, 1) for name, kind in suite.inputs.items()}
        rewrite(folder, suite=suite.name, inputs=inputs, truth=None, state=state)
        evaluation = Checker(CheckOptions()).check(load_runs(Source(folder))[0])
        assert evaluation.suite.name == suite.name and "no script is run" in evaluation.evidence.truth.reason


@pytest.mark.parametrize("name", ["../../../run.jsonl", "{}", "..", "", "a\0b", "x" * 5000], ids=lambda n: repr(n[:20]))
def test_the_log_is_never_outside_the_folder(folder, log, name):
    rewrite(folder, log=name.format(log))
    with pytest.raises(TracelensError, match=r"must be the name of a file|is missing"):
        load_runs(Source(folder))


@pytest.mark.parametrize("name", [MANIFEST, "harness-log", "harness-log/run.jsonl", "truth.json", "state.json"])
@pytest.mark.parametrize("stand_in", ["link", "pipe"])
def test_no_link_or_pipe_is_opened(folder, tmp_path, name, stand_in):
    outside = (folder / name).rename(tmp_path / "outside")
    if stand_in == "link":
        (folder / name).symlink_to(outside)
    else:
        os.mkfifo(folder / name)
    with pytest.raises(TracelensError, match="link is not followed" if stand_in == "link" else "is missing"):
        (run,) = load_runs(next(find_sources([folder.parent])))
        run.folder.truth(), run.folder.state()


def test_a_newer_folder_asks_for_an_upgrade(folder):
    rewrite(folder, tracelens_run=3)
    with pytest.raises(TracelensError, match="version 3; upgrade"):
        load_runs(Source(folder))


def test_escape_codes_in_a_folder_do_not_reach_the_terminal(cli, folder):
    code = "\x1b]0;x\x07"
    write_log(folder / "harness-log" / "run.jsonl", call("a"))
    harness = {"program": code, "status": 1, "interrupted": False, "ended_at": "2026-11-01T00:00:00Z"}
    for fields in ({"labels": {"model": code}, "harness": harness}, {"suite": code}, {"log": code}):
        rewrite(folder, **fields)
        done = cli("check", folder)
        assert "␛" in done.out + done.err and "\x1b" not in done.out + done.err


ODD = ["null", "[]", "{}", '""', "-1", "1e999", "1.00000000000000001e-999999999", '"0001-01-01T00:00:00"', "9" * 400]


@given(st.sampled_from([MANIFEST, "truth.json", "state.json"]), st.integers(0, 40), st.sampled_from(ODD))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
def test_a_damaged_folder_gives_a_verdict_or_a_clear_error(folder, name, number, value):
    suite = suite_of({"state": [{"id": "q", "query": "select n", "rows": [{"n": "{{ truth }}"}]}]})
    whole = (folder / name).read_text()
    lines = whole.splitlines()
    key, colon, old = lines[number % len(lines)].partition(": ")
    lines[number % len(lines)] = (key + colon if colon else "") + value + "," * old.endswith(",")
    (folder / name).write_text("\n".join(lines))
    try:
        (run,) = load_runs(Source(folder))
        evidence = Gatherer(EvidenceOptions()).gather(run, suite)
        truth_age(evidence)
        status = evaluate(run.trace, suite, evidence).by_id["q"].status
        assert status != "pass" or (evidence.truth, evidence.state) == (1.5, {"q": [{"n": 1.5}]})
    except TracelensError as error:
        assert str(folder) in str(error)
    finally:
        (folder / name).write_text(whole)
