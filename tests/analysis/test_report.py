import gzip
import json
from itertools import product

import pytest
from command_line import json_of, run, save
from ledger_runs import write_run, write_runs

import tracelens
from tracelens.results.flags import flag_of
from tracelens.review.triage import Triage
from tracelens.store.database import Store


def counts(share):
    return share["count"], share["of"]


@pytest.fixture
def study(suite, tmp_path):
    """Two variants on two harnesses. The condensed one skips the readback, but only on b."""
    for variant in ("condensed", "full"):
        for harness in "ab":
            mistakes = ["skip"] * (variant == "condensed" and harness == "b")
            usage = {"input_tokens": 100, "cost_usd": 0.5 if harness == "a" else None}
            labels = {"variant": variant, "harness": harness}
            write_runs(tmp_path / "runs" / (variant + harness), (3, *mistakes), labels=labels, usage=usage)
    return tmp_path / "runs"


def test_the_headline_of_the_study(suite, tmp_path):
    runs = write_runs(tmp_path / "runs", (151, "skip"), (11, "drop"), (13,), (65, "total"))
    saved = save(tmp_path / "saved.jsonl", runs, "-s", suite)
    report = json_of("report", saved)
    assert report["outcome_passed_but_flagged"] == pytest.approx(
        {"count": 162, "of": 175, "low": 0.877, "high": 0.956, "undecided": 0}, abs=0.0005
    )
    assert counts(report["final_state_passed_but_flagged"]) == (151, 164)
    assert counts(report["any_failure"]) == (227, 240)
    for form in ([], ["--markdown", "-"], ["--html", "-"]):
        assert all(
            interval in run("report", saved, *form).out for interval in ("87.7–95.6%", "86.9–95.3%", "91.0–96.8%")
        )


def test_roots_by_family_and_by_check(suite, tmp_path):
    runs = write_runs(tmp_path / "runs", (2, "month", "foreign"), (1, "skip"), (1, "order"), (1, "repeat"), (1, "drop"))
    report = json_of("report", runs, "-s", suite)
    families = {name: share["count"] for name, share in report["families"].items()}
    assert families == {"data": 2, "missing": 1, "allowlist": 2, "surplus": 1, "order": 1, "rule": 1}
    by_check = {root["check"]: (root["runs"]["count"], root["roots"]) for root in report["roots_by_check"]}
    assert by_check["usage.arguments"] == (2, 6)
    means = [6 * report[f"mean_{name}"] for name in ("failed_checks", "roots", "root_groups")]
    assert means == pytest.approx([15, 12, 8])


def test_undecided_checks_are_counted_on_their_own(suite, tmp_path):
    report = json_of("report", write_runs(tmp_path / "runs", (2, "reworded"), (1, "skip"), (1,)), "-s", suite)
    assert (report["undecided_runs"], report["undecided_checks"]) == (2, 2)
    assert (*counts(report["any_failure"]), report["any_failure"]["undecided"]) == (1, 4, 2)
    assert "needs a judge" in report["undecided_causes"][0]["cause"]


def test_a_run_that_is_mostly_undecided_has_no_score(suite, tmp_path):
    write_run(tmp_path / "runs/a.json", "skip")
    write_run(tmp_path / "runs/b.json", gaps=[{"reason": "it stops", "at_end": True}])
    cells = json_of("report", "runs", "-s", suite, "--by", "file")["cells"]
    assert {cell["labels"]["file"]: cell["score"]["mean"] for cell in cells} == {"a.json": 29 / 32, "b.json": None}


def test_cells_and_sensitivity(suite, study):
    report = json_of("report", study, "-s", suite)
    assert report["by"] == ["variant", "harness"]
    assert [cell["score"]["mean"] for cell in report["cells"]] == pytest.approx([1, 29 / 32, 1, 1])
    assert [cell["cost_usd"]["mean"] for cell in report["cells"]] == [0.5, None, 0.5, None]
    (contrast,) = report["sensitivity"]["contrasts"]
    assert (contrast["levels"], contrast["across"]) == (["condensed", "full"], ["a", "b"])
    assert contrast["value"] == pytest.approx(3 / 32)
    assert (report["sensitivity"]["resamples"], report["sensitivity"]["unadjusted"]) == (20_000, False)
    assert "not the probability" in " ".join(run("report", study, "-s", suite).out.split())


def test_several_contrasts_are_marked_unadjusted(suite, study):
    for variant, harness in product(("condensed", "full"), "abc"):
        write_runs(study / f"{variant}-{harness}", (3,), (3, "skip"), labels={"variant": variant, "harness": harness})
    assert json_of("report", study, "-s", suite)["sensitivity"]["unadjusted"]
    assert "unadjusted" in run("report", study, "-s", suite).out


def test_without_runs_that_had_errors(suite, study):
    labels = {"variant": "full", "harness": "c"}
    write_run(study / "unrecovered.json", "give up", text="no such app", labels=labels)
    write_run(study / "outage.json", "retry", text="HTTP 503", labels=labels)
    write_run(study / "own.json", "retry", text="500 is too many rows", labels={"variant": "full", "harness": "a"})
    report = json_of("report", study, "-s", suite)
    rest = report["without_errors"]
    assert (report["runs"], rest["runs"]) == (15, 13)
    assert [(cell["runs"], cell["score"]["mean"]) for cell in rest["cells"] if cell["labels"] == labels] == [(0, None)]
    assert rest["sensitivity"]["contrasts"][1]["value"] is None
    assert "not estimable" in run("report", study, "-s", suite).out


@pytest.mark.parametrize("name", ["readback", "readback.presence", "read*"])
def test_without_a_check_its_cascades_go_too(suite, tmp_path, name):
    runs = write_runs(tmp_path / "runs", (3, "skip"), (1, "skip", "foreign"))
    rest = json_of("report", runs, "-s", suite, "--without", name)["without_checks"][name]
    assert counts(rest["any_failure"]) == (1, 4)
    assert rest["mean_failed_checks"] == rest["mean_roots"] == 0.25


def test_a_wrong_outcome_stays_wrong_without_its_root(suite, tmp_path):
    log = write_run(tmp_path / "a.json", "month", "total")
    rest = json_of("report", log, "-s", suite, "--without", "usage")["without_checks"]["usage"]
    assert counts(rest["any_failure"]) == (1, 1)
    assert rest["outcome_passed_but_flagged"] == {"count": 0, "of": 0, "low": None, "high": None, "undecided": 0}


@pytest.mark.parametrize(
    ("option", "said"),
    [("--by=harnes", "'harness'"), ("--without=redback", "'readback'"), ("--sensitivity=variant", "two different")],
)
def test_a_mistyped_name_is_answered(suite, study, option, said):
    done = run("report", study, "-s", suite, option)
    assert done.status == 2
    assert said in done.err


def test_what_reviewers_made_of_the_roots(suite, tmp_path):
    logs = [write_run(tmp_path / "runs" / f"{n}.json", "skip", "retry", text=str(n), key=str(n)) for n in range(5)]
    url = f"sqlite:///{tmp_path}/reviews.db"
    ann, bo = Triage(Store(url), "ann"), Triage(Store(url), "bo")
    flags = [flag_of(one, one.roots[0]) for one in tracelens.check_all(*logs, suite=suite)]
    ann.tag(flags[:3], "defect")
    bo.tag(flags[2:4], "benign")
    saved = save(tmp_path / "saved.jsonl", "runs", "-s", suite)
    wanted = {"defect": 2, "benign": 1, "ambiguous": 0, "disputed": 1, "untagged": 1}
    assert json_of("report", saved, "--store", url)["reviews"] == wanted
    assert "disputed" in run("report", saved, "--store", url).out


def test_joined_shares_give_the_figures_of_the_runs(suite, study, tmp_path):
    write_run(study / "fulla" / "x.json", "give up", "month", "reworded", labels={"variant": "full", "harness": "a"})
    shares = [
        save(tmp_path / f"{part.name}.jsonl", part, "-s", suite) for part in sorted(study.iterdir(), reverse=True)
    ]
    shares[0].write_bytes(gzip.compress(shares[0].read_bytes()))
    shares[1].write_text(shares[1].read_text(), encoding="utf-8-sig", newline="\r\n")
    whole = json_of("report", study, "-s", suite, "--without", "usage")
    assert json_of("report", *shares, "--without", "usage") == whole
    assert json_of("report", *shares[1:], study / "fullb", "-s", suite, "--without", "usage") == whole


def test_saved_results_on_standard_input(suite, study, tmp_path):
    saved = save(tmp_path / "saved.jsonl", study, "-s", suite)
    assert json.loads(run("report", "-", "--json", input=saved.read_bytes()).out)["runs"] == 12


def test_a_run_in_two_shares_counts_once_but_its_twin_counts(suite, tmp_path):
    one, twin = write_run(tmp_path / "a/run.json", "skip"), write_run(tmp_path / "b/run.json", "skip")
    first, second = save(tmp_path / "1.jsonl", one, twin, "-s", suite), save(tmp_path / "2.jsonl", one, "-s", suite)
    write_run(one, "foreign")  # another machine's run, under the same name
    report = json_of("report", first, second, save(tmp_path / "3.jsonl", one, "-s", suite))
    assert report["runs"] == 3
    assert [note.split(" of ")[0].split(" with ")[0] for note in report["notes"]] == [
        "Left out: 1 repeat",
        "Counted: 1 run",
    ]


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda text: text[:-40], "cut short"),
        (lambda text: text + '{"hello": 1}\n', "record 13"),
        (lambda text: text.replace('"tracelens_result":1', '"tracelens_result":2'), "version 2"),
    ],
)
def test_damaged_saved_results_are_never_passed_over(suite, study, tmp_path, spoil, said):
    saved = save(tmp_path / "saved.jsonl", study, "-s", suite)
    saved.write_text(spoil(saved.read_text()))
    done = run("report", saved)
    assert done.status == 2
    assert said in done.err


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_a_saved_line_counts_under_each_name_that_it_is_given(suite, tmp_path):
    (line,) = lines_of(save(tmp_path / "1.jsonl", write_run(tmp_path / "a.json", "skip"), "-s", suite))
    renamed = write_lines(tmp_path / "2.jsonl", [line | {"run": str(n)} for n in range(5)])
    assert json_of("report", renamed)["runs"] == 5


@pytest.mark.parametrize("kept", [("pass", "fail", "n/a"), ("fail",), ()])
def test_saved_lines_that_were_cut_down_keep_their_verdicts_and_roots(suite, tmp_path, kept):
    runs = write_runs(tmp_path / "runs", (2,), (9, "skip"), (1, "total"), (1, "foreign"))
    lines = [
        {name: line[name] for name in ("run", "verdict", "layers", "roots")}
        | {"labels": {"trial": 1}, "checks": [check for check in line["checks"] if check["status"] in kept]}
        for line in lines_of(save(tmp_path / "whole.jsonl", runs, "-s", suite))
    ]
    report = json_of("report", write_lines(tmp_path / "cut.jsonl", lines), "--by", "trial")
    assert [report["outcome_passed_but_flagged"][key] for key in ("count", "of")] == [10, 12]
    assert {root["check"]: root["runs"]["count"] for root in report["roots_by_check"]} == {
        "readback.presence": 9,
        "no_irrelevant_tools": 1,
        "total": 1,
    }
    assert report["cells"][0]["score"]["known"] == (13 if "pass" in kept else 0)
    found = json_of("compare", write_runs(tmp_path / "good", (13,)), "cut.jsonl", "-s", suite)
    assert found["regressions"][0] == "readback.presence"


def test_a_share_names_its_holes_wherever_it_is_joined(suite, tmp_path):
    log = write_run(tmp_path / "a.json")
    shares = [
        save(tmp_path / "1.jsonl", "lost.jsonl", log, "-s", suite),
        save(tmp_path / "2.jsonl", log, "-s", "lost.yaml"),
        save(tmp_path / "3.jsonl", write_run(tmp_path / "b.json"), "-s", suite),
    ]
    report = json_of("report", write_lines(tmp_path / "all.jsonl", [one for path in shares for one in lines_of(path)]))
    assert report["runs"] == 2
    assert [cause.split(": ")[1] for cause in report["unchecked"]] == ["lost.jsonl", "lost.yaml"]


def test_check_says_what_saved_results_are_for(suite, study, tmp_path):
    assert "for `report` or `compare`" in run("check", save(tmp_path / "saved.jsonl", study, "-s", suite)).err
