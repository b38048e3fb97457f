"""Synthetic runs of any size, each with a suite that expects its calls."""

import json
import random
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

Made = tuple[str, dict[str, Any]]

_BY_ARGUMENTS = """
steps:
  - {id: step, for_each: "{{ truth.calls }}", call: "{{ item[0] }}", args: "{{ item[1] }}"}
"""
_PIPELINE = """
steps:
  - {id: fetch, for_each: "{{ truth.calls }}", key: "{{ item.id }}", call: fetch,
     where: {id: "{{ item.id }}"}, args: {month: "2026-11"}}
  - {id: save, for_each: "{{ truth.calls }}", call: save,
     where: {id: "{{ item.id }}"}, args: {share: "{{ item.share }}"}, needs: [fetch]}
"""


class Workload(NamedTuple):
    suite: str
    expected: list[Any]
    made: list[Made]
    exit_status: int

    def write(self, folder: Path) -> list[str]:
        """Gives the arguments that make tracelens check it."""
        folder.mkdir(parents=True, exist_ok=True)
        write_stream(folder / "run.jsonl", self.made)
        (folder / "suite.yaml").write_text(self.suite)
        (folder / "truth.json").write_text(json.dumps({"calls": self.expected}))
        return [str(folder / "run.jsonl"), "--suite", str(folder), "--truth", str(folder / "truth.json")]


def write_stream(path: Path, calls: Iterable[Made], result: Callable[[int], str] = lambda n: '{"ok": true}') -> None:
    """As `claude -p --output-format stream-json` would print them."""
    with path.open("w") as log:

        def emit(kind: str, **fields: Any) -> None:
            log.write(json.dumps({"type": kind, "session_id": "simulated", **fields}) + "\n")

        emit("system", subtype="init", model="simulated")
        for n, (tool, args) in enumerate(calls):
            use = {"type": "tool_use", "id": f"toolu_{n}", "name": f"mcp__ledger__{tool}", "input": args}
            usage = {"input_tokens": 900, "output_tokens": 40}
            emit("assistant", message={"id": f"msg_{n}", "role": "assistant", "content": [use], "usage": usage})
            answer = {"type": "tool_result", "tool_use_id": f"toolu_{n}", "content": result(n)}
            emit("user", message={"role": "user", "content": [answer]})
        emit("result", subtype="success", result="Done.")


def as_chat(
    calls: Iterable[Made], result: Callable[[int], str] = lambda n: '{"ok": true}', first_id: int = 0
) -> list[dict[str, Any]]:
    """As OpenAI's chat messages: a request from the user, each call with its result, and an answer."""
    messages: list[dict[str, Any]] = [{"role": "user", "content": "Bring the ledger up to date."}]
    for n, (tool, args) in enumerate(calls, first_id):
        made = {"id": f"call_{n:024}", "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
        messages.append({"role": "assistant", "content": "", "tool_calls": [made]})
        messages.append({"role": "tool", "tool_call_id": made["id"], "content": result(n)})
    return [*messages, {"role": "assistant", "content": "Done."}]


def _distinct(size: int) -> list[Made]:
    return [(f"tool_{n % 8}", {"id": f"item-{n}", "month": "2026-11", "limit": n % 50}) for n in range(size)]


def _shuffled(calls: list[Made]) -> list[Made]:
    return random.Random(1).sample(calls, len(calls))


def shuffled(size: int) -> Workload:
    return Workload(_BY_ARGUMENTS, _distinct(size), _shuffled(_distinct(size)), 0)


def all_wrong(size: int) -> Workload:
    made = [(tool, args | {"month": "2026-10"}) for tool, args in _shuffled(_distinct(size))]
    return Workload(_BY_ARGUMENTS, _distinct(size), made, 1)


def all_missing(size: int) -> Workload:
    items = [{"id": f"item-{n}", "share": n / size} for n in range(size // 2)]
    return Workload(_PIPELINE, items, [(("fetch", "save")[n % 2], {"id": f"other-{n}"}) for n in range(size)], 1)


def identical(size: int) -> Workload:
    calls = [("poll", {"job": 4})] * size
    return Workload(_BY_ARGUMENTS, calls, calls, 0)


def written_out(size: int) -> Workload:
    """Each expected call is a step of its own in the suite file."""
    steps = (
        f"  - {{id: s{n}, call: {tool}, args: {json.dumps(args)}}}\n" for n, (tool, args) in enumerate(_distinct(size))
    )
    return Workload("steps:\n" + "".join(steps), [], _shuffled(_distinct(size)), 0)


SHAPES = {
    "shuffled": shuffled,
    "every argument wrong": all_wrong,
    "every call stray, every step missing": all_missing,
    "all calls identical": identical,
    "a step written out for each call": written_out,
}
