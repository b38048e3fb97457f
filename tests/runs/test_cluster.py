import json
import os
import pickle
import socket
import time
from pathlib import Path

import pytest
from command_line import run, run_in_subprocess, save
from dask_cluster import DaskCluster
from ledger_runs import SUITE, write_run, write_runs

from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.gather import EvidenceOptions


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture
def alike(cluster, suite):
    """Runs a command here and on the cluster, and gives what both printed."""

    def both(*args, **options):
        there = run(*args, "--cluster", cluster.ready(), **options)
        assert there == run(*args, "--jobs", 1, **options)
        return there

    return both


def with_check(suite, code):
    suite.write_text(SUITE + "  - {id: own, python: checks.py:own}\n")
    Path("checks.py").write_text(f"import os\nfrom tracelens import Failure\ndef own(run):\n    {code}\n")


def test_check_report_and_compare_print_what_they_print_locally(alike, suite):
    with_check(suite, "if len(run.calls) != 6: yield Failure(open('words.txt').read())")
    Path("words.txt").write_text("not six calls")
    write_runs(Path("old"), (14,), (2, "month"))
    write_runs(Path("new"), (4,), (12, "skip"))
    Path("new/notes.txt").write_text("no log")
    done = alike("check", "old", "missing.json", "new", "-s", "suite.yaml", "--all")
    assert (done.status, done.out.count("not six calls")) == (2, 12)
    assert len(alike("check", "new", "-s", "suite.yaml", "--json").lines) == 16
    assert alike("report", "old", "new", "-s", "suite.yaml", "--json").status == 0
    assert alike("compare", "old", "new", "-s", "suite.yaml").status == 1
    assert alike("compare", save(Path("old.jsonl"), "old", "-s", "suite.yaml"), "new", "-s", "suite.yaml").status == 1


def test_the_runs_of_one_file_or_a_pipe_are_shared_between_the_workers(alike, cluster, suite):
    runs = "".join(path.read_text() + "\n" for path in sorted(write_runs(Path("runs"), (20,), (20, "skip")).iterdir()))
    Path("all.jsonl").write_text(runs)
    assert len(alike("check", "all.jsonl", "-s", suite, "--json").lines) == 40
    assert len(alike("check", "-", "runs/000.json", "-s", suite, "--json", input=runs).lines) == 41
    with_check(suite, "__import__('time').sleep(0.005); yield Failure(str(os.getpid()))")
    lines = run("check", "all.jsonl", "-s", suite, "--json", "--cluster", cluster.ready()).lines
    places = {check["message"] for line in lines for check in line["checks"] if check["id"] == "own"}
    assert places == {str(worker.pid) for worker in cluster.workers if worker.poll() is None}


def test_a_truth_script_runs_here_and_once_for_each_input(cluster, suite):
    suite.write_text('inputs: {day: integer}\ntruth: truth.py\nsteps: [{id: s, call: put, args: {n: "{{ truth.n }}"}}]')
    script = "import os\ndef compute(inputs, http):\n    print(os.environ['HOME'], file=open({!r}, 'a'))\n"
    Path("truth.py").write_text(script.format(str(Path("asked").absolute())) + "    return {'n': inputs['day']}")
    Path("runs").mkdir()
    for n in range(30):
        calls = [{"tool": "put", "args": {"n": n % 7 if n != 20 else -1}, "result": "ok"}]
        Path(f"runs/{n:02}.json").write_text(json.dumps({"inputs": {"day": n % 7}, "calls": calls}))
    done = run("check", "runs", "-s", "suite.yaml", "--json", "--cluster", cluster.ready())
    assert [line["verdict"] for line in done.lines] == ["pass"] * 20 + ["fail"] + ["pass"] * 9
    assert Path("asked").read_text().splitlines() == [os.environ["HOME"]] * 7


@pytest.mark.parametrize("name", ["suite.yaml", "default"])
def test_waivers_apply_whether_beside_the_suite_or_in_this_users_settings(alike, name):
    calls = [{"tool": "drop_table", "args": {}, "status": "pending"}]
    write_run(Path("a.json"), calls=calls)
    before = alike("check", "a.json", "-s", name, "--json").checks
    failed = next(check["id"] for check in before.values() if check["roots"] == [check["id"]])
    assert run("tags", "set", "a.json", failed, "benign", "-s", name).status == 0
    assert run("tags", "waive", "-s", name).status == 0
    assert alike("check", "a.json", "-s", name, "--json").checks[failed]["status"] == "waived"


def test_a_secret_of_this_machine_is_masked_though_no_worker_knows_it(alike, suite, monkeypatch):
    monkeypatch.setenv("LEDGER_TOKEN", secret := "zq81-made-up-7731")
    write_run(Path("a.json"), "give up", text=f"refused {secret}")
    done = alike("check", "a.json", "-s", suite, "--json")
    assert "refused" in done.out
    assert secret not in done.out


def test_no_password_is_sent():
    evidence = EvidenceOptions(database="postgresql://ana:hunter22@db/shop", script_env={"KEY": "hunter22"})
    checker = Checker(CheckOptions(evidence=evidence, store="postgresql://ana:hunter22@db/tags"))
    assert b"hunter22" not in pickle.dumps(checker.for_other_machines())


def test_the_commands_own_output_is_not_taken_for_a_log(cluster, suite):
    write_runs(Path("runs"), (3,))
    command = ["check", "runs", "-s", suite, "--json", "--cluster", cluster.ready()]

    def into_the_folder():
        os.dup2(os.open("runs/results.jsonl", os.O_WRONLY | os.O_CREAT), 1)

    done = run_in_subprocess(*command, preexec_fn=into_the_folder)
    assert (done.status, done.err, len(Path("runs/results.jsonl").read_text().splitlines())) == (0, "", 3)


def test_a_worker_with_another_build_is_refused(cluster, suite, monkeypatch):
    monkeypatch.setattr("tracelens.runs.cluster.build_digest", lambda: "newer")
    done = run("check", write_run(Path("a.json")), "-s", suite, "--cluster", cluster.ready())
    assert (done.status, done.out) == (2, "")
    assert "a worker has another build of tracelens" in done.err


def test_a_worker_that_is_killed_half_way_loses_no_run(cluster, suite):
    write_runs(Path("runs"), (20,), (1, "drop"), (19, "skip"))
    kill = "run.calls[-1].tool == 'drop_table' and os.path.exists('armed')"
    with_check(suite, f"if {kill}: os.remove('armed'); os.kill(os.getpid(), 9)\n    yield from ()")
    expected = run("check", "runs", "-s", suite, "--json", "-j", 1)
    Path("armed").touch()
    assert run("check", "runs", "-s", suite, "--json", "--cluster", cluster.ready()) == expected
    assert [worker.poll() for worker in cluster.workers].count(-9) == 1
    cluster.add_worker()


def test_a_cluster_without_workers_or_that_dies_is_an_error_and_no_hang(suite, tmp_path, monkeypatch):
    monkeypatch.setattr("tracelens.runs.cluster._FIRST_WORKER_WITHIN", 0)
    monkeypatch.setattr("tracelens.runs.cluster._CONNECT_WITHIN", 1)
    with DaskCluster(tmp_path, workers=0) as cluster:
        command = ["check", write_runs(Path("runs"), (4,)), "-s", suite, "--cluster", address := cluster.ready()]
        assert run(*command) == (
            2,
            "",
            f"tracelens: the cluster at {address} has no workers; start some with `dask worker`\n",
        )
        with_check(suite, f"os.kill({cluster.scheduler.pid}, 9); yield from ()")
        cluster.add_worker()
        cluster.ready()
        assert run(*command) == (2, "", f"tracelens: the cluster at {address} stopped answering\n")


def test_an_address_that_does_not_answer_is_one_line(suite):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address, started = f"127.0.0.1:{closed.getsockname()[1]}", time.monotonic()
        done = run_in_subprocess("report", write_run(Path("a.json")), "-s", suite, "--cluster", address)
    assert done == (2, "", f"tracelens: the cluster at {address} does not answer; is `dask scheduler` running there?\n")
    assert time.monotonic() - started < 20


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ([""], "--cluster is empty"),
        (["127.0.0.1:port"], "cannot be used"),
        (["pigeon://127.0.0.1:1"], "cannot be used"),
        (["127.0.0.1:1", "--jobs", 2], "--jobs is of no use"),
        (["127.0.0.1:1", "--judge", "stand-in"], "cannot be used with --judge"),
    ],
)
def test_what_cannot_work_is_refused(suite, options, said):
    done = run("check", write_run(Path("a.json")), "-s", suite, "--cluster", *options)
    assert (done.status, done.out) == (2, "")
    assert said in done.err
