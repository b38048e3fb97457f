from collections import Counter

import pytest
from review_support import checked, lines, run
from support import call, write_log

from tracelens.results.flags import flag_of
from tracelens.review.queues.agreement import cohen_kappa, krippendorff_alpha, measure_agreement
from tracelens.review.queues.standing import QueueStanding
from tracelens.review.triage import Triage
from tracelens.store.database import Store
from tracelens.store.queues import load_queue
from tracelens.store.snapshots import freeze, load_result, thaw

SUITE = """
steps:
  - id: usage
    for_each: [a, b]
    key: "{{ item }}"
    call: usage
    where: {app: "{{ item }}"}
    args: {month: {$regex: "nov.*"}, rate: {$approx: 1.5, $tolerance: 0.1}}
  - {id: stage, call: write, needs: [usage], layer: state}
"""


@pytest.fixture
def folder(tmp_path):
    """Ten runs, each with one group of two roots and a missing call's three checks under it."""
    (tmp_path / "suite.yaml").write_text(SUITE)
    (tmp_path / "logs").mkdir()
    for n in range(10):
        write_log(tmp_path / f"logs/run{n}.jsonl", *(call("usage", app=app, month=10**30 + n) for app in "ab"))
    return tmp_path


def create(folder, name, *more, status=0):
    return run("review", "create", name, folder / "logs", "--suite", folder, *more, status=status)


def test_kappa_matches_the_published_example():
    """Fifty grant proposals and two readers: the simple example in Wikipedia's article on Cohen's kappa."""
    table = {("yes", "yes"): 20, ("yes", "no"): 5, ("no", "yes"): 10, ("no", "no"): 15}
    assert cohen_kappa(table) == pytest.approx(0.4)


def test_alpha_matches_the_published_example():
    """Four observers, twelve units, some missing: Krippendorff, Computing Krippendorff's Alpha-Reliability (2011)."""
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    units = [[value for value in unit if value != "."] for unit in zip(*observers, strict=True)]
    assert round(krippendorff_alpha(units), 3) == 0.743


def test_agreement_is_undefined_where_chance_explains_all():
    found = measure_agreement([{"ana": "defect", "ben": "defect"}] * 3 + [{"ana": "benign"}])
    assert (found.items, found.raw, found.kappa, found.alpha) == (3, 1, None, None)
    assert measure_agreement([]).raw is None


def test_three_reviewers_get_alpha_and_a_table_for_each_pair():
    found = measure_agreement([{"a": "defect", "b": "defect", "c": "benign"}, {"a": "benign", "c": "benign"}])
    assert (found.raw, found.kappa, len(found.pairs)) == (0.5, None, 3)
    assert found.alpha == pytest.approx(1 / 3) and found.pairs[1].confusion["defect"]["benign"] == 1


def test_a_seeded_sample_does_not_depend_on_the_order_of_the_runs(folder):
    backwards = sorted((folder / "logs").iterdir(), reverse=True)
    create(folder, "one", "--sample", 4)
    run("review", "create", "two", *backwards, "--suite", folder, "--sample", 4)
    create(folder, "three", "--sample", 4, "--seed", 1)
    one, two, three = (lines("review", "items", name) for name in ("one", "two", "three"))
    assert len(one) == 4 and one == two != three
    assert one[0]["checks"] == ["usage[a].arguments", "usage[b].arguments"]


def test_overlap_is_kept_and_nothing_enters_twice(folder, database_url):
    store = "--store", database_url
    create(folder, "q", "-r", "ana", "-r", "ben", "--overlap", "40%", "--sample", 5, *store)
    (folder / "logs/copy.jsonl").write_bytes((folder / "logs/run0.jsonl").read_bytes())
    assert "Added 5 of 5" in run("review", "add", "q", folder / "logs", "--suite", folder, *store)
    assert "Added 0 of 0" in run("review", "add", "q", folder / "logs", "--suite", folder, *store)
    dealt = Counter(tuple(item["reviewers"]) for item in lines("review", "items", "q", *store))
    assert dealt == {("ana", "ben"): 4, ("ana",): 3, ("ben",): 3}
    assert "already a queue" in create(folder, "q", *store, status=2)


def test_filters(folder):
    assert "Added 40 " in create(folder, "all", "--cascades")
    assert "Added 10 " in create(folder, "state", "--cascades", "--layer", "state", "--kind", "presence")
    assert "Added 10 " in create(folder, "copy", "--check", "usage[b].*", "--label", "harness=claude-code")
    assert "no flag that fits" in create(folder, "none", "--label", "model=other", status=2)
    assert "did you mean 'presence'" in create(folder, "typo", "--kind", "presense", status=2)
    assert "two or more reviewers" in create(folder, "alone", "--overlap", "0.5", status=2)
    assert "percentage" in create(folder, "much", "--overlap", "25", status=2)
    assert "did you mean 'state'" in run("review", "agreement", "stat", status=2)


def test_an_unreadable_file_is_named_and_stops_no_other(folder):
    assert "gone.jsonl" in create(folder, "q", folder / "gone.jsonl", status=2)
    assert len(lines("review", "items", "q")) == 10


def test_a_frozen_run_has_the_same_flags(folder):
    before = checked(folder / "logs/run0.jsonl", folder)
    after = thaw(freeze(before))
    assert [flag_of(after, one) for one in after.checks] == [flag_of(before, one) for one in before.checks]
    assert after.trace == before.trace and [g.label for g in after.groups] == [g.label for g in before.groups]
    assert "got nothing" in str(after.roots[0].differences[-1])


def test_progress_agreement_and_settling_need_only_the_store(folder):
    create(folder, "q", "-r", "ana,ben,cy", "--sample", 3)
    for log in (folder / "logs").iterdir():
        log.unlink()
    store = Store()
    queue = load_queue(store, "q")
    assert load_result(store, queue.items[0].snapshot).trace.key == queue.items[0].flag.run_key
    for reviewer, labels in {"ana": ["defect", "benign", "defect"], "ben": ["defect", "defect"]}.items():
        for item, label in zip(queue.items, labels, strict=False):
            Triage(store, reviewer).tag(item.flags, label)
    Triage(store, "ben").tag(queue.items[2].flags[:1], "defect")
    (listed,) = lines("review")
    assert [one["done"] for one in listed["progress"]] == [3, 2, 0] and listed["unsettled"] == 1
    standing = QueueStanding(store, queue)
    assert [len(standing.disputes(viewer)) for viewer in ("ana", "cy", "lead")] == [1, 0, 1]
    (before,) = lines("review", "agreement", "q")
    Triage(store, "ana", settles=True).tag(queue.items[1].flags, "defect")
    assert lines("review", "agreement", "q") == [before | {"settled": 1}]
    assert (before["items"], before["raw"], before["kappa"]) == (2, 0.5, 0)
    assert lines("review", "agreement")[0]["items"] == 5


def test_a_queue_is_not_upset_by_a_renamed_or_edited_suite(folder):
    create(folder, "q", "-r", "ana")
    (folder / "suite.yaml").write_text(f"name: renamed{SUITE}")
    assert "Added 0 of 0" in run("review", "add", "q", folder / "logs", "--suite", folder)
    run("tags", "set", folder / "logs/run0.jsonl", "usage.arguments", "defect", "-s", folder, "--reviewer", "ana")
    (folder / "suite.yaml").write_text(SUITE)
    run("tags", "set", folder / "logs/run1.jsonl", "usage.arguments", "defect", "-s", folder, "--reviewer", "ana")
    (folder / "suite.yaml").write_text(SUITE.replace("nov", "dec"))
    run("tags", "set", folder / "logs", "usage.arguments", "benign", "-s", folder, "--reviewer", "ana")
    standing = QueueStanding(Store(), load_queue(Store(), "q"))
    (triage := standing.tagging("ana")).load()
    assert [labels for labels in standing.labels() if labels] == [{"ana": "defect"}] * 2
    assert Counter(triage.label(item.flag) for item in standing.queue.items) == {"defect": 2, None: 8}
