"""A run that ends on an error, a limit or a timeout has a failure. One that went on afterwards has none."""

import formats_support as other
import pytest
import trace_support as harness
from formats_support import read
from trace_support import as_stream, event, exec_output, header, model, said, save, user

from tracelens.trace.readers import read_traces

API_ERROR = model(1, "API Error: 529", isApiErrorMessage=True)
API_ERROR["message"]["model"] = "<synthetic>"
CUT_OFF = model(1, "The tot")
CUT_OFF["message"]["stop_reason"] = "max_tokens"
OUT_OF_TURNS = {"type": "attachment", "attachment": {"type": "max_turns_reached", "maxTurns": 1}}
TURN = [header(), event(0, "task_started"), said(1, "user", "Go.")]
TURN_FAILED = [*TURN, event(2, "task_complete", error={"message": "401"})]
EXEC_FAILED = [*exec_output()[:2], {"type": "turn.failed", "error": {"message": "401"}}]
CHAT = [other.user("Hi."), other.agent("Hello.")]


def inspected(*events, **fields):
    return [other.INSPECT_HEADER | {"samples": [other.sample(*events, **fields)]}]


def stopped(reason):
    return {"event": "model", "output": {"choices": [{"message": {"content": "a"}, "stop_reason": reason}]}}


@pytest.mark.parametrize(
    ("records", "reason"),
    [
        ([user(0, "Go."), API_ERROR], "529"),
        ([user(0, "Go."), CUT_OFF], "limit of output tokens"),
        ([user(0, "Go."), model(1, "So."), OUT_OF_TURNS], "limit of turns"),
        (as_stream([model(1, "So.")], subtype="error_max_budget_usd", errors=["$5 spent"]), "$5 spent"),
        (as_stream([API_ERROR], is_error=True, result="Invalid API key"), "Invalid API key"),
        (TURN_FAILED, "401"),
        ([*TURN, event(2, "error", message="quota"), event(3, "task_complete")], "quota"),
        ([*TURN, event(2, "turn_aborted", reason="budget_limited")], "budget_limited"),
        (EXEC_FAILED, "401"),
        (inspected(other.model_event("a"), limit={"type": "token", "limit": 9}), "token limit"),
        (inspected(error={"message": "sandbox died"}), "sandbox died"),
        (inspected(stopped("model_length")), "context window"),
        ([other.tau2_file({"messages": CHAT, "termination_reason": "max_steps"})], "max_steps"),
        ([other.tau1_run(CHAT, info={"reward_info": None})], "limit of steps"),
        ([other.tau1_run([], info={"error": "reset by peer"})], "reset by peer"),
        ([other.trajectory({"message": "API Error: 500", "model_name": "<synthetic>"})], "500"),
    ],
)
def test_a_run_that_was_cut_short_says_why(records, reason):
    assert reason in read(tuple(records))[0].failure


@pytest.mark.parametrize(
    "records",
    [
        [user(0, "Go."), API_ERROR, user(2, "Again."), model(3, "Done.")],
        [user(0, "Go."), CUT_OFF, model(3, "al is 5.")],
        [*harness.TRANSCRIPT[:9], *harness.sidechain(API_ERROR | {"parentUuid": "user-7"})],
        [*TURN_FAILED, event(3, "task_started"), said(4, "assistant", "Done."), event(5, "task_complete")],
        [*TURN, event(2, "turn_aborted", reason="interrupted")],
        exec_output({"type": "error", "message": "Reconnecting... 1/5"}),
        [*EXEC_FAILED, *exec_output()[1:]],
        inspected(stopped("max_tokens"), stopped("stop")),
        [other.tau2_file({"messages": CHAT, "termination_reason": "agent_stop"})],
    ],
)
def test_a_run_that_went_on_or_that_the_user_stopped_has_no_failure(records):
    assert read(tuple(records))[0].failure is None


@pytest.mark.parametrize(("exception", "fails"), [("AgentTimeoutError", True), ("VerifierTimeoutError", False)])
def test_harbor_keeps_a_timeout_in_the_trials_result(tmp_path, exception, fails):
    save(tmp_path / "result.json", [{"exception_info": {"exception_type": exception, "exception_message": "900 s"}}])
    log = save(tmp_path / "agent/trajectory.json", [other.trajectory({"message": "So."})])
    assert bool(read_traces(log)[0].failure) == fails


def test_the_samples_that_a_stopped_eval_lacks_are_a_failed_run():
    (log,) = inspected(other.model_event("a"))
    log |= {"status": "error", "eval": log["eval"] | {"dataset": {"sample_ids": [1, 2, 3]}}}
    finished, lost = read(log)
    assert (finished.failure, "lacks 2 of its 3 samples" in lost.failure) == (None, True)
