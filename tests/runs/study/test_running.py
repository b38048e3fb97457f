"""tracelens run"""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from command_line import PROGRAM, run
from studies import PUT, eventually, results, trials, write_study

from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.study.execution import prepared
from tracelens.runs.study.record import read_record

GET = PUT.replace("put", "get")
COSTING = """echo '{"calls": [{"tool": "put", "args": {}, "result": 1}], "usage": {"cost_usd": 0.4}}'"""


def is_gone(pid_file):
    try:
        return psutil.Process(int(Path(pid_file).read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_what_it_prints_and_leaves():
    script = f'if [ "$1" = good ]; then {PUT}; else {GET}; fi'
    study = write_study(script, "{{ labels.model }}", matrix={"model": ["good", "bad"]}, trials=2, jobs=1)
    done = run("run", study, "-o", "out", "--junit", "junit.xml", "--markdown", "summary.md")
    assert (done.status, done.err) == (1, "4 trials in out\n")
    assert done.out.startswith("✗ bad_001  ")
    assert [line.split() for line in done.out.splitlines()[-2:]] == [["good", "2", "0", "0"], ["bad", "0", "2", "0"]]
    assert Path("junit.xml").read_text().count("<testsuite ") == 4
    assert "2 failed, 2 passed" in Path("summary.md").read_text()
    again = run("check", "out", "-s", "suite.yaml", "--json").lines
    assert {one["run"]: one["checks"] for one in again} == {one["run"]: one["checks"] for one in results()}
    for suite in ([], ["-s", "suite.yaml"]):
        report = run("report", "out", "--json", *suite)
        assert (report.status, report.lines[0]["runs"]) == (0, 4)


def test_each_trial_has_its_own_database_and_is_held_to_the_truth_from_before_it():
    Path("data").mkdir()
    sqlite3.connect("real.db").executescript("create table t as select 1 as n union select 2").close()
    Path("data/shop.db").symlink_to("../real.db")
    Path("truth.py").write_text(
        "def compute(inputs, http, db):\n    return len(db.query('select n from t')) + inputs['k']"
    )
    Path("agent.py").write_text("""import json, sqlite3
with sqlite3.connect("data/shop.db") as db:
    print(json.dumps({"tool": "put", "args": {"n": db.execute("delete from t where n").rowcount + 5}, "result": 1}))""")
    suite = """
truth: truth.py
truth_at: before
steps: [{id: s, call: put, args: {n: "{{ truth }}"}}]
state: [{id: emptied, query: select n from t, rows: []}]"""
    keys = {"files": ["data", "agent.py"], "db": "sqlite:///data/shop.db", "tasks": [{"inputs": {"k": 5}}]}
    study = write_study(suite=suite, command=[sys.executable, "-S", "agent.py"], trials=3, **keys)
    assert run("run", study, "-o", "out").status == 0
    assert [one["layers"]["state"] for one in results()] == ["pass"] * 3
    assert len(sqlite3.connect("real.db").execute("select n from t").fetchall()) == 2


def test_trials_that_share_a_database_take_turns(tmp_path):
    script = f"mkdir {tmp_path}/busy || exit 1; sleep 0.05; rmdir {tmp_path}/busy; {PUT}"
    assert run("run", write_study(script, trials=4, db=f"{tmp_path}/shared.db"), "-o", "out").status == 0


def test_other_trials_run_side_by_side(tmp_path):
    script = f"touch {tmp_path}/$1; until [ -e {tmp_path}/1 -a -e {tmp_path}/2 ]; do sleep 0.01; done; {PUT}"
    assert run("run", write_study(script, "{{ trial }}", trials=2, db="own.db", timeout=20), "-o", "out").status == 0


def test_a_timeout_fails_the_trial_and_ends_all_that_it_started(tmp_path):
    apart = f"import os, time; os.setsid(); open('{tmp_path}/apart', 'w').write(str(os.getpid())); time.sleep(99)"
    daemon = f'({sys.executable} -S -c "{apart.replace("/apart", "/daemon")}" &)'
    script = f"{PUT}; echo waiting >&2; {daemon}; sleep 99 & echo $! > {tmp_path}/pid; "
    script += f'{sys.executable} -S -c "{apart}"; true'
    assert run("run", write_study(script, timeout=1), "-o", "out").status == 1
    (result,) = results()
    assert (result["roots"], result["duration"] >= 1) == (["run.completion"], True)
    assert "timeout of 1 s" in json.dumps(result)
    assert Path("out/runs/trial_001/stderr.txt").read_text() == "waiting\n"
    eventually(lambda: all(map(is_gone, ["pid", "apart", "daemon"])))


def test_a_crash_is_a_failed_trial_whose_stderr_holds_no_credential(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "madeUpToken12345")
    assert run("run", write_study("echo refused $SHOP_TOKEN >&2; exit 3", trials=2), "-o", "out").status == 1
    assert [one["roots"] for one in results()] == [["run.completion"]] * 2
    kept = Path("out/runs/trial_002/stderr.txt").read_text()
    assert "refused" in kept
    assert "sh exited with status 3: refused" in json.dumps(results())
    assert not any("madeUp" in path.read_text() for path in Path("out").rglob("*.*"))


@pytest.mark.parametrize(
    ("keys", "said", "kept"),
    [
        (
            {"setup": ["sh", "-c", "echo no seed >&2; [ {{ trial }} = 1 ]"]},
            "setup of trial_002 failed: sh exited with status 1: no seed",
            1,
        ),
        ({"command": ["no-such-agent"]}, "no-such-agent: could not be started", 0),
        ({"command": ["echo", "hello"]}, "3 trials in a row could not be checked", 3),
        ({"suite": "truth: truth.py\nsteps: [{id: s, call: put}]"}, "the trial was not started", 0),
    ],
)
def test_a_fault_of_the_study_stops_it_and_is_no_verdict(keys, said, kept):
    Path("truth.py").write_text("def compute(inputs, http):\n    raise KeyError('SERVICE_URL')")
    done = run("run", write_study(trials=9, jobs=1, **keys), "-o", "out")
    assert (done.status, len(trials())) == (2, kept)
    assert said in done.err
    assert all(one["verdict"] == "pass" for one in results())


def test_a_log_may_be_a_file_in_the_trials_folder():
    study = write_study(
        f"echo chatter; {PUT} > $NAME", log="log-{{ trial }}.jsonl", env={"NAME": "log-{{ trial }}.jsonl"}
    )
    assert run("run", study, "-o", "out").status == 0
    assert os.listdir("out/runs/trial_001/harness-log") == ["log-1.jsonl"]  # noqa: PTH208


def test_a_study_cut_short_by_its_cost_never_passes_and_can_go_on():
    done = run("run", write_study(COSTING, trials=5, jobs=1, max_cost=1), "-o", "out")
    assert (done.status, len(trials())) == (2, 3)
    assert "only 3 of the study's 5 trials have run (the cost reached max_cost, $1, which" in done.err
    after = [["check", "out", "-s", "suite.yaml"], ["report", "out"], ["report", "out/results.jsonl"]]
    assert [run(*args).status for args in after] == [2, 2, 2]
    assert (run("run", "study.yaml", "-o", "out").status, len(trials())) == (2, 3)
    assert run("run", write_study(COSTING, trials=6, max_cost=9), "-o", "out").status == 0
    assert [run(*args).status for args in after] == [0, 0, 0]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_study_loses_no_finished_trial_and_goes_on(tmp_path, number):
    hang = f"cd {tmp_path}; if [ $1 = 3 -a ! -e pid ]; then echo $$ > p; mv p pid; sleep 99; fi"
    study = write_study(f"echo $1 >> {tmp_path}/started; {hang}; {PUT}", "{{ trial }}", trials=4, jobs=1)
    with subprocess.Popen(
        [*PROGRAM, "run", study], stderr=subprocess.DEVNULL, env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as process:
        eventually(Path("pid").exists)
        assert "another `tracelens run`" in run("run", study).err
        process.send_signal(number)
    assert process.returncode == (130 if number == signal.SIGTERM else -number)
    eventually(lambda: is_gone("pid"))
    (folder,) = Path("studies").iterdir()
    assert "only 2 of the study's 4 trials" in run("check", folder, "-s", "suite.yaml").err
    assert run("run", study).status == 0
    assert Path("started").read_text().split() == list("12334")
    assert (len(trials(folder)), len(results(folder)), run("report", folder).status) == (4, 4, 0)


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("study.yaml", "echo", "printf", "the study changed"),
        ("suite.yaml", "put", "get", "the suite suite.yaml changed"),
        ("lib/prompt.txt", "one", "two", "the file lib changed"),
        ("study.yaml", '"trials": 2', '"trials": 1', "cannot be lowered"),
    ],
)
def test_a_change_is_never_mixed_into_an_old_folder(file, old, new, said):
    Path("lib").mkdir()
    Path("lib/prompt.txt").write_text("one")
    run("run", write_study(files=["lib"], trials=2), "-o", "out")
    before = results()
    Path(file).write_text(Path(file).read_text().replace(old, new))
    done = run("run", "study.yaml", "-o", "out")
    assert (done.status, results()) == (2, before)
    assert said in done.err


def test_a_study_may_copy_the_folder_that_holds_its_own_results():
    study = write_study(f"[ ! -e studies/*/runs ] && [ -e suite.yaml ] && {PUT}", files=["."])
    assert [run("run", study).status for _ in range(2)] == [0, 0]
    first, second = sorted(Path("studies").iterdir())
    assert second.name == f"{first.name}-2"


def test_someone_elses_folder_is_left_alone():
    Path("out").mkdir()
    Path("out/results.jsonl").write_text("mine")
    assert run("run", write_study(), "-o", "out").status == 2
    assert Path("out/results.jsonl").read_text() == "mine"


def test_the_record_holds_the_commit():
    study = write_study()
    for args in (["init"], ["add", "."], ["-c", "user.name=A", "-c", "user.email=a@b.test", "commit", "-m", "First"]):
        subprocess.run(["git", *args], check=True, capture_output=True)
    run("run", study, "-o", "out")
    record = read_record(Path("out"))
    assert (record.commit.subject, record.commit.dirty, len(record.commit.id)) == ("First", False, 40)
    assert (list(record.digests), record.ended_at >= record.started_at) == (["study", "suite suite.yaml"], True)


def test_it_can_be_told_to_stop_after_any_trial():
    with prepared(Path(write_study(trials=9, jobs=1)), Path("out"), Checker(CheckOptions())) as execution:
        for finished in execution.run():
            if finished.trial.number == 2:
                execution.stop("enough")
    assert (len(trials()), read_record(Path("out")).stopped) == (2, "enough")


def test_against_an_older_study_only_a_regression_fails():
    flaky = f'if [ $1 -gt "$(cat good)" ]; then {GET}; else {PUT}; fi'
    study = write_study(flaky, "{{ trial }}", trials=30, files=["good"])
    statuses = []
    for name, good in (("old", 28), ("same", 28), ("worse", 10)):
        Path("good").write_text(str(good))
        statuses.append(run("run", study, "-o", name, *["--against", "old"] * (name != "old")).status)
    assert statuses == [1, 0, 1]
    assert run("run", study, "-o", "plain", "--against", "old/runs").status == 1
    assert run("run", study, "-o", "never", "--against", "odl").status == 2
    assert not Path("never").exists()


def test_a_log_may_come_from_an_opentelemetry_exporter():
    Path("agent.py").write_text("""import json, os, sys, urllib.request
said = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": sys.argv[1],
        "gen_ai.tool.call.arguments": "{}", "gen_ai.tool.call.result": "ok"}
span = {"traceId": "a" * 32, "spanId": "b" * 16, "name": "execute_tool", "startTimeUnixNano": "1000000000",
        "endTimeUnixNano": "2000000000",
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in said.items()]}
body = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).encode()
address = os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"]
urllib.request.urlopen(urllib.request.Request(address, body, {"Content-Type": "application/json"}))""")
    command = [sys.executable, "agent.py", "{{ labels.tool }}"]
    run("run", write_study(command=command, files="agent.py", log="otlp", matrix={"tool": ["put", "get"]}), "-o", "out")
    assert {one["labels"]["tool"]: one["verdict"] for one in results()} == {"put": "pass", "get": "fail"}
