"""Stand-ins for an inventory, Prometheus, Kubecost and Cloudability.

Each keeps the habits of the real API that trip a careless client, and answers only the requests that the skills need.
"""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from tracelens.demo.world import portfolio
from tracelens.demo.world.portfolio import APPLICATIONS, DAY, midnight

Query = dict[str, list[str]]

_INVENTORY_PAGE = 4
_COST_PAGE = 100  # Cloudability's holds 10,000, which this world would never fill
_MOST_POINTS = 11_000
_LONGEST_WINDOW = 3_660 * DAY
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": DAY}


def _one(query: Query, name: str, default: str | None = None) -> str:
    if name not in query and default is None:
        raise ValueError(f"{name} is required")
    return query[name][-1] if name in query else default or ""


def _natural(query: Query, name: str) -> int:
    if not (text := _one(query, name, "0")).isdecimal():
        raise ValueError(f"{name} must be a whole number")
    return int(text)


def _instant(text: str) -> float:
    if re.fullmatch(r"\d{1,11}(\.\d+)?", text):
        return float(text)
    if not re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)", text):
        raise ValueError(f'cannot parse "{text}" to a valid timestamp')
    return datetime.fromisoformat(text).timestamp()


def inventory(query: Query) -> Any:
    status, page = _one(query, "status", "all"), _natural(query, "page")
    found = [
        {"id": app.id, "name": app.name, "status": app.status, "platform": app.platform, "resources": app.resources}
        for app in APPLICATIONS
        if status in ("all", app.status)
    ]
    after = (page + 1) * _INVENTORY_PAGE
    return {"items": found[page * _INVENTORY_PAGE : after], "next_page": page + 1 if after < len(found) else None}


def prometheus(query: Query, backfilled: bool = False) -> Any:
    """A range query for one metric, with at most an `app` label to match. Both ends are inclusive."""
    selector = re.fullmatch(r'(\w+)(?:\{app="([^"]*)"\})?', _one(query, "query"))
    if not selector:
        raise ValueError('the stand-in reads only METRIC and METRIC{app="ID"}')
    start, end = _instant(_one(query, "start")), _instant(_one(query, "end"))
    duration = re.fullmatch(r"(\d+)([smhd]?)", _one(query, "step"))
    if not duration or not (step := int(duration[1]) * _SECONDS[duration[2]]):
        raise ValueError("step must be a positive duration")
    if end < start:
        raise ValueError("end timestamp must not be before start time")
    if (end - start) / step > _MOST_POINTS:
        raise ValueError("exceeded maximum resolution of 11,000 points per timeseries")
    metric, times = selector[1], [start + n * step for n in range(int((end - start) // step) + 1)]
    result, first = [], midnight(portfolio.FIRST_DAY)
    for app in APPLICATIONS:
        for host in app.hosts if metric in portfolio.METRICS and selector[2] in (None, app.id) else ():
            known = [at for at in times if at >= first and (backfilled or not portfolio.is_late(app, at))]
            points = [[at, str(portfolio.sample(metric, app, host, at))] for at in known]
            if points:
                result.append({"metric": {"__name__": metric, "app": app.id, "host": host}, "values": points})
    return {"status": "success", "data": {"resultType": "matrix", "result": result}}


def kubecost(query: Query) -> Any:
    """Allocations by namespace: one set a day unless accumulated. The window's end is exclusive."""
    first, _, last = _one(query, "window").partition(",")
    start, end = int(_instant(first)), int(_instant(last))
    if not 0 < end - start <= _LONGEST_WINDOW:
        raise ValueError("illegal window")
    if _one(query, "aggregate") != "namespace":
        raise ValueError("the stand-in aggregates only by namespace")
    prices = {app.id: 1.9 * app.cores * len(app.hosts) for app in APPLICATIONS if app.platform == "kubernetes"}
    prices |= portfolio.CLUSTER_OVERHEAD
    if _one(query, "idle", "true") == "false":
        del prices["__idle__"]
    offset, limit = _natural(query, "offset"), _natural(query, "limit")
    names = sorted(prices)[offset : offset + limit if limit else None]
    days = [(at, min(at + DAY, end)) for at in range(start, end, DAY)]
    sets = [days] if _one(query, "accumulate", "false") == "true" else [[day] for day in days]
    data = [{name: found for name in names if (found := _allocation(name, prices[name], spans))} for spans in sets]
    return {"code": 200, "data": data}


def _allocation(name: str, price: float, spans: list[tuple[int, int]]) -> dict[str, Any] | None:
    if not (total := sum(portfolio.daily_cost(name, price, a) * (b - a) / DAY for a, b in spans)):
        return None
    start, end = (f"{datetime(1970, 1, 1) + timedelta(seconds=at):%FT%TZ}" for at in (spans[0][0], spans[-1][1]))
    return {
        "name": name,
        "properties": {"cluster": "stand-in", **({} if name.startswith("__") else {"namespace": name})},
        "window": {"start": start, "end": end},
        "start": start,
        "end": end,
        "minutes": (spans[-1][1] - spans[0][0]) / 60,
        "cpuCost": round(total * 0.68, 5),
        "ramCost": round(total * 0.32, 5),
        "totalCost": round(total, 5),
    }


def cloudability(query: Query) -> Any:
    """A cost report, a row for each resource and day. The end date is inclusive, and amounts are strings."""
    start, end = date.fromisoformat(_one(query, "start_date")), date.fromisoformat(_one(query, "end_date"))
    if not 0 <= (end - start).days * DAY <= _LONGEST_WINDOW:
        raise ValueError("end_date must be on or after start_date, and within ten years of it")
    dimensions, metrics = _one(query, "dimensions"), _one(query, "metrics")
    if (sorted(dimensions.split(",")), metrics) != (["date", "resource_identifier"], "unblended_cost"):
        raise ValueError("the stand-in reports only unblended_cost by resource_identifier and date")
    resources = list(portfolio.RESOURCE_PRICES)
    for condition in query.get("filters", []):
        if not (found := re.fullmatch(r"resource_identifier(==|\[\]=)(.*)", condition)):
            raise ValueError(f"unsupported filter: {condition}")
        resources = [name for name in resources if name in found[2].split(",")]
    first = max(start, portfolio.FIRST_DAY)
    days, offset = max(0, (end - first).days + 1), _natural(query, "token")
    after = min(offset + _COST_PAGE, len(resources) * days)
    results = []
    for n in range(offset, after):
        name, day = resources[n // days], first + timedelta(n % days)
        cost = portfolio.daily_cost(name, portfolio.RESOURCE_PRICES[name], midnight(day))
        results.append({"resource_identifier": name, "date": day.isoformat(), "unblended_cost": f"{cost:.6f}"})
    return {
        "results": results,
        "meta": {"dates": {"start": start.isoformat(), "end": end.isoformat()}},
        "offset": offset,
        "limit": _COST_PAGE,
        "total_results": len(results),  # this page's alone, as in the real report
        "pagination": {"next": str(after)} if after < len(resources) * days else {},
    }


def exchange_rates(query: Query) -> Any:
    return {"base": "USD", "rates": {"EUR": 0.91, "GBP": 0.78, "JPY": 148.2}}


class Route(NamedTuple):
    service: str
    answer: Callable[[Query], Any]
    complaint: Callable[[str], Any]
    """The body with which it refuses a request, given the cause."""


def routes(backfilled: bool) -> dict[str, Route]:
    return {
        "/v1/applications": Route("inventory", inventory, lambda cause: {"error": cause}),
        "/v1/rates": Route("rates", exchange_rates, str),
        "/api/v1/query_range": Route(
            "prometheus",
            partial(prometheus, backfilled=backfilled),
            lambda cause: {"status": "error", "errorType": "bad_data", "error": cause},
        ),
        "/model/allocation": Route("kubecost", kubecost, str),
        "/v3/reporting/cost/run": Route("cloudability", cloudability, lambda cause: {"error": {"messages": [cause]}}),
    }
