import csv
import io
import json
from itertools import permutations

import pytest
from review_support import checked, current_tags, lines, run, tag, write_calls

from tracelens.results.flags import flag_of
from tracelens.review.exports.exchange import COLUMNS, as_csv, as_jsonl
from tracelens.review.triage import Triage
from tracelens.store.database import Store


def votes(store):
    return [(line["tag"], line["comment"]) for line in lines("tags", "--store", store)]


def without_checksums(text):
    """As the first release wrote it."""
    out = io.StringIO()
    csv.writer(out).writerows(row[: COLUMNS.index("kind")] for row in csv.reader(io.StringIO(text)))
    return out.getvalue()


@pytest.mark.parametrize(
    ("write", "edits", "current"),
    [
        (as_csv, [("defect", "benign")], ("benign", "first")),
        (as_jsonl, [("first", "second")], ("defect", "second")),
        (as_csv, [('"defect"', '""')], None),
        (as_csv, [("defect", "benign"), ("defect", "ambiguous")], ("ambiguous", "first")),
        (lambda tags: without_checksums(as_csv(tags)), [("defect", "benign")], ("defect", "first")),
    ],
)
def test_imports_give_one_result_in_any_order(tmp_path, write, edits, current):
    original, files = write([tag("defect", comment="first")]), []
    for n, text in enumerate([original, *(original.replace(*edit) for edit in edits)]):
        files.append(tmp_path / f"file{n}")
        files[-1].write_text(text)
    for n, order in enumerate(permutations(files)):
        for file in order:
            run("tags", "import", file, "--store", tmp_path / f"{n}.db")
        assert votes(tmp_path / f"{n}.db") == [current] * bool(current)


def test_a_sheet_of_the_first_release_can_still_be_edited(tmp_path):
    Store().add([tag("defect")])
    (tmp_path / "t.csv").write_text(without_checksums(as_csv([tag("defect")])).replace("defect", "benign"))
    run("tags", "import", tmp_path / "t.csv")
    assert [line["tag"] for line in lines("tags")] == ["benign"]


def test_an_edit_can_be_edited_back(tmp_path, store, database_url):
    store.add([tag("benign")])
    for old, new in [("benign", "defect"), ("defect", "benign"), ("benign", "defect")]:
        (tmp_path / "t.csv").write_text(as_csv(current_tags(store)).replace(old, new))
        run("tags", "import", tmp_path / "t.csv", "--store", database_url)
        assert votes(database_url) == [(new, "")]


def test_it_says_whose_votes_change_and_a_dry_run_changes_none(tmp_path):
    Store().add(tags := [tag("benign"), tag("defect", "ben")])
    (tmp_path / "t.csv").write_text(as_csv(tags).replace("defect", "ambiguous"))
    said = " ".join(run("tags", "import", tmp_path / "t.csv", "--dry-run").split())
    assert said.startswith("Would import 1 tag; 1 already in the store. This would change 1 vote:")
    assert said.endswith("ben usage.presence one defect ambiguous") and Store().history() == tags
    assert "This changes 1 vote" in run("tags", "import", tmp_path / "t.csv")
    run("tags", "import", tmp_path / "t.csv", "--dry-run", "--store", tmp_path / "new.db")
    assert not (tmp_path / "new.db").exists()


@pytest.mark.parametrize(
    ("name", "add"),
    [
        ("t.csv", lambda text: text.replace('"checksum"\n', '"checksum","My notes"\n')),
        ("t.csv", lambda text: text.replace("\n", ",\n", 1).removesuffix("\n") + ",see me\n"),
        ("t.jsonl", lambda text: json.dumps(json.loads(text) | {"mine": 1})),
    ],
)
def test_an_export_that_someone_added_to_is_never_replaced(tmp_path, name, add):
    Store().add([tag("benign")])
    run("tags", "export", "-o", out := tmp_path / name)
    out.write_text(text := add(out.read_text()))
    assert "someone has added" in run("tags", "export", "-o", out, status=2) and out.read_text() == text
    assert "Imported 0 tags" in run("tags", "import", out)


def test_masking_an_export_makes_no_tag_stale_and_no_new_one(tmp_path):
    url = "postgresql://app:madeUpPassword1@db/shop"
    step = {"id": "s", "for_each": [url], "key": "{{ item }}", "call": "connect", "args": {"url": "other"}}
    (suite := tmp_path / "s.yaml").write_text(json.dumps({"tools": {"allow": ["*"]}, "steps": [step]}))
    log = write_calls(tmp_path / "a.jsonl", ("connect", {"url": url}))
    run("tags", "set", log, "s.arguments", "ambiguous", "-m", f"is {url} right?", "-s", suite, "--reviewer", "ana")
    run("tags", "note", log, "--call", 1, "ambiguous", "-m", "odd")
    for _ in range(2):
        run("tags", "export", "-o", out := tmp_path / "t.csv")
    assert "madeUp" not in out.read_text() + run("tags") + run("tags", "gaps") + run("tags", "gaps", "--json")
    assert run("tags", "import", out) == "Imported 0 tags; 2 already in the store.\n"
    run("tags", "import", out, "--store", tmp_path / "other.db")
    (triage := Triage(Store(str(tmp_path / "other.db")), "ana")).load()
    result = checked(log, suite)
    assert triage.label(flag_of(result, result.roots[0])) == "ambiguous"
