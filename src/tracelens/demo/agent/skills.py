"""The two skills, as the scripted agent carries them out. It knows only what the tools tell it."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

from tracelens.demo.agent.session import GaveUp, Request, Session
from tracelens.demo.world.database import Row
from tracelens.demo.world.portfolio import APPLICATIONS

# What an agent that skips the inventory recalls from an earlier run. It happens to be right.
_REMEMBERED = [{"id": app.id, "platform": app.platform} for app in APPLICATIONS if app.status == "active"]


def revenue(agent: Session) -> str:
    apps = Request("apps", "list_applications", {"status": "active"})
    agent.ask(agent.pick("I'll start with the active applications.", "First, which applications are active?"), [apps])
    usage = _fetch_usage(agent, apps.result or _REMEMBERED)
    staged = _stage(agent, "usage_staging", usage)
    allocate = Request("allocate", "allocate_revenue", {"total": agent.inputs["total"], "usage": staged})
    agent.ask(agent.pick("Now the allocation.", "Next I'll divide the revenue by CPU and memory."), [allocate])
    shares = allocate.result or _allocate_by_hand(agent, staged)
    hosts = _write(agent, "publish_hosts", "host_revenue", shares["by_host"])
    by_app = _write(agent, "publish_apps", "app_revenue", shares["by_app"])
    agent.ask(agent.pick("Publishing both tables.", "I'll write the host and application tables."), [hosts, by_app])
    sql = f"select sum(revenue) as total from {by_app.args['table']} where period = '{agent.inputs['start']}'"
    reconcile = Request("reconcile", "run_query", {"sql": sql})
    agent.ask("Checking that the published revenue adds up.", [reconcile], then=_log(agent, "revenue"))
    top = max(shares["by_app"], key=lambda row: row["revenue"])
    return (
        f"I apportioned ${allocate.args['total']:,.2f} for {_period(agent)} across {len(shares['by_app'])} "
        f"applications and {len(shares['by_host'])} hosts. The largest share goes to {top['app']}, "
        f"at ${top['revenue']:,.2f}."
    )


def productivity(agent: Session) -> str:
    day_after = (date.fromisoformat(agent.inputs["end"]) + timedelta(1)).isoformat()
    listing = Request("apps", "list_applications", {"status": "active"})
    window = {"start": agent.inputs["start"], "end": day_after, "include_idle": True}
    cluster = Request("cluster_cost", "get_cluster_costs", window)
    agent.ask("I'll get the active applications and the cluster's costs.", [listing, cluster])
    apps = listing.result or _REMEMBERED
    usage = _fetch_usage(agent, apps)
    direct, pools = _sort_bills(apps, cluster.result, *_fetch_cloud_costs(agent, apps))

    cpu: dict[str, float] = defaultdict(float)
    for row in usage:
        cpu[row["app"]] = round(cpu[row["app"]] + row["cpu_core_hours"], 3)
    splits = [
        Request("split", "split_cost", {"pool": pool, "amount": amount, "weights": {a: cpu[a] for a in users}}, pool)
        for pool, (amount, users) in pools.items()
    ]
    allocate = Request("allocate", "allocate_revenue", {"total": agent.inputs["total"], "usage": usage})
    agent.ask(agent.pick("Now to divide the revenue and the shared costs.", "Next, the shares."), [allocate, *splits])
    shares = [row for split in splits for row in split.result or []]
    costs = []
    for row in (allocate.result or _allocate_by_hand(agent, usage))["by_app"]:
        shared = round(sum(share["amount"] for share in shares if share["app"] == row["app"]), 2)
        known = row["app"] in direct
        costs.append({**row, "direct_cost": direct.get(row["app"]), "shared_cost": shared if known else None})

    staged = _stage(agent, "cost_staging", costs)
    compute = Request("compute", "compute_productivity", {"rows": staged})
    agent.ask(agent.pick("Computing revenue for each dollar of cost.", "Now the productivity ratios."), [compute])
    ratios = compute.result or [_ratio_by_hand(row) for row in staged]
    tables = [
        _write(agent, "publish_shares", "shared_cost", shares),
        _write(agent, "publish_apps", "app_productivity", ratios),
    ]
    agent.ask("Publishing the shared costs and the productivity table.", tables, then=_log(agent, "productivity"))
    top = max(ratios, key=lambda row: row["productivity"] or 0)
    unknown = [row["app"] for row in ratios if row["cost"] is None]
    return (
        f"Productivity for {_period(agent)} is published for {len(ratios)} applications. The most productive is "
        f"{top['app']}, with ${top['productivity'] or 0:,.2f} of revenue for each dollar of cost."
    ) + (f" The cost of {', '.join(unknown)} is unknown, so it has no ratio." if unknown else "")


SKILLS: dict[str, Callable[[Session], str]] = {"revenue": revenue, "productivity": productivity}


def carry_out(skill: str, agent: Session) -> str:
    """Gives the agent's answer."""
    try:
        return SKILLS[skill](agent)
    except GaveUp as last_words:
        return str(last_words)


def prompt(skill: str, agent: Session) -> str:
    total, period = f"${agent.inputs['total']:,.2f}", _period(agent)
    if skill == "revenue":
        return agent.pick(
            f"Apportion our revenue of {total} for {period} across the applications.",
            f"Finance has closed {period} at {total}. Please apportion it and publish the tables.",
        )
    return agent.pick(
        f"Work out each application's productivity for {period}. Revenue was {total}.",
        f"We earned {total} from {period}. How much did each application return on its cost?",
    )


def _period(agent: Session) -> str:
    return f"{agent.inputs['start']} to {agent.inputs['end']}"


def _dates(agent: Session) -> dict[str, str]:
    return {"start": agent.inputs["start"], "end": agent.inputs["end"]}


def _fetch_usage(agent: Session, apps: list[Row]) -> list[Row]:
    asked = _dates(agent) | {"memory_basis": "working_set"}
    calls = [Request("usage", "get_utilization", {"app": app["id"], **asked}, app["id"]) for app in apps]
    saying = agent.pick("Fetching utilization for the {} applications.", "There are {}. I'll get each one's usage.")
    agent.ask(saying.format(len(apps)), calls)
    return [row for call in calls for row in call.result or []]


def _fetch_cloud_costs(agent: Session, apps: list[Row]) -> tuple[dict[str, list[str]], dict[str, float]]:
    """The users of each resource, and its cost."""
    in_cloud = [app["id"] for app in apps if app["platform"] == "cloud"]
    lookups = [Request("resources", "get_resource_ids", {"app": app}, app) for app in in_cloud]
    agent.ask("Looking up the cloud applications' resources.", lookups)
    users = defaultdict(list)
    for lookup in lookups:
        for resource in lookup.result or []:
            users[resource].append(lookup.args["app"])
    report = Request("cloud_cost", "get_cloud_costs", {"resource_ids": list(users), **_dates(agent)})
    agent.ask(f"Asking Cloudability about those {len(users)} resources.", [report] if users else [])
    return users, report.result or {}


def _sort_bills(
    apps: list[Row], namespaces: dict[str, float] | None, users: dict[str, list[str]], resources: dict[str, float]
) -> tuple[dict[str, float], dict[str, tuple[float, list[str]]]]:
    """Each application's direct cost, and each pool's amount and users."""
    direct: dict[str, float] = {}
    pools = {}
    if namespaces:
        hosted = [app["id"] for app in apps if app["platform"] == "kubernetes"]
        direct |= {app: namespaces[app] for app in hosted}
        pools["cluster"] = round(sum(cost for name, cost in namespaces.items() if name not in hosted), 2), hosted
    for resource, cost in resources.items():
        if len(sharers := users[resource]) > 1:
            pools[resource] = cost, sharers
        else:
            direct[sharers[0]] = round(direct.get(sharers[0], 0) + cost, 2)
    return direct, pools


def _write(agent: Session, step: str, table: str, rows: list[Row]) -> Request:
    return Request(step, "write_rows", {"table": table, "period": agent.inputs["start"], "rows": rows})


def _stage(agent: Session, table: str, rows: list[Row]) -> list[Row]:
    """Gives the rows that the agent takes to be staged. It reads them back, but does not look closely."""
    stage = _write(agent, "stage", table, rows)
    sql = agent.pick("select * from {} where period = '{}'", "SELECT * FROM {} WHERE period = '{}';")

    def readback() -> Request:
        return Request("readback", "run_query", {"sql": sql.format(stage.args["table"], agent.inputs["start"])})

    saying = agent.pick(f"Staging the {len(rows)} rows.", f"That makes {len(rows)} rows. I'll stage them.")
    agent.ask(saying, [stage], then=(agent.pick("Reading them back.", "Let me confirm that they arrived."), readback))
    staged: list[Row] = stage.args["rows"]
    return staged


def _log(agent: Session, skill: str) -> tuple[str, Callable[[], Request]]:
    note = agent.pick("Published {} for {}.", "The {} tables are ready for {}.").format(skill, _period(agent))
    args = {"skill": skill, "period": agent.inputs["start"], "note": note}
    return "Last, the entry in the run log.", lambda: Request("log", "record_run", args)


def _allocate_by_hand(agent: Session, usage: list[Row]) -> dict[str, Any]:
    """Rounds each share alone, so that it may be a cent out."""
    cpu, memory = (sum(row[name] for row in usage) for name in ("cpu_core_hours", "memory_gib_hours"))
    shares = {}
    for by in ("app", "host"):
        parts: Counter[str] = Counter()
        for row in usage:
            parts[row[by]] += 0.6 * row["cpu_core_hours"] / cpu + 0.4 * row["memory_gib_hours"] / memory
        shares[f"by_{by}"] = [{by: name, "revenue": round(agent.inputs["total"] * p, 2)} for name, p in parts.items()]
    return shares


def _ratio_by_hand(row: Row) -> Row:
    cost = None if row["direct_cost"] is None else round(row["direct_cost"] + row["shared_cost"], 2)
    ratio = round(row["revenue"] / cost, 2) if cost else None
    return {"app": row["app"], "revenue": row["revenue"], "cost": cost, "productivity": ratio}
