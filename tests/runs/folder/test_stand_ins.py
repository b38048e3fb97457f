"""A password in the truth or the database stays out of a run folder, and the folder gives the live run's verdicts."""

import json
import sys
from pathlib import Path

import pytest
from command_line import run
from evidence_support import execute
from studies import write_study

from tracelens.suite.loading import bundled_suites, load_suite

RIGHT, WRONG, OTHERS, PIN = "madeUpRight", "madeUpWrong", "madeUpOthers", 987654321
USERS = [{"name": "ann", "password": RIGHT}, {"name": "bo", "password": OTHERS}]
TRUTH = {"login": {"user": "ann", "password": RIGHT, "passcode": PIN}, "again": RIGHT, "users": USERS}
LIVE = ("-s", "suite.yaml", "--truth", "truth.json")


def state(rows):
    return f"state: [{{id: users, query: 'select name, password from users', key: name, rows: {rows}}}]"


def rule(expression):
    return f'rules: [{{id: r, expect: "{{{{ {expression} }}}}"}}]'


ONLY_COMPARED = [
    'steps: [{id: login, call: login, args: "{{ truth.login }}"}]',
    'steps: [{id: login, call: login, where: {password: "{{ truth.login.password }}"}}]',
    'steps: [{id: login, call: login, args: {password: "{{ truth.again }}", passcode: "{{ truth.login.passcode }}"}}]',
    state('"{{ truth.users }}"'),
    state(json.dumps(USERS)),
    state("[{name: ann, password: '{{ truth.again }}'}, {name: bo, password: {$any: true}}]"),
    rule("calls[0].args == truth.login"),
    rule("answer_data == truth.users"),
    state("[{name: {$regex: a.*}, password: madeUpRight}, {name: bo, password: {$any: true}}]"),
    'extends: default\nsteps: [{id: login, call: login, args: "{{ truth.login }}"}]\n'
    + rule("truth.login.user | length == 3"),
]
EXAMINED = [
    state("[{name: ann, password: {$regex: '.*Right'}}, {name: bo, password: {$not: {$contains: Others1}}}]"),
    rule("truth.users | map(attribute='password') | map('length') | max == 12"),
    'let: {it: "{{ truth.users[1].password }}"}\n' + rule("it is matching('Others')"),
    rule("'UpOthers' in truth.users | tojson"),
    "rules: [{id: r, python: 'checks.py:own'}]",
    # None of these names the field.
    "rules: [{id: r, python: 'checks.py:walks'}]",
    rule("'UpOthers' in truth.users | string"),
    rule("'UpOthers' in 'all: ' ~ truth"),
    rule("truth.users[1]['pass' ~ 'word'] | length == 12"),
    rule("truth.users[1] | dictsort | last | last is matching('Others')"),
    'let: {it: "the users are {{ truth.users }}"}\n' + rule("it is matching('Others')"),
    'let: {it: "{% for truth in truth.users %}{{ truth }}{% endfor %}"}\n' + rule("it is matching('Others')"),
    "let: {answer_data: \"{{ [{'name': 'ann', 'password': 'madeUp' ~ 'Right'}, "
    "{'name': 'bo', 'password': 'madeUp' ~ 'Others'}] }}\"}\n" + rule("answer_data == truth.users"),
    state("[{name: ann, PASSWORD: {$any: true}}, {name: bo, PASSWORD: \"madeUp{{ 'Others' }}\"}]"),
    state("\"{{ [{'name': 'ann', 'pass' ~ 'word': 'madeUp' ~ 'Right'}, truth.users[1]] }}\""),
    'steps: [{id: login, call: login, for_each: "{{ truth.users }}", when: "{{ \'UpOthers\' in item | string }}"}]',
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("truth.json").write_text(json.dumps(TRUTH))
    check = "def own(run):\n    assert run.truth['users'][1]['password'][-1] == 's'\n    return []\n"
    Path("checks.py").write_text(f"{check}from helper import walks")
    helper = "def walks(run):\n    if 'UpOthers' not in repr(run.truth):\n        yield Failure('it is not there')"
    Path("helper.py").write_text(f"from tracelens import Failure\n{helper}")


def write_suite(text):
    Path("suite.yaml").write_text(f"{text}\ntools: {{allow: '*'}}")


def capture(suite, password=RIGHT):
    """The agent logs in with a password, and sets it. Gives the options of a live check, and what capture said."""
    write_suite(suite)
    login, users = TRUTH["login"] | {"password": password}, [USERS[0] | {"password": password}, USERS[1]]
    call = {"tool": "login", "args": login, "result": "ok"}
    answer = {"role": "agent", "text": f'The 5" users:\n```json\n{json.dumps(users)}\n```'}
    Path("log.jsonl").write_text("\n".join(map(json.dumps, [call, answer] if "answer" in suite else [call])))
    rows = f"select 'ann' as name, '{password}' as password union select 'bo', '{OTHERS}'"
    execute("a.db", f"create table users as {rows}")
    options = [*LIVE, *["--db", "a.db"] * ("state:" in suite)]
    done = run("capture", "log.jsonl", *options, "-o", "out")
    assert done.status == 0, done.err
    return options, done.err


def stored(folder="out"):
    return "".join(path.read_text() for path in Path(folder).glob("*.json"))


def statuses(*args):
    done = run("check", *args, "--json")
    assert done.status != 2, done.err
    return {name: check["status"] for name, check in done.checks.items()}


@pytest.mark.parametrize(("password", "verdict"), [(RIGHT, 0), (WRONG, 1)])
@pytest.mark.parametrize("suite", ONLY_COMPARED)
def test_what_is_only_compared_is_not_stored_and_decides_the_same(suite, password, verdict):
    options, said = capture(suite, password)
    assert ("madeUp" in stored(), str(PIN) in stored(), said) == (False, False, "")
    live = statuses("log.jsonl", *options)
    assert statuses("out", "-s", "suite.yaml") == statuses("out", *options) == live
    assert statuses("log.jsonl", *options[:3], "out/truth.json", *options[4:]) == live
    assert run("check", "out", "-s", "suite.yaml").status == verdict


@pytest.mark.parametrize("suite", EXAMINED)
def test_what_is_examined_is_stored_with_a_warning_and_decides_the_same(suite):
    options, said = capture(suite)
    assert "the suite examines 'password'" in said
    assert statuses("out", "-s", "suite.yaml") == statuses("log.jsonl", *options)
    assert run("check", "out", "-s", "suite.yaml").status == 0


@pytest.mark.parametrize("later", EXAMINED)
def test_a_check_that_is_added_later_never_examines_a_digest(later):
    capture(state('"{{ truth.users }}"'))
    write_suite(later)
    done = run("check", "out", "-s", "suite.yaml")
    assert (done.status, "digest was captured" in done.out) == (3, True)


def test_a_password_that_has_changed_since_is_noticed_and_not_shown():
    options, _ = capture(state('"{{ truth.users }}"'))
    assert run("drift", "out", *LIVE).status == 0
    Path("truth.json").write_text(json.dumps(TRUTH).replace(OTHERS, "madeUpNewer"))
    assert "--truth differs" in run("check", "out", *options).err
    for done in (run("drift", "out", *LIVE), run("drift", "out", *LIVE, "--json")):
        assert (done.status, "users[bo].password" in done.out, "madeUp" in done.out) == (1, True, False)
    execute("a.db", "update users set password = 'madeUpNewer' where name = 'bo'")
    assert "--db gives other rows" in run("check", "out", "-s", "suite.yaml", "--db", "a.db").err


def test_a_study_sees_a_password_change_between_before_and_after():
    execute("a.db", f"create table users as select '{RIGHT}' as password")
    Path("agent.py").write_text("""import sqlite3, sys
sqlite3.connect("a.db").executescript(f"update users set password = 'madeUp{sys.argv[1]}'")
print('{"tool": "put", "args": {}, "result": 1}')""")
    suite = "state: [{id: same, query: select * from users, unchanged: true}]\ntools: {allow: '*'}"
    keys = {"files": ["a.db", "agent.py"], "db": "a.db", "matrix": {"to": ["Right", "Wrong"]}}
    study = write_study(suite=suite, command=[sys.executable, "agent.py", "{{ labels.to }}"], **keys)
    lines = run("run", study, "-o", "out", "--json").lines
    assert {line["labels"]["to"]: line["verdict"] for line in lines} == {"Right": "pass", "Wrong": "fail"}
    assert "madeUp" not in stored("out/runs/Right_001") + stored("out/runs/Wrong_001")


@pytest.mark.parametrize(
    ("cell", "keys", "why"),
    [
        (PIN, f"rows: [{{passcode: {PIN}.0}}]", ""),
        (PIN, f"rows: [{{passcode: {PIN + 1}}}], tolerance: 1", "the suite examines 'passcode'"),
        (PIN + 1, 'rows: [{passcode: "{{ truth.login.passcode }}"}], tolerance: 1', "the suite examines 'passcode'"),
        (f"'{RIGHT}'", f"rows: [{{passcode: {RIGHT}}}], tolerance: 1", ""),
        ("'2026-03-02 00:00'", "rows: [{passcode: '2026-03-02'}]", "could be compared as a time"),
    ],
)
def test_values_that_are_equal_without_being_written_alike_stay_equal(cell, keys, why):
    write_suite(f"state: [{{id: it, query: select * from codes, {keys}}}]")
    execute("a.db", f"create table codes as select {cell} as passcode")
    Path("log.jsonl").write_text('{"tool": "look", "args": {}, "result": 1}')
    said = run("capture", "log.jsonl", *LIVE, "--db", "a.db", "-o", "out").err
    assert why in said and bool(why) == bool(said) == (str(cell).strip("'") in stored())
    assert statuses("out", "-s", "suite.yaml")["it"] == statuses("log.jsonl", *LIVE, "--db", "a.db")["it"] == "pass"


def test_a_tolerance_that_is_added_later_is_never_applied_to_a_digest():
    suite = "state: [{id: it, query: select 17 as passcode, rows: [{passcode: 18}]}]"
    capture(suite)
    assert statuses("out", "-s", "suite.yaml")["it"] == "fail"
    write_suite(suite.replace("rows:", "tolerance: 1, rows:"))
    assert statuses("out", "-s", "suite.yaml")["it"] == "undecided"


MISSED = """steps:
  - {id: login, call: sign_in, args: "{{ truth.login }}"}
  - {id: leave, call: sign_out, needs: login}"""


@pytest.mark.parametrize(("suite", "root"), [(ONLY_COMPARED[0], "login.arguments"), (MISSED, "login.presence")])
def test_a_failure_that_was_waived_in_the_live_run_does_not_fail_in_its_folder(suite, root):
    capture(suite, WRONG)
    assert run("tags", "set", "log.jsonl", root, "benign", *LIVE).status == 0
    assert run("tags", "waive", "-s", "suite.yaml").status == 0
    assert (run("check", "log.jsonl", *LIVE).status, run("check", "out", "-s", "suite.yaml").status) == (0, 3)


@pytest.mark.parametrize(("suite", "version"), [(ONLY_COMPARED[0], 2), (rule("truth | string"), 1)])
def test_only_a_folder_with_digests_has_a_version_that_the_first_release_refuses(suite, version):
    capture(suite)
    assert ("***" in stored()) == (version == 2)
    assert json.loads(Path("out/tracelens-run.json").read_text())["tracelens_run"] == version


def test_a_study_says_once_that_it_stores_a_password():
    execute("a.db", f"create table users as select '{RIGHT}' as password")
    suite = "state: [{id: it, query: select * from users, rows: [{password: {$regex: made.*}}]}]\ntools: {allow: '*'}"
    command = [sys.executable, "-c", """print('{"tool": "put", "args": {}, "result": 1}')"""]
    done = run("run", write_study(suite=suite, command=command, files=["a.db"], db="a.db", trials=2), "-o", "out")
    assert (done.status, done.err.count("the suite examines 'password', so it is stored as it is")) == (0, 1)


def test_no_bundled_python_check_reads_the_truth():
    """Digests are stored for a suite that extends a bundled one on the strength of this."""
    checks = [rule.python.resolve() for name in bundled_suites() for rule in load_suite(name).rules if rule.python]
    folders = {Path(check.__code__.co_filename).parent for check in checks}
    files = [file for folder in folders for file in folder.glob("*.py") if file.name != "truth.py"]
    assert files and not [file for file in files if ".truth" in file.read_text()]
