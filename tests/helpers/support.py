"""Small runs and suites, written inline."""

import json
import tempfile
from pathlib import Path

from tracelens.engine.engine import evaluate
from tracelens.evidence.model import Evidence
from tracelens.suite.loading import load_suite
from tracelens.suite.model import Suite
from tracelens.trace.readers import read_traces


def call(tool, /, _fails=False, _result='{"ok": true}', **args):
    """With _result=None the call is never answered. A name that starts with a capital is a harness's own tool."""
    name = tool if tool[0].isupper() else f"mcp__ledger__{tool}"
    return {"name": name, "args": args, "fails": _fails, "result": _result}


def failed(tool, /, **args):
    return call(tool, _fails=True, _result="timed out", **args)


def write_log(path, *turns, answer="Done.", finished=True):
    """A `claude -p` stream. A turn is a call, or a list of calls that were issued together."""
    events = [{"type": "system", "subtype": "init", "model": "scripted"}]
    for number, turn in enumerate(turns):
        calls = {f"toolu_{number}_{n}": one for n, one in enumerate(turn if isinstance(turn, list) else [turn])}
        uses = [{"type": "tool_use", "id": id, "name": one["name"], "input": one["args"]} for id, one in calls.items()]
        events.append({"type": "assistant", "message": {"id": f"msg_{number}", "role": "assistant", "content": uses}})
        for id, one in calls.items():
            if one["result"] is not None:
                text = one["result"] if isinstance(one["result"], str) else json.dumps(one["result"])
                block = {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": one["fails"]}
                events.append({"type": "user", "message": {"role": "user", "content": [block]}})
    if finished:
        said = {"id": "msg_last", "role": "assistant", "content": [{"type": "text", "text": answer}]}
        events += [{"type": "assistant", "message": said}, {"type": "result", "subtype": "success", "result": answer}]
    path.write_text("".join(json.dumps(event | {"session_id": path.stem}) + "\n" for event in events))
    return path


def suite_of(text):
    """From YAML, or from the same as Python data."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "suite.yaml")
        path.write_text(text if isinstance(text, str) else json.dumps(text))
        return load_suite(path)


def check(suite, *turns, judge=None, answer="Done.", finished=True, **evidence):
    with tempfile.TemporaryDirectory() as folder:
        (trace,) = read_traces(write_log(Path(folder, "run.jsonl"), *turns, answer=answer, finished=finished))
    return evaluate(trace, suite if isinstance(suite, Suite) else suite_of(suite), Evidence(**evidence), judge)


def roots(evaluation):
    return [root.id for root in evaluation.roots]
