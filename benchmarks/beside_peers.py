"""tracelens and another tool on the same input, taking turns."""

import json
from pathlib import Path

import formats
import span_formats
import workloads
from measure import HERE, PEER_PYTHON, PEERS, TRACELENS, Bench, Command, Table

_LOG_BYTES = 100 * 10**6


def in_process(bench: Bench) -> Table:
    yield "Messages in memory", "`tracelens.check`", "agentevals", "Times faster", "Aim"
    for size, aim in {10: 1, 200: 2, 2_000: 6}.items():
        workload, path = workloads.shuffled(size), bench.scratch / "in-process/run.json"
        workload.write(path.parent)
        messages, reference = workloads.as_chat(workload.made), workloads.as_chat(workload.expected)
        path.write_text(
            json.dumps({"messages": messages, "reference": reference, "truth": {"calls": workload.expected}})
        )
        costs = bench.side_by_side(*_inside("tracelens_check", "agentevals_match", path), times_itself=True)
        we, they = (cost.seconds for cost in costs)
        yield f"{size:,} calls", f"{we * 1000:.3g} ms", f"{they * 1000:.3g} ms", f"{they / we:.1f}", aim


def _inside(our_job: str, their_job: str, path: Path) -> tuple[Command, Command]:
    script = HERE / "inside.py"
    return [TRACELENS.with_name("python"), script, our_job, path], [PEER_PYTHON, script, their_job, path]


def whole_process(bench: Bench) -> Table:
    yield "Job", "tracelens", "Peer", "Peer's time", "Times faster", "Aim"
    for size, aim in {200: 3, 10_000: 12}.items():
        workload, folder = workloads.shuffled(size), bench.scratch / f"peers-{size}"
        ours: Command = [TRACELENS, "check", *workload.write(folder), "--json"]
        (folder / "calls.json").write_text(json.dumps({"made": workload.made, "expected": workload.expected}))
        theirs: Command = [PEER_PYTHON, HERE / "peers/agentevals_match.py", folder / "calls.json"]
        we, they = (cost.seconds for cost in bench.side_by_side(ours, theirs))
        yield f"`check --json`, {size:,} shuffled calls", *_against(we, "agentevals", they), aim
    (we,) = bench.until_shown([TRACELENS, *ours[2:-1]], "tool_3")
    (they,) = bench.until_shown([PEERS / "bin/deepeval", "inspect", _as_deepeval_run(workload.made, folder)], "tool_3")
    yield "The app, 10,000 calls on screen", *_against(we, "`deepeval inspect`", they), 2


def _against(we: float, peer: str, they: float) -> tuple[str, ...]:
    return f"{we:.2f} s", peer, f"{they:.2f} s", f"{they / we:.1f}"


def _as_deepeval_run(calls: list[workloads.Made], folder: Path) -> Path:
    common = {"status": "SUCCESS", "startTime": "2026-11-01T00:00:00Z", "endTime": "2026-11-01T00:00:01Z"}
    spans = [
        {"uuid": f"s{n}", "type": "tool", "name": tool, "input": args, "output": {"ok": True}, **common}
        for n, (tool, args) in enumerate(calls)
    ]
    path = folder / "test_run_1.json"
    path.write_text(json.dumps({"testCases": [{"trace": {"uuid": "t", "name": "run", "toolSpans": spans, **common}}]}))
    return path


def reading(bench: Bench) -> Table:
    yield f"A {_LOG_BYTES // 10**6} MB log", "Calls", "Read", "Bare orjson loop", "Ratio"
    log = bench.scratch / "large.jsonl"
    writers = {name: lambda calls, name=name: formats.log_text(name, calls).encode() for name in formats.FORMATS}
    for name, write in (writers | {name: span_formats.lines(name) for name in span_formats.RECORDS}).items():
        calls = _LOG_BYTES // log.with_stem("small").write_bytes(write(100)) * 100
        log.write_bytes(write(calls))
        ours, theirs = (bench.once(one, times_itself=True) for one in _inside("tracelens_read", "orjson_loop", log))
        yield name, f"{calls:,}", ours, theirs, f"{ours.seconds / theirs.seconds:.1f}"
