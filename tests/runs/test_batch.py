import json
import multiprocessing
import os
import signal
import subprocess
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from command_line import PROGRAM, run, save
from ledger_runs import write_run, write_runs

from tracelens.cli.main import app
from tracelens.errors import TracelensError
from tracelens.results.summary import summarise
from tracelens.runs.batch import Batch
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.parallel import Processes, Threads, in_forks, in_order


def test_workers_give_the_same_lines_in_the_same_order(suite, tmp_path):
    runs = write_runs(tmp_path / "runs", (15,), (15, "skip"), (10, "month"))
    alone, together = (run("check", runs, "missing.json", "-s", suite, "--json", "-j", jobs) for jobs in (1, 3))
    assert together == alone
    assert [json.loads(line)["run"] for line in together.out.splitlines()] == [f"{n:03}" for n in range(40)]


def test_the_runs_of_one_large_file_are_shared_out(suite, tmp_path):
    runs = sorted(write_runs(tmp_path / "runs", (35,), (35, "skip"), answer="42" + " " * 10_000).iterdir())
    (tmp_path / "all.jsonl").write_text("".join(path.read_text() + "\n" for path in runs))
    before = len(multiprocessing.active_children())
    results = Batch([tmp_path / "all.jsonl"], Checker(CheckOptions(str(suite))), summarise, jobs=2).results()
    first = next(results)
    assert len(multiprocessing.active_children()) - before == 2
    assert [(one.run, one.failed) for one in (first, *results)] == [(f"{n:03}", 3 * (n >= 35)) for n in range(70)]


@pytest.mark.parametrize(("count", "workers"), [(3, 0), (40, 2)])
def test_workers_start_only_when_worth_it_and_stop_with_the_reader(suite, tmp_path, count, workers):
    before = len(multiprocessing.active_children())
    results = Batch(
        [write_runs(tmp_path / "runs", (count,))], Checker(CheckOptions(str(suite))), summarise, jobs=2
    ).results()
    next(results)
    assert len(multiprocessing.active_children()) - before == workers
    results.close()
    assert len(multiprocessing.active_children()) == before


COUNTING_TRUTH = """
from pathlib import Path
def compute(inputs, http):
    with Path(__file__).with_name("asked").open("a") as asked:
        print(inputs["day"], file=asked)
    return {"n": inputs["day"]}
"""


def test_each_truth_is_taken_once_and_outside_the_workers(suite, tmp_path):
    suite.write_text('inputs: {day: integer}\ntruth: truth.py\nsteps: [{id: s, call: put, args: {n: "{{ truth.n }}"}}]')
    Path("truth.py").write_text(COUNTING_TRUTH)
    Path("runs").mkdir()
    for n in range(70):
        calls = [{"tool": "put", "args": {"n": n % 7 if n != 40 else -1}, "result": "ok"}]
        Path(f"runs/{n:02}.json").write_text(json.dumps({"inputs": {"day": n % 7}, "calls": calls}))
    batch = Batch([Path("runs")], Checker(CheckOptions(str(suite))), summarise, jobs=2)
    assert [one.verdict for one in batch.results()] == ["pass"] * 40 + ["fail"] + ["pass"] * 29
    assert Path("asked").read_text().split() == list("0123456")


def test_a_slow_reader_holds_the_work_back():
    items = iter(range(1000))
    with Threads(2) as threads:
        results = in_order((threads.submit(abs, item) for item in items), 8)
        assert [next(results) for _ in range(3)] == [0, 1, 2]
    assert next(items) < 20


def test_results_keep_their_order_whichever_worker_is_first():
    sizes = [300_000, *range(30)]
    assert list(in_forks(lambda n: sum(range(n)), sizes, 3)) == [n * (n - 1) // 2 for n in sizes]


def test_a_worker_that_dies_is_an_error_and_no_hang():
    with Processes(2) as processes, pytest.raises(TracelensError, match="worker process died"):
        processes.submit(os._exit, 1).result()


def start(*args, stdout):
    return subprocess.Popen(
        [*PROGRAM, "check", *args, "--json"],
        stdout=stdout,
        stderr=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs start with it ignored
    )


def assert_interrupted(process):
    _, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (130, b"")


def test_ctrl_c_ends_the_workers_quietly(suite, tmp_path):
    runs = write_runs(tmp_path / "runs", (150,))  # more output than a pipe holds, so it cannot have finished
    process = start(runs, "-s", suite, "-j", "2", stdout=subprocess.PIPE)
    process.stdout.read(1)
    os.killpg(process.pid, signal.SIGINT)
    assert_interrupted(process)


def test_a_line_is_out_before_the_next_run_is_read_and_ctrl_c_marks_the_share(suite, tmp_path):
    os.mkfifo("next.jsonl")
    with (share := tmp_path / "share.jsonl").open("w") as file:
        process = start(write_run(tmp_path / "a.json"), "next.jsonl", "-s", suite, stdout=file)
    with (tmp_path / "next.jsonl").open("wb", buffering=0) as pipe:  # returns once the command has come to it
        so_far = share.read_text()
        # Python drops an interrupt that lands in a finaliser, and defers one that lands just before a read. More than
        # a pipe holds gets the command into its reading loop, and closing the pipe ends the read.
        pipe.write(b"\n" * 200_000)
        os.killpg(process.pid, signal.SIGINT)
    assert_interrupted(process)
    assert json.loads(so_far)["verdict"] == "pass"
    done = run("report", "share.jsonl")
    assert (done.status, done.err) == (2, "tracelens: when share.jsonl was saved: the command was stopped early\n")


def test_a_share_that_is_killed_before_its_first_line_is_noticed_among_the_others(suite, tmp_path):
    whole = save(Path("whole.jsonl"), write_run(Path("a.json")), "-s", suite).read_text()
    assert whole == run("check", "a.json", "-s", suite, "--json").out
    os.mkfifo("slow.jsonl")
    with Path("killed.jsonl").open("w") as file:
        process = start("slow.jsonl", "-s", suite, stdout=file)
    with Path("slow.jsonl").open("wb"):  # returns once the command has come to it
        process.kill()
        process.communicate()
    killed = Path("killed.jsonl").read_text()
    for joined in (whole + killed, killed + whole):
        Path("all.jsonl").write_text(joined)
        done = run("report", "all.jsonl")
        assert (done.status, "had not given a result yet" in done.err) == (2, True)


@pytest.mark.parametrize("mode", ["w", "a"])
def test_shares_that_follow_each_other_into_one_file_hold_only_their_lines(suite, mode):
    with Path("all.jsonl").open(mode) as file, redirect_stdout(file):
        for name in ("a.json", "b.json"):
            app(["check", str(write_run(Path(name))), "-s", str(suite), "--json"], standalone_mode=False)
    assert [json.loads(line)["source"] for line in Path("all.jsonl").read_text().splitlines()] == ["a.json", "b.json"]


def test_the_judge_is_reported_once_for_the_whole_command(suite, tmp_path):
    runs = write_runs(tmp_path / "runs", (30, "reworded"), (10,))
    for args in (["check", runs, "-q"], ["compare", runs, runs]):
        done = run(*args, "-s", suite, "--judge", "stand-in", "-j", 2)
        assert len(done.err.splitlines()) == 1
        assert "stand-in" in done.err
        assert "needs a judge" not in done.out
