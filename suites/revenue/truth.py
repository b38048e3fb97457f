"""Ground truth for revenue apportionment, from the inventory at INVENTORY_URL and Prometheus at PROMETHEUS_URL.

It works in exact fractions, and shares no code with the tools that the agent calls.
"""

import os
from collections import Counter
from datetime import date
from fractions import Fraction


def compute(inputs, http):
    apps = active_applications(http)
    cpu = hours_used(http, inputs, apps, "app_cpu_cores", unit=1)
    memory = hours_used(http, inputs, apps, "app_memory_working_set_bytes", unit=2**30)
    by_app, by_host = Counter(), Counter()
    for used, weight in ((cpu, Fraction(3, 5)), (memory, Fraction(2, 5))):
        whole = used.total()
        for (app, host), hours in used.items():
            by_app[app] += weight * hours / whole
            by_host[host] += weight * hours / whole
    total = Fraction(str(inputs["total"]))
    app_rows = [{"app": app, "revenue": float(part)} for app, part in apportion(total, by_app).items()]
    host_rows = [{"host": host, "revenue": float(part)} for host, part in apportion(total, by_host).items()]
    return {
        "apps": apps,
        "usage": [
            {
                "app": app,
                "host": host,
                "cpu_core_hours": float(cpu[app, host]),
                "memory_gib_hours": float(memory[app, host]),
            }
            for app, host in sorted(cpu | memory)
        ],
        "by_app": app_rows,
        "by_host": host_rows,
        "total_text": f"{float(round(total, 2)):,.2f}",
    }


def get(http, service, path, params, **options):
    response = http.get(os.environ[f"{service}_URL"].rstrip("/") + path, params=params, **options)
    return response.raise_for_status().json(parse_float=Fraction)


def active_applications(http):
    apps, page = [], 0
    while page is not None:
        body = get(http, "INVENTORY", "/v1/applications", {"status": "active", "page": page})
        apps += body["items"]
        page = body["next_page"]
    if not apps:
        raise LookupError("the inventory lists no active application")
    return apps


def hours_used(http, inputs, apps, metric, unit):
    """By application and host. A sample stands for the six hours from its time; where a series has none, it was off."""
    # Both ends are inclusive, so the range stops at the last day's last sample and not at the next midnight.
    window = {"start": f"{inputs['start']}T00:00:00Z", "end": f"{inputs['end']}T18:00:00Z", "step": 6 * 3600}
    found = get(http, "PROMETHEUS", "/api/v1/query_range", {"query": metric, **window})["data"]["result"]
    active, levels = {app["id"] for app in apps}, Counter()
    for series in found:
        if series["metric"]["app"] in active:
            # Series that differ in another label, such as the pod, add up.
            samples = Counter(value for _, value in series["values"])
            level = sum(Fraction(value) * times for value, times in samples.items())
            levels[series["metric"]["app"], series["metric"]["host"]] += level
    period = f"from {inputs['start']} to {inputs['end']}"
    # Prometheus answers 200 for a period that is past its retention, in whole or in part, or that is not over yet.
    if not levels.total():
        raise LookupError(f"Prometheus has no {metric} {period}")
    held = len({moment for series in found for moment, _ in series["values"]})
    wanted = 4 * ((date.fromisoformat(inputs["end"]) - date.fromisoformat(inputs["start"])).days + 1)
    if held < wanted:
        raise LookupError(f"Prometheus has {metric} for only {6 * held} of the {6 * wanted} hours {period}")
    return Counter({place: round(level * 6 / unit, 3) for place, level in levels.items()})


def apportion(amount, weights):
    """Rounds every share down to a cent, then hands out the rest, a cent at a time, to whoever is owed most."""
    amount, whole = round(amount, 2), sum(weights.values())
    owed = {name: amount * weights[name] / whole for name in sorted(weights)}
    paid = {name: Fraction(int(share * 100), 100) for name, share in owed.items()}
    while sum(paid.values()) < amount:
        paid[max(owed, key=lambda name: owed[name] - paid[name])] += Fraction(1, 100)
    return paid
