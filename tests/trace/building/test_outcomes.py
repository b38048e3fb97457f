"""Failures that only a result or an exit code tells, and runs that were cut short."""

import json

import pytest
from msgspec.structs import astuple
from trace_support import read

import tracelens
from tracelens.errors import LogError
from tracelens.trace import limits
from tracelens.trace.building.envelopes import unwrapped
from tracelens.trace.export import trace_line
from tracelens.trace.readers import read_traces


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run.jsonl"


def call_with(log, **fields):
    return read(log, [{"tool": "pay", "args": {}, **fields}]).calls[0]


@pytest.mark.parametrize(
    "result",
    [
        "Error: 500 Internal Server Error",
        "\nERROR 429: slow down",
        "Traceback (most recent call last):\n  File",
        "requests.exceptions.HTTPError: 404",
        "ValueError('no such order')",
        "An error occurred while running the tool. Please try again.",
        "Tool 'pay' not found.",
        "<tool_error>bash failed</tool_error>",
        '{"error": {"code": 7}}',
        "{'error': 'declined', 'retry': False}",
        {"status": "error", "error_message": "no such city"},
        {"stdout": "", "exit_code": 2},
        '"Error: declined"',
        "**Error:** declined",
        "[ERROR] declined",
        "Error code: 429 - slow down",
        "Tool error: declined",
        "1 validation error for pay\namount\n  Field required",
        'paying\nTraceback (most recent call last):\n  File "pay.py", line 1\nKeyError: 7\n',
        {"data": None, "errors": [{"message": "declined"}]},
        {"status": "error"},
    ],
)
def test_a_result_that_plainly_is_an_error_is_one(log, result):
    call = call_with(log, result=result)
    assert (call.status, call.status_inferred) == ("error", True)
    assert call_with(log, result=result, status="ok").status == "ok"


@pytest.mark.parametrize(
    "result",
    [
        "Errors: 0",
        "Error rate is 1%",
        "Error: none",
        'Monday\nTraceback (most recent call last):\n  File "pay.py", line 1\nKeyError: 7\nrestarted\nready',
        {"checked": 12, "errors": ["line 3 is too long"]},
        "The log says Error: disk full",
        '{"error": null, "error_rate": 0.01}',
        {"error": ""},
        {"error": 0.03},
        {"rows": [{"error": "old"}]},
        {"status": "failed", "payment": 7},
    ],
)
def test_a_result_that_only_mentions_an_error_is_none(log, result):
    assert call_with(log, result=result).status == "ok"


def test_a_frameworks_words_for_a_refusal_are_a_denial(log):
    assert call_with(log, result="Tool execution was not approved.").status == "denied"


@pytest.mark.parametrize(("result", "status"), [("Error: 0 of 7", "ok"), ("declined", "error")])
def test_a_suite_overrules_the_reading_in_both_directions(tmp_path, result, status):
    (suite := tmp_path / "s.yaml").write_text(
        """{tools: {error_when: "{{ call.text == 'declined' }}"}, steps: [{id: pay, call: pay}]}"""
    )
    checked = tracelens.check([{"tool": "pay", "args": {}, "result": result}], suite=suite)
    assert (checked.trace.calls[0].status, checked.verdict == "pass") == (status, status == "ok")


def test_an_exit_code_decides(log):
    assert call_with(log, result="done", status="ok", exit_code=3).status == "error"
    assert call_with(log, exit_code=-9).status == "error"
    assert call_with(log, result="Error: a line that grep found", exit_code=0).status == "ok"


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("{'name': \"O'Neill\", 'due': None, 7: (True,)}", {"name": "O'Neill", "due": None, "7": [True]}),
        ("True", True),
        ("[1, 2] are free", "[1, 2] are free"),
        ("[__import__('os')]", "[__import__('os')]"),
        ("[" * 500 + "'a'" + "]" * 500, "[" * 500 + "'a'" + "]" * 500),
    ],
    ids=["dict", "bool", "prose", "code", "deep"],
)
def test_a_python_repr_is_parsed_as_a_literal(log, text, result):
    assert call_with(log, result=text).result == result


@pytest.mark.parametrize(
    ("value", "output", "status"),
    [
        ({"content": [{"type": "text", "text": "no"}], "isError": True}, "no", "error"),
        ({"content": [{"type": "text", "text": "1"}], "structuredContent": {"n": 1}}, {"n": 1}, None),
        ({"type": "tool", "tool_call_id": "a", "content": "no", "status": "error"}, "no", "error"),
        ({"type": "execution-denied"}, None, "denied"),
        ([{"json": {"n": 1}}], {"n": 1}, None),
        ([{"id": 1, "text": "a row"}], [{"id": 1, "text": "a row"}], None),
        ({"content": "a page", "title": "t"}, {"content": "a page", "title": "t"}, None),
        ([], [], None),
    ],
)
def test_a_result_loses_its_envelope_and_nothing_else(value, output, status):
    assert astuple(unwrapped(value))[:2] == (output, status)


def test_failure_and_context_survive_a_trip_through_json(log):
    context = {"failure": "out of turns", "system_prompt": "Be brief.", "scenario": "A refund"}
    tools = [{"name": "pay", "description": "Pays.", "schema": {"type": "object"}}]
    first = read(log, [{"calls": [{"tool": "pay", "result": "Error: no"}], "declared_tools": tools, **context}])
    log.write_bytes(b"".join(trace_line(first)))
    (again,) = read_traces(log)
    assert (again.failure, again.system_prompt, again.scenario) == tuple(context.values())
    assert (again.declared_tools[0].schema, again.key) == ({"type": "object"}, first.key)
    assert (again.calls[0].status_inferred, again.calls[0].args_known, again.answer) == (True, False, None)


def test_a_list_of_calls_can_end_on_a_failure(log):
    assert read(log, [{"tool": "pay", "args": {}, "result": 1}, {"failure": "timed out"}]).failure == "timed out"


def test_too_many_values_are_refused_but_commas_in_text_are_not_values(log, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 1000)
    assert call_with(log, result='a,"[' * 2000 + "\\").status == "ok"
    for indent in (None, 1):
        log.write_text(json.dumps([[]] * 1000, indent=indent))
        with pytest.raises(LogError, match="over the limit of 1,000 values"):
            read_traces(log)
