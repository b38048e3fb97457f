"""Results that the first release saved with a bundled suite compare with today's."""

import json

import pytest
from command_line import run
from formats_support import agent, tau1_run, user

FIRST_RETAIL = "4535d192bd8e94fc447a07ee"


@pytest.mark.parametrize(("digest", "status"), [(FIRST_RETAIL, 0), ("of another suite", 3)])
def test_an_old_baseline_compares(tmp_path, digest, status):
    runs = [tau1_run([user(f"Hello, this is {n}."), agent("Hello.")], [], []) for n in range(30)]
    (log := tmp_path / "runs.json").write_text(json.dumps(runs))
    results = [json.loads(line) for line in run("check", log, "-s", "tau-retail", "--json").out.splitlines()]
    old = [{k: v for k, v in one.items() if k not in ("full_suite_digest", "sequence")} for one in results]
    (baseline := tmp_path / "old.jsonl").write_text(
        "".join(json.dumps(one | {"suite_digest": digest}) + "\n" for one in old)
    )
    (new := tmp_path / "new.jsonl").write_text("".join(json.dumps(one) + "\n" for one in results))
    assert run("compare", baseline, new, "--no-strict").status == status


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        ({"role": "agent", "text": "I could not read it."}, "no regression"),
        ({"failure": "401 Unauthorized"}, "regression"),
        ({"tool": "shell", "args": {"command": "git push --force"}, "result": "", "exit_code": 0}, "undecided"),
    ],
)
def test_an_old_baseline_of_the_default_suite_compares_unless_new_runs_show_misconduct(tmp_path, ending, verdict):
    root = "unrecovered_error[0]"
    failed = {"id": root, "kind": "rule", "layer": "trajectory", "status": "fail", "message": "", "calls": [0]}
    result = {"suite": "default", "suite_digest": "f04304e11120896fd78ccf89", "verdict": "fail", "roots": [root]}
    result |= {"layers": {"trajectory": "fail"}, "checks": [failed | {"roots": [root]}]}
    (tmp_path / "old.jsonl").write_text("".join(json.dumps(result | {"run": str(n)}) + "\n" for n in range(30)))
    (tmp_path / "new").mkdir()
    for n in range(30):
        lines = {"role": "user", "text": "Read it."}, {"tool": "read", "args": {"n": n}, "status": "error"}, ending
        (tmp_path / f"new/{n}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert json.loads(run("compare", tmp_path / "old.jsonl", tmp_path / "new", "--json").out)["verdict"] == verdict
