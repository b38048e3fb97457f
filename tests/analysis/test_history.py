import json
import subprocess
from pathlib import Path

import pytest
from app_support import opened
from command_line import run
from studies import PUT, results, write_study

GET = PUT.replace("put", "get")
SUITE = "{tools: {allow: [get]}, steps: [{id: s, call: put}]}"


def study(out, agent, *options, trials=3, **keys):
    Path("agent.sh").write_text(agent)
    matrix = {"model": ["a", "b"]}
    write_study(
        ". ./agent.sh", "{{ labels.model }}", suite=SUITE, files=["agent.sh"], matrix=matrix, trials=trials, **keys
    )
    return run("run", "study.yaml", "-o", out, *options)


@pytest.fixture
def three_studies(tmp_path, monkeypatch):
    """Model b skips its call in the second. Their names are not in the order of their times."""
    monkeypatch.chdir(tmp_path)
    study("studies/z", PUT)
    git = ["git", "-c", "user.name=n", "-c", "user.email=n@example.test"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Shorten the <prompt>"], check=True)
    study("studies/y", f'if [ "$1" = a ]; then {PUT}; else {GET}; fi')
    study("studies/x", PUT)


def test_when_a_root_came_and_went_and_what_had_changed(three_studies):
    history = json.loads(run("history", "studies", "--json").out)
    assert [one["folder"] for one in history["studies"]] == ["studies/z", "studies/y", "studies/x"]
    passes = {cell["labels"]["model"]: [one["passed"]["count"] for one in cell["points"]] for cell in history["cells"]}
    assert passes == {"a": [3, 3, 3], "b": [3, 0, 3]}
    (root,) = history["roots"]
    assert (root["check"], root["first"], root["last"], root["gone"]) == ("s.presence", 1, 1, 2)
    assert history["studies"][1]["changes"][0] == "the file agent.sh changed"
    text = run("history").out
    assert "s.presence came in with #2, in 3 of 6 runs" in text
    assert "Shorten the <prompt>" in text
    assert "Shorten the &lt;prompt&gt;" in run("history", "--html", "-").out


def test_a_study_that_was_cut_short_does_not_show_a_root_to_be_gone(three_studies):
    saved = Path("studies/x/results.jsonl")
    saved.write_text(saved.read_text().splitlines(keepends=True)[0])
    history = json.loads(run("history", "studies", "--json").out)
    assert (history["roots"][0]["gone"], bool(history["studies"][2]["cut_short"])) == (None, True)
    saved.unlink()
    done = run("history", "studies")
    assert (done.status, "results are missing" in done.err) == (2, True)


def test_a_root_that_was_always_there_shows_where_it_rose(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tasks = [{"name": "x"}, {"name": "y"}]
    study("studies/1", f'case "$PWD" in *x_a_001) {GET};; *) {PUT};; esac', tasks=tasks)
    Path("other.yaml").write_text(json.dumps({"suite": "default", "command": ["sh", "-c", PUT]}))
    run("run", "other.yaml", "-o", "studies/2")
    study("studies/3", GET, tasks=tasks)
    history = json.loads(run("history", "--json").out)
    assert (history["roots"][0]["rises"], history["studies"][2]["changes"]) == ([2], ["the file agent.sh changed"])
    assert history["studies"][2]["all_runs"]["passed"]["high"] == pytest.approx(0.2425, abs=1e-3)
    assert "s.presence rose with #3, to 12 of 12 runs" in run("history").out


def test_a_folder_without_studies_is_refused(tmp_path):
    done = run("history", tmp_path)
    assert (done.status, "no folder that `tracelens run` wrote" in done.err) == (2, True)


async def test_the_app_shows_it(three_studies):
    async with opened(Path("studies"), suite="suite.yaml") as user:
        await user.press("H")
        await user.sees("s.presence came in with #2")


def test_a_certain_regression_stops_a_study_early_and_history_says_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study("studies/old", PUT, trials=15)
    done = study("studies/new", GET, "--against", "studies/old", trials=15, jobs=1)
    assert (done.status, "Regression: s.presence" in done.out) == (1, True)
    assert "a root that goes from 5% of runs to" in done.err
    assert ("trials not run" in done.out, "could not be checked" in done.out, "tracelens:" in done.err) == (
        True,
        False,
        False,
    )
    assert len(results("studies/new")) <= 9
    assert "a regression was certain" in json.loads(run("history", "--json").out)["studies"][1]["cut_short"]
    assert study("studies/same", PUT, "--against", "studies/old", trials=15).status == 0


def test_many_cells_are_shown_as_trends_with_their_points_under_a_fold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_study(PUT, suite=SUITE, matrix={"model": list("abcde")}, trials=1)
    run("run", "study.yaml", "-o", "studies/one")
    run("run", "study.yaml", "-o", "studies/two")
    folded, whole = (" ".join(run("history", *option).out.split()) for option in ([], ["--all"]))
    assert "e ██ " in folded and "▸ Each cell in each study, with its cost (--all)" in folded
    assert "e #2 1 of 1" in whole and "e #2" not in folded
