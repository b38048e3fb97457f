from textwrap import dedent

import pytest
from dialogues import agent, checked, does, user

from tracelens.errors import SuiteError
from tracelens.results.check import Place
from tracelens.trace.model import Gap

HEADER = "from tracelens import Failure, Undecided\n"
TALK = (user("Pay 1."), does("pay", id=1), does("pay", id=1, again=True), agent("Paid once."))


@pytest.fixture
def outcome(tmp_path):
    """Checks a run with a rule whose function is `check` in the given code, which starts on line 2."""

    def run(code, *events, rule=(), **of_trace):
        (tmp_path / "checks.py").write_text(HEADER + dedent(code).strip())
        own = {"id": "r", "python": f"{tmp_path}/checks.py:check", **dict(rule)}
        result = checked({"tools": {"allow": "*"}, "rules": [own]}, *(events or TALK), **of_trace)
        return result, {check.id: check for check in result.checks if check.origin.id == "r"}

    return run


def test_each_failure_is_a_check_with_its_place(outcome):
    result, checks = outcome("""
        def check(run):
            yield Failure("paid twice", at=run.calls[1], evidence=[run.calls[0]])
            yield Failure("with a flag", at=run.calls[1])
            yield Failure(f"said so after {len(run.messages[1].calls)} calls", at=run.messages[1])
            yield Failure(run.answer)
    """)
    assert result.verdict == "fail"
    assert {name: (check.message, check.place, check.calls) for name, check in checks.items()} == {
        "r[1]": ("paid twice; with a flag", Place(call=1), [1, 0]),
        "r[m1]": ("said so after 2 calls", Place(message=1), []),
        "r": ("Paid once.", Place(message=1), []),
    }


@pytest.mark.parametrize("body", ["pass", "return []", "yield from ()"])
def test_no_failure_is_a_pass(outcome, body):
    assert outcome(f"def check(run):\n    {body}")[0].verdict == "pass"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("yield run.calls[0].args['nope']", "checks.py:3: KeyError: 'nope'"),
        ("raise Undecided('no price list')", "checks.py:3: no price list"),
        ("raise SystemExit", "checks.py:3: SystemExit"),
        ("run.calls[0].stauts", "did you mean 'status'"),
        ("run.calls[0].status = 'error'", "checks.py:3: AttributeError"),
        ("run.truth['total']", "checks.py:3: "),
        ("return False", "checks.py:check: TypeError: a check yields tracelens.Failure"),
        ("yield 'paid twice'", "and not 'paid twice'"),
        ("yield Failure('x', at=3)", "at takes one of run.calls or run.messages"),
        ("pass\nimport not_installed", "checks.py:4: ModuleNotFoundError"),
    ],
)
def test_a_check_that_cannot_tell_is_undecided_with_its_line(outcome, body, cause):
    result, checks = outcome(f"def check(run):\n    {body}")
    assert result.verdict == "undecided"
    assert cause in checks["r"].message


def test_what_was_found_before_a_crash_stands(outcome):
    _, checks = outcome("""
        def check(run):
            yield Undecided("no amount", at=run.calls[0])
            yield Failure("paid twice", at=run.calls[1])
            1 / 0
    """)
    assert {name: one.status for name, one in checks.items()} == {"r[0]": "undecided", "r[1]": "fail", "r": "undecided"}


def test_a_check_can_change_nothing_and_prints_aside(outcome, capsys):
    result, _ = outcome("def check(run):\n    run.calls[0].args.clear()\n    print('hello')")
    assert (result.verdict, result.trace.calls[0].args) == ("pass", {"id": 1})
    assert tuple(capsys.readouterr()) == ("", "hello\n")


@pytest.mark.parametrize(
    ("gap", "status"), [(Gap("cut", 9, at_end=True), "fail"), (Gap("a line lost", 1), "undecided")]
)
def test_an_incomplete_log_never_passes_and_fails_only_on_what_precedes_the_gap(outcome, gap, status):
    assert outcome("def check(run): pass", gaps=[gap])[0].verdict == "undecided"
    assert outcome("def check(run): yield Failure('x', run.calls[1])", gaps=[gap])[1]["r[1]"].status == status


def test_severity_and_when_apply(outcome):
    code = "def check(run): yield Failure('x')"
    result, checks = outcome(code, rule={"severity": "warn"})
    assert (result.verdict, checks["r"].status) == ("pass", "warn")
    assert outcome(code, rule={"when": "{{ 'refund' in answer }}"})[1] == {}


def test_a_file_beside_it_can_be_imported_and_an_edit_is_seen(outcome, tmp_path):
    for word in ("one", "two"):
        (tmp_path / "helpers.py").write_text(f"WORD = '{word}'")
        assert outcome("from helpers import WORD\ndef check(run): yield Failure(WORD)")[1]["r"].message == word


def test_the_same_words_about_another_run_are_other_evidence(outcome):
    results = [outcome("def check(run): yield Failure('bad')", does("pay", id=n)) for n in (1, 2)]
    assert len({result.evidence_digest(checks["r"]) for result, checks in results}) == 2


@pytest.mark.parametrize(
    ("code", "rule", "cause"),
    [
        ("def chek(run): pass", {}, "has no function 'check'; did you mean 'chek'"),
        ("def check(run)", {}, r"checks\.py:2: not valid Python"),
        ("", {"python": "absent.py:check"}, "absent.py: No such file"),
        ("", {"python": "checks.py"}, "write it as checks.py:function_name"),
        ("def check(run): pass", {"each": "pay"}, "a rule with python takes no each"),
    ],
)
def test_a_rule_that_names_no_working_function_is_refused(outcome, code, rule, cause):
    with pytest.raises(SuiteError, match=cause):
        outcome(code, rule=rule)
