"""Warnings fail nothing, and a run that was cut short fails everything."""

import json

from dialogues import agent, checked, does

from tracelens.results.jsonform import from_json, to_json
from tracelens.results.summary import summarise

STEPS = """
steps:
  - {id: fetch, call: fetch, args: {day: 1}, severity: warn}
  - {id: save, call: save, needs: fetch}
rules:
  - {id: said, layer: outcome, expect: "{{ 'saved' in answer }}"}
"""


def test_a_warning_is_counted_once_and_fails_nothing():
    result = checked(STEPS, does("save"), agent("saved"))
    assert (result.verdict, [check.id for check in result.warnings]) == ("pass", ["fetch.presence"])
    assert checked(STEPS, *[does("fetch", day=1)] * 2, does("save"), agent("saved")).verdict == "pass"


def test_a_warning_explains_nothing():
    result = checked(STEPS, does("fetch", day=2), agent("saved"))
    assert [root.id for root in result.roots] == ["save.presence"]


def test_an_undecided_check_that_could_only_warn_holds_no_verdict_back():
    result = checked("rules: [{id: r, expect: '{{ truth.ok }}', severity: warn}]", agent("Done."))
    assert (result.by_id["r"].status, result.verdict) == ("undecided", "pass")
    assert summarise(from_json(json.loads(to_json(result)))).verdict == "pass"


def test_a_run_that_was_cut_short_fails_a_suite_that_it_would_pass():
    result = checked(STEPS, does("fetch", day=1), does("save"), agent("saved"), failure="out of turns")
    assert [(root.id, root.message) for root in result.roots] == [
        ("run.completion", "the run was cut short: out of turns")
    ]
    assert summarise(from_json(json.loads(to_json(result)))).fails


def test_what_it_never_reached_follows_from_that():
    result = checked(STEPS, does("fetch", day=1), agent("One moment."), failure="HTTP 529")
    assert [root.id for root in result.roots] == ["run.completion"]
    assert result.by_id["save.presence"].fold == result.by_id["said"].fold == "cut_short"


def test_a_result_and_its_json_give_the_same_summary_and_the_same_json():
    result = checked(STEPS, does("fetch", day=2), does("other", _error="timed out"), agent("No."))
    saved = from_json(json.loads(line := to_json(result)))
    assert summarise(saved) == summarise(result)
    assert to_json(saved) == line
