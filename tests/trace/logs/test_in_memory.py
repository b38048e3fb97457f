"""Runs that a program holds, and readers that other packages add."""

from dataclasses import dataclass
from datetime import date
from types import SimpleNamespace

import pytest
from formats_support import agent, answer, read, user
from pydantic import BaseModel

import tracelens
from tracelens.errors import LogError
from tracelens.trace.readers import plugins, read_in_memory

RUN = [user("go"), agent(None, ("a", "pay", {"amount": 5})), answer("a", "paid"), agent("Paid 5.")]


class Model(BaseModel):
    role: str
    content: str | None
    tool_calls: list | None = None
    tool_call_id: str | None = None


@dataclass
class Result:
    output: str

    def all_messages(self):
        return RUN


@pytest.fixture
def suite(tmp_path):
    (path := tmp_path / "suite.yaml").write_text("steps: [{id: pay, call: pay, args: {amount: '{{ truth.owed }}'}}]")
    return path


@pytest.mark.parametrize(
    "run",
    [RUN, tuple(RUN), {"messages": [Model(**one) for one in RUN]}, Result("x"), SimpleNamespace(messages=RUN)],
    ids=["list", "tuple", "objects", "result", "agent"],
)
def test_a_run_in_memory_is_checked_as_its_file_would_be(run, suite):
    result = tracelens.check(run, suite=suite, truth={"owed": 5})
    assert (result.verdict, result.trace.key) == ("pass", read(RUN)[0].key)
    assert tracelens.check(run, suite=suite, truth={"owed": 6}).verdict == "fail"


def test_every_function_that_takes_a_path_takes_a_run(suite):
    options = {"suite": suite, "truth": {"owed": 5}}
    tracelens.assert_passes(iter(RUN), **options)
    with pytest.raises(AssertionError, match="pay"):
        tracelens.assert_passes([user("go"), agent("No.")], **options)
    assert len(list(tracelens.check_all(RUN, [Result("x"), Result("y")], **options))) == 3
    assert tracelens.report(RUN, RUN, **options).runs == 2
    assert tracelens.compare([RUN] * 3, [RUN] * 4, **options)
    with pytest.raises(tracelens.TracelensError, match="several runs"):
        tracelens.check([RUN, RUN], **options)


@pytest.mark.parametrize("run", [[], None, 7, object(), {"a": 1}, ["run.json"], {(1, 2): 3}])
def test_what_is_no_run_is_refused(run):
    with pytest.raises(tracelens.TracelensError, match="<run>"):
        tracelens.check(run)


def test_an_empty_truth_is_a_truth_and_one_that_json_cannot_hold_is_refused(suite):
    assert tracelens.check(RUN, suite=suite, truth={"owed": 5, "day": date(2026, 1, 2)}).verdict == "pass"
    with pytest.raises(tracelens.TracelensError, match="owed"):
        tracelens.check(RUN, suite=suite, truth={})
    with pytest.raises(tracelens.TracelensError, match="truth"):
        tracelens.check(RUN, suite=suite, truth={"owed": float("nan")})


def test_a_given_truth_may_have_the_keys_that_a_script_may_return(suite):
    truth = {"owed": 5, "days": iter([1, 2]), "by_day": {date(2026, 1, 2): 3}}
    expected = {"owed": 5, "days": [1, 2], "by_day": {"2026-01-02": 3}}
    assert tracelens.check(RUN, suite=suite, truth=truth).evidence.truth == expected


def test_an_object_that_is_not_understood_is_a_gap():
    (trace,) = read_in_memory([*RUN, object()])
    assert trace.gaps


def test_an_agent_that_has_dropped_old_messages_has_a_gap():
    forgetful = SimpleNamespace(messages=RUN, conversation_manager=SimpleNamespace(removed_message_count=2))
    assert "dropped" in read_in_memory(forgetful)[0].gaps[0].reason


def test_an_answer_that_the_log_lacks_is_undecided(tmp_path):
    (suite := tmp_path / "s.yaml").write_text(
        """{steps: [{id: pay, call: pay}], rules: [{id: quiet, expect: "{{ 'sure' not in answer }}"}]}"""
    )
    assert [tracelens.check(run, suite=suite).verdict for run in (RUN, RUN[:3])] == ["pass", "undecided"]


def test_what_was_said_is_undecided_in_a_log_of_calls_alone(tmp_path):
    (suite := tmp_path / "s.yaml").write_text("""rules: [{id: quiet, expect: "{{ 'sure' not in said | join }}"}]""")
    calls = [{"tool": "pay", "args": {}, "result": 1}]
    assert [tracelens.check(run, suite=suite).by_id["quiet"].status for run in (RUN, calls)] == ["pass", "undecided"]


@pytest.fixture
def installed_reader(tmp_path, monkeypatch):
    (tmp_path / "desk_logs.py").write_text(
        "def read(data):\n"
        "    if data.startswith(b'DESK '):\n"
        "        return [{'tool': data.split()[1].decode(), 'args': {}, 'result': 1}]\n"
    )
    (about := tmp_path / "desk_logs-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: desk-logs\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[tracelens.readers]\ndesk = desk_logs:read\n")
    monkeypatch.syspath_prepend(tmp_path)
    plugins._installed.cache_clear()
    yield
    plugins._installed.cache_clear()


def test_another_package_can_add_a_reader(installed_reader):
    (trace,) = read(b"DESK renew")
    assert (trace.format, [call.tool for call in trace.calls]) == ("desk", ["renew"])
    with pytest.raises(LogError, match="not a log in any known format"):
        read(b"OTHER renew")
    with pytest.raises(LogError, match="the reader 'desk' failed with IndexError"):
        read(b"DESK ")
