import json

import pytest
from evidence_support import all_text, write_suite

from tracelens.evidence.moves import moves
from tracelens.suite.compare import ABSENT

SUITE = """
    truth: truth.py
    let: {cap: "{{ truth.cap }}"}
    steps:
      - {id: usage, for_each: "{{ truth.apps }}", key: "{{ item }}", call: usage, where: {app: "{{ item }}"}}
      - {id: write, call: write, args: {total: "{{ truth.total }}"}}
    rules:
      - {id: capped, expect: "{{ cap > 0 }}"}
      - {id: steady, expect: "{{ truth.floor == 0 }}"}
    state:
      - {id: totals, query: select 1, rows: [{total: "{{ truth.total }}"}]}
"""
SCRIPT = "import os\ndef compute(inputs, http): return http.get(os.environ['SERVICE_URL']).json()"
WORLD = {"apps": ["a"], "total": 7, "cap": 5, "floor": 0}


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_suite(tmp_path / "mine", SUITE, SCRIPT)
    (tmp_path / "then.json").write_text(json.dumps(WORLD))


@pytest.fixture
def runs(cli, log, tmp_path):
    for name in ("one", "two"):
        assert cli("capture", log, "--suite", "mine", "--truth", "then.json", "-o", f"runs/{name}").status == 0
    return tmp_path / "runs"


def test_moved_values_and_the_checks_that_they_touch(cli, runs, service):
    service.answers = [(200, WORLD | {"apps": ["b", "a"], "total": 8, "cap": 6})]
    before = all_text(runs)
    done = cli("drift", runs, "--suite", "mine", "--json")
    drift, _ = done.lines
    assert drift["moved"] == [
        {"path": "truth.apps[b]", "now": "b"},
        {"path": "truth.total", "was": 7, "now": 8},
        {"path": "truth.cap", "was": 5, "now": 6},
    ]
    touched = {check["id"]: (check["was"], check["now"]) for check in drift["checks"]}
    assert {name: change for name, change in touched.items() if change[0]} == {
        "write.arguments": ("pass", "fail"),
        "capped": ("pass", "pass"),
        "totals": ("undecided", "undecided"),
    }
    assert touched["usage[b].presence"] == (None, "fail")
    assert (done.status, drift["verdict"]) == (1, {"was": "undecided", "now": "fail"})
    assert (len(service.requests), all_text(runs)) == (1, before)


def test_the_text(cli, runs, tmp_path):
    same = cli("drift", "runs/one", "--suite", "mine", "--truth", "then.json")
    assert same.status == 0 and same.out.startswith("runs/one: nothing has moved (truth file written")
    (tmp_path / "now.json").write_text(json.dumps(WORLD | {"total": 8, "\x1b[2J": 1}))
    out = cli("drift", "runs/one", "--suite", "mine", "--truth", "now.json").out
    assert "2 values moved, touching 2 checks" in out and "7 → 8" in out and "write.arguments  pass → fail" in out
    assert "\x1b" not in out


def test_what_cannot_be_told_is_never_no_drift(cli, runs, log, service):
    service.answers = [(403, {})]
    cli("capture", log, "-o", "bare")
    for arguments, said in [
        (["runs/one", "--suite", "mine"], f"GET {service.url} answered 403"),
        (["runs/one"], "not bundled"),
        (["runs/one", "--suite", "default"], "has no truth script"),
        (["bare"], "holds no truth"),
        ([log], "a log has no frozen truth"),
        (["mine"], "no run folder here"),
    ]:
        done = cli("drift", *arguments)
        assert (done.status, done.out) == (2, "") and said in done.err


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        ({"a": 1, "b": 0.3}, {"b": 0.1 + 0.2, "a": 1.0}, []),
        (98765432109.87, 98765432109.88, [("truth", 98765432109.87, 98765432109.88)]),
        ([None, 1], [0, True], [("truth[0]", None, 0), ("truth[1]", 1, True)]),
        (["a", "b"], ["b", "a"], [("truth (order)", ["a", "b"], ["b", "a"])]),
        (["a", "a"], ["a"], [("truth[1]", "a", ABSENT)]),
        (
            [{"app": "b", "n": 1}],
            [{"app": "a", "n": 1}, {"app": "b", "n": 2}],
            [("truth[b].n", 1, 2), ("truth[a]", ABSENT, {"app": "a", "n": 1})],
        ),
        (
            [{"app": "a", "host": "y", "n": 1}, {"app": "b", "host": "y", "n": 1}],
            [{"app": app, "host": host, "n": 1} for app, host in ("ax", "ay", "by")],
            [("truth[a, x]", ABSENT, {"app": "a", "host": "x", "n": 1})],
        ),
        ([{"n": 1}, {"n": 5}], [{"n": 2}, {"n": 5}], [("truth[0].n", 1, 2)]),
    ],
)
def test_moves(was, now, expected):
    assert [(move.where, move.was, move.now) for move in moves(was, now)] == expected


@pytest.mark.parametrize(
    ("secret", "added"),
    [
        ("482915", {"passcode": 482915}),
        ("q7z", {"password": "q7z"}),
        ("482915", {"headers": [{"name": "X-Api-Key", "value": 482915}]}),
        ("hunter22", {"users": [{"password": "hunter22"}]}),
    ],
)
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_credential_that_moved_is_not_shown(cli, log, tmp_path, secret, added, options):
    then = {"passcode": 1111, "password": "old", "headers": [{"name": "X-Api-Key", "value": 2222}], "users": []}
    (tmp_path / "then.json").write_text(json.dumps(WORLD | then))
    (tmp_path / "now.json").write_text(json.dumps(WORLD | then | added))
    assert cli("capture", log, "--suite", "mine", "--truth", "then.json", "-o", "run").status == 0
    out = cli("drift", "run", "--suite", "mine", "--truth", "now.json", *options).out
    assert f"truth.{next(iter(added))}" in out and secret not in out


@pytest.mark.parametrize(("more", "where"), [({}, "truth[0].n"), ({"user": "ann"}, "truth[ann].n")])
def test_a_row_is_not_named_by_its_credential(more, where):
    was, now = ([{"password": "hunter22", "n": n, **more}] for n in (1, 2))
    assert [move.where for move in moves(was, now)] == [where]


def test_a_password_in_a_command_line_does_not_name_its_place():
    was, now = (["--password", secret] for secret in ("hunter22", "xyz"))
    assert [move.where for move in moves(was, now)] == ["truth[1]"]
