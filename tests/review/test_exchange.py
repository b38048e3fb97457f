import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from review_support import flag, lines, run, tag
from support import call, failed, write_log

from tracelens.results.flags import Cascade
from tracelens.review.exports.exchange import as_csv, as_jsonl, read_tags
from tracelens.review.exports.spreadsheet import guard, unguard
from tracelens.store.database import Store

COMMENTS = ["=1+1", "+a", "-a", "@SUM(A1)", "\t=x", " =x", "'=x", "'tis", "007", "1/2", "TRUE", 'a "b",\nc; é \u2028']
ROOT = {"instead": ("a, b",), "cascades": (Cascade("stage.count", "e2", 1),)}
TAGS = [
    tag("benign", on=flag(f"c{n}", evidence="12e34", **[{}, ROOT][n % 2]), comment=comment, settles=n == 1)
    for n, comment in enumerate(COMMENTS)
]


def test_a_tag_is_found_again_after_the_log_moves(tmp_path):
    log = write_log(tmp_path / "a.jsonl", call("read"), failed("write"))
    run("tags", "set", log, "unrecovered_error", "defect", "-m", "no retry", "--reviewer", "ana")
    run("tags", "set", log.rename(tmp_path / "b.jsonl"), "unrecovered_error[1]", "ambiguous", "--reviewer", "ana")
    (line,) = lines("tags")
    assert list(line)[:6] == ["run", "check", "tag", "reviewer", "comment", "at"]
    assert list(line.values())[1:5] == ["unrecovered_error[1]", "ambiguous", "ana", "no retry"]
    assert [one["tag"] for one in lines("tags", "--history")] == ["defect", "ambiguous"]
    assert "unrecovered_error[1]" in run("tags") and lines("tags", "--reviewer", "ben") == []
    assert "did you mean 'unrecovered_error[1]'" in run("tags", "set", tmp_path, "unrecoverd_error", "defect", status=2)


@pytest.mark.parametrize("name", ["tags.jsonl", "tags.csv"])
def test_export_and_import_twice(tmp_path, store, database_url, name):
    Store().add(TAGS)
    run("tags", "export", "-o", tmp_path / name)
    assert f"Imported {len(TAGS)} tags" in run("tags", "import", tmp_path / name, "--store", database_url)
    assert "Imported 0 tags" in run("tags", "import", tmp_path / name, "--store", database_url)
    assert "Imported 0 tags" in run("tags", "import", tmp_path / name)
    assert store.history() == TAGS


def test_an_old_export_does_not_undo_newer_work(tmp_path):
    Store().add([tag(None, second=9), tag("benign", on=flag("other"), second=9)])
    (tmp_path / "old").write_text(as_jsonl([tag("defect"), tag("defect", on=flag("other"))]))
    assert "stands in place of 2 imported tags" in run("tags", "import", tmp_path / "old")
    assert [(line["check"], line["tag"]) for line in lines("tags")] == [("other", "benign")]


def test_no_cell_is_a_formula_or_a_number():
    rows = list(csv.DictReader(io.StringIO(as_csv(TAGS))))
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in rows for cell in row.values())
    assert [row["comment"] for row in rows[7:11]] == ["''tis", "'007", "'1/2", "'TRUE"]
    assert rows[0]["evidence"] == "'12e34"


@given(st.text("'=+-@ \t1ae/"))
def test_guarding_is_undone_exactly(text):
    assert unguard(guard(text)) == text


@pytest.mark.parametrize("text", ["'tis", "'quoted' words", "=1+1", "007", "plain"])
def test_text_survives_a_spreadsheet_that_takes_the_apostrophe_off(text):
    assert unguard(guard(text).removeprefix("'")) == text


@pytest.mark.parametrize("separator", ",;\t")
def test_a_csv_comes_back_from_a_spreadsheet(tmp_path, separator):
    header, *rows = csv.reader(io.StringIO(as_csv(TAGS)))
    rows = [[cell.title() if cell == "benign" else cell.replace("\n", "\r\n") for cell in row] for row in rows]
    with (tmp_path / "t.csv").open("w", encoding="utf-8-sig", newline="") as file:
        sheet = [["Our tags"], [], [*map(str.title, header[::-1]), "Notes"], *([*row[::-1], "x"] for row in rows)]
        csv.writer(file, delimiter=separator).writerows([*sheet, [""] * 16])
    store = Store()
    store.add(TAGS)
    assert len(read := read_tags(tmp_path / "t.csv")) == len(TAGS) and store.add(read) == 0


def test_a_tag_changed_in_a_spreadsheet_becomes_current(tmp_path):
    Store().add([tag("benign")])
    (tmp_path / "t.csv").write_text(run("tags", "export", "--format", "csv").replace("benign", "defect"))
    run("tags", "import", tmp_path / "t.csv")
    assert [line["tag"] for line in lines("tags")] == ["defect"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tag": "defekt"}, "did you mean 'defect'"),
        ({"at": "01/02/2026"}, "not a time in ISO 8601"),
        ({"tracelens_tags": 2, "at": 5}, "newer tracelens"),
        ({"reviewer": " "}, "reviewer is empty"),
        ({"run_key": None}, "run_key"),
    ],
)
def test_one_bad_line_imports_nothing(tmp_path, change, cause):
    good = as_jsonl([tag("defect")])
    (tmp_path / "t.jsonl").write_text(good + json.dumps(json.loads(good) | change))
    said = run("tags", "import", tmp_path / "t.jsonl", status=2)
    assert "t.jsonl:2: " in said and cause in said and lines("tags") == []


def test_an_export_replaces_only_what_the_store_could_make_again(tmp_path):
    (store := Store()).add([tag("benign")])
    run("tags", "export", "-o", out := tmp_path / "t.csv")
    store.add([tag("ambiguous", second=1)])
    run("tags", "export", "-o", out)
    assert "holds 1 tag that the store does not" in run(
        "tags", "export", "-o", out, "--store", tmp_path / "x", status=2
    )
    out.write_bytes(out.read_bytes().replace(b"ambiguous", b"defect"))
    assert "import it first" in run("tags", "export", "-o", out, status=2)
    for other in (store.location, write_log(tmp_path / "a.jsonl", call("read"))):
        assert "will not be written over" in run("tags", "export", "-o", other, status=2)
    assert [one.label for one in [*store.history(), *read_tags(out)]] == ["benign", "ambiguous", "defect"]


@pytest.mark.parametrize("column", ["instead", "comment", "settles"])
def test_a_csv_that_has_lost_a_column_is_refused(tmp_path, column):
    (tmp_path / "t.csv").write_text(as_csv(TAGS).replace(f'"{column}"', '"notes"', 1), encoding="utf-8")
    assert f"the header lacks {column}" in run("tags", "import", tmp_path / "t.csv", status=2)


def test_only_a_tag_that_is_there_is_taken_off(tmp_path):
    log = write_log(tmp_path / "a.jsonl", failed("read"), failed("write"))
    run("tags", "set", log, "unrecovered_error[1]", "defect")
    assert "off 1 flag" in run("tags", "set", log, "unrecovered_error", "none")
    assert [one["tag"] for one in lines("tags", "--history")] == ["defect", None]


def test_a_store_given_before_the_subcommand_is_not_dropped(tmp_path):
    assert run("tags", "--store", tmp_path / "s.db", "export", status=2) == "put --store after `export`"


def test_gaps_are_grouped_by_step_and_stay_text():
    scope = flag("usage.scope", "two", message="got `x` <b>")
    Store().add(
        [
            tag("ambiguous", on=flag("usage[a].order", pattern="usage.order"), comment="<img x> [a](b)\n# @cy #7"),
            tag("ambiguous", on=scope),
            tag("defect", "ben", scope),
            tag("ambiguous", on=flag("stage.count")),
            tag("defect", on=flag("stage.count"), second=1, settles=True),
        ]
    )
    assert run("tags", "gaps") == (
        "# Specification gaps\n\n## s: `usage`\n\n2 ambiguous flags in 2 runs. Reviewers still disagree on 1.\n\n"
        "Comments:\n\n- **ana**: &lt;img x&gt; \\[a\\](b) \\# @&#8288;cy #&#8288;7\n\n"
        "Examples:\n\n- `usage.scope` in `two`: `` got `x` <b> ``\n- `usage[a].order` in `one`: `it failed`\n"
    )
    assert [(gap["step"], gap["flags"]) for gap in lines("tags", "gaps")] == [("usage", 2)]
