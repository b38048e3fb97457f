"""The scripted agent, and the logs that it leaves."""

from pathlib import Path
from random import Random

import pytest

from tracelens.demo.agent.mistakes import catalogue
from tracelens.demo.agent.skills import SKILLS
from tracelens.demo.simulator import RunSpec
from tracelens.errors import TracelensError


def test_a_wrong_fetch_reaches_the_database(simulate):
    clean, wrong = simulate(), simulate("memory_basis@usage")
    assert wrong.evidence.truth == clean.evidence.truth
    assert wrong.evidence.state["revenue_by_app"] != clean.evidence.state["revenue_by_app"]
    assert [group.label for group in wrong.groups] == ["usage[×9].arguments"]


def test_zero_for_null_reaches_the_published_table(simulate):
    rows = simulate("zero_for_null@stage", skill="productivity").evidence.state["productivity_by_app"]
    assert next(row["cost"] for row in rows if row["app"] == "payroll") == 0


def test_a_repeated_write_doubles_the_rows(simulate):
    assert len(simulate("repeat@publish_apps").evidence.state["revenue_by_app"]) == 18


def test_a_readback_before_the_write_finds_nothing(simulate):
    run = simulate("early@readback")
    assert run.trace.calls[run.by_id["readback.order"].calls[0]].result == []
    assert run.layers == {"outcome": "pass", "state": "pass", "trajectory": "fail"}


@pytest.mark.parametrize("harness", ["claude-code", "codex"])
def test_errors_come_from_the_world(simulate, harness):
    recovered, stopped = simulate("retry@usage", harness=harness), simulate("outage@stage", harness=harness)
    assert recovered.verdict == "pass"
    assert ["429" in call.result_text for call in recovered.trace.calls if call.status == "error"] == [True]
    assert [(call.status, call.result_text) for call in stopped.trace.calls[-3:]] == [
        ("error", "database is locked")
    ] * 3
    assert stopped.trace.answer.startswith("I stopped")


@pytest.mark.parametrize("mistake", ["reworded@readback", "wrong_query@reconcile", "vague_note@log"])
def test_a_rewording_waits_for_the_judge(simulate, mistake):
    run = simulate(mistake)
    assert run.verdict == "undecided"
    assert [bool(check.differences[0].criterion) for check in run.checks if check.status == "undecided"] == [True]


@pytest.mark.parametrize("harness", ["claude-code", "codex"])
def test_a_log_reads_back_as_it_was_performed(simulate, simulator, harness):
    trace = simulate("retry@usage", harness=harness).trace
    run, _ = simulator.perform(RunSpec(mistakes=("retry@usage",), harness=harness))
    made = [(n, one.tool, one.args, one.text) for n, turn in enumerate(run.turns) for one in turn.exchanges]
    assert [(call.turn, call.tool, call.args, call.result_text) for call in trace.calls] == made
    assert len({call.issued for call in trace.calls}) == len(run.turns) - 1 < len(trace.calls)
    assert all(call.duration > 0 and call.server == "finance" for call in trace.calls)
    assert (trace.harness, trace.model, trace.answer) == (harness, "simulated-steady", run.turns[-1].text)
    assert trace.usage.input_tokens == sum(turn.cached_tokens + turn.new_tokens for turn in run.turns)
    assert trace.usage.output_tokens == sum(turn.output_tokens for turn in run.turns)
    assert trace.usage.cost_usd == (pytest.approx(run.cost, abs=1e-6) if harness == "claude-code" else None)
    assert "Simulated run" in trace.messages[0].text
    assert not trace.gaps


@pytest.mark.parametrize("skill", SKILLS)
def test_the_agent_gets_to_an_answer_whatever_goes_wrong(simulator, skill):
    for seed in range(100):
        mistakes = tuple(Random(seed).sample(sorted(catalogue(skill)), 4))
        run, made = simulator.perform(RunSpec(skill=skill, seed=seed, mistakes=mistakes))
        assert run.turns[-1].text
        assert set() < {one.mistake.name for one in made} <= set(mistakes)


def test_the_docs_list_every_kind_of_mistake():
    page = (Path(__file__).parents[2] / "docs" / "demo.md").read_text(encoding="utf-8")
    assert [m.kind for skill in SKILLS for m in catalogue(skill).values() if f"`{m.kind}`" not in page] == []


def test_an_unknown_mistake_gets_a_suggestion(simulate):
    with pytest.raises(TracelensError, match="did you mean 'skip@readback'"):
        simulate("skip@readbak")
