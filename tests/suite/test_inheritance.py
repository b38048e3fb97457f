import pytest
from support import call, write_log

from tracelens.engine.engine import evaluate
from tracelens.errors import SuiteError
from tracelens.evidence.model import Evidence
from tracelens.suite.digests import entries_digest, verdict_digest
from tracelens.suite.loading import load_suite
from tracelens.trace.readers import read_traces

BASE = """\
tools: {allow: ["*"]}
truth: truth.py
let: {cap: 10}
rules:
  - {id: capped, each: pay, expect: "{{ call.args.n <= cap }}"}
  - {id: works, each: "*", status: error, never: true}
  - {id: own, python: "checks.py:own"}
"""
CHECKS = "from helpers import LIMIT\n\ndef own(run):\n    return [][:LIMIT]\n"


@pytest.fixture
def child(tmp_path):
    (tmp_path / "base").mkdir()
    files = {"suite.yaml": BASE, "checks.py": CHECKS, "helpers.py": "LIMIT = 1", "rates.py": "RATE = 2"}
    files["truth.py"] = "import rates\ndef compute(i, h): 1 + 1"
    for name, text in files.items():
        (tmp_path / "base" / name).write_text(text)

    def load(text=""):
        (tmp_path / "child.yaml").write_text("extends: base\n" + text)
        return load_suite(tmp_path / "child.yaml")

    return load


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("", {"capped[0]": "fail"}),
        ("let: {cap: 20}", {}),
        ("rules: [{id: capped, severity: warn}]", {"capped[0]": "warn"}),
        ("rules: [{id: capped, when: false}]", {}),
        ("steps: [{id: capped, call: pay, args: {n: 1}}]", {"capped.arguments": "fail"}),
        ("let: {cap: 20}\ntools: {allow: [other]}", {"no_irrelevant_tools": "fail"}),
    ],
)
def test_what_a_suite_changes_of_the_one_it_extends(child, tmp_path, text, flags):
    (trace,) = read_traces(write_log(tmp_path / "run.jsonl", call("pay", n=15), call("get")))
    result = evaluate(trace, child(text), Evidence())
    assert {check.id: check.status for check in result.checks if check.is_flag} == flags


def test_inherited_parts_keep_their_own_file(child, tmp_path):
    suite = child()
    assert (suite.name, suite.truth_script) == ("child", tmp_path / "base/truth.py")
    assert (suite.rules[1].origin.file, suite.rules[1].origin.line) == (str(tmp_path / "base/suite.yaml"), 6)


@pytest.mark.parametrize(
    ("base", "text", "cause"),
    [
        ("extends: ../child.yaml", "", r"base/suite\.yaml:1: extends: \.\./child\.yaml is this suite, or extends it"),
        ("extends: defualt", "", r"base/suite\.yaml:1: .*did you mean 'default'"),
        ("steps: [{id: a}]", "", r"base/suite\.yaml:1: steps: missing the key 'call'"),
        (BASE, "rules: [{id: caped, severity: warn}]", r"child\.yaml:2: there is no inherited entry 'caped'.*'capped'"),
    ],
)
def test_a_fault_names_the_file_that_has_it(child, tmp_path, base, text, cause):
    (tmp_path / "base/suite.yaml").write_text(base)
    with pytest.raises(SuiteError, match=cause):
        child(text)


@pytest.mark.parametrize(
    ("file", "old", "new", "matters"),
    [
        ("suite.yaml", "cap: 10", "cap: 11", True),
        ("suite.yaml", '["*"]}', "[pay]}", True),
        ("suite.yaml", '["*"]}', '["*"], writes: [pay]}', True),
        ("suite.yaml", '["*"]}', '["*"], error_when: "{{ call.text }}"}', True),
        ("suite.yaml", "never: true", "never: true, severity: warn", True),
        ("helpers.py", "1", "0", True),
        ("checks.py", "[:LIMIT]", "[LIMIT:]", True),
        ("rates.py", "2", "3", True),
        ("truth.py", "1 + 1", "1 - 1", True),
        ("suite.yaml", "never: true", "never: true, description: Why., message: What., layer: trajectory", False),
        ("suite.yaml", "each: pay, ", "each: [pay],  # a comment\n     ", False),
        ("checks.py", "def own(run):\n", 'def own(run):\n    """Words."""\n\n    # and a comment\n', False),
    ],
)
def test_an_edit_is_seen_and_changes_the_digest_only_if_it_could_change_a_verdict(
    child, tmp_path, file, old, new, matters
):
    before, path = child(), tmp_path / "base" / file
    assert child() is before
    path.write_text(path.read_text().replace(old, new))
    assert child() is not before
    assert (verdict_digest(child()) != verdict_digest(before)) == matters


def test_the_digest_that_version_1_saved_is_reproduced(tmp_path):
    (tmp_path / "suite.yaml").write_text(VERSION_1)
    assert entries_digest(load_suite(tmp_path)) == "3e2711accc7d13d74b6fc952"


VERSION_1 = """
steps:
  - {id: b, call: [x, y], count: {min: 0, max: null}, needs: a, args: {n: {$approx: 1.0}}}
  - {id: a, call: x, count: {min: 2}, where: , description: First.}
rules: [{id: r, each: x, status: ok, preceded_by: {call: y}}]
state: [{id: s, query: select 1, rows: [], tolerance: 1}, {id: t, query: select 2, rows: "{{ truth }}"}]
"""
