"""A study's saved results stand in for its runs only while checking those would give the same."""

import json
import os
import shutil
from pathlib import Path

import pytest
from app_support import opened
from command_line import json_of, run
from ledger_runs import SUITE, write_run
from studies import write_study

from tracelens.results.listed import listed
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.sources import load_folder

LOG = Path("out/runs/good_001/harness-log/stdout.jsonl")


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    """Two runs pass and two fail. Each time that one is checked, a letter is added to the file `checked`."""
    monkeypatch.chdir(tmp_path)
    write_run(Path("good.json"))
    write_run(Path("bad.json"), "skip", "month")
    Path("base.yaml").write_text(SUITE)
    Path("helper.py").write_text("FAILS = False\n")
    Path("other.py").write_text("FAILS = True\n")
    Path("limits.json").write_text("1")
    Path("checks.py").write_text(
        "import helper, other, tracelens\nLIMITS = 'limits.json'\n"
        "def own(run):\n    open('checked', 'a').write('x')\n"
        "    if helper.FAILS: yield tracelens.Failure('no')\n"
    )
    suite = "extends: base.yaml\nname: ledger\nrules: [{id: own, python: checks.py:own}]\n"
    path = str(tmp_path / "{{ labels.model }}.json")
    write_study('cat "$1"', path, suite=suite, matrix={"model": ["good", "bad"]}, trials=2, jobs=1)
    assert run("run", "study.yaml", "-o", "out").status == 1
    Path("checked").write_text("")


def edit(path, old, new):
    """As quietly as a file can be edited: its time is put back."""
    before = Path(path).stat()
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def waive(_):
    assert run("tags", "set", "out/runs/bad_001", "readback.presence", "benign", "-s", "suite.yaml").status == 0
    assert run("tags", "waive", "-s", "suite.yaml").status == 0


def swap_helpers(_):
    edit("helper.py", "False", "True")
    edit("other.py", "True", "False")


CHANGES = {
    "log": (lambda _: edit(LOG, "It is 42", "It is 41"), "the run's folder"),
    "labels": (lambda _: edit("out/runs/good_001/tracelens-run.json", '"good"', '"fine"'), "the run's folder"),
    "new side file": (lambda _: (LOG.parent / "agent-1.jsonl").touch(), "the run's folder"),
    "suite": (lambda _: edit("suite.yaml", "id: own", "id: its"), "the suite"),
    "what it extends": (lambda _: edit("base.yaml", "month: nov", "month: oct"), "the suite"),
    "what a check imports": (lambda _: edit("helper.py", "False", "True "), "the suite"),
    "two files change places": (swap_helpers, "the suite"),
    "a check's data": (lambda _: edit("limits.json", "1", "2"), "the suite"),
    "waivers": (waive, "waivers"),
    "tracelens": (lambda patch: patch.setattr("tracelens.runs.study.current.build_digest", str), "tracelens"),
}


def afresh(folder="out"):
    checker = Checker(CheckOptions("suite.yaml"))
    return [
        listed(checker.check(one)) for place in sorted(Path(folder, "runs").iterdir()) for one in load_folder(place)
    ]


def history_of(folder):
    return json.loads(run("history", folder, "--json").out)


def shown(user):
    return sorted((entry.checked for entry in user.app.library.entries), key=lambda one: one.summary.run)


@pytest.mark.parametrize("suite", ["suite.yaml", None])
async def test_an_unchanged_study_is_not_checked_again_even_in_a_copy(suite):
    shutil.copytree("out", "copy", copy_function=shutil.copyfile)
    async with opened(Path("copy"), suite=suite) as user:
        assert "4 runs, 2 failed" in user.screen
        await user.press("p")
        assert "readback.presence" in user.screen
        report = json_of("report", "copy")
        assert Path("checked").read_text() == ""
        assert shown(user) == afresh("copy")
    assert report == json_of("report", "copy", "-s", "suite.yaml")


@pytest.mark.parametrize("change", CHANGES)
async def test_after_any_change_the_saved_results_are_not_current(change, monkeypatch):
    shutil.copytree("out", "old")
    history = history_of("out")
    make, named = CHANGES[change]
    make(monkeypatch)
    for command in (["report", "out"], ["compare", "old", "out"]):
        done = run(*command)
        assert done.status == 2
        assert named in done.err
        assert f"pass --suite {Path('suite.yaml').absolute()} " in done.err
    assert history_of("out") == history
    assert run("report", "out/results.jsonl").status == 0
    Path("checked").write_text("")
    async with opened(Path("out"), suite="suite.yaml") as user:
        assert Path("checked").read_text() == ("x" if "folder" in named else "xxxx")
        assert shown(user) == afresh()


@pytest.mark.parametrize("command", ["report", "check"])
def test_a_suite_that_has_to_be_named_is_asked_for_once(command):
    Path("out/index.jsonl").unlink()
    done = run(command, "out")
    assert done.status == 2
    assert done.err.count("pass --suite") == 1
    assert "out/runs/bad_001" in done.err


def test_a_study_that_has_only_its_results_points_to_them():
    shutil.rmtree("out/runs")
    assert "out/results.jsonl" in run("report", "out").err
    assert run("report", "out/results.jsonl").status == 0


def test_a_baseline_stays_as_it_was():
    edit(LOG, "It is 42", "It is 41")
    assert run("run", "study.yaml", "-o", "new", "--against", "out").status != 2
    old = json_of("compare", "out", "new")
    Path("out/index.jsonl").unlink()
    assert old == json_of("compare", "out", "new") == json_of("compare", "new/results.jsonl", "new")


def test_going_on_with_a_study_makes_its_results_current_again():
    edit(LOG, "It is 42", "It is 41")
    run("run", "study.yaml", "-o", "out")
    assert json_of("report", "out") == json_of("report", "out", "-s", "suite.yaml")


def test_with_a_bundled_suite_only_what_changed_is_checked_again():
    edit("study.yaml", '"suite.yaml"', '"default"')
    assert run("run", "study.yaml", "-o", "plain").status == 0
    edit("plain/runs/good_001/harness-log/stdout.jsonl", '"status": "ok", "result": "ok"}]', '"status": "pending"}]')
    report = json_of("report", "plain")
    assert report == json_of("report", "plain", "-s", "default") != json_of("report", "plain/results.jsonl")


async def test_editing_the_suite_takes_saved_results_off_the_screen():
    async with opened(Path("out"), suite="suite.yaml") as user:
        Path("helper.py").write_text("FAILS = True\n")
        await user.sees("4 runs, 4 failed")


async def test_a_suite_that_is_saved_during_the_first_evaluation_is_taken_up():
    edit("checks.py", "open('checked', 'a').write('x')", "open('helper.py', 'r+').write('FAILS = True ')")
    async with opened(Path("out/runs/good_001"), suite="suite.yaml") as user:
        await user.sees("The suite was saved")


@pytest.mark.parametrize("name", ["runs", "runs/good_001", "tracelens-study.json"])
def test_no_command_follows_a_link_out_of_a_study(name):
    Path("out", name).rename("elsewhere")
    Path("out", name).symlink_to(Path("elsewhere").absolute())
    for command in (["run", "study.yaml", "-o", "out"], ["report", "out"], ["check", "out", "-s", "suite.yaml"]):
        done = run(*command)
        assert done.status == 2
        assert "link" in done.err


def test_a_newer_study_asks_for_an_upgrade():
    edit("out/tracelens-study.json", '"tracelens_study": 1', '"tracelens_study": 2')
    done = run("report", "out")
    assert done.status == 2
    assert "tracelens-study.json: written by a newer tracelens, as version 2; upgrade" in done.err


def test_a_pipe_in_place_of_the_record_is_not_waited_for():
    Path("out/tracelens-study.json").unlink()
    os.mkfifo("out/tracelens-study.json")
    assert run("report", "out").status == run("history", "out").status == 2


async def test_a_strangers_study_is_shown_as_saved_and_none_of_its_code_runs(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "another"))
    edit("out/index.jsonl", ",null],", ',"suite.yaml"],')  # it claims to be bundled
    assert "as they were saved" in run("report", "out").out
    async with opened(Path("out")) as user:
        assert "as they were saved" in user.screen
    edit(LOG, "It is 42", "It is 41")
    assert run("report", "out").status == 2
    assert Path("checked").read_text() == ""


@pytest.mark.parametrize(
    "damage",
    [
        lambda index: index.unlink(),
        lambda index: index.write_bytes(index.read_bytes()[:-40]),
        lambda index: index.write_bytes(index.read_bytes().replace(b"[0,1,", b"[0,999,")),
        lambda index: index.write_bytes(index.read_bytes().replace(b'"run_key"', b'"key"')),
        lambda index: index.write_bytes(index.read_bytes().replace(b'index":1', b'index":2')),
        lambda index: (index.unlink(), os.mkfifo(index)),
    ],
)
async def test_a_damaged_index_changes_nothing(damage):
    history = history_of("out")
    damage(Path("out/index.jsonl"))
    assert history_of("out") == history
    async with opened(Path("out"), suite="suite.yaml") as user:
        assert Path("checked").read_text()
        assert shown(user) == afresh()


def test_history_follows_the_results_file_and_not_the_index():
    lines = [json.loads(line) for line in Path("out/results.jsonl").read_text().splitlines()]
    Path("out/results.jsonl").write_text("".join(json.dumps(one) + "\n" for one in lines if one["verdict"] == "pass"))
    assert history_of("out")["studies"][0]["all_runs"]["passed"]["of"] == 2


def test_the_index_holds_no_credential(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", secret := "zq81-made-up-7731")
    write_run(Path("bad.json"), "give up", text=secret, messages=[{"role": "user", "text": f"use {secret}"}])
    run("run", "study.yaml", "-o", "new")
    assert "use " in Path("new/index.jsonl").read_text()
    assert secret not in Path("new/index.jsonl").read_text()
