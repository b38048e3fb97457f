import resource

import pytest
from command_line import run_in_subprocess
from support import call, check, suite_of, write_log

from tracelens.errors import TracelensError
from tracelens.suite import limits
from tracelens.suite.inputs import parse_pairs, resolve_inputs
from tracelens.suite.loading import bundled_suites, load_suite

BOMB = "a: &a [1,1,1,1,1,1,1,1,1,1]\n" + "".join(
    f"{b}: &{b} [{', '.join([f'*{a}'] * 10)}]\n" for a, b in zip("abcdefghi", "bcdefghij", strict=True)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "suite.yaml:1: the file is empty"),
        ("- a", "suite.yaml:1: expected a mapping, got a list"),
        ("name: x\nstep: []", "suite.yaml:2: unknown key 'step'; did you mean 'steps'?"),
        ("steps:\n- id: a\n  call: w\n  arg: {}", "suite.yaml:4: unknown key 'arg'; did you mean 'args'?"),
        ("steps:\n- id: a\n  call: w\n  count: {mx: 2}", "unknown key 'mx'; did you mean 'max'?"),
        ("steps:\n- id: a", "suite.yaml:2: steps: missing the key 'call'"),
        ("steps: [{id: a, call: w, layer: outcom}]", "did you mean 'outcome'?"),
        ("inputs: {a: dat}", "did you mean 'date'?"),
        (
            "steps:\n- {id: stage, call: w}\n- {id: b, call: w, needs: [stag]}",
            ":3: unknown step 'stag'; did you mean 'stage'?",
        ),
        ("steps: [{id: a, call: w}, {id: a, call: w}]", "the id 'a' is already taken"),
        (
            "steps: [{id: a, call: w, needs: [c]}, {id: b, call: w, needs: [a]}, {id: c, call: w, after: [b]}]",
            "a → b → c → a",
        ),
        ("steps:\n- id: a\n  call: w\n  call: r", ":4: 'call' is given twice (first on line 3)"),
        ("steps:\n- id: a\n  call: w\n  args:\n    x: {{ inputs.x }}", ":5: a key must be text; put quotes"),
        (
            "steps: [{id: a, call: w, args: {x: '{{ input.x }}'}}]",
            "'input' is not defined here; did you mean 'inputs'?",
        ),
        ("inputs: {start: date}\nsteps: [{id: a, call: w, args: {x: '{{ inputs.strt }}'}}]", "did you mean 'start'?"),
        ("steps: [{id: a, call: w, args: {x: '{{ item }}'}}]", "'item' is not defined here"),
        (
            "steps: [{id: a, call: w}, {id: b, call: w, args: {x: '{{ steps.a.result }}'}}]",
            "steps.a can be used only if it is in needs",
        ),
        ("rules: [{id: r, each: w, expect: '{{ call.arg.x }}'}]", "did you mean 'args'?"),
        ("steps: [{id: a, call: w, args: {x: '{{ 1 + }}'}}]", "unexpected"),
        ("steps: [{id: a, call: w, args: {x: '{{ truth.a.pop() }}'}}]", "cannot change data"),
        ("steps: [{id: a, call: w, args: {x: {$aprox: 1}}}]", "did you mean '$approx'?"),
        ("steps: [{id: a, call: w, args: {x: {$regex: a, $tolerance: 1}}}]", "'$tolerance' cannot stand beside $regex"),
        ("steps: [{id: a, call: w, args: {x: {$regex: '('}}}]", "not a regular expression"),
        ("steps: [{id: a, call: w, args: {x: {$unordered: 3}}}]", "$unordered takes a list"),
        ("steps: [{id: a, call: w, where: {x: {$judge: fine}}}]", "$judge belongs in a step's args"),
        ("steps: [{id: a, call: w, count: {min: 3, max: 2}}]", "below its min"),
        ("rules: [{id: r, expect: 'answer == 1'}]", "expect must be one whole expression"),
        ("rules: [{id: r, each: w}]", "needs one of preceded_by"),
        ("rules: [{id: r, never: true}]", "needs each"),
        ("steps: [{id: a, call: w}]\nroutes: [[[a], [b]]]", "unknown step 'b'"),
        ("steps: [{id: a, call: w}]\nroutes: [[[a]]]", "a set of routes needs two or more"),
        ("steps: [{id: a b, call: w}]", "may hold letters, digits, _ and - only"),
        ("steps: [{id: redundancy, call: w}]", "the id 'redundancy' is already taken"),
        ("steps: [{id: a, call: []}]", "call names no tool"),
        ("steps: [{id: a, call: w, key: x}]", "key names the copies of a step with for_each"),
        ("steps: [{id: a, call: w, args: {$any: true}}]", "$any belongs under an argument's name"),
        ("steps: [{id: a, call: w, for_each: '{{ item }}'}]", "'item' is not defined here"),
        ("steps: [{id: a, call: w, when: '{{ steps.b.result }}'}]", "'steps' is not defined here"),
        ("rules: [{id: r, each: w, where: {x: '{{ call.tool }}'}, never: true}]", "'call' is not defined here"),
        ("rules: [{id: r, each: '{{ inputs.w }}', never: true}]", "a rule names its tools outright"),
        ("rules: [{id: r, let: {x: 1}, expect: '{{ x }}'}, {id: s, expect: '{{ x }}'}]", "'x' is not defined here"),
        ("let: {a: '{{ b }}', b: 1}", "'b' is not defined here"),
        ("let: {truth: 1}", "'truth' is taken"),
        ("state: [{id: q, query: 'select {{ 1 }}', rows: []}]", "a query takes no {{ }}"),
        ("state: [{id: q, query: select 1}]", "needs one of rows or unchanged"),
        ("state: [{id: q, query: select 1, rows: '{{ answer }}'}]", "'answer' is not defined here"),
        ("version: 2\nsteps: [{id: a, call: w}]", "version: 2 is not allowed here"),
        ("steps:\n\t- id: a", "suite.yaml:2: not valid YAML"),
        pytest.param(BOMB, "aliases expand past the limit", id="aliases"),
        pytest.param("a: " + "[" * 200 + "]" * 200, "nested deeper than the limit", id="nesting"),
        ("a: &a [*a]", "is no anchor"),
    ],
)
def test_a_broken_suite_is_refused_with_its_cause(text, message):
    with pytest.raises(TracelensError) as refusal:
        suite_of(text)
    assert message in str(refusal.value)


def test_a_value_that_may_have_two_types_gets_one_message():
    with pytest.raises(TracelensError) as refusal:
        suite_of("rules: [{id: r, each: 5, status: [ok, eror], never: true}]")
    assert [problem.message for problem in refusal.value.problems] == [
        "each: expected a list or text, got a whole number",
        "status: 'eror' is not allowed here; did you mean 'error'?",
    ]


def test_one_kind_of_mistake_does_not_hide_another():
    with pytest.raises(TracelensError) as refusal:
        suite_of("steps:\n- {id: a, call: w, needs: c}\n- {id: b, call: []}\ntools: {error_when: plain}")
    assert [problem.line for problem in refusal.value.problems] == [2, 3, 4]


def test_each_broken_entry_is_reported():
    with pytest.raises(TracelensError) as refusal:
        suite_of("steps:\n- {id: a, cal: w}\n- {id: b, call: w, wher: {}}")
    assert [problem.line for problem in refusal.value.problems] == [2, 3]


@pytest.mark.parametrize(
    "expression",
    ["truth.tabel", "truth.tabel ~ 'x'", "[truth.tabel]", "truth.tabel | default(truth.tabel)", "truth.tabel == 1"],
)
def test_a_misspelt_truth_is_never_taken_for_null(expression):
    suite = {"steps": [{"id": "w", "call": "w", "args": {"x": "{{ " + expression + " }}"}}]}
    with pytest.raises(TracelensError, match=r"truth\.tabel is not defined; did you mean 'table'"):
        check(suite, call("w", x=None), truth={"table": "t"})


def test_a_misspelt_attribute_does_not_sum_to_zero():
    suite = "steps: [{id: w, call: w, args: {x: \"{{ truth | map(attribute='cpuu') | sum }}\"}}]"
    with pytest.raises(TracelensError, match="cpuu"):
        check(suite, call("w", x=0), truth=[{"cpu": 1}])


def test_an_expression_keeps_its_type_and_data_stays_data():
    suite = """
    steps:
      - id: w
        call: w
        args: {n: "{{ truth.n + 1 }}", text: "n={{ truth.n }}", none: "{{ [truth.none] }}", data: "{{ truth.items }}"}
    """
    truth = {"n": 1, "none": None, "items": {"$any": "{{ 1 }}"}}
    assert check(suite, call("w", n=2, text="n=1", none=[None], data=truth["items"]), truth=truth).verdict == "pass"
    assert check(suite, call("w", n=2, text="n=1", none=[None], data=5), truth=truth).verdict == "fail"


def test_work_past_a_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.05)
    monkeypatch.setattr(limits, "CHECKS", 100)
    with pytest.raises(TracelensError, match="regular expression"):
        check("steps: [{id: w, call: w, args: {x: {$regex: '(a|aa)+(?=b)'}}}]", call("w", x="a" * 200))
    with pytest.raises(TracelensError, match="operations"):
        check("rules: [{id: r, expect: \"{{ 'a' * 10**10 }}\"}]")
    with pytest.raises(TracelensError, match="100 checks"):
        check("steps: [{id: w, call: w, for_each: '{{ range(1000) }}'}]")


def test_a_suite_saved_on_windows_reads_the_same(tmp_path):
    path = tmp_path / "café suite.yaml"
    path.write_bytes("\ufeffsteps:\r\n  - &one {id: a, call: w, exact: True}\r\n  - {<<: *one, id: b}\r\n".encode())
    assert [(step.id, step.spec.exact, step.origin.line) for step in load_suite(path).steps] == [
        ("a", True, 2),
        ("b", True, 3),
    ]


def test_a_bundled_name_is_not_shadowed_by_a_folder(tmp_path, monkeypatch):
    (tmp_path / "default").mkdir()
    (tmp_path / "default/suite.yaml").write_text("name: impostor\nsteps: [{id: a, call: w}]")
    monkeypatch.chdir(tmp_path)
    assert load_suite("default").path == bundled_suites()["default"]
    assert load_suite("./default").name == "impostor"


def typed(kind, text):
    suite = suite_of({"inputs": {"x": kind}, "steps": [{"id": "a", "call": "w"}]})
    return resolve_inputs(suite, parse_pairs([f"x={text}"], "--input"), {})["x"]


@pytest.mark.parametrize(
    ("kind", "spellings", "value"),
    [
        (
            "date",
            [
                "2026-11-25",
                "2026/11/25",
                "20261125",
                "25.11.2026",
                "11/25/2026",
                "Nov 25th, 2026",
                " 25 November 2026",
                "2026-11-25T00:00:00Z",
            ],
            "2026-11-25",
        ),
        ("number", ["1234.5", "1,234.50", " 1234.5 "], 1234.5),
        ("integer", ["12", "12.0", "+12"], 12),
        ("boolean", ["true", "TRUE", "Yes"], True),
        ("string", ["a=b"], "a=b"),
        ("json", ['{"a": [1]}'], {"a": [1]}),
    ],
)
def test_inputs_as_people_type_them(kind, spellings, value):
    assert [typed(kind, text) for text in spellings] == [value] * len(spellings)


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("date", "01/02/2026", "could be 2026-01-02 or 2026-02-01"),
        ("date", "2026-02-30", "not a date"),
        ("number", "1,234", "not a plain number"),
        ("number", "nan", "not a plain number"),
        ("integer", "1.5", "not a whole number"),
        ("boolean", "maybe", "not a boolean"),
    ],
)
def test_an_ambiguous_input_is_refused(kind, text, cause):
    with pytest.raises(TracelensError, match=cause):
        typed(kind, text)


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{ truth }} and }}", "1 and }}"),
        ("{{ truth }}{{ truth }}", "11"),
        ("{{ truth }}: rows.append(1)", "1: rows.append(1)"),
        ("{{ {'a': {'b': truth}} }}", {"a": {"b": 1}}),
        ("{{ '{{ x }}' }}", "{{ x }}"),
        ("{{ [truth, 2][:1] }}", [1]),
        ("it's {{ [2, truth][::-1][0] }}, [a:b]", "it's 1, [a:b]"),
        ("{{ [{'a:': truth}][0:] }}", [{"a:": 1}]),
        ({"<<": 1}, {"<<": 1}),
    ],
)
def test_where_a_placeholder_ends(template, value):
    suite = {"steps": [{"id": "w", "call": "w", "args": {"x": template}}]}
    assert check(suite, call("w", x=value), truth=1).verdict == "pass"


def tenfold(name):
    return "[" + ", ".join([f'"{{{{ {name} }}}}"'] * 10) + "]"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("steps:\n\t- {id: w, call: w}", "indent with spaces"),
        ("steps:\n  - id: w\n\xa0\xa0\xa0\xa0call: w\n    args: {}", "no-break spaces"),
        ("steps: [{id: w, call: w, args: {x: “{{ truth.x }}”}}]", "straight quotes"),
        ("steps: {w: {call: w}}", "expected a list, got a mapping"),
        ("steps: [{id: w, call: w, args: {x: {$regex: '((a{1000}){1000}){1000}'}}}]", "repeats past the limit"),
        ("let:\n  a0: 1\n" + "".join(f"  a{n + 1}: {tenfold(f'a{n}')}\n" for n in range(9)), "expands past the limit"),
    ],
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(TracelensError, match=cause):
        suite_of(text)


def test_an_id_that_looks_like_too_large_a_number_is_text():
    assert suite_of("steps: [{id: w, call: w, args: {x: 123e4567}}]").steps[0].args["x"].bind({}) == "123e4567"


@pytest.mark.parametrize("typed", ["Sunday, 1 November 2026", "Sun Nov 1 2026", "\ufeff2026-11-01\r"])
def test_a_date_with_a_weekday_or_from_a_file(typed):
    assert resolve_inputs(suite_of("inputs: {day: date}"), {"day": typed}, {}) == {"day": "2026-11-01"}


def test_an_input_in_another_encoding_is_refused():
    with pytest.raises(TracelensError, match="not valid Unicode"):
        parse_pairs(["name=Andr\udce9"], "--input")


def test_suites_past_a_limit_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    log = write_log(tmp_path / "run.jsonl", call("w"))
    doubling = "steps: [{id: w, call: w, args: {x: \"{{ ('a' * 1000000) | replace('a', 'a' * 1000000) }}\"}}]"
    for text in (BOMB, doubling, "steps: " + "[" * 500):
        (tmp_path / "suite.yaml").write_text(text)
        done = run_in_subprocess("check", log, "--suite", tmp_path, preexec_fn=cap)
        assert (done.status, "the limit of" in done.err) == (2, True)
