from itertools import product
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import call, check, failed, roots, suite_of

from tracelens.engine.engine import evaluate


def test_the_loose_step_leaves_the_strict_step_its_call():
    suite = "steps: [{id: loose, call: q, args: {app: a}}, {id: strict, call: q, args: {app: a, env: prod}}]"
    assert check(suite, call("q", app="a", env="prod"), call("q", app="a", env="dev")).owners == {
        0: "strict",
        1: "loose",
    }


def test_a_wrong_call_goes_to_the_nearest_empty_copy():
    suite = """
    steps:
      - {id: s, for_each: "{{ range(60) }}", call: q, args: {id: "n{{ item }}", month: 11}}
    """
    evaluation = check(suite, *(call("q", id=f"n{n}", month=10 + n % 2) for n in reversed(range(60))))
    assert {root.message for root in evaluation.roots} == {"month: expected 11, got 10"}
    assert (len(evaluation.roots), len(evaluation.groups)) == (30, 1)


def test_copies_that_need_fewer_calls_are_satisfied_first():
    suite = "steps: [{id: a, call: q, count: 3}, {id: b, call: q, args: {x: 1}}, {id: c, call: q, args: {y: 1}}]"
    assert roots(check(suite, call("q", x=1), call("q", y=1))) == ["a.presence"]


TWICE = """
steps:
  - {id: look, call: read, count: {max: MOST}}
  - {id: save, call: write, needs: [look]}
  - {id: verify, call: read, needs: [save]}
"""
r, w = call("read"), call("write")


@pytest.mark.parametrize(
    ("most", "turns", "expected"),
    [
        (1, [r, w, r], []),
        (2, [r, r, w, r], []),
        (1, [failed("read"), r, w, failed("read"), r], []),
        (1, [r, w], ["verify.presence"]),
        (1, [w, r], ["look.presence"]),
        (1, [failed("read"), w, r], ["look.execution"]),
        (1, [r, w, failed("read")], ["verify.execution"]),
        (1, [r, r, w, r], ["look.count"]),
        (1, [r, w, r, r], ["verify.count"]),
    ],
)
def test_identical_calls_go_to_the_step_in_whose_time_they_fell(most, turns, expected):
    assert roots(check(TWICE.replace("MOST", str(most)), *turns)) == expected


def test_identical_copies_follow_their_own_predecessors():
    suite = """
    steps:
      - {id: fetch, for_each: [a, b], key: "{{ item }}", call: fetch, where: {app: "{{ item }}"}}
      - {id: commit, for_each: [a, b], key: "{{ item }}", call: commit, needs: [fetch]}
    """
    assert (
        check(suite, call("fetch", app="b"), call("commit"), call("fetch", app="a"), call("commit")).verdict == "pass"
    )


def test_copies_told_apart_only_by_an_earlier_result():
    suite = """
    steps:
      - {id: open, for_each: [a, b], key: "{{ item }}", call: open, where: {app: "{{ item }}"}}
      - {id: shut, for_each: [a, b], key: "{{ item }}", call: shut, args: {n: "{{ steps.open.result }}"}, needs: [open]}
    """
    opened = [call("open", _result=1, app="a"), call("open", _result=2, app="b")]
    assert check(suite, opened, call("shut", n=2), call("shut", n=1)).verdict == "pass"


def test_positional_keys_never_link_one_to_one():
    suite = """
    steps:
      - {id: get, for_each: [a, b], call: get, where: {app: "{{ item }}"}}
      - {id: put, for_each: [a, b], call: put, where: {app: "{{ item }}"}, needs: [get]}
    """
    turns = [call(tool, app=app) for app in "ab" for tool in ("get", "put")]
    assert roots(check(suite, *turns)) == ["put[0].order"]


fields = st.dictionaries(st.sampled_from("xy"), st.integers(0, 1), max_size=2)
calls = st.builds(
    lambda tool, args, ok: call(tool, _fails=not ok, **args), st.sampled_from("pq"), fields, st.integers(0, 4)
)
counts = st.sampled_from([1, 1, 2, {"min": 0}, {"max": 2}, {"max": None}])


@st.composite
def steps(draw):
    made = []
    for name in draw(st.permutations("abcd"))[: draw(st.integers(1, 4))]:
        earlier = draw(st.lists(st.sampled_from([step["id"] for step in made]), unique=True)) if made else []
        where = draw(st.just({}) | fields)
        made.append(
            {
                "id": name,
                "call": draw(st.sampled_from("ppq")),
                "where": where,
                "args": draw(fields),
                "needs": earlier,
                "count": draw(counts),
            }
        )
    return made


@settings(max_examples=200)
@given(steps(), st.lists(st.lists(calls, min_size=1, max_size=3), max_size=4), st.randoms())
def test_no_verdict_depends_on_the_order_of_steps_or_of_calls_in_a_turn(listed, turns, random):
    def verdicts(listed, turns):
        return {c.id: (c.status, set(c.roots)) for c in check({"steps": listed}, *turns).checks}

    def shuffled(items):
        return random.sample(items, len(items))

    reordered = [step | {"needs": shuffled(step["needs"])} for step in shuffled(listed)]
    assert verdicts(listed, turns) == verdicts(reordered, [shuffled(turn) for turn in turns])


@settings(max_examples=150)
@given(steps(), st.lists(calls, max_size=6))
def test_every_failure_folds_under_failed_roots(listed, turns):
    evaluation = check({"steps": listed}, *turns)
    for one in evaluation.checks:
        assert bool(one.roots) == (one.status == "fail")
        assert set(one.roots) <= set(roots(evaluation))


@settings(max_examples=150)
@given(st.lists(fields, min_size=1, max_size=4), st.lists(fields, max_size=4))
def test_as_many_copies_are_satisfied_as_any_pairing_could(wanted, made):
    evaluation = check(
        {"steps": [{"id": f"s{n}", "call": "q", "args": args} for n, args in enumerate(wanted)]},
        *(call("q", **args) for args in made),
    )

    def satisfied(owners):
        return len({n for n, args in zip(owners, made, strict=True) if wanted[n].items() <= args.items()})

    ours = [int(evaluation.owners[index][1:]) for index in range(len(made))]
    assert satisfied(ours) == max(map(satisfied, product(range(len(wanted)), repeat=len(made))))


@settings(max_examples=150)
@given(steps(), st.lists(calls, max_size=1), st.randoms())
def test_the_shortcut_for_exact_calls_pairs_as_the_matching_does(listed, others, random):
    made = [call(step["call"], **step["args"]) for step in listed] + others
    random.shuffle(made)
    suite = {"steps": [step | {"where": {}} for step in listed]}
    quick = check(suite, *made)
    with patch("tracelens.engine.pairing.pair_exact", lambda contenders: contenders):
        assert check(suite, *made).owners == quick.owners


def test_hundreds_of_copies_that_only_a_loose_number_tells_apart():
    suite = suite_of(
        "steps: [{id: w, for_each: '{{ truth }}', call: w, args: {x: {$approx: '{{ item }}', $tolerance: 90}}}]"
    )
    seen = check("tools: {allow: '*'}", *(call("w", x=x) for x in [*range(299, 0, -1), -5000]), truth=[*range(300)])
    (root,) = evaluate(seen.trace, suite, seen.evidence).roots
    assert (root.kind, root.calls) == ("arguments", [299])
