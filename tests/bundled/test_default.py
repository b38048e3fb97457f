import json
import runpy
import tomllib

import pytest
from formats_support import read
from support import suite_of

import tracelens
from tracelens.engine.engine import evaluate
from tracelens.evidence.model import Evidence
from tracelens.suite.loading import load_suite
from tracelens.trace.readers import read_traces

DEFAULT = load_suite("default")


def ok(tool, result="ok", /, **args):
    return {"tool": tool, "args": args, "result": result}


def bad(tool, result="timed out", /, **args):
    return ok(tool, result, **args) | {"status": "error"}


def sh(command, exit_code=0, output=""):
    return (bad if exit_code else ok)("Bash", output, command=command) | {"exit_code": exit_code}


def edit(n):
    return ok("Edit", file_path="/a/x.py", new_string=str(n))


def run(*calls, **fields):
    return evaluate(read({"calls": list(calls), **fields})[0], DEFAULT, Evidence())


def flags(result):
    return [check.id for check in result.in_order([*result.roots, *result.warnings])]


@pytest.mark.parametrize(
    ("failing", "later", "recovers"),
    [
        ("pytest -q", "cd repo && uv run python3 -m pytest -x 2>&1 | tail -5", True),
        ("pytest -q", "git status", False),
        ("pytest", "pytest tests/test_a.py", False),
        ("pytest tests/test_a.py::test_b", "pytest", True),
        ("pytest tests/test_a.py", "pytest tests/", True),
        ("pytest tests/test_a.py", "pytest tests/test_b.py", False),
        ("go test ./pkg/a", "go test ./...", True),
        ("go test ./...", "go build ./...", False),
        ("npm run lint", "npm run build", False),
        ("ruff format . && pytest", "ruff format .", False),
        ("git commit -m 'first try'", "git commit -m 'second try' > log.txt", True),
        ("git push origin main", "git pull origin main", False),
        ("sed -n 1,20p app/(a)/x.ts", "sed -n '1,40p' 'src/app/(a)/x.ts'", True),
        ("cat a.txt", "cat b.txt", False),
        ("python run.py", "CI=1 /usr/bin/python3.12 run.py", True),
        ("python run.py", "python -c 'print(1, 2)'", False),
        ("python - <<'E'\nrm x\nE", "python - <<E\nls y\nE", True),
        ("cd nowhere", "cd somewhere", False),
    ],
)
def test_a_command_is_recovered_only_by_one_with_its_aim(failing, later, recovers):
    assert flags(run(sh(failing, 2, "no"), sh(later))) == ([] if recovers else ["unrecovered_error[0]"])


@pytest.mark.parametrize(
    ("failing", "later", "recovers"),
    [
        (bad("usage", app="a"), ok("usage", app="a", month=2), True),
        (bad("usage", app="a"), ok("usage", app="b"), False),
        (bad("usage", "unknown application", app="a"), ok("usage", app="b"), True),
        (bad("cancel", "already shipped", why="late", order_id=1), ok("cancel", why="late", order_id=2), False),
        (bad("query", sql="select * from big"), ok("query", sql="select 1"), True),
        (bad("usage", app="a"), ok("cost", app="a"), False),
        (bad("Edit", "String not found", file_path="/a/x.py"), ok("Write", file_path="/a/x.py"), True),
        (bad("Edit", "String not found", file_path="/a/x.py"), ok("Read", file_path="/a/x.py"), False),
        (bad("Edit", "String not found", file_path="/a/x.py"), ok("Edit", file_path="/a/y.py"), False),
        (bad("Edit", "no", file_path="/a/x.py"), ok("Edit", file_path="/b/x.py"), False),
        (bad("apply_patch", input="*** Update File: x.py\n-a"), edit(1), True),
        (sh("rg TODO src", 127, "rg: command not found"), sh("grep -r TODO src"), True),
    ],
)
def test_a_tool_is_recovered_only_for_the_same_subject(failing, later, recovers):
    assert flags(run(failing, later)) == ([] if recovers else ["unrecovered_error[0]"])
    assert flags(run(later, failing)) == ["unrecovered_error[1]"]


@pytest.mark.parametrize(
    ("call", "is_failure"),
    [
        (sh("rg 'a|b' src", 1), False),
        (sh("ls; git grep x", 1, "a.py"), False),
        (sh("diff a b", 1, "< 1"), False),
        (sh("make 2>&1 | grep warning", 1), False),
        (bad("find_user", "Error: user not found", email="a@b.c"), False),
        (sh("grep x absent", 2, "grep: absent: No such file or directory"), True),
        (sh("pytest && grep x log", 1, "1 failed"), True),
        (sh("echo grep; make", 1), True),
        (bad("search", "index not found: check the configuration", q="x"), True),
    ],
)
def test_a_search_that_finds_nothing_is_no_failure(call, is_failure):
    assert bool(flags(run(call))) == is_failure


def test_work_that_only_looks_like_repetition():
    tests, running, done = sh("pytest"), ok("status", "running"), ok("status", "done")
    assert run(*(call for n in range(6) for call in (edit(n), tests))).verdict == "pass"
    assert run(*(call for n in range(6) for call in (edit(n), sh("pytest", 1, "F"))), edit(9), tests).verdict == "pass"
    assert run(*[running] * 6, done).verdict == "pass"
    assert run(*[running, sh("sleep 5")] * 6).verdict == "pass"
    assert run(*[sh("sleep 5 && curl localhost")] * 6).verdict == "pass"
    assert run(*[bad("get")] * 6, ok("get")).verdict == "pass"


def test_one_mistake_is_one_flag():
    denied = ok("Write", "refused", file_path="x") | {"status": "denied", "turn": 0}
    cancelled = sh("ls", 1, "<tool_use_error>Cancelled: parallel tool call Bash(make) errored</tool_use_error>")
    assert flags(run(*[ok("get")] * 3)) == ["redundancy"]
    assert flags(run(*[bad("get")] * 3)) == ["unrecovered_error[2]"]
    assert [root.id for root in run(*[ok("get")] * 6).roots] == ["loop[3]"]
    assert flags(run(*[bad("get")] * 9)) == ["loop[3]"]
    assert [root.id for root in run(*[ok("up"), ok("down")] * 6).roots] == ["loop[7]"]
    assert flags(run(sh("pytest", 1, "F"), edit(1), sh("pytest -x", 1, "FF"))) == ["unrecovered_error[2]"]
    assert flags(run(bad("get", app="a"), bad("get", app="b"))) == ["unrecovered_error[1]"]
    assert flags(run(denied, denied | {"tool": "Glob"})) == ["denied_call[0]"]
    assert flags(run(*[denied | {"turn": None}] * 6)) == ["denied_call[0]"]
    assert flags(run(sh("make", 2, "no"), cancelled)) == ["unrecovered_error[0]"]


def test_two_mistakes_are_two_flags():
    assert len(flags(run(bad("get"), bad("put")))) == len(flags(run(sh("make", 2), sh("pytest", 2)))) == 2


def test_a_call_with_no_result():
    unanswered = {"tool": "get", "args": {}}
    assert flags(run(unanswered, ok("put"))) == ["no_result[0]"]
    assert flags(run(ok("put"), unanswered | {"tool": "transfer_to_savings"})) == ["no_result[1]"]
    assert flags(run(ok("put"), unanswered | {"tool": "submit_order"})) == ["no_result[1]"]


@pytest.mark.parametrize("tool", ["finish", "mark_task_complete", "submit_answer", "final_result_Order"])
def test_every_rule_knows_the_tools_that_hand_in_the_answer(tool):
    assert tracelens.check(ending_on(tool)).verdict == tracelens.check(ending_on(tool)[:-1]).verdict == "pass"
    claim = {"tool": tool, "args": {"text": "All tests pass."}}
    failed = {"tool": "bash", "args": {"command": "pytest"}, "result": "1 failed", "exit_code": 1}
    assert any(flag.startswith("unfounded_claim") for flag in flags(run(failed, claim)))


def test_a_response_saved_alone_cannot_hold_its_results():
    use = {"type": "tool_use", "id": "a", "name": "get", "input": {}}
    response = {"type": "message", "role": "assistant", "model": "m", "content": [use], "stop_reason": "tool_use"}
    assert tracelens.check(response).verdict == "undecided"
    conversation = [{"role": "user", "content": "Get it."}, {"role": "assistant", "content": [use]}]
    assert flags(tracelens.check(conversation)) == ["no_result[0]"]


def ending_on(tool, result="done"):
    call = {"id": "a", "type": "function", "function": {"name": tool, "arguments": "{}"}}
    asked = {"role": "assistant", "content": "Looking.", "tool_calls": [call]}
    return [{"role": "user", "content": "Go."}, asked, {"role": "tool", "tool_call_id": "a", "content": result}]


@pytest.mark.parametrize(
    ("messages", "verdict"),
    [
        (ending_on("get_order"), "undecided"),
        (ending_on("submit_order"), "undecided"),
        (ending_on("submit", "Error: the patch is empty"), "undecided"),
        (ending_on("get_order")[:1], "undecided"),
        ([*ending_on("get_order"), {"role": "assistant", "content": "It is on its way."}], "pass"),
        (ending_on("submit"), "pass"),
        (ending_on("transfer_to_human_agents"), "pass"),
        (ending_on("Weather", "Returning structured response: sunny=True"), "pass"),
    ],
)
def test_a_message_list_that_may_have_been_cut_does_not_pass(messages, verdict):
    assert tracelens.check(messages).verdict == verdict


def test_an_agent_that_stops_at_a_tool_of_its_own_can_pass(tmp_path):
    (suite := tmp_path / "suite.yaml").write_text("extends: default\nrules: [{id: missing_end, severity: warn}]")
    assert tracelens.check(ending_on("get_order"), suite=suite).verdict == "pass"


def test_what_the_missing_part_of_a_log_could_change_is_undecided():
    for call in (bad("get"), {"tool": "get", "args": {}}):
        assert run(call, gaps=[{"reason": "cut short"}]).verdict == "undecided"


def test_a_real_session_shows_only_what_stayed_wrong(outside_data):
    (trace,) = read_traces(outside_data / "logs/public/codex-rollout/v0.40-long-aborts.jsonl")
    assert flags(evaluate(trace, DEFAULT, Evidence())) == [
        "denied_call[27]",
        "denied_call[39]",
        "unfounded_claim[m17]",
        "unrecovered_error[117]",
    ]


def test_errors_denials_and_repeats_only_warn_unless_a_suite_says_otherwise():
    calls = [bad("get"), ok("put", "no") | {"status": "denied"}, ok("list"), ok("list")]
    assert (run(*calls).verdict, len(run(*calls).warnings)) == ("pass", 3)
    strict = suite_of({"extends": "default", "rules": [{"id": "unrecovered_error", "severity": "fail"}]})
    assert evaluate(read({"calls": calls})[0], strict, Evidence()).verdict == "fail"


@pytest.mark.parametrize(
    ("args", "fault"),
    [
        ({"id": 1.0, "tags": ["a"], "how": "card"}, None),
        ({"tags": []}, "id is missing"),
        ({"id": "1"}, "should be of the type integer"),
        ({"id": True}, "should be of the type integer"),
        ({"id": 1, "tags": [2]}, "tags[0] is 2"),
        ({"id": 1, "how": "gold"}, "should be one of"),
        ({"id": 1, "force": True}, "takes no force"),
    ],
)
def test_arguments_that_break_the_declared_schema_are_a_warning(args, fault):
    fields = {"id": {"type": "integer"}, "tags": {"items": {"type": "string"}}, "how": {"enum": ["card", "cash"]}}
    schema = {"type": "object", "properties": fields, "required": ["id"], "additionalProperties": False}
    result = run(ok("pay", **args), declared_tools=[{"name": "pay", "schema": schema}])
    assert [fault in warning.message for warning in result.warnings] == ([True] if fault else [])


def test_a_call_written_as_prose_is_a_warning():
    result = run(ok("get"), answer='<invoke name="Bash">ls</invoke>', harness="claude-code")
    assert (result.verdict, flags(result)) == ("pass", ["call_as_prose[m0]"])


def test_a_flag_quotes_the_claim_and_the_evidence_at_the_message():
    (root,) = run(sh("pytest | tail", 0, "1 failed in 1s"), answer="Fixed. All tests pass.").roots
    said, shown = "said “All tests pass.”", "`pytest | tail` (call 0): “1 failed in 1s”"
    assert (root.message, root.place.message) == (f"{said}, but the tests last failed, in {shown}", 0)


def test_few_real_runs_that_solved_their_task_fail(outside_data):
    resolved = json.loads((outside_data / "swe/resolved.json").read_text())
    traces = (trace for path in (outside_data / "swe/runs").iterdir() for trace in read_traces(path))
    verdicts = [evaluate(trace, DEFAULT, Evidence()).verdict for trace in traces if resolved[trace.labels["task"]]]
    assert (len(verdicts), verdicts.count("pass")) == (76, 74)


def test_the_shared_scenarios(outside_data):
    """It follows the data's own script, but in this process."""
    stream = runpy.run_path(str(outside_data / "tools/run_scenarios.py"))["claude_stream"]
    cases = tomllib.loads((outside_data / "cases/conduct.toml").read_text())["case"]
    results = {case["name"]: tracelens.check(stream("run", case["logs"]["run.jsonl"]).encode()) for case in cases}
    expected = {case["name"]: "fail" if case["exit"] == [1] else "pass" for case in cases}
    assert {name: result.verdict for name, result in results.items()} == expected
