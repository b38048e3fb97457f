"""From a study file to its trials."""

from pathlib import Path

import pytest
from command_line import run
from studies import PUT, results, trials, write_study

from tracelens.runs.study.plan import Study


def test_every_cell_has_its_turn_before_any_has_the_next():
    study = Study(Path(write_study(matrix={"model": ["a", "b"]}, tasks=[{"name": "x"}, {"name": "y"}], trials=2)))
    names = ["x_a_001", "x_b_001", "y_b_001", "y_a_001", "x_a_002", "x_b_002", "y_b_002", "y_a_002"]
    assert ([trial.name for trial in study.trials()], study.planned) == (names, 8)
    assert next(study.trials()).labels == {"task": "x", "model": "a", "trial": "1"}


def test_labels_and_inputs_stay_text(tmp_path):
    odd = ["../../up", "a b; touch hacked", "$(id)", "A", "a", "a_b", "", "ü" * 300]
    script = f'printf "%s|%s\\n" "$1" "$2" >> {tmp_path}/seen; {PUT}'
    tasks = [{"name": "t", "inputs": {"text": "{{ 1 + 1 }} '\""}}]
    study = write_study(script, "{{ labels.m }}", "{{ inputs.text }}", matrix={"m": ["--help", *odd]}, tasks=tasks)
    assert run("run", study, "-o", "out").status == 0
    assert sorted(Path("seen").read_text().splitlines()) == sorted(
        f"{one}|{{{{ 1 + 1 }}}} '\"" for one in ["--help", *odd]
    )
    assert {line["labels"]["m"] for line in results()} == {"--help", *odd}
    assert len({name.lower() for name in trials()}) == 9
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "seen", "study.yaml", "suite.yaml"]


def test_numbers_keep_their_spelling():
    write_study()
    Path("study.yaml").write_text("""
suite: suite.yaml
matrix: {version: [1.1, 1.10], fast: true}
tasks: [{name: 007, inputs: {price: 2.50}}]
command: [agent, 0.70, "{{ labels.version }}", "{{ inputs.price }}", "{{ labels.fast }}-{{ trial }}"]""")
    assert run("run", "study.yaml", "-o", "out", "--dry-run").out.splitlines() == [
        "007_1.1_true_001: agent 0.70 1.1 2.50 true-1",
        "007_1.10_true_001: agent 0.70 1.10 2.50 true-1",
        "2 trials would run in out",
    ]
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tasks.csv", "name,day\nmon,02\ntue,03\n"),
        ("tasks.csv", '\ufeffName; day\r\n\r\nmon;"02"\r\ntue; 03\r\n;\r\n'),
        ("tasks.jsonl", '{"name": "mon", "day": "02"}\n\n{"name": "tue", "inputs": {"day": "03"}}'),
    ],
)
def test_tasks_from_a_file(name, content):
    Path(name).write_bytes(content.encode())
    assert Study(Path(write_study(tasks=name))).tasks == [("mon", {"day": "02"}), ("tue", {"day": "03"})]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"trails": 3}, "did you mean 'trials'?"),
        ({"trials": 0}, "trials: must be greater than or equal to 1"),
        ({"command": "python agent.py"}, "expected a list"),
        ({"command": ["echo", "{{ label.model }}"]}, "did you mean 'labels'?"),
        ({"command": ["echo", "{{ labels.modle }}"], "matrix": {"model": ["a"]}}, "labels.modle"),
        ({"command": ["echo", "x{{ labels.modle }}"], "matrix": {"model": ["a"]}}, "modle"),
        ({"command": ["python", "suite.yaml"]}, "add suite.yaml to `files`"),
        ({"command": None}, "needs a `command`, or a `harness`"),
        ({"prompt": "Go."}, "this one has a command"),
        ({"matrix": {"model": ["a", "a"]}}, "'a' is given twice"),
        ({"matrix": {"trial": [1]}}, "set by tracelens"),
        ({"files": ["gone.py"]}, "gone.py: No such file"),
        ({"files": ["{{ trial }}.py"]}, "cannot use 'trial'"),
        ({"log": "../log.json"}, "in the trial's own folder"),
        ({"suite": "inputs: {day: date}\nsteps: [{id: s, call: put}]"}, "the input 'day'"),
        ({"suite": "state: [{id: s, query: select 1, rows: []}]"}, "needs a `db`"),
    ],
)
def test_a_mistake_is_told_with_its_line_before_anything_runs(keys, said):
    done = run("run", write_study(**keys), "-o", "out")
    assert done.status == 2
    assert done.err.startswith("tracelens: study.yaml:")
    assert said in done.err
    assert not Path("out").exists()


def test_a_bad_value_in_a_file_of_tasks_is_named_by_its_task():
    Path("tasks.csv").write_text("name,n\nfirst,1\nsecond ,many\n")
    study = write_study(suite="{inputs: {n: number}, steps: [{id: s, call: put}]}", tasks="tasks.csv")
    assert "the task 'second': input n=\"many\": not a plain number" in run("run", study).err
    Path("tasks.csv").write_text("name,N\nfirst,1\n")
    assert "lacks the input 'n', which the suite needs; it has N" in run("run", study).err


def test_a_forgotten_script_is_noticed_behind_a_launcher():
    Path("agent.py").touch()
    done = run("run", write_study(command=["uv", "run", "agent.py"]), "--dry-run")
    assert (done.status, "add agent.py to `files`" in done.err) == (2, True)


def test_an_agent_that_prints_no_log_gets_a_hint():
    assert "add `log: FILE`" in run("run", write_study("echo {} > run.json"), "-o", "printed").err
    assert "add `log: FILE`" not in run("run", write_study("echo {} > run.json", log="run.json"), "-o", "saved").err
