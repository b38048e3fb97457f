"""Drafts for agents that work through a list must pass other good runs, and fail wrong ones."""

from functools import cache

import pytest
from authoring_support import draft, good
from item_agents import AGENTS
from support import check, suite_of


@cache
def drafted(name, runs, first_seed=0):
    agent = AGENTS[name]
    return draft(*(good(*agent.run(agent.items(first_seed + n))) for n in range(runs)))


def tenfold(value):
    if type(value) is dict:
        return value | {"value": f"{float(value['value']) * 10:.2f}"}
    return value * 10


def wrong_runs(agent, items):
    """Each has one mistake, made on the last item of one branch."""
    for branch, act in enumerate(agent.branches):
        chosen = next(item for item, taken in items[::-1] if taken == branch)
        right = act(chosen)
        mistakes = {f"takes branch {n}": other(chosen) for n, other in enumerate(agent.branches) if n != branch}
        if right:
            mistakes |= {f"also takes branch {name[-1]}": right + calls for name, calls in mistakes.items() if calls}
            mistakes |= {"is skipped": [], "is done twice": right + right}
            unlisted = next(item for item, taken in agent.items(77) if taken == branch)
            mistakes["is followed by an unlisted item"] = right + act(unlisted)
        if right and agent.money in (args := right[0]["args"]):
            mistakes["is overpaid"] = [right[0] | {"args": args | {agent.money: tenfold(args[agent.money])}}]
        if right and "--amount" in right[0]["args"].get("command", ""):
            mistakes["is overpaid"] = act(chosen | {"amount": chosen["amount"] * 10})
        for name, calls in mistakes.items():

            def acts(item, taken, calls=calls, chosen=chosen):
                return calls if item is chosen else agent.branches[taken](item)

            yield f"an item of branch {branch} {name}", agent.run(items, acts)


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("name", AGENTS)
def test_a_draft_passes_other_good_runs_and_fails_wrong_ones(name, runs):
    agent, text = AGENTS[name], drafted(name, runs)
    suite = suite_of(text)
    for seed in (10, 11, 12):
        result = check(suite, *agent.run(agent.items(seed)))
        assert result.verdict == "pass", (text, [root.message for root in result.roots])
    passed = [what for what, calls in wrong_runs(agent, agent.items(13)) if check(suite, *calls).verdict != "fail"]
    assert passed == [], text
