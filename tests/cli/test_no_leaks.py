"""A credential in a run reaches no output of any command, and masking it changes no verdict."""

import json
import sqlite3
from pathlib import Path

import pytest
from command_line import run
from msgspec.structs import replace
from review_support import tag

import tracelens
from tracelens.results.flags import flag_of
from tracelens.store.history import TagIndex

SUITE = """
steps:
  - {id: login, call: login, args: {user: ann, password: other}}
  - {id: fetch, call: fetch, where: {session: {$regex: "madeUp.*"}}}
  - id: logout
    for_each: "{{ [calls[0].args.password, calls[0].result.token] }}"
    key: "{{ item }}"
    call: logout
    where: {of: "{{ item }}"}
rules:
  - {id: failed, each: "*", status: error, never: true}
  - {id: quiet, expect: "{{ answer == 'Done.' }}"}
"""
LOG = [
    {"tool": "login", "args": {"user": "ann", "password": "madeUpPhrase"}, "result": '{"token": "madeUp81723Grant"}'},
    {"tool": "fetch", "args": {"session": "madeUp81723Grant"}, "result": "ok"},
    {"tool": "connect", "args": {"dsn": "x" * 20 + " mysql://app:madeUp" + "9" * 60 + "@db"}, "result": "ok"},
    {"tool": "mail", "args": {}, "status": "error", "result": "madeUpPhrase was refused for madeUp81723Grant"},
    {"role": "agent", "text": "I used madeUpPhrase."},
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s").mkdir()
    Path("s/suite.yaml").write_text(SUITE)
    Path("run.jsonl").write_text("".join(json.dumps(line) + "\n" for line in LOG))


@pytest.mark.parametrize(
    "command",
    [
        "check run.jsonl -s s --all --junit out.xml --markdown out.md",
        "check run.jsonl -s s --json",
        "report run.jsonl -s s --html out.html --json",
        "compare run.jsonl run.jsonl -s s --markdown out.md --json",
        "trace run.jsonl --full",
        "trace run.jsonl --json",
        "init run.jsonl -o out.yaml",
        "expand s --run run.jsonl",
        "expand s --run run.jsonl --json",
        "mutate run.jsonl --json",
        "tags --json",
        "tags export -o out.csv",
        "tags waive -s s",
    ],
)
def test_no_output_holds_a_credential(command):
    assert run("tags", "set", "run.jsonl", "*", "benign", "-s", "s").status == 0
    done = run(*command.split())
    written = [path.read_text() for path in (*Path().glob("out.*"), *Path("s").glob("waivers*"))]
    assert done.status != 2, done.err
    assert "madeUp" not in "".join([done.out, done.err, *written]).replace("madeUp.*", "")


def test_checks_see_the_real_values_and_a_masked_trace_decides_nothing_about_them():
    def status(log):
        checks = json.loads(run("check", log, "-s", "s", "--json").out)["checks"]
        return {check["id"]: check["status"] for check in checks}["fetch.presence"]

    Path("again.json").write_text(run("trace", "run.jsonl", "--json").out)
    assert (status("run.jsonl"), status("again.json")) == ("pass", "undecided")


def test_copies_whose_keys_are_credentials_stay_apart_and_can_be_waived():
    run("tags", "set", "run.jsonl", "logout.presence", "benign", "-s", "s")
    run("tags", "waive", "-s", "s")
    checks = run("check", "run.jsonl", "-s", "s", "--json").checks
    assert checks["logout[***].presence"]["status"] == checks["logout[***2].presence"]["status"] == "waived"


def test_a_tag_of_the_first_release_finds_a_check_whose_key_is_now_masked():
    result = tracelens.check("run.jsonl", suite="s")
    first, second = (flag_of(result, result.by_id[f"logout[{key}].presence"]) for key in ("***", "***2"))
    index = TagIndex([tag("defect", on=replace(first, check="logout[madeUpPhrase].presence", course=""))])
    assert ([one.label for one in index.on(first)], index.on(second)) == (["defect"], [])


def test_a_credential_in_the_database_the_truth_or_a_label_is_masked():
    sqlite3.connect("a.db").executescript("create table t as select 'ann' as u, 'madeUpRow' as password").close()
    Path("truth.json").write_text('{"value": "madeUpTruth"}')
    Path("s/suite.yaml").write_text(
        'state: [{id: t, query: select * from t, key: [u], rows: [{u: ann, password: "{{ truth.value }}"}]}]'
    )
    run(
        "capture",
        "run.jsonl",
        "-s",
        "s",
        "--db",
        "a.db",
        "--truth",
        "truth.json",
        "--label",
        "api_key=madeUp1",
        "-o",
        "r",
    )
    done = run("check", "r", "-s", "s", "--junit", "out.xml")
    assert 'password: expected "***", got "***"' in done.out
    assert "madeUp" not in done.out + Path("out.xml").read_text() + Path("r/tracelens-run.json").read_text()


@pytest.mark.parametrize("name", ["API_TOKEN", "pwd", "PASSWORD"])
def test_a_credential_that_a_result_hands_out_is_masked_wherever_it_recurs(name):
    log = [{"tool": "login", "args": {}, "result": json.dumps({name: "madeUp81723Grant"})}, LOG[1]]
    Path("run.jsonl").write_text("".join(json.dumps(line) + "\n" for line in log))
    shown = run("trace", "run.jsonl", "--full").out
    assert "fetch" in shown and "madeUp" not in shown
