import json
import resource

import pytest
from command_line import run_in_subprocess
from trace_support import SAMPLES, TRANSCRIPT, jsonl, model, read, result, save, use

from tracelens.errors import LogError
from tracelens.trace import limits
from tracelens.trace.logs.source import zstd_module


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.parametrize(
    ("filler", "size", "cause"),
    [
        (b"a", limits.MAX_LINE, "line 14 is over the limit of 256 MB"),
        (jsonl(TRANSCRIPT[:1]), limits.MAX_BYTES, "the log, uncompressed, is over the limit of 2,048 MB"),
    ],
    ids=["one line", "many lines"],
)
def test_a_small_file_that_expands_past_a_limit_is_refused_within_a_cap(tmp_path, filler, size, cause):
    compress, piece = zstd_module().compress, filler * (2**23 // len(filler))
    log = save(tmp_path / "big.zst", compress(SAMPLES["transcript.jsonl"]) + compress(piece) * (size // len(piece) + 1))
    done = run_in_subprocess("trace", log, preexec_fn=capped)
    assert (done.status, done.err) == (2, f"tracelens: {log}: {cause}\n")


@pytest.mark.parametrize(
    ("limit", "content", "cause"),
    [
        ("MAX_LINES", SAMPLES["transcript.jsonl"] + b"\n" * 200, "over the limit of 100 lines"),
        ("MAX_SKIPPED_LINES", SAMPLES["transcript.jsonl"] + b"x\n" * 101, "more than 100 lines are not JSON"),
        ("MAX_LINE", SAMPLES["messages.json"], "a JSON document is over the limit"),
    ],
    ids=["lines", "skipped lines", "document"],
)
def test_other_limits(tmp_path, monkeypatch, limit, content, cause):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(LogError, match=cause):
        read(tmp_path / "a", content)


def nested(depth):
    return "[" * depth + "]" * depth


def with_argument(depth):
    return jsonl([model(1, use("a", "t", rows="HERE")), result(2, "a")]).replace(b'"HERE"', nested(depth).encode())


def test_arguments_may_nest_up_to_the_limit(tmp_path):
    assert read(tmp_path / "a", with_argument(99)).calls[0].args == {"rows": json.loads(nested(99))}


@pytest.mark.parametrize("content", [with_argument(100), with_argument(100_000), nested(100_000).encode()], ids="abc")
def test_deeper_nesting_is_refused(tmp_path, content):
    with pytest.raises(LogError, match="nested deeper than the limit of 100"):
        read(tmp_path / "a", content)


@pytest.mark.parametrize("depth", [101, 100_000])
def test_a_result_that_nests_too_deep_stays_text(tmp_path, depth):
    assert read(tmp_path / "a", [model(1, use("a", "t")), result(2, "a", nested(depth))]).calls[0].result == nested(
        depth
    )
