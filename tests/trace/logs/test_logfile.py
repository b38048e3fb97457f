"""Files as they really come."""

import gzip
import json
import os
import threading
import tracemalloc

import pytest
from trace_support import MESSAGES, SAMPLES, TRANSCRIPT, gaps, jsonl, prompts, read, save, substance

from tracelens.errors import LogError, NotALogError
from tracelens.trace import limits
from tracelens.trace.logs.source import zstd_module
from tracelens.trace.readers import read_traces

CLEAN = SAMPLES["transcript.jsonl"]
LINES = CLEAN.splitlines(keepends=True)
WAYS_TO_SAVE = {
    "gzip": gzip.compress,
    "gzip in two members": lambda data: gzip.compress(data[:50]) + gzip.compress(data[50:]),
    "zstd": lambda data: zstd_module().compress(data),
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "UTF-16": lambda data: data.decode().encode("utf-16"),
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "blank lines": lambda data: b"\n \n" + data.replace(b"\n", b"\n\n"),
    "no last newline": bytes.rstrip,
    "warnings above": lambda data: b'[warn] slow start\nWarning: bad setting {"a": 1}\n' + data,
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
@pytest.mark.parametrize("name", SAMPLES)
def test_a_log_reads_the_same_however_it_was_saved(tmp_path, name, way):
    clean = read(tmp_path / name, SAMPLES[name])
    assert clean.calls
    assert substance(read(tmp_path / "Zürich run.log", WAYS_TO_SAVE[way](SAMPLES[name]))) == substance(clean)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(TRANSCRIPT),
        json.dumps(TRANSCRIPT, indent=2),
        "[\n" + ",\n".join(map(json.dumps, TRANSCRIPT)) + "\n]",
        "\n".join(json.dumps(record, indent=2) for record in TRANSCRIPT),
    ],
    ids=["list", "indented list", "list by lines", "as jq prints it"],
)
def test_records_may_be_laid_out_as_a_document(tmp_path, text):
    assert substance(read(tmp_path / "a", text.encode())) == substance(read(tmp_path / "b", CLEAN))


def test_a_line_separator_inside_a_string_ends_no_line(tmp_path):
    assert prompts(read(tmp_path / "a", CLEAN)) == ["Sum Zürich's usage\u2028for November"]


def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[gzip.compress(CLEAN)])
    writer.start()
    assert substance(read(pipe)) == substance(read(tmp_path / "a", CLEAN))
    writer.join()


def test_records_of_a_newer_version_are_passed_over(tmp_path):
    newer = [{"type": "hologram", "message": 7}] * 3
    assert substance(read(tmp_path / "a", newer + TRANSCRIPT + newer)) == substance(read(tmp_path / "b", CLEAN))


def test_a_transcript_is_recognised_below_much_bookkeeping(tmp_path):
    assert len(read(tmp_path / "a", [{"type": "summary", "summary": "x"}] * 500 + TRANSCRIPT).calls) == 4


@pytest.mark.parametrize("damage", [LINES[2][:60], LINES[2][60:-1], b"\0" * 40, b'{"type": "\xff\xfe', b"\x01\x02@#"])
def test_a_damaged_line_is_a_gap_with_its_number(tmp_path, damage):
    trace = read(tmp_path / "a", b"".join([*LINES[:2], damage + b"\n", *LINES[3:]]))
    assert [(gap.reason, gap.at_end) for gap in trace.gaps] == [("line 3 is damaged", False)]
    assert len(trace.calls) == 4


def test_a_log_that_lost_its_start_has_a_gap(tmp_path):
    assert gaps(read(tmp_path / "a", CLEAN[len(LINES[0]) + 60 :])) == ["line 1 is damaged"]


def test_a_line_in_another_encoding_says_so(tmp_path):
    assert gaps(read(tmp_path / "a", CLEAN.replace(b"Done", b"D\xe9ne"))) == ["line 13 is not valid UTF-8"]


@pytest.mark.parametrize("prose", [b"Reconnecting... 1/5\n", b'No file {home}/x or "y", skipping\n'])
def test_a_line_of_prose_could_not_have_held_a_call(tmp_path, prose):
    trace = read(tmp_path / "a", b"".join([*LINES[:2], prose, *LINES[2:]]))
    assert (trace.gaps, trace.notes) == ([], ["line 3 is not JSON and was skipped"])


def test_a_record_of_the_wrong_shape_is_a_gap(tmp_path):
    trace = read(tmp_path / "a", [*TRANSCRIPT[:2], TRANSCRIPT[2] | {"message": 7}, *TRANSCRIPT[3:]])
    assert gaps(trace) == ["line 3 is not a record of the expected shape"]
    assert len(trace.calls) == 4


@pytest.mark.parametrize("cut", [CLEAN[:-20], gzip.compress(CLEAN, 0)[:-28]], ids=["plain", "gzip"])
def test_a_cut_log_keeps_what_it_has_and_lacks_its_end(tmp_path, cut):
    trace = read(tmp_path / "a", cut)
    assert [(gap.reason, gap.at_end) for gap in trace.gaps] == [("line 13 is cut short", True)]
    assert len(trace.calls) == 4


def test_compressed_data_that_is_cut_between_lines_is_a_gap(tmp_path):
    assert gaps(read(tmp_path / "a.gz", gzip.compress(CLEAN)[:-4])) == ["the compressed file a.gz is cut short"]


@pytest.mark.parametrize(
    ("content", "error", "cause"),
    [
        (b"", NotALogError, "the file is empty"),
        (b" \r\n\n", NotALogError, "the file is empty"),
        (b"# Notes\n", NotALogError, "not a log in any known format"),
        (b"\x89PNG\r\n\x1a\n\0\0", NotALogError, "not a log in any known format"),
        (b'{"name": "package"}', NotALogError, "not a log in any known format"),
        (b'{\n  // settings\n  "a": 1\n}', NotALogError, "the JSON is damaged at line 2, column 3"),
        (b"warning\n" + SAMPLES["messages.json"][:30], LogError, "the JSON is cut short at line 5"),
        (gzip.compress(CLEAN, mtime=0)[:20] + b"\xff" * 50, LogError, "the compressed data is damaged"),
    ],
)
def test_what_cannot_be_read_names_the_file_and_the_cause(tmp_path, content, error, cause):
    with pytest.raises(error) as raised:
        read(tmp_path / "bad.json", content)
    assert isinstance(raised.value, NotALogError) == (error is NotALogError)
    assert str(raised.value).startswith(f"{tmp_path / 'bad.json'}: {cause}")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(LogError, match=r"gone\.jsonl: No such file"):
        read(tmp_path / "gone.jsonl")


def test_a_name_that_is_not_utf8_can_be_printed(tmp_path):
    assert read(tmp_path / os.fsdecode(b"caf\xe9.jsonl"), CLEAN).run.endswith("caf\ufffd.jsonl")


def large(shape):
    messages = [*MESSAGES, *({"role": "user", "content": f"{n}" * 50_000} for n in range(60))]
    return jsonl(messages) if shape == "lines" else json.dumps({"messages": messages}).encode()


@pytest.mark.parametrize("shape", ["lines", "document"])
def test_a_large_log_is_read_in_pieces(tmp_path, shape):
    (trace,) = read_traces(save(tmp_path / "a", large(shape)))
    assert prompts(trace)[1:] == [f"{n}" * 50_000 for n in range(60)]


def test_a_line_may_span_blocks_in_the_middle_of_a_character(tmp_path):
    text = "é" * limits.BLOCK
    assert prompts(read(tmp_path / "a", [*MESSAGES, {"role": "user", "content": text}]))[-1] == text


def test_a_large_document_is_never_held_decoded(tmp_path):
    unused = {"role": "system", "content": [{"n": n} for n in range(100)]}
    log = save(tmp_path / "a", json.dumps({"messages": [*MESSAGES, *[unused] * 4000]}).encode())
    tracemalloc.start()
    try:
        assert len(read(log).calls) == 1
        assert tracemalloc.get_traced_memory()[1] < 4 * log.stat().st_size  # decoded, it takes 16 times its size
    finally:
        tracemalloc.stop()
