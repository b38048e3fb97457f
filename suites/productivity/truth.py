"""Ground truth for productivity: the revenue suite's, with the costs at KUBECOST_URL and CLOUDABILITY_URL.

Cloudability's key comes from CLOUDABILITY_API_KEY. No code is shared with the tools that the agent calls.
"""

import os
from collections import Counter
from datetime import date, timedelta
from fractions import Fraction
from runpy import run_path
from types import SimpleNamespace

from tracelens.suite.loading import find_suite

# The bundled suite, wherever this folder is. If you have changed a copy of it, give that copy's path.
revenue = SimpleNamespace(**run_path(str(find_suite("revenue").with_name("truth.py"))))


def compute(inputs, http):
    earned = revenue.compute(inputs, http)
    apps, day_after = earned["apps"], (date.fromisoformat(inputs["end"]) + timedelta(1)).isoformat()
    namespaces, resources = cluster_costs(http, inputs["start"], day_after), cloud_costs(http, inputs)

    # Every bill, with the applications that bear it. One that has several is a pool.
    hosted = [app["id"] for app in apps if app["platform"] == "kubernetes"]
    resource_ids = sorted({name for app in apps for name in app["resources"]})
    if unbilled := sorted((set(hosted) - namespaces.keys()) | (set(resource_ids) - resources.keys())):
        raise LookupError(f"no cost is reported for {', '.join(unbilled)}")  # which does not make it 0
    bills = [(name, namespaces.pop(name), [name]) for name in hosted]
    bills.append(("cluster", namespaces.total(), hosted))
    bills += [(name, resources[name], [a["id"] for a in apps if name in a["resources"]]) for name in resource_ids]

    cpu, direct, shared, pools, shares = Counter(), Counter(), Counter(), [], []
    for row in earned["usage"]:
        cpu[row["app"]] += Fraction(str(row["cpu_core_hours"]))
    for name, amount, users in bills:
        if len(users) == 1 and name != "cluster":
            direct[users[0]] += amount
            continue
        pools.append({"pool": name, "amount": float(amount), "weights": {app: float(cpu[app]) for app in users}})
        for app, part in revenue.apportion(amount, {app: cpu[app] for app in users}).items():
            shared[app] += part
            shares.append({"pool": name, "app": app, "amount": float(part)})

    unpriced = [app["id"] for app in apps if app["platform"] == "on-premises"]
    costs, productivity = [], []
    for row in earned["by_app"]:
        app = row["app"]
        if app in unpriced:
            costs.append({**row, "direct_cost": None, "shared_cost": None})
            productivity.append({**row, "cost": None, "productivity": None})
        else:
            cost = direct[app] + shared[app]
            ratio = round(Fraction(str(row["revenue"])) / cost, 2)
            costs.append({**row, "direct_cost": float(direct[app]), "shared_cost": float(shared[app])})
            productivity.append({**row, "cost": float(cost), "productivity": float(ratio)})
    return {
        "apps": apps,
        "usage": earned["usage"],
        "day_after": day_after,
        "resource_ids": resource_ids,
        "pools": pools,
        "shares": shares,
        "costs": costs,
        "productivity": productivity,
        "unpriced": unpriced,
        "billed": float(sum(amount for _, amount, _ in bills)),
    }


def cluster_costs(http, start, day_after):
    """By namespace, with Kubecost's own keys such as __idle__. The window's end is exclusive."""
    window = f"{start}T00:00:00Z,{day_after}T00:00:00Z"
    query = {"window": window, "aggregate": "namespace", "accumulate": "true", "idle": "true"}
    body = revenue.get(http, "KUBECOST", "/model/allocation", query)
    if body["code"] != 200:
        raise LookupError(f"Kubecost answered with code {body['code']}: {body.get('message', '')}")
    entries = [
        (name, entry["totalCost"]) for allocations in body["data"] for name, entry in (allocations or {}).items()
    ]
    if unknown := [name for name, cost in entries if cost is None]:
        raise LookupError(f"Kubecost gives null as the cost of {', '.join(unknown)}")
    return in_cents(entries, f"Kubecost has no costs for {window}")


def cloud_costs(http, inputs):
    """By resource. The end date is inclusive, amounts are strings, and total_results counts only its own page."""
    query = {"start_date": inputs["start"], "end_date": inputs["end"]}
    query |= {"dimensions": "resource_identifier,date", "metrics": "unblended_cost"}
    login, entries, tokens = (os.environ["CLOUDABILITY_API_KEY"], ""), [], set()
    while True:
        body = revenue.get(http, "CLOUDABILITY", "/v3/reporting/cost/run", query, auth=login)
        entries += [(row["resource_identifier"], Fraction(row["unblended_cost"])) for row in body["results"]]
        if not (token := (body.get("pagination") or {}).get("next")):
            return in_cents(entries, f"Cloudability has no costs from {inputs['start']} to {inputs['end']}")
        if token in tokens:
            raise LookupError("Cloudability gave the same page token twice")
        tokens.add(token)
        query["token"] = token


def in_cents(entries, if_empty):
    if not entries:
        raise LookupError(if_empty)
    totals = Counter()
    for name, amount in entries:
        totals[name] += amount
    return Counter({name: round(Fraction(total), 2) for name, total in totals.items()})
