"""Whatever happens to a log of any format, it gives a usable trace or a clear error."""

import json
import random

import formats_support
import pytest
import trace_support
from trace_support import read, save, substance

from tracelens.engine.engine import evaluate
from tracelens.errors import LogError
from tracelens.evidence.model import Evidence
from tracelens.jsondata import encode
from tracelens.render.listing import listing
from tracelens.suite.loading import load_suite
from tracelens.trace.export import trace_line
from tracelens.trace.logs import documents
from tracelens.trace.readers import read_traces

SAMPLES = trace_support.SAMPLES | formats_support.SAMPLES
ODD_VALUES = [None, True, -1, 1.5, 10**30, 1e308, "", "x", "\x1b[2J", "9999-12-31T23:59:59Z", [], [None], [{}], {}]
ROUNDS = 80


@pytest.fixture(scope="module")
def default_suite():
    return load_suite("default")


def damage_lines(data, rng):
    lines = data.splitlines(keepends=True)
    at, other, cut = rng.randrange(len(lines)), rng.randrange(len(lines)), rng.randrange(len(data))
    return rng.choice(
        [
            data[:cut],
            data[cut:],
            data[:cut] + rng.randbytes(rng.randint(1, 4)) + data[cut + 1 :],
            b"".join(lines[:at] + lines[at + 1 :]),
            b"".join([*lines[:other], lines[at], *lines[other:]]),
            b"".join(rng.sample(lines, len(lines))),
        ]
    )


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


def damage_a_value(data, rng):
    try:
        records = [json.loads(data)]
    except ValueError:
        records = [json.loads(line) for line in data.splitlines()]
    holder, key = rng.choice(list(places_in(records)))
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = rng.choice(ODD_VALUES)
    return "\n".join(map(json.dumps, records)).encode()


def assert_usable(trace, suite, folder):
    assert [call.index for call in trace.calls] == list(range(len(trace.calls)))
    assert all(call.parent is None or call.parent < call.index for call in trace.calls)
    assert all(call.returned is None or call.returned > call.issued for call in trace.calls)
    assert "\x1b" not in "".join(text for line in listing(trace, 80, full=True) for text, _ in line)
    assert evaluate(trace, suite, Evidence()).trace is trace
    again = read(folder / "written.json", b"".join(trace_line(trace)))
    assert encode(substance(again)) == encode(substance(trace))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_trace_that_is_written_and_read_back_is_the_same(tmp_path, default_suite, name):
    assert_usable(read(tmp_path / name, SAMPLES[name]), default_suite, tmp_path)


@pytest.mark.parametrize("name", SAMPLES)
def test_reading_and_writing_in_batches_changes_nothing(tmp_path, monkeypatch, default_suite, name):
    whole = read(tmp_path / name, SAMPLES[name])
    monkeypatch.setattr(documents, "BLOCK", 8)
    monkeypatch.setattr("tracelens.jsondata._BATCH", 1)
    batched = read(tmp_path / name)
    assert substance(batched) == substance(whole)
    assert_usable(batched, default_suite, tmp_path)


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_gives_a_trace_or_an_error_that_names_the_file(tmp_path, default_suite, name):
    rng, log, readable = random.Random(name), tmp_path / name, 0
    for _ in range(ROUNDS):
        damage = damage_lines if name.endswith(".eval") else rng.choice([damage_lines, damage_a_value, damage_a_value])
        try:
            traces = read_traces(save(log, damage(SAMPLES[name], rng)))
        except LogError as error:
            assert str(error).startswith(str(log))
            continue
        readable += 1
        for trace in traces:
            assert_usable(trace, default_suite, tmp_path)
    assert readable


@pytest.mark.parametrize("name", [name for name in SAMPLES if name.endswith(".jsonl")])
def test_a_line_that_is_cut_never_goes_unreported(tmp_path, name):
    lines = SAMPLES[name].splitlines()
    for number, line in enumerate(lines, 1):
        cut = b"\n".join([*lines[: number - 1], line[: len(line) // 2], *lines[number:]])
        try:
            reported = " ".join(gap.reason for trace in read_traces(save(tmp_path / name, cut)) for gap in trace.gaps)
        except LogError as error:
            reported = str(error)
        assert f"line {number}" in reported
