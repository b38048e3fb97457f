import json

import pytest
from command_line import run

from tracelens.authoring.lint.linter import lint
from tracelens.authoring.premises import Premises
from tracelens.suite.loading import bundled_suites


def findings(tmp_path, text, premises=None):
    (tmp_path / "suite.yaml").write_text(text)
    return lint(str(tmp_path), premises)


def section(name, *entries, rest=""):
    """The entries stand on lines 2, 3 and so on."""
    return f"{name}:\n" + "".join(f"  - {{{entry}}}\n" for entry in entries) + rest


def steps(*entries, rest=""):
    return section("steps", *entries, rest=rest)


def rule(entry, rest=""):
    return section("rules", f"id: r, {entry}", rest=rest)


def state(query, more="rows: []"):
    return section("state", f'id: s, query: "{query}", {more}')


@pytest.mark.parametrize(
    ("text", "line", "code", "suggestion"),
    [
        (steps("id: a, call: x", "id: b, call: y, need: a"), 3, "invalid", "'needs'"),
        (steps("id: apps, call: x", "id: b, call: y, needs: aps"), 3, "invalid", "'apps'"),
        (steps("id: a, call: x, needs: b", "id: b, call: y, needs: a"), 2, "invalid", "remove one of these links"),
        (steps("id: a, call: x", "id: a, call: y"), 3, "invalid", "another id"),
        (steps("id: a"), 2, "invalid", "add that key"),
        ("steps:\n  - id: a\n call: x\n", 3, "invalid", "indentation"),
        (steps('id: a, call: x, for_each: [1, 1], key: "{{ item }}", where: {n: "{{ item }}"}'), 2, "invalid", "key"),
        (steps('id: a, call: x, for_each: [{n: 1}], where: {n: "{{ item.m }}"}'), 2, "invalid", "n"),
        (steps("id: a, call: x", rest="truth: nowhere.py"), 3, "invalid", "write that script"),
        ("name: empty", 1, "never-passes", "add a step"),
        (steps("id: a, call: x, count: {min: 0, max: null}"), 2, "never-fails", "tools.allow"),
        (steps("id: a, call: x, when: false"), 2, "never-fails", "condition"),
        (steps("id: a, call: x, for_each: []"), 2, "never-fails", "list its items"),
        (steps('id: a, call: x, args: {q: {$regex: ".*"}}'), 2, "never-fails", "$any"),
        (steps("id: a, call: x, args: {q: {rows: [{$partial: {}}]}}"), 2, "never-fails", "$any"),
        (steps("id: a, call: x, where: {t: u}, args: {t: u}"), 2, "never-fails", "remove t"),
        (steps("id: a, call: x, where: {t: u}, args: {t: v}"), 2, "never-passes", "correct one"),
        (steps("id: a, call: x, where: {t: 1}, args: {t: true}"), 2, "never-passes", "correct one"),
        (steps("id: a, call: x, where: {t: {$one_of: [u, v]}}, args: {t: {$regex: w+}}"), 2, "never-passes", "correct"),
        (steps("id: a, call: x, where: {t: {$any: true}}, args: {t: {$absent: true}}"), 2, "never-passes", "correct"),
        (steps("id: a, call: x, where: {t: {$one_of: []}}"), 2, "never-passes", "list the values"),
        (steps("id: a, call: x, args: {q: {$sql: 'selec from'}}"), 2, "never-passes", "$dialect"),
        (steps("id: a, call: x", "id: b, call: x"), 3, "ambiguous", "one step with a count"),
        (steps("id: a, call: x", "id: b, call: x, needs: a"), 3, "ambiguous", "one step with a count"),
        (steps("id: a, call: x, args: {t: u}", "id: b, call: x, args: {t: v}, needs: a"), 3, "ambiguous", "put t"),
        (steps('id: a, call: "get_*"', "id: b, call: s/get_x, where: {t: v}"), 2, "ambiguous", "narrow"),
        (steps("id: a, call: x, where: {t: {$regex: u.}}", "id: b, call: x, where: {t: u1}"), 2, "ambiguous", "narrow"),
        (steps(*(f"id: s{n}, call: x, where: {{t: {n % 9}}}" for n in range(10))), 11, "ambiguous", "differs"),
        (steps('id: a, call: x, for_each: [1, 2], args: {n: "{{ item }}"}'), 2, "ambiguous", "move n"),
        (steps("id: a, call: x", rest="routes: [[[a], [a]]]"), 3, "ambiguous", "remove one"),
        (rule('expect: "{{ 1 < 2 }}"'), 2, "never-fails", "from the run"),
        (rule('expect: "{{ calls | length >= 0 }}"'), 2, "never-fails", "from the run"),
        (rule('expect: "{{ answer == answer }}"'), 2, "never-fails", "from the run"),
        (rule("expect: \"{{ 'a' in answer or true }}\""), 2, "never-fails", "from the run"),
        (rule('each: x, expect: "{{ false }}"'), 2, "never-passes", "never: true"),
        (rule("each: x, preceded_by: {call: x}"), 2, "never-passes", "another tool"),
        (rule("each: x, never: true, followed_by: {call: y}"), 2, "never-passes", "remove never"),
        (
            rule("each: x, where: {t: u}, never: true", steps("id: a, call: x, args: {t: u}")),
            2,
            "never-passes",
            "narrow",
        ),
        (state("select 1 as n", "rows: [{n: 1}]"), 2, "never-fails", "the table"),
        (state("delete from t"), 2, "never-passes", "SELECT"),
        (state("select a from t where p = :strat") + "inputs: {start: date}", 2, "never-passes", "'start'"),
        (state("select app from t", "rows: [], key: ap"), 2, "never-passes", "'app'"),
        (state("select a, b from t", "rows: [{a: 1}]"), 2, "never-passes", "a, b"),
    ],
)
def test_a_problem_has_its_line_and_a_suggestion(tmp_path, text, line, code, suggestion):
    (found,) = (one for one in findings(tmp_path, text) if one.code != "note")
    assert (found.file, found.line, found.code) == (str(tmp_path / "suite.yaml"), line, code)
    assert suggestion in found.suggestion


@pytest.mark.parametrize(
    "text",
    [
        steps("id: a, call: x, where: {t: u}", "id: b, call: x, where: {t: v}"),
        steps("id: a, call: one/x", "id: b, call: two/x"),
        steps("id: a, call: x", "id: b, call: x", rest="routes: [[[a], [b]]]"),
        steps("id: a, call: x", "id: edit, call: y, after: a", "id: b, call: x, after: edit"),
        steps("id: a, call: x, where: {t: u}", "id: rest, call: x, count: {min: 0, max: null}"),
        steps('id: a, call: x, when: "{{ inputs.n }}"', 'id: b, call: x, when: "{{ not inputs.n }}"'),
        steps("id: a, call: x, where: {q: {$reads: t}}, args: {q: {$sql: select * from t, $judge: all rows}}"),
        steps("id: a, call: x, where: {t: {$one_of: [u, v]}}, args: {t: u, n: {$any: true}}"),
        steps('id: a, call: "{{ item.tool }}", for_each: "{{ inputs.actions }}", args: "{{ item.args }}"'),
        rule('each: x, when: "{{ call.index > 3 }}", expect: "{{ false }}"'),
        rule("each: x, where: {t: write}, preceded_by: {call: x, where: {t: read}}"),
        rule("each: x, status: error, followed_by: {call: x}"),
        rule("each: x, status: error, never: true", steps("id: a, call: x")),
        rule('expect: "{{ answer and calls | length >= 0 }}"'),
        state("select a::text as a, count(*) from t where b = ':x'", "rows: [{a: 1, count: 2}], key: a"),
    ],
)
def test_what_is_meant_raises_no_alarm(tmp_path, text):
    assert findings(tmp_path, text) == []


@pytest.mark.parametrize("name", bundled_suites())
def test_the_bundled_suites_are_clean(name):
    assert lint(name) == []


def test_the_truth_script_runs_only_when_asked(tmp_path):
    ran = tmp_path / "ran"
    (tmp_path / "truth.py").write_text(
        f"open({str(ran)!r}, 'w')\ndef compute(inputs, http):\n    return dict(table=1)\n"
    )
    text = steps('id: a, call: x, args: {t: "{{ truth.tabel }}"}', rest="truth: truth.py")
    assert findings(tmp_path, text) == []
    assert not ran.exists()
    (found,) = findings(tmp_path, text, Premises(run_truth=True))
    assert (found.line, found.suggestion, ran.exists()) == (2, "did you mean 'table'?", True)


@pytest.mark.parametrize(
    ("script", "line"), [("x = 1\ndef compute(:\n", 2), ("\n\ndef compute(inputs): ...", 3), ("def main(): ...", 1)]
)
def test_a_broken_truth_script_is_found_by_reading_it(tmp_path, script, line):
    (tmp_path / "truth.py").write_text(script)
    (found,) = findings(tmp_path, steps("id: a, call: x", rest="truth: truth.py"))
    assert (found.file, found.line) == (str(tmp_path / "truth.py"), line)


@pytest.mark.parametrize(("options", "found"), [("[2, 3]", [(3, "ambiguous")]), ("[3, true]", [])])
def test_two_lists_of_options_may_not_overlap(tmp_path, options, found):
    path = tmp_path / "suite.yaml"
    step = "id: %s, call: x, where: {k: {$one_of: %s}}"
    path.write_text(steps(step % ("a", "[1, 2]"), step % ("b", options)))
    assert [(one.line, one.code) for one in lint(str(path))] == found


def test_the_exit_status_tells_notes_from_problems_and_missing_files(tmp_path):
    (tmp_path / "note.yaml").write_text(steps('id: a, call: x, args: {t: "{{ truth.t }}"}'))
    (tmp_path / "bad.yaml").write_text(steps("id: a, cal: x", "id: b, call: y, count: many"))
    assert run("lint", tmp_path / "note.yaml").status == 0
    (tmp_path / "lax.yaml").write_text(steps("id: a, call: x, for_each: []"))
    assert run("lint", tmp_path / "lax.yaml").status == 1
    done = run("lint", tmp_path / "bad.yaml", "--json")
    assert (done.status, [found["line"] for found in json.loads(done.out)["findings"]]) == (2, [2, 3])
    done = run("lint", tmp_path / "none.yaml", tmp_path / "bad.yaml")
    assert done.status == 2
    assert "bad.yaml:2: invalid: unknown key 'cal'\n    did you mean 'call'?" in done.out


@pytest.mark.parametrize(
    ("entry", "code", "place", "kind", "suggestion"),
    [
        ("each_message: agent, never: true", "", "suite.yaml:2", "never-passes", "with when"),
        ("judge: {criterion: it is polite, about: answer}", "", "suite.yaml:2", "never-fails", "{{ answer }}"),
        ("each: x, never: true, critical: true, severity: warn", "", "suite.yaml:2", "ambiguous", "remove critical"),
        (
            "each: x, never: true, when: \"{{ call.status == 'no' }}\"",
            "",
            "suite.yaml:2",
            "invalid",
            "one of ok, error",
        ),
        ("python: 'code.py:f'", "\ndef f(calls, answer): yield", "code.py:2", "invalid", "def f(run)"),
        ("python: 'code.py:f'", "def f(run): assert run.calls", "code.py:1", "never-fails", "yield Failure"),
    ],
)
def test_rules_about_messages_for_the_judge_and_in_python(tmp_path, entry, code, place, kind, suggestion):
    (tmp_path / "code.py").write_text(code + "\nraise SystemExit('lint must not run this')")
    (found,) = findings(tmp_path, rule(entry))
    assert (f"{found.file}:{found.line}", found.code) == (f"{tmp_path}/{place}", kind)
    assert suggestion in found.suggestion


@pytest.mark.parametrize(
    ("returned", "codes"), [("{'limits': {'daily': 5}}", ["invalid"]), ("{'limits': {**inputs}}", []), ("inputs", [])]
)
def test_a_misspelt_truth_is_found_from_the_scripts_text(tmp_path, returned, codes):
    (tmp_path / "truth.py").write_text(f"def compute(inputs, http):\n    return {returned}")
    text = rule('each: x, expect: "{{ call.args.n < truth.limits.dayly }}"', rest="truth: truth.py")
    assert [found.code for found in findings(tmp_path, text)] == codes
