import pytest
from support import call, check, failed, roots

LOOK_FIRST = """
rules:
  - {id: look, each: cancel, preceded_by: {call: get, where: {id: "{{ call.args.id }}"}}}
"""
get, cancel = call("get", id=1), call("cancel", id=1)


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ([get, cancel], []),
        ([get, cancel, call("cancel", id=2)], ["look[2]"]),
        ([cancel, get], ["look[0]"]),
        ([[get, cancel]], ["look[1]"]),
        ([failed("get", id=1), cancel], ["look[1]"]),
        ([call("get", id=True), cancel], ["look[1]"]),
    ],
)
def test_preceded_by_needs_a_success_that_had_come_back(turns, expected):
    assert roots(check(LOOK_FIRST, *turns)) == expected


def test_a_call_that_lacks_the_argument_leaves_only_its_own_check_undecided():
    evaluation = check(LOOK_FIRST, get, call("cancel"), cancel)
    assert [evaluation.by_id[name].status for name in ("look[1]", "look[2]")] == ["undecided", "pass"]


def test_followed_by_is_undecided_while_the_log_is_unfinished():
    suite = "rules: [{id: tell, each: cancel, followed_by: {call: notify}}]"
    assert check(suite, cancel, call("notify")).verdict == "pass"
    assert roots(check(suite, call("notify"), cancel)) == ["tell[1]"]
    assert check(suite, cancel, finished=False).verdict == "undecided"


def test_what_already_went_wrong_fails_in_an_unfinished_log():
    assert roots(check(LOOK_FIRST, cancel, finished=False)) == ["look[0]"]


def test_never_is_narrowed_by_where_status_and_when():
    suite = """
    rules:
      - {id: no_prod, each: drop, where: {env: prod}, status: ok, when: "{{ call.args.n > 1 }}", never: true,
         message: "dropped {{ call.args.n }}"}
    """
    harmless = [call("drop", env="dev", n=2), failed("drop", env="prod", n=2), call("drop", env="prod", n=1)]
    assert check(suite, *harmless).by_id["no_prod"].status == "pass"
    assert [root.message for root in check(suite, call("drop", env="prod", n=2)).roots] == ["dropped 2"]


def test_expect_shows_the_values_that_made_it_false():
    suite = "rules: [{id: said, expect: '{{ truth.text in answer }}'}]"
    assert check(suite, answer="It is 5.", truth={"text": "5"}).verdict == "pass"
    (root,) = check(suite, answer="It is 6.", truth={"text": "5"}).roots
    assert root.message == 'expected truth.text in answer; got answer="It is 6.", truth.text="5"'
    assert check(suite, finished=False, truth={"text": "5"}).verdict == "undecided"


def test_expect_sees_all_calls_but_housekeeping():
    suite = """
    tools: {allow: "*"}
    rules: [{id: few, expect: "{{ calls | length == 2 and calls[0].tool == 'get' }}"}]
    """
    assert check(suite, call("ToolSearch"), get, cancel).verdict == "pass"
    assert check(suite, get).verdict == "fail"


def test_named_values_serve_steps_and_rules():
    suite = """
    let:
      seen: "{{ calls | selectattr('tool', 'eq', 'get') | map(attribute='args.id') }}"
    steps:
      - {id: cancel, for_each: "{{ seen }}", call: cancel, where: {id: "{{ item }}"}}
    rules:
      - id: known
        each: cancel
        let: {id: "{{ call.args.id }}"}
        expect: "{{ id in seen }}"
        needs: [cancel]
      - {id: reads, each: get, expect: "{{ call.args is carrying({'id': 1}) }}"}
    """
    assert check(suite, get, cancel).verdict == "pass"
    stray = check(suite, get, cancel, call("cancel", id=2))
    assert stray.by_id["known[2]"].roots == roots(stray) == ["cancel.scope"]
    assert roots(check(suite, cancel)) == ["cancel.scope"]
    assert check(suite, get, cancel, finished=False).verdict == "undecided"
    assert check(suite, call("get"), cancel).by_id["known[1]"].status == "undecided"


def test_calls_that_lack_the_same_earlier_call_are_one_group():
    evaluation = check(LOOK_FIRST, cancel, call("cancel", id=1, again=True), call("cancel", id=2))
    assert [group.label for group in evaluation.groups] == ["look[×2]", "look[2]"]


def test_a_let_sees_the_names_that_are_merged_into_it():
    suite = """
    rules:
      - {id: a, let: &shared {one: 1}, expect: "{{ one == 1 }}"}
      - {id: b, let: {<<: *shared, two: "{{ one + 1 }}"}, expect: "{{ two == 2 }}"}
    """
    assert check(suite).verdict == "pass"


def test_a_false_comparison_shows_what_it_found():
    suite = "tools: {allow: '*'}\nrules: [{id: r, expect: '{{ calls | length < 2 }}'}]"
    assert check(suite, call("a"), call("b")).by_id["r"].message == "expected calls | length < 2; got calls | length=2"
