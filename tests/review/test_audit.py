import random
from collections import Counter
from statistics import fmean

import pytest
from review_support import lines, refusal, run, verdict
from support import call, write_log

from tracelens.analysis.statistics.intervals import wilson
from tracelens.results.judging import Question
from tracelens.review.audit.estimates import estimate, more_needed
from tracelens.review.audit.report import audit_report
from tracelens.review.audit.sample import draw, stratum_of
from tracelens.store.verdicts import Case, Decision, JudgeId

JUDGE = JudgeId("m", "p")
OPPOSITE = {"equivalent": "different", "different": "equivalent", "unsure": "different"}


def population(sizes):
    asked = Question("c", None, "")
    return [
        Case(id=f"{check}-{said}-{n}", question=asked, verdict=said, reason="", check=check, runs=1, example_run="r")
        for (check, said), size in sizes.items()
        for n in range(size)
    ]


def decided(cases, wrong=()):
    """A simulated reviewer, who contradicts the judge on the cases in `wrong`."""
    return {c.id: [Decision(c.id, OPPOSITE[c.verdict] if c.id in wrong else c.verdict, "ana", "")] for c in cases}


@pytest.mark.parametrize("sizes", [{("a", "equivalent"): 900}, {("a", "equivalent"): 45, ("b", "different"): 15}])
def test_57_agreements_in_60(sizes):
    audit = draw("a", JUDGE, population(sizes), 60, 0)
    found = audit_report(audit, decided(audit.cases, {case.id for case in audit.cases[:3]})).judge.agreement
    assert [f"{figure:.1%}" for figure in (found.rate, found.low, found.high)] == ["95.0%", "86.3%", "98.3%"]


def test_the_weighted_estimate_recovers_a_known_error_rate():
    sizes = {("a", "equivalent"): 450, ("a", "different"): 20, ("b", "equivalent"): 20, ("b", "unsure"): 10}
    errors = {("a", "equivalent"): 18, ("a", "different"): 8, ("b", "equivalent"): 10, ("b", "unsure"): 9}
    cases, wrong = population(sizes), {case.id for case in population(errors)}
    scores = []
    for seed in range(200):
        audit = draw("a", JUDGE, cases, 60, seed)
        scores.append(audit_report(audit, decided(audit.cases, wrong)).judge)
    assert {score.coverage.rate for score in scores} == {490 / 500}
    for found, truth in (([s.agreement for s in scores], 1 - 36 / 490), ([s.false_rescues for s in scores], 28 / 470)):
        assert fmean(one.rate for one in found) == pytest.approx(truth, abs=0.007)
        assert fmean(one.low <= truth <= one.high for one in found) >= 0.95
        assert abs(fmean(one.count / one.of for one in found) - truth) > 0.05  # what not weighting would give


def test_the_sample_is_seeded_covers_every_stratum_and_grows_by_adding():
    sizes = {("a", "equivalent"): 300, ("a", "different"): 300, ("b", "unsure"): 1, ("b", "different"): 9}
    cases = population(sizes)
    small, large = (draw("a", JUDGE, cases, size, 1).cases for size in (30, 60))
    assert small == draw("a", JUDGE, random.Random(0).sample(cases, len(cases)), 30, 1).cases
    assert small != draw("a", JUDGE, cases, 30, 2).cases
    assert {case.id for case in small} < {case.id for case in large}
    counts = Counter(map(stratum_of, small))
    assert counts.keys() == sizes.keys() and counts["a", "equivalent"] > counts["a", "different"]
    assert list(map(stratum_of, small)) != sorted(map(stratum_of, small), key=list(counts).index)
    assert len(draw("a", JUDGE, cases, 10**6, 1).cases) == len(cases)


def test_a_stratum_that_nobody_looked_at_is_not_assumed_right():
    audit = draw("a", JUDGE, population({("a", "different"): 50, ("b", "equivalent"): 50}), 100, 0)
    found = audit_report(audit, decided(case for case in audit.cases if case.check == "a"))
    assert found.unaudited_strata == 1 and found.judge.agreement.low < 0.5 and found.judge.false_rescues.rate is None


def test_more_cases_is_the_least_that_reaches_the_precision():
    found = estimate([(1, n >= 3) for n in range(60)])
    total = 60 + more_needed(found, 0.03)
    (low, high), (wider_low, wider_high) = (wilson(0.95 * n, n) for n in (total, total - 1))
    assert high - low <= 0.06 < wider_high - wider_low
    assert more_needed(found, 0.1) == 0 and more_needed(estimate([]), 0.05) == 381


@pytest.fixture
def audit(server, tmp_path):
    """Four notes. The stand-in server passes the three that say "closed", though one of them says "not"."""
    (tmp_path / "s.yaml").write_text("steps: [{id: close, call: note, args: {text: {$judge: the month is closed}}}]")
    (tmp_path / "logs").mkdir()
    for n, text in enumerate(["closed", "closed", "now closed", "not closed", "open"]):
        write_log(tmp_path / f"logs/run{n}.jsonl", call("note", text=text))
    server.reply = lambda question: verdict("equivalent" if "closed" in question["actual"] else "different")
    return tmp_path / "logs", "--suite", tmp_path / "s.yaml", "--judge", "m"


def decide_all(*store):
    cases = lines("audit", "cases", "a", *store)
    for case in cases:
        right = "equivalent" if case["actual"] in ("closed", "now closed") else "different"
        run("audit", "decide", "a", case["case"], right, *store)
    return cases


def test_an_audit_from_the_command_line(audit, database_url):
    store = "--store", database_url
    assert [one["verdict"] for one in lines("check", *audit, *store, status=1)] == ["pass"] * 4 + ["fail"]
    assert "Drew 4 of the 4 cases" in run("audit", "create", "a", *store)
    assert lines("audit", "report", "a", *store)[0]["cases"] == []
    assert "equivalent" not in run("audit", "cases", "a", *store)
    cases = decide_all(*store)
    assert [one["verdict"] for one in lines("check", *audit, *store, status=1)] == ["pass"] * 3 + ["fail"] * 2
    run("audit", "decide", "a", cases[0]["case"], "unsure", *store)
    (found,) = lines("audit", "report", "a", *store)
    assert (found["judge"]["agreement"]["rate"], found["revised"]) == (0.75, 1)
    assert found["judge"]["false_rescues"]["rate"] == pytest.approx(1 / 3)
    assert "75.0%  30.1–95.4%" in " ".join(run("audit", "report", "a", *store).split()).replace("% ", "%  ")


def test_replay_compares_two_judges(audit, server, tmp_path):
    run("audit", "create", "a", *audit)
    assert "no decided case" in run("audit", "replay", "a", "--judge", "m", status=2)
    decide_all()
    (tmp_path / "prompt.txt").write_text("Mind negations.")
    server.reply = lambda question: verdict("equivalent" if question["actual"][:3] in ("clo", "now") else "different")
    (found,) = lines("audit", "replay", "a", "--judge", "m", "--prompt", tmp_path / "prompt.txt")
    assert [found[judge]["agreement"]["rate"] for judge in ("original", "replayed")] == [0.75, 1]
    assert (found["only_original_right"], found["only_replayed_right"], len(server.requests)) == (0, 1, 8)
    server.reply = lambda question: refusal(400)
    said = run("audit", "replay", "a", "--judge", "broken", status=3)
    assert "no verdict on 4 cases" in said and "p = 1)" in said
    assert "Drew 4 " in run("audit", "create", "b")  # replayed verdicts are no sample of any runs, so no rival judge


def test_what_cannot_be_audited_is_said(audit):
    assert "no verdicts to audit" in run("audit", "create", "a", status=2)
    assert "cannot cover 2 strata" in run("audit", "create", "a", *audit, "--size", 1, status=2)
    assert "stand-in judge" in run("audit", "create", "a", *audit[:-1], "stand-in")
    assert "say which judge" in run("audit", "create", "b", status=2)
    assert "already an audit" in run("audit", "create", "a", "--judge", "m", status=2)
    assert "--margin" in run("audit", "report", "a", "--margin", 0, status=2)


def test_unsure_answers_lower_coverage_and_not_agreement():
    audit = draw("a", JUDGE, population({("a", "equivalent"): 8, ("a", "unsure"): 10}), 18, 0)
    found = audit_report(audit, decided(audit.cases, {case.id for case in audit.cases if case.verdict == "unsure"}))
    agreement, coverage = found.judge.agreement, found.judge.coverage
    assert (agreement.count, agreement.of, agreement.rate, coverage.count, coverage.of) == (8, 8, 1, 8, 18)


def test_a_second_auditor_has_their_own_progress(audit):
    run("audit", "create", "a", *audit)
    first = decide_all()[0]["case"]
    assert {case["decision"] for case in lines("audit", "cases", "a", "--reviewer", "ben")} == {None}
    run("audit", "decide", "a", first, "unsure", "--reviewer", "ben")
    (found,) = lines("audit", "report", "a")
    assert (sorted(found["auditors"].values()), found["disputed"], found["revised"]) == ([1, 4], 1, 0)
    assert "ben 1/4" in run("audit")
