"""Reading on from where a log ended must give what reading it afresh gives."""

import gzip
import random
import shutil

import pytest
from trace_support import jsonl, save

from tracelens.errors import LogError
from tracelens.trace.growing import GrowingLog
from tracelens.trace.logs import logfile
from tracelens.trace.readers import read_traces


def claude(n, result="ok", **fields):
    use = {"type": "tool_use", "id": f"toolu_{n}", "name": "Bash", "input": {"command": f"echo {n}"}}
    answer = {"type": "tool_result", "tool_use_id": f"toolu_{n}", "content": result, "is_error": n % 4 == 3}
    return [
        {
            "type": "assistant",
            "message": {"id": f"m{n}", "content": [{"type": "text", "text": f"é {n}"}, use]},
            **fields,
        },
        {"type": "user", "message": {"content": [answer]}, **fields},
    ]


def transcript(calls, result="ok"):
    return [one for n in range(calls) for one in claude(n, result, sessionId="s", parentUuid=None, version="2")]


def stream(calls):
    start, end = {"type": "system", "subtype": "init"}, {"type": "result", "subtype": "success", "result": "Done."}
    records = [start, *(one for n in range(calls // 2) for one in claude(n)), end]
    return [record | {"session_id": session} for session in "ab" for record in records]


def rollout(calls):
    items = [
        item | {"call_id": f"c{n}"}
        for n in range(calls)
        for item in (
            {"type": "function_call", "name": "get", "arguments": "{}"},
            {"type": "function_call_output", "output": "ok"},
        )
    ]
    items.insert(4, {"type": "message", "role": "user", "content": "And then?"})
    return [
        {"type": "session_meta", "payload": {"id": "s"}},
        *({"type": "response_item", "payload": one} for one in items),
    ]


def codex_exec(calls):
    def events(n):
        item = {"id": f"item_{n}", "type": "command_execution", "command": f"cat {n}"}
        done = item | {"aggregated_output": "ok", "exit_code": n % 2, "status": "completed"}
        return {"type": "item.started", "item": item}, {"type": "item.completed", "item": done}

    start, end = {"type": "thread.started", "thread_id": "s"}, {"type": "turn.completed", "usage": {}}
    return [start, *(event for n in range(calls) for event in events(n)), end]


def gemini_stream(calls):
    def events(n):
        said = {"type": "message", "role": "assistant", "content": f"é {n}", "delta": True}
        use = {"type": "tool_use", "tool_name": "get", "tool_id": f"c{n}", "parameters": {"n": n}}
        return said, said, use, {"type": "tool_result", "tool_id": f"c{n}", "status": "success", "output": "ok"}

    start, end = {"type": "init", "session_id": "s", "timestamp": "t"}, {"type": "result", "status": "success"}
    return [start, *(event for n in range(calls) for event in events(n)), end]


def mini_swe_agent(calls):
    def messages(n):
        asked = {"role": "assistant", "content": f"```bash\ncat {n}\n```"}
        return asked, {"role": "user", "content": "<returncode>0</returncode>\n<output>\nok</output>", "note": "ok"}

    return [{"role": "user", "content": "Go."}, *(message for n in range(calls) for message in messages(n))]


def own_lines(calls):
    return [{"tool": "get", "args": {"n": n}, "result": "ok"} for n in range(calls)]


READ_ON = [transcript, stream, rollout, codex_exec, gemini_stream, mini_swe_agent]


def outcome(read):
    try:
        return read()
    except LogError as error:
        return str(error)


def assert_follows(path, versions):
    """What it gave earlier is compared at the end, since a later reading must not change that."""
    growing, pairs = GrowingLog(path), []
    for data in versions:
        path.write_bytes(data)
        pairs.append((outcome(growing.read), outcome(lambda: read_traces(path))))
    for followed, afresh in pairs:
        assert followed == afresh


def growth(data, seed, steps=12):
    rng, ends = random.Random(seed), [at + 1 for at, byte in enumerate(data) if byte == 10]
    cuts = (
        rng.choices(ends, k=steps)
        + [end - 1 for end in rng.choices(ends, k=2)]
        + rng.choices(range(len(data)), k=steps)
    )
    return [data[:cut] for cut in sorted(cuts)] + [data]


@pytest.mark.parametrize("make", [*READ_ON, own_lines])
@pytest.mark.parametrize("noise", [b"", b'{"type": "assis\n', b"warning: slow\n\n", b'{"x": "\xff"}\n', b"[1]\r\n"])
def test_wherever_the_log_ends(tmp_path, make, noise):
    records = make(10)
    before, data = jsonl(records[:9]) + noise, jsonl(records[:9]) + noise + jsonl(records[9:])
    assert_follows(tmp_path / "log.jsonl", sorted([*growth(data, len(noise)), before], key=len))


@pytest.mark.parametrize("make", READ_ON)
def test_a_log_that_is_cut_rewritten_or_replaced(tmp_path, make):
    short, long = jsonl(make(8)[:-1]), jsonl(make(12))
    edited = long.replace(b'"ok"', b'"no"', 1)
    versions = [long, short, long, edited, long + b"\n", b"", short, jsonl(rollout(30)), jsonl(transcript(40))]
    assert_follows(tmp_path / "log.jsonl", [*versions, gzip.compress(long), long.decode().encode("utf-16"), long])


@pytest.mark.parametrize("make", READ_ON)
def test_only_the_opening_and_what_is_new_are_parsed(tmp_path, monkeypatch, make):
    records = make(1500)
    growing = GrowingLog(path := save(tmp_path / "log.jsonl", records[:-6]))
    growing.read()
    parsed, decode = [], logfile.decode
    monkeypatch.setattr(logfile, "decode", lambda line: parsed.append(line) or decode(line))
    traces = growing.read() and save(path, records) and growing.read()
    assert len(parsed) < 500
    assert traces == read_traces(path)


def test_side_files_that_come_later_are_read(tmp_path):
    stub = "<persisted-output>\nOutput too large. Full output saved to: /s/tool-results/big.txt\n</persisted-output>"
    growing = GrowingLog(path := save(tmp_path / "s.jsonl", transcript(3, stub)))
    assert not growing.read()[0].calls[0].result_known
    save(tmp_path / "s/tool-results/big.txt", b"all of it")
    assert growing.read()[0].calls[0].text == "all of it"
    save(tmp_path / "s/subagents/agent-1.jsonl", claude(9, sessionId="s", isSidechain=True))
    assert growing.read() == growing.read() == read_traces(path)
    assert len(growing.read()[0].calls) == 4
    path.unlink()
    assert outcome(growing.read) == outcome(lambda: read_traces(path))


def test_real_logs(outside_data, tmp_path):
    shutil.copytree(outside_data / "logs", tmp_path / "logs", copy_function=shutil.copyfile)
    paths = [path for path in sorted(tmp_path.rglob("*.jsonl")) if b"\n" in path.read_bytes()]
    assert paths
    for seed, path in enumerate(paths):
        assert_follows(path, growth(path.read_bytes(), seed, steps=2))
