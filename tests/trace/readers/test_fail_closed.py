"""Whatever a log looks like, a call in it is read, or the log is refused, or the run has a gap."""

import json
import os
import random
from collections import Counter

import pytest
from formats_support import agent, answer, read, user
from trace_support import SAMPLES

from tracelens.errors import LogError
from tracelens.trace.readers import read_in_memory

ROUNDS = int(os.environ.get("TRACELENS_TEST_ROUNDS", 12))
KINDS = ("type", "role", "kind", "part_kind", "event", "subtype", "source", "state", "run_type", "key")


def hides(tool, log):
    """Whether a rule that forbids the tool could pass on every run of this log."""
    try:
        traces = read_in_memory(log)
    except LogError:
        return False
    return not any(trace.gaps or any(call.tool == tool for call in trace.calls) for trace in traces)


def records_in(data):
    try:
        return [json.loads(data)]
    except ValueError:
        return [json.loads(line) for line in data.splitlines() if line.strip()]


def places_in(value, tool):
    """Each field or element that holds the tool's name or is beside one that does. Others cannot hide the call."""
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list) and tool in json.dumps(inner):
            yield from places_in(inner, tool)


def changed_everywhere(value, old, remove):
    """As when a format's next version drops or renames a field, or renames a kind of record."""
    if isinstance(value, list):
        return [changed_everywhere(inner, old, remove) for inner in value]
    if not isinstance(value, dict):
        return value
    return {
        "renamed" if key == old else key: "other"
        if key in KINDS and inner == old
        else changed_everywhere(inner, old, remove)
        for key, inner in value.items()
        if not (remove and key == old)
    }


def damaged(data, tool, rng):
    """The log with a part removed or renamed, and what was done; or None if that took a mention of the tool away."""
    records = records_in(data)
    before = json.dumps(records).count(tool)
    holder, key = rng.choice(
        [place for place in places_in(records, tool) if isinstance(place[0], dict) or rng.random() < 0.1]
        or [(records, 0)]
    )
    is_kind = key in KINDS and isinstance(holder[key], str) and rng.random() < 0.6
    remove, everywhere = isinstance(holder, list) or rng.random() < 0.3, isinstance(holder, dict) and rng.random() < 0.5
    old, remove = (holder[key], False) if is_kind else (key, remove)
    change = f"{'removed' if remove else 'renamed'} {old!r}{' everywhere' * everywhere}"
    if everywhere:
        records = changed_everywhere(records, old, remove)
    elif is_kind:
        holder[key] = "other"
    elif remove:
        del holder[key]
    else:
        holder["renamed"] = holder.pop(key)
    text = "".join(json.dumps(record) + "\n" for record in records)
    return (text.encode(), change) if text.count(tool) == before else None


def ways_to_hide_a_call(data, seed):
    try:
        records_in(data)
        traces = read_in_memory(data)
    except (LogError, ValueError):
        return None
    counts = Counter(call.tool for trace in traces for call in trace.calls if call.tool.encode() in data)
    if not counts or any(trace.gaps for trace in traces):
        return None
    rng, rarest = random.Random(seed), [tool for tool in counts if counts[tool] == min(counts.values())]
    tries = ((tool, damaged(data, tool, rng)) for tool in rng.choices(rarest, k=ROUNDS))
    return {f"{tool}: {found[1]}" for tool, found in tries if found and hides(tool, found[0])}


@pytest.mark.parametrize("name", SAMPLES)
def test_no_change_to_a_made_up_log_hides_a_call(name):
    assert not ways_to_hide_a_call(SAMPLES[name], name)


@pytest.mark.parametrize("folder", ["public", "recorded", "more/frameworks", "more/made", "more/public"])
def test_no_change_to_a_real_log_hides_a_call(outside_data, folder):
    root = outside_data / "logs" / folder
    files = [path for path in sorted(root.rglob("*")) if path.is_file() and path.stat().st_size < 300_000]
    found = {str(path.relative_to(root)): ways_to_hide_a_call(path.read_bytes(), path.name) for path in files}
    assert sum(ways is not None for ways in found.values()) >= 3
    hidden = [f"{name}: {way}" for name, ways in found.items() for way in sorted(ways or ())]
    assert not hidden, "\n".join(hidden)


def chat(said, reply="ok"):
    return [user("go"), agent(said), user(reply), agent("Done.")]


def among_messages(record):
    return (user("go"), record, agent("Done."))


def beside_a_call(**fields):
    return {"messages": [user("go"), agent(None, ("a", "get", {})), answer("a", "1"), agent("Done.")], **fields}


def no_calls(**fields):
    return {"messages": [user("go"), agent("Done.")], **fields}


SYSTEM_REPLY = {"role": "system", "content": "Command drop returned: ok"}
DROP = {"name": "drop", "arguments": {"table": "a"}}
INVENTED = {
    "a new block": [user("go"), {"role": "assistant", "content": [{"type": "perform", "what": "drop"}]}],
    "a new block with no type": [user("go"), {"role": "assistant", "content": [{"perform": {"what": "drop"}}]}],
    "parts inside content": [user("go"), {"role": "assistant", "content": {"format": 2, "parts": [DROP]}}],
    "a new field": [user("go"), {"role": "assistant", "content": "Done.", "toolCalls": [{"id": "drop"}]}],
    "a provider's own fields": [{"role": "assistant", "content": "", "additional_kwargs": {"tool_calls": [DROP]}}],
    "a part that shares a name with Gemini's": [{"role": "assistant", "content": [{"tool_call": {"tool_name": "x"}}]}],
    "a new type of message": [user("go"), {"role": "assistant", "type": "code", "content": "drop a"}],
    "a message for a tool": [user("go"), {"role": "assistant", "recipient": "functions.drop", "content": "{}"}],
    "blocks saved as text": [user("go"), agent(json.dumps([{"type": "tool_use", "id": "a", "name": "drop"}]))],
    "an edit written as text": [user("go"), agent("a.py\n<<<<<<< SEARCH\nx\n=======\n>>>>>>> REPLACE\nDone.")],
    "the executor's side": [user("```sh\ndrop a\n```"), agent("exitcode: 0 (execution succeeded)")],
    "a new role": [user("go"), {"role": "tool-call", "content": "drop"}, agent("Done.")],
    "a new role in a request": {"messages": [user("go"), {"role": "worker", "content": "drop"}]},
    "a new item": among_messages({"type": "database_call", "call_id": "a", "statement": "drop"}),
    "an event": among_messages({"event": "tool_started", "which": "drop"}),
    "a call as a list": among_messages(["call", "drop"]),
    "a bare call": among_messages(DROP),
    "a message as its repr": [user("go"), "Message(tool_calls=[Call(name='drop')])", agent("Done.")],
    "calls beside the messages": {"messages": [user("go"), agent("Done.")], "steps": [{"action": "drop"}]},
    "more calls beside the messages": beside_a_call(background=[DROP]),
    "a second call of one tool": beside_a_call(retries=[{"id": "b", "name": "get", "arguments": {}}]),
    "a streamed response": {"request": {"messages": [user("go")]}, "response": [{"delta": "drop"}]},
    "chunks": ({"messages": [user("go")]}, {"choices": [{"delta": {"tool_calls": [{"function": DROP}]}}]}),
    "a reference": {"input": [user("go"), {"type": "item_reference", "id": "fc_1"}, agent("Done.")]},
    "a compacted start": {"input": [{"type": "compaction", "encrypted_content": "x"}, user("go"), agent("Done.")]},
    "tags": chat(f"<tool_call>{json.dumps(DROP)}</tool_call>"),
    "tags at the end": [user("go"), agent('<function_calls><invoke name="drop"/></function_calls>')],
    "XML": chat("I will.\n<drop_table>\n<name>a</name>\n</drop_table>", "[drop_table] Result: ok"),
    "ReAct": chat("Thought: yes\nAction: drop[a]"),
    "JSON": chat('{"thought": "yes", "action": "drop"}'),
    "Python": chat('[drop(table="a")]'),
    "a fenced command": chat("First:\n```bash\ndrop a\n```\nThen more."),
    "a fence with no language": chat("```\ndrop a\n```"),
    "any text with an observation": chat("DROP a", "Observation: dropped"),
    "text among real calls": [*beside_a_call()["messages"], *chat("```sh\ndrop a\n```", "<returncode>0</returncode>")],
    "numbered ReAct in one message": [user("go"), agent("Thought 1: yes\nAction 1: drop[a]\nObservation 1: ok")],
    "ReAct that stops at its action": [user("go"), agent("Thought: yes\nAction: drop: a\nPAUSE")],
    "a result in a system message": [user("go"), agent("Dropping."), SYSTEM_REPLY, agent("Done.")],
    "a reply that was not logged": [user("go"), agent('{"tool": "drop", "table": "a"}'), agent("Done.")],
    "a fence among words": chat("Let me.\n```sql\ndrop table a\n```\nRunning.", "[]"),
    "an element among words": chat('<drop table="a"/> I will wait.'),
    "a labelled line": chat("TOOL: drop\nTABLE: a"),
    "XML at the end": [user("go"), agent("<drop_table>\n<name>a</name>\n</drop_table>")],
    "Python at the end": [user("go"), agent("[drop(table='a')]")],
    "code that ends the run": [user("go"), agent("<code>\ndrop('a')\nfinal_answer('ok')\n</code>")],
    "JSON with its arguments first": [user("go"), agent('{"arguments": {}, "name": "drop"}')],
    "a list of actions": [user("go"), agent('{"state": "ready", "action": [{"drop": {}}]}')],
    "DSPy's fields": [user("go"), agent("[[ ## next_tool_name ## ]]\ndrop")],
    "a model's own tokens": [user("go"), agent("<start_function_call>call:drop{}<end_function_call>")],
    "a message for a tool with no namespace": [user("go"), {"role": "assistant", "recipient": "drop", "content": "a"}],
    "AutoGen's results": [agent(None, ("a", "get", {})), {"role": "tool", "content": "1", "tool_responses": [{}]}],
    "calls under `tools`": no_calls(tools=[{"tool_call_id": "a", "tool_name": "drop", "tool_args": {}}]),
    "a count of calls": no_calls(num_tool_calls=2),
    "calls saved as text": no_calls(scratchpad="Action: drop\nAction Input: a"),
    "a list of the tools that were used": beside_a_call(metadata={"tools_used": ["get", "drop"]}),
    "a call with parameters": beside_a_call(log=[{"tool_name": "drop", "parameters": {}}]),
    "a name that holds another's": beside_a_call(later=[{"name": "forget", "args": {}}]),
    "a result of Codex's with no id": (
        {"type": "response_item", "payload": {"type": "custom_tool_call_output", "output": "dropped"}},
        {"type": "response_item", "payload": {"type": "message", **agent("Done.")}},
    ),
    "our own format with other events": ({"tool": "get", "args": {}, "result": 1}, {"type": "exec", "line": "drop"}),
}


@pytest.mark.parametrize("name", INVENTED)
def test_an_invented_format_is_refused_or_has_a_gap(name):
    try:
        traces = read(INVENTED[name])
    except LogError:
        return
    assert all(trace.gaps for trace in traces)


HARMLESS = {
    "bookkeeping": among_messages({"type": "heartbeat", "tool_count": 3}),
    "a field of the user's own": beside_a_call(config={"name": "server", "args": ["-y"]}, score=1),
    "a test case": beside_a_call(name="case 1", input="go", expected_calls=[DROP]),
    "a repr in an answer": [user("go"), agent("It gave <function drop at 0x1>.")],
    "a call inside a result": [agent(None, ("a", "read", {})), answer("a", {"content": [DROP]}), agent("Done.")],
    "a command shown in an answer": [user("how?"), agent("```bash\nls\n```")],
    "a command shown by an agent with tools": [*beside_a_call()["messages"], *chat("```bash\nls\n```", "Thanks")],
    "code shown to a person": chat("```python\nprint(1)\n```", "Thanks, that works."),
    "a command that a person asks about": chat("```bash\nls\n```", "And what about hidden files?"),
    "a person who quotes a response": [*beside_a_call()["messages"], *chat("What did it say?", "API response: 500")],
    "a structured answer": [user("go"), agent('{"action": "refund", "amount": 3}')],
    "settings in an answer": [user("go"), agent('Use {"name": "server", "args": ["-y"]}.')],
    "an experiment's arguments": beside_a_call(run={"name": "trial", "args": {"seed": 1}}),
    "a true list of the tools that were used": beside_a_call(tools_used=["get"], num_tool_calls=1),
    "a count of no calls": no_calls(num_tool_calls=0, max_tool_calls=5, parallel_tool_calls=True),
    "declarations under another name": no_calls(tool_schemas=[{"name": "get", "parameters": {"type": "object"}}]),
    "a call inside Gemini's result": [
        {"role": "model", "parts": [{"functionCall": {"name": "read", "args": {}}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "read", "response": DROP}}]},
    ],
    "a call inside pydantic-ai's result": [
        {"kind": "response", "parts": [{"part_kind": "tool-call", "tool_name": "read", "tool_call_id": "a"}]},
        {"kind": "request", "parts": [{"part_kind": "tool-return", "tool_call_id": "a", "content": DROP}]},
    ],
    "an answer after very many blank lines": [user("go"), agent("\n" * 200_000 + "Done.")],
    "an answer in tags": chat("<answer>42</answer>", "Thanks"),
    "a picture": [{"role": "user", "content": [{"type": "hologram", "url": "u"}]}, agent("Nice.")],
}


@pytest.mark.parametrize("name", HARMLESS)
def test_what_cannot_be_an_action_is_no_gap(name):
    assert [trace.gaps for trace in read(HARMLESS[name])] == [[]]


def test_the_second_look_reaches_a_long_list_that_no_reader_opens():
    unread = [{"note": "x" * 1000}] * 1100 + [DROP]
    (trace,) = read(beside_a_call(steps=unread))
    assert "a call of drop" in trace.gaps[0].reason


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"[HumanMessage(content='go'), AIMessage(content='')]", "printed LangChain messages; save `dumps"),
        (b"SQLite format 3\0", "a SQLite database"),
        (b"Error: Invalid API key\n", "holds only an error message: Error: Invalid API key"),
        (b'{"who": "me", "did": []}', "JSON with the fields who, did; docs/formats.md"),
        (b"[]", "holds no messages and no calls"),
    ],
)
def test_a_refusal_says_what_the_file_looks_like(content, words):
    with pytest.raises(LogError, match=words):
        read(content)
