import json
from contextlib import closing
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracelens.demo.tools.arithmetic import divide
from tracelens.demo.tools.toolbox import READING, WRITING, Toolbox, ToolFailure, fetch_with, service_client
from tracelens.demo.world.database import Database

PERIOD = "2026-11-01"


@pytest.fixture
def toolbox(simulator, tmp_path):
    with service_client(simulator.services.url) as client, closing(Database(tmp_path / "finance.db")) as database:
        yield Toolbox(fetch_with(client), database)


@given(st.integers(0, 10**12), st.lists(st.integers(1, 10**6), min_size=1, max_size=9))
def test_shares_add_up_and_none_is_a_cent_out(cents, weights):
    parts = divide(Decimal(cents) / 100, {f"app-{n}": Decimal(weight) for n, weight in enumerate(weights)})
    paid = [Decimal(str(part)) * 100 for part in parts.values()]
    assert sum(paid) == cents
    assert all(abs(part * sum(weights) - cents * w) < sum(weights) for part, w in zip(paid, weights, strict=True))


def test_revenue_is_weighted_by_cpu_and_memory(toolbox):
    usage = [
        {"app": "a", "host": "h", "cpu_core_hours": 3, "memory_gib_hours": 0},
        {"app": "b", "host": "h", "cpu_core_hours": 1, "memory_gib_hours": 8},
    ]
    assert toolbox.allocate_revenue(1000, usage) == {
        "by_app": [{"app": "a", "revenue": 450}, {"app": "b", "revenue": 550}],
        "by_host": [{"host": "h", "revenue": 1000}],
    }


def test_an_unknown_cost_stays_unknown(toolbox):
    (row,) = toolbox.compute_productivity([{"app": "a", "revenue": 5, "direct_cost": None, "shared_cost": 1}])
    assert (row["cost"], row["productivity"]) == (None, None)


@pytest.mark.parametrize(
    ("tool", "args", "cause"),
    [
        ("get_resource_ids", {"app": "Billing"}, "did you mean 'billing'"),
        ("get_cluster_costs", {"start": "11/01/2026", "end": PERIOD, "include_idle": True}, "YYYY-MM-DD"),
        ("get_cluster_costs", {"start": PERIOD, "end": PERIOD, "include_idle": True}, "HTTP 400 illegal window"),
        ("allocate_revenue", {"total": 5, "usage": []}, "holds no cpu"),
        ("allocate_revenue", {"total": 5, "usage": [{"app": "a"}]}, "a row has no 'cpu_core_hours'"),
        ("split_cost", {"pool": "p", "amount": 5, "weights": {"a": -1, "b": 2}}, "cannot be negative"),
        ("split_cost", {"pool": "p", "amount": 1e300, "weights": {"a": 1}}, "too large"),
        ("write_rows", {"table": "revenue; drop", "period": PERIOD, "rows": []}, "no such table"),
        ("write_rows", {"table": "app_revenue", "period": PERIOD, "rows": [{"app": "a"}]}, "exactly app, revenue"),
        ("run_query", {"sql": "delete from app_revenue"}, "not authorized"),
        ("run_query", {"sql": "attach ':memory:' as other"}, "not authorized"),
        ("run_query", {"sql": "with n(i) as (select 1 union all select i from n) select i from n"}, "1,000 rows"),
        ("run_query", {"sql": "with n(i) as (select 1 union all select i from n) select sum(i) from n"}, "interrupt"),
    ],
)
def test_a_bad_call_is_told_why(toolbox, tool, args, cause):
    with pytest.raises(ToolFailure, match=cause):
        toolbox.call(tool, args)


def test_a_write_is_whole_or_nothing(toolbox):
    rows = [{"app": "a", "revenue": 1}, {"app": "b", "revenue": "much"}]
    with pytest.raises(ToolFailure):
        toolbox.call("write_rows", {"table": "app_revenue", "period": PERIOD, "rows": rows})
    assert toolbox.run_query("select * from app_revenue") == []


async def test_an_mcp_client_sees_the_tools_their_results_and_their_errors(toolbox):
    mcp = pytest.importorskip("mcp")
    from tracelens.demo.tools.mcp_server import make_server

    async with mcp.Client(make_server(toolbox)) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        listing = await client.call_tool("list_applications", {"status": "active"})
        refusal = await client.call_tool("get_resource_ids", {"app": "nobody"})
    assert {name for name, tool in tools.items() if tool.annotations.read_only_hint} == set(READING)
    assert tools.keys() == {*READING, *WRITING}
    assert "working_set" in tools["get_utilization"].input_schema["properties"]["memory_basis"]["enum"]
    assert "Kubecost" in tools["get_cluster_costs"].description
    (block,) = listing.content
    assert len(json.loads(block.text)) == 9
    assert refusal.is_error
    assert "unknown application 'nobody'" in refusal.content[0].text
