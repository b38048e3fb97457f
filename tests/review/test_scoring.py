import pytest
from review_support import lines, run
from support import call, write_log

RULES = """
tools: {allow: ["*"]}
rules:
  - {id: small, each: pay, expect: "{{ call.args.amount < 10 }}"}
"""


@pytest.fixture
def runs(tmp_path):
    """Payments of 11 and 12 are benign and those of 50, 60 and 70 are defects. One of 5 went to the wrong payee."""
    (tmp_path / "suite.yaml").write_text(f"name: pay{RULES}")
    (runs := tmp_path / "runs").mkdir()
    for amount in (5, 11, 12, 50, 60, 70):
        log = write_log(runs / f"{amount}.jsonl", call("look"), call("pay", amount=amount, to=f"p{amount}"))
        if amount > 10:
            moved = ["--call", 0] if amount == 70 else []
            run("tags", "set", log, "small", "benign" if amount < 50 else "defect", "-s", tmp_path, *moved)
    run("tags", "note", runs / "5.jsonl", "--call", 1, "defect", "-m", "wrong payee", "-s", tmp_path)
    return runs


def rescored(runs, text, status, *more):
    (edited := runs.with_name("edited.yaml")).write_text(text)
    return lines("tags", "score", runs, "-s", edited, *more, status=status)[0]


def test_precision_misses_moves_and_noise(runs):
    (found,) = lines("tags", "score")
    (check,) = found["checks"]
    assert (check["check"], check["precision"], check["moved"]) == ("small", 0.6, 1)
    assert (round(check["low"], 3), round(check["high"], 3)) == (0.231, 0.882)
    assert found["noisiest"] == [check] and [one["comment"] for one in found["missed"]] == ["wrong payee"]
    said = " ".join(run("tags", "score").split())
    assert "small 3 2 0 0 60.0% 23.1–88.2% 1" in said and "moved 1 of 3 confirmed defects" in said


def test_many_copies_in_one_run_count_once(runs):
    log = write_log(runs / "many.jsonl", *(call("pay", amount=100 + n) for n in range(20)))
    run("tags", "set", log, "small", "defect", "-s", runs.parent)
    assert lines("tags", "score")[0]["overall"]["defect"] == 4


@pytest.mark.parametrize(
    ("old", "new", "lost", "gone"),
    [
        ("< 10", "< 20", [], 2),
        ("< 10", "< 55", ["passes"], 2),
        ("id: small", "id: renamed", [], 0),
        ("id: small", "severity: warn, id: small", ["only warns"] * 3, 2),
        ("< 10", "< truth.limit", ["undecided"] * 3, 2),
        ("id: small, each: pay", "id: other, each: refund", ["not a check"] * 3, 2),
    ],
)
def test_an_edited_suite_exits_1_only_if_it_loses_a_defect(runs, old, new, lost, gone):
    found = rescored(runs, RULES.replace(old, new), int(bool(lost)))["recheck"]
    assert ([one["now"] for one in found["lost_defects"]], len(found["gone_benign"])) == (lost, gone)
    assert found["kept_defects"] == 3 - len(lost)


def test_a_new_rule_catches_a_finding(runs):
    found = rescored(runs, RULES + """  - {id: payee, each: pay, expect: "{{ call.args.to != 'p5' }}"}""", 0)
    assert found["missed"] == [] and found["recheck"]["caught_findings"][0]["now"] == "flagged by payee[1]"


def test_what_was_not_tried_is_no_pass(runs, tmp_path):
    assert "name the runs" in run("tags", "score", "-s", tmp_path / "suite.yaml", status=2)
    assert "did you mean 'pay'" in run("tags", "score", runs, "--was", "pya", status=2)
    untagged = write_log(tmp_path / "new.jsonl", call("pay", amount=99))
    assert "None of these runs has a tag" in run("tags", "score", untagged, "-s", tmp_path, status=3)
    assert "Not tried: 2 confirmed defects" in run("tags", "score", runs / "50.jsonl", "-s", tmp_path)
    (runs / "60.jsonl").write_text("")
    assert "60.jsonl" in run("tags", "score", runs, "-s", tmp_path, status=2)
