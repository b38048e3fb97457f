import json
import shutil
from pathlib import Path

from command_line import run
from studies import PUT, results, write_study

GET = PUT.replace("put", "get")


def test_a_study_that_has_ended_is_run_afresh_unless_its_folder_is_named(tmp_path):
    """The agent lies outside the study's files, as an installed package does, so no digest shows its change."""
    agent, study = tmp_path / "agent.sh", write_study(f". {tmp_path}/agent.sh", trials=20, jobs=1)
    agent.write_text(PUT)
    assert run("run", study).status == 0
    (first,) = Path("studies").iterdir()
    agent.write_text(GET)
    assert run("run", study, "--against", first).status == 1
    agent.write_text(PUT)
    assert run("run", study, "--against", first).status == 0
    assert [len(results(f"{first}{end}")) for end in ("", "-2", "-3")] == [20, 4, 20]


def test_the_tasks_at_the_end_of_a_file_get_an_early_turn():
    tasks = [{"name": f"t{n:02}"} for n in range(40)]
    run("run", write_study(tasks=tasks), "-o", "old")
    order = run("run", "study.yaml", "-o", "new", "--against", "old", "--dry-run").out.splitlines()[:-1]
    assert len(set(order)) == 40
    assert sum(line >= "t20" for line in order[:20]) >= 5


def test_a_certain_regression_has_an_interval_that_agrees():
    tasks = [{"name": "x"}, {"name": "y"}]
    run("run", write_study(tasks=tasks, trials=12), "-o", "old")
    run(
        "run",
        write_study(f"if [ $1 -le 6 ]; then {GET}; else {PUT}; fi", "{{ trial }}", tasks=tasks, trials=12),
        "-o",
        "new",
    )
    root = json.loads(run("compare", "old", "new", "--by", "task", "--json").out)["roots"][0]
    assert (root["significant"], round(root["difference"]["low"], 2)) == (True, 0.27)


def test_after_an_edit_of_the_suite_the_old_runs_are_checked_again():
    run("run", write_study(trials=20), "-o", "old")
    study = write_study(trials=20, suite="steps: [{id: s, call: put, count: {max: 2}}]")
    assert run("run", study, "-o", "new", "--against", "old").status == 0
    warned = run("run", study, "--against", "old/results.jsonl", "--dry-run")
    assert "so this study cannot pass" in warned.err
    assert run("run", study, "-o", "new", "--against", "old/results.jsonl").status == 3
    renamed = write_study(suite="{name: other, steps: [{id: s, call: put}]}")
    assert "of the suite other, so" in run("run", renamed, "--against", "old", "--dry-run").err


def test_a_study_serves_without_its_run_folders_only_if_it_was_whole():
    study = write_study(trials=20)
    run("run", study, "-o", "old")
    shutil.rmtree("old/runs")
    assert run("run", study, "-o", "new", "--against", "old").status == 0
    assert run("check", "old", "--suite", "suite.yaml").status == 2
    saved = Path("old/results.jsonl")
    saved.write_text("".join(saved.read_text().splitlines(keepends=True)[:-1]))
    assert run("report", "old").status == 2


def test_a_failed_setup_is_reported_once_and_in_the_summary():
    run("run", write_study(), "-o", "old")
    done = run("run", write_study(setup=["false"]), "-o", "new", "--against", "old", "--markdown", "summary.md")
    assert (done.status, done.err.count("tracelens:")) == (2, 1)
    assert "the setup of" in Path("summary.md").read_text()


def test_report_and_compare_take_their_cells_from_the_matrix():
    """One prompt gets worse and the other better, so that the whole study stays as it was."""
    for out, bad in (("old", "long"), ("new", "short")):
        agent = f"if [ $1 = {bad} ]; then {GET}; else {PUT}; fi"
        run("run", write_study(agent, "{{ labels.prompt }}", matrix={"prompt": ["short", "long"]}, trials=8), "-o", out)
    cells = json.loads(run("report", "new", "--json").out)["cells"]
    assert {cell["labels"]["prompt"]: cell["passed"]["count"] for cell in cells} == {"long": 8, "short": 0}
    done = run("compare", "old/results.jsonl", "new")
    assert (done.status, "s.presence with prompt=short" in done.out) == (1, True)
