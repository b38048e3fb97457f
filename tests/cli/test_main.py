import re

import pytest
from command_line import run

from tracelens.cli.main import COMMANDS


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["chek", "a.jsonl"], "chek: no such command, file or folder; did you mean 'check'?"),
        (["REPORT"], "did you mean 'report'?"),
        (["version"], "did you mean '--version'?"),
        (["check.jsonl"], "check.jsonl: no such file or folder"),
        (["--suite", "s", "check", "a.jsonl"], "the command comes before its options: tracelens check --suite …"),
        (["--json", "trace"], "tracelens trace --json …"),
        (["--suite", "demo", "a.jsonl"], "a.jsonl: no such file or folder"),
    ],
)
def test_a_mistyped_command_is_told_from_a_missing_path(args, said):
    done = run(*args)
    assert (done.status, done.out) == (2, "")
    assert said in done.err


def test_a_folder_named_nearly_like_a_command_goes_to_the_app(tmp_path):
    (tmp_path / "reports").mkdir()
    assert "the app needs a terminal" in run("reports").err


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_listed_and_has_help(name):
    assert f"\n  {name} " in run("help").out
    done = run("help", name)
    assert done.status == 0
    assert f" {name} [OPTIONS]" in done.out.splitlines()[0]


def test_version():
    assert re.fullmatch(r"tracelens \d+\.\d+\.\d+\n", run("--version").out)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("c", ["check", "capture", "compare"]),
        ("--v", ["--version"]),
        ("check --su", ["--suite"]),
        ("a.jsonl --su", ["--suite"]),
        ("tags wai", ["waive"]),
        ("check ./", []),  # the shell then completes files
    ],
)
def test_completion(typed, offered):
    def complete(shell, **env):
        return run(prog_name="tracelens", env={"_TRACELENS_COMPLETE": f"complete_{shell}", **env}).out

    line = f"tracelens {typed}"
    assert complete("bash", COMP_WORDS=line, COMP_CWORD=str(line.count(" "))).split() == offered
    assert re.findall(r'"([\w-]+)":', complete("zsh", _TYPER_COMPLETE_ARGS=line)) == offered


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["check", ""], "an argument is empty"),
        (["tags", "--store", ""], "--store is empty"),
        (["tags", "export", "--store="], "--store is empty"),
        (["check", "a.jsonl", "-s", "revenue", "--suite", "default"], "--suite is given twice"),
        (["report", "a.jsonl", "--db=a.db", "--db", "b.db"], "--db is given twice"),
    ],
)
def test_a_word_that_would_be_ignored_is_refused(args, said):
    done = run(*args)
    assert done.status == 2
    assert said in done.err


def test_a_comment_may_be_empty_and_a_captured_commands_words_are_its_own(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"tool": "get", "args": {}, "result": 1}')
    assert run("tags", "note", "a.jsonl", "--call", 0, "defect", "-m", "").status == 0
    assert run("capture", "-o", "run", "--", "sh", "-c", "cat a.jsonl", "", "-o", "other").status == 0


def test_a_file_that_cannot_be_read_does_not_stop_the_others_being_checked(tmp_path, monkeypatch):
    for name in ("a.jsonl", "b.jsonl"):
        (tmp_path / name).write_text('{"tool": "get", "args": {}, "result": 1}')
    (tmp_path / "a.jsonl").chmod(0)
    monkeypatch.setattr("os.access", lambda path, *_, **__: str(path) != "a.jsonl")  # as root is told otherwise
    done = run("check", "a.jsonl", "b.jsonl")
    assert "PASS  b.jsonl" in done.out
    assert "Usage" not in done.err
