import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from command_line import PROGRAM, run_in_subprocess
from evidence_support import all_text, execute, write_suite

from tracelens.errors import TracelensError
from tracelens.runs.folder.writing import drafting
from tracelens.runs.sources import Source, find_sources, load_runs
from tracelens.trace.export import trace_json

SUITE = """
    name: mine
    inputs: {month: string}
    truth: truth.py
    steps:
      - {id: usage, for_each: "{{ truth.apps }}", key: "{{ item }}", call: usage, where: {app: "{{ item }}"}}
      - {id: write, call: write, args: {total: "{{ truth.rows[0].total }}"}}
    rules:
      - {id: small, expect: "{{ truth.limit > 0 }}"}
    state:
      - {id: totals, query: "select app, total from t where month = :month", rows: "{{ truth.rows }}", key: app}
"""
SCRIPT = """
    import json, pathlib
    def compute(inputs, http):
        return json.loads(pathlib.Path(__file__).with_name("world.json").read_text())
"""
WORLD = {"apps": ["a"], "rows": [{"app": "a", "total": 7}], "limit": 5, "note": "x"}


@pytest.fixture(autouse=True)
def suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    execute("books.db", "create table t (app, total, month)", "insert into t values ('a', 7, 'nov'), ('a', 1, 'dec')")
    folder = write_suite(tmp_path / "mine", SUITE, SCRIPT)
    (folder / "world.json").write_text(json.dumps(WORLD))
    return folder


OPTIONS = ("--suite", "mine", "--input", "month=nov", "--db", "books.db")


@pytest.fixture
def run(cli, log, tmp_path):
    done = cli("capture", log, *OPTIONS, "--label", "trial=3", "-o", "runs/one")
    assert (done.status, done.err) == (0, "")
    return tmp_path / "runs" / "one"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_run_folder_is_checked_as_the_live_run_was_with_nothing_else_at_hand(cli, log, run, suite, tmp_path):
    live = cli("check", log, *OPTIONS, "--json")
    assert (run / "harness-log" / log.name).read_bytes() == log.read_bytes()
    for path in (log, tmp_path / "books.db", suite / "world.json"):
        path.unlink()
    frozen = cli("check", run.rename(tmp_path / "moved é"), "--suite", "mine", "--json")
    assert (frozen.status, frozen.checks) == (0, live.checks)
    assert frozen.lines[0]["labels"] == {"harness": "claude-code", "model": "scripted", "trial": "3"}
    assert frozen.lines[0]["key"] == live.lines[0]["key"]


def test_a_truth_file_gives_the_same_output_whenever_it_was_written(cli, log, suite):
    arguments = ("check", log, *OPTIONS, "--truth", suite / "world.json", "--json")
    edit(log, '"session_id"', '"timestamp": "2026-11-01T10:00:00Z", "session_id"')
    first = cli(*arguments)
    os.utime(suite / "world.json", (1, 1))
    assert (first.status, cli(*arguments)) == (0, first)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("month = :month", "month <> :month", "has changed since"),
        ("month: string", "month: json", None),
        ("id: totals", "id: renamed", None),
        ('id: totals, query: "select app', 'id: more, query: "select distinct app', "has gained this query"),
    ],
)
def test_frozen_rows_answer_only_the_query_that_was_asked(cli, run, suite, old, new, said):
    edit(suite / "suite.yaml", old, new)
    done = cli("check", run, "--suite", "mine", "--db", "books.db", "--json")
    last = list(done.checks.values())[-1]
    assert (done.status, last["status"]) == ((3, "undecided") if said else (0, "pass"))
    assert (said or "as expected") in last["message"]


def test_frozen_rows_answer_only_the_inputs_that_were_bound(cli, run):
    edit(run / "tracelens-run.json", '"month": "nov"', '"month": "dec"')
    assert cli("check", run, "--suite", "mine", "--json").checks["totals"]["status"] == "undecided"


def test_a_suite_that_is_not_bundled_must_be_named(cli, run):
    done = cli("check", run)
    assert done.status == 2
    assert "captured with the suite 'mine', which is not bundled; pass --suite" in done.err


def test_a_bundled_suite_need_not_be_named_and_a_namesake_is_not_taken_for_it(cli, log, suite):
    assert cli("capture", log, "--suite", "default", "-o", "bundled").status == 0
    assert cli("check", "bundled", "--json").lines[0]["suite"] == "default"
    edit(suite / "suite.yaml", "name: mine", "name: default")
    cli("capture", log, *OPTIONS, "-o", "namesake")
    assert "not bundled" in cli("check", "namesake").err


def test_a_run_is_never_overwritten(cli, log, run, tmp_path):
    before = all_text(run)
    done = cli("capture", "-o", run, "--", "touch", "started")
    assert (done.status, all_text(run)) == (2, before)
    assert "already exists" in done.err and not (tmp_path / "started").exists()
    (tmp_path / "empty").mkdir()
    assert cli("capture", log, "-o", "empty").status == 0


def test_the_loser_of_a_race_keeps_its_log(tmp_path):
    target = tmp_path / "runs" / "one"
    with pytest.raises(TracelensError, match=r"already exists.*the log is kept in"), drafting(target) as draft:
        draft.log_file("log").write_text("mine")
        draft.keep()
        (target / "theirs").mkdir(parents=True)
    assert all_text(draft.path) == "mine" and all_text(target) == ""


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["mine/suite.yaml"], "not a log"),
        (["run.jsonl", "--suite", "mine"], "needs the input 'month'"),
        (["run.jsonl", *OPTIONS[:4], "--db", "tpyo.db"], "tpyo.db: no such database file"),
        (["--suite", "mine", "--", "touch", "started"], "needs the input 'month'"),
        (["--truth", "gone.json", "--", "touch", "started"], "gone.json"),
        (["--db", "postgres:/x", "--", "touch", "started"], "not given as a URL"),
        (["--", "KEY=hunter2", "true"], "KEY: could not be started"),
        (["run.jsonl", "--", "true"], "one log, or else a command"),
        (["run.jsonl", "--label", "by=\udce9"], "not valid Unicode"),
        ([], "one log, or else a command"),
    ],
)
def test_a_refusal_leaves_nothing_behind(cli, log, tmp_path, arguments, said):
    before = set(tmp_path.iterdir())
    done = cli("capture", "-o", "out", *arguments)
    assert (done.status, set(tmp_path.iterdir())) == (2, before)
    assert said in done.err and "hunter2" not in done.err


def test_when_truth_fails_the_state_is_still_frozen_and_truth_can_be_given_later(cli, log, suite):
    (suite / "world.json").rename("later.json")
    done = cli("capture", log, *OPTIONS, "-o", "out")
    assert done.status == 3 and "FileNotFoundError" in done.err
    shutil.copy("later.json", suite / "world.json")
    checks = cli("check", "out", "--suite", "mine", "--json").checks
    assert checks["totals"]["status"] == "undecided" and "when this run was captured" in checks["totals"]["message"]
    assert cli("check", "out", "--suite", "mine", "--truth", "later.json").status == 0


def test_a_harness_is_run_before_the_evidence_is_taken_and_its_arguments_are_not_kept(cli, log, tmp_path):
    execute("books.db", "delete from t")
    harness = """if True:
        import sqlite3, sys
        sqlite3.connect("books.db").executescript("insert into t values ('a', 7, 'nov')")
        sys.stdout.write(open("run.jsonl").read())
    """
    done = cli(
        "capture", *OPTIONS, "-o", "out", "--json", "--", sys.executable, "-c", harness, "--key", "hunter2", "--"
    )
    assert (done.status, done.lines[0]["calls"]) == (0, 2)
    assert "hunter2" not in all_text(tmp_path / "out") + done.out + done.err
    checked = cli("check", "out", "--suite", "mine")
    assert checked.status == 0 and "truth taken" in checked.out and "unknown time" not in checked.out


def test_a_harness_that_fails_leaves_its_log(cli, log):
    done = cli("capture", *OPTIONS, "-o", "out", "--", "sh", "-c", "head -3 run.jsonl; exit 4")
    assert done.status == 1 and "sh exited with status 4" in done.err
    assert cli("check", "out", "--suite", "mine", "--json").checks["write.presence"]["status"] == "undecided"


def test_a_harness_that_prints_no_log_is_not_passed_over(cli, tmp_path):
    done = cli("capture", "-o", "runs/out", "--", "echo", "please log in")
    assert done.status == 1 and "what echo printed is kept, but" in done.err
    assert (tmp_path / "runs/out/harness-log/stdout.jsonl").read_text() == "please log in\n"
    assert "runs/out/harness-log/stdout.jsonl" in cli("check", "runs").err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_harness_leaves_its_log(log, tmp_path, number):
    harness = ["sh", "-c", "read go; head -3 run.jsonl; echo ready >&2; sleep 600; true"]
    command = [*PROGRAM, "capture", "-o", "out", "--", *harness]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731  (a background job ignores it)
    with subprocess.Popen(command, text=True, preexec_fn=restore, **pipes) as process:
        print(file=process.stdin, flush=True)
        assert process.stderr.readline() == "ready\n"
        process.send_signal(number)
        assert "interrupted" in process.communicate(timeout=60)[1]
    (run,) = load_runs(Source(tmp_path / "out"))
    assert (process.returncode, len(run.trace.calls), run.trace.gaps[-1].at_end) == (130, 1, True)


def test_an_interrupt_while_the_harness_starts_stops_it(cli, monkeypatch):
    start, started = subprocess.Popen, []

    def interrupted_start(*args, **options):
        started.append(start(*args, **options))
        signal.raise_signal(signal.SIGTERM)
        return started[-1]

    monkeypatch.setattr("tracelens.evidence.child.Popen", interrupted_start)
    assert cli("capture", "-o", "out", "--", "sleep", "60").status == 130
    (harness,) = (process for process in started if process.args[0] == "sleep")
    assert harness.returncode == -signal.SIGTERM and os.listdir("out/harness-log")  # noqa: PTH208


def test_a_log_from_a_pipe(log, tmp_path):
    assert run_in_subprocess("capture", "-", "-o", "out", input=log.read_text()).status == 0
    assert all_text(tmp_path / "out" / "harness-log") == log.read_text()


def test_a_folder_holds_no_credentials(cli, log, suite, tmp_path, monkeypatch):
    monkeypatch.setenv("COST_TOKEN", "hunter2-abc")
    (suite / "world.json").write_text(json.dumps(WORLD | {"note": "hunter2-abc"}))
    execute("books.db", "update t set total = 'postgres://me:hunter3@h/x'")
    secrets = ["-i", "api_key=hunter4", "-i", "url=https://me:hunter5@h", "-l", "from=https://me:hunter6@h"]
    done = cli("capture", log, *OPTIONS, *secrets, "-o", "out", "--json")
    assert done.status == 3 and "the secret in $COST_TOKEN" in done.err
    assert "hunter" not in all_text(tmp_path / "out") + done.out + done.err
    write_suite(
        suite, "inputs: {url: string}\nrules: [{id: r, expect: \"{{ 'https' in inputs.url }}\"}]\ntools: {allow: '*'}"
    )
    assert [cli("check", "out", "--suite", "mine", *more).status for more in ([], secrets[2:4])] == [3, 0]


def test_a_postgres_password_is_not_stored(cli, log, postgres_url, tmp_path):
    execute(postgres_url, "create table t as select 'a' as app, 7.00 as total, 'nov' as month")
    url = f"{postgres_url.replace('+psycopg', '')}?sslpassword=hunter2"
    assert cli("capture", log, *OPTIONS[:4], "--db", url, "-o", "out").status == 0
    assert "hunter2" not in all_text(tmp_path / "out")
    assert cli("check", "out", "--suite", "mine").status == 0


def test_a_secret_in_the_log_itself_is_pointed_out(cli, log, monkeypatch):
    monkeypatch.setenv("COST_TOKEN", "hunter2-abc")
    edit(log, "Done.", "hunter2-abc")
    assert "it holds the secret in $COST_TOKEN" in cli("capture", log, "-o", "out").err


def test_real_logs_read_the_same_once_captured(cli, outside_data, tmp_path):
    def content(run):
        return trace_json(run.trace) | {"run": None, "side_files": None}

    runs = [run for source in find_sources([outside_data / "logs" / "recorded"]) for run in load_runs(source)]
    assert len(runs) == 8 and any(run.trace.side_files for run in runs)
    for number, run in enumerate(runs):
        assert cli("capture", run.path, "-o", f"runs/{number}").status == 0
    assert [content(load_runs(source)[0]) for source in find_sources([tmp_path / "runs"])] == list(map(content, runs))
    assert list(tmp_path.rglob("*.meta.json"))


def test_a_harness_ends_when_capture_is_killed_and_what_it_printed_is_not_lost(log, tmp_path):
    harness = "head -3 run.jsonl; read go; echo ready >&2; sleep 60; echo alive >&2"
    command = [*PROGRAM, "capture", "-o", "out", "--", "sh", "-c", harness]
    with subprocess.Popen(command, text=True, **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)) as run:
        print(file=run.stdin, flush=True)
        assert run.stderr.readline() == "ready\n"
        run.kill()
        assert "alive" not in run.stderr.read()
    (kept,) = tmp_path.glob(".partial-*/harness-log/*")
    assert kept.read_text().splitlines() == log.read_text().splitlines()[:3]


def test_a_log_of_several_runs_is_one_folder_if_they_can_share_their_evidence(cli, tmp_path):
    def write(*months):
        runs = [
            {"tracelens_trace": 1, "inputs": {"month": month, "n": n}, "labels": {"task": str(n)}}
            | {"calls": [{"tool": "usage", "args": {"app": "a"}}, {"tool": "write", "args": {"total": 7 + n}}]}
            for n, month in enumerate(months)
        ]
        (tmp_path / "many.jsonl").write_text("".join(json.dumps(run) + "\n" for run in runs))

    write("nov", "nov")
    assert "captured 2 runs, 4 calls" in cli("capture", "many.jsonl", *OPTIONS, "-o", "out").out
    runs = cli("check", "out", "--suite", "mine", "--json").lines
    assert [(run["run"], run["labels"]["task"], run["roots"]) for run in runs] == [
        ("out#0", "0", []),
        ("out#1", "1", ["write.arguments"]),
    ]
    write("nov", "dec")
    done = cli("capture", "many.jsonl", *OPTIONS[:2], *OPTIONS[4:], "-o", "other")
    assert done.status == 2 and "2 runs differ in the input 'month'" in done.err
