"""`tracelens trace`, and the page that describes it."""

import gzip
import json
import re
from pathlib import Path

import pytest
from command_line import run
from trace_support import SAMPLES, TRANSCRIPT, model, outline, read, result, save, use, user

from tracelens.render.listing import listing
from tracelens.trace import limits

PAGE = (Path(__file__).parents[2] / "docs/formats.md").read_text()


def trace(*args, **options):
    return run("trace", *args, **options)


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_page_shows_what_the_command_prints(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "session.jsonl", TRANSCRIPT)
    command, *shown = blocks("console")[0].splitlines()
    assert trace(*command.split()[3:]).out.splitlines() == shown


def test_the_pages_examples_are_read(tmp_path):
    by_call, by_run = (read(tmp_path / "a", block.encode()) for block in blocks("jsonl"))
    assert outline(by_call) == [("get_order", "ok", None), ("cancel_order", "error", None)]
    assert (by_run.run, by_run.answer, by_run.inputs) == ("trial-3", "It is pending.", {"order": 17})


def test_the_page_states_the_limits():
    stated = [int(figure.replace(",", "")) for figure in re.findall(r"\| ([\d,]+)(?: MB| levels)? \|", PAGE)]
    megabytes = [limits.MAX_BYTES // 2**20, limits.MAX_LINE // 2**20]
    assert stated == [*megabytes, limits.MAX_VALUES, limits.MAX_LINES, limits.MAX_SKIPPED_LINES, limits.MAX_DEPTH]


def test_json_from_compressed_standard_input():
    printed = json.loads(trace("-", "--json", input=gzip.compress(SAMPLES["transcript.jsonl"])).out)
    assert (printed["run"], printed["format"]) == ("stdin", "claude-code")
    assert printed["usage"] == {"input_tokens": 400, "output_tokens": 40, "cost_usd": None}
    expected = {"index": 0, "turn": 0, "tool": "usage", "server": "ledger", "result": {"cpu": 0.5}, "parent": None}
    assert printed["calls"][0].items() >= expected.items()


def test_one_unreadable_file_does_not_stop_the_others(tmp_path):
    save(tmp_path / "runs/notes.md", b"# Notes")
    save(tmp_path / "runs/a.json", SAMPLES["messages.json"][:60])
    good = save(tmp_path / "runs/b.jsonl", TRANSCRIPT)
    done = trace(tmp_path / "gone", tmp_path / "runs", "--json")
    assert (done.status, json.loads(done.out)["run"]) == (2, str(good))
    assert [Path(line.split(": ")[1]).name for line in done.err.splitlines()] == ["gone", "a.json"]


def test_a_folder_with_no_logs_is_an_error(tmp_path):
    done = trace(tmp_path)
    assert done.status == 2
    assert "no logs found" in done.err


@pytest.mark.parametrize("options", [[], ["--full"]])
def test_a_logs_text_cannot_drive_the_terminal(tmp_path, options):
    text = "\x1b]0;title\x07\x9b2J\u202e"
    records = [user(0, text), model(1, use("a", text, **{text: text})), result(2, "a", text)]
    printed = trace(save(tmp_path / "\x1b[2J.jsonl", records), *options, color=True).out
    assert printed.count("title") >= 4
    assert not set(printed) & set("\x1b\x07\x9b\u202e")


def test_lines_fit_the_width_unless_all_is_asked_for(tmp_path):
    long = read(tmp_path / "a", [user(0, "u" * 300), model(1, use("a", "t", a="a" * 300)), result(2, "a", "r" * 300)])
    short, full = (["".join(text for text, _ in line) for line in listing(long, 80, full=full)] for full in (0, 1))
    assert [len(line) for line in short[-2:]] == [80, 80]
    assert all(letter * 300 in "".join(full) for letter in "uar")
