import pytest
from formats_support import agent, answer, outline, read, tau2_file, user
from trace_support import gaps, save

from tracelens.errors import PartOfAnotherLog
from tracelens.trace.readers import read_traces

CHAT = [user("How many?"), agent(None, ("c1", "get", {"n": 1})), answer("c1", "5"), agent("5.")]


def test_a_folder_gives_the_runs_of_the_single_file_and_keeps_the_place_of_a_lost_one(tmp_path):
    whole = tau2_file({"messages": CHAT}, {"messages": CHAT})
    whole["info"]["environment_info"]["policy"] = "Be kind."
    whole["tasks"][0]["user_scenario"] = {"instructions": {"reason_for_call": "You count.", "known_info": None}}
    index = {"info": whole["info"], "tasks": whole["tasks"], "simulation_index": [{"id": "s0"}, {"id": "s1"}]}
    part = save(tmp_path / "simulations/s0.json", whole["simulations"][:1])
    first, lost = read_traces(save(tmp_path / "results.json", [index]))
    assert (first.key, first.inputs) == (read(whole)[0].key, read(whole)[0].inputs)
    assert (first.system_prompt, first.scenario) == ("Be kind.", "Reason for call: You count.")
    assert gaps(lost) == ["simulations/s1.json is missing or empty"]
    with pytest.raises(PartOfAnotherLog):
        read_traces(part, in_folder=True)


def test_a_spoken_run_is_read_from_its_ticks():
    acted = {"agent_tool_calls": [{"id": "c1", "name": "get", "arguments": {}}], "agent_tool_results": [CHAT[2]]}
    ticks = [acted, *({"agent_chunk": {"content": piece}} for piece in ("It is ", "5."))]
    (trace,) = read(tau2_file({"messages": None, "ticks": ticks}))
    assert (outline(trace), trace.answer, trace.gaps) == ([("get", "ok", 5)], "It is 5.", [])
