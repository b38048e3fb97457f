"""The tools. Their docstrings are what an agent reads."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable
from datetime import date
from decimal import Decimal, DecimalException
from typing import Any, Literal

import httpx

from tracelens.demo.tools.arithmetic import CENT, divide, exact, usage_weights
from tracelens.demo.world.database import Database, Row, columns
from tracelens.demo.world.server import API_KEY
from tracelens.errors import suggest
from tracelens.jsondata import decode, encode
from tracelens.text import one_line

SERVER = "finance"
WRITING = ("write_rows", "record_run")
READING = (
    *("list_applications", "get_utilization", "get_resource_ids", "get_cluster_costs", "get_cloud_costs"),
    *("allocate_revenue", "split_cost", "compute_productivity", "run_query", "describe_table", "get_exchange_rate"),
)
_SAMPLE_HOURS = 6

Fetch = Callable[[str, tuple[tuple[str, Any], ...]], Any]
"""Gives the JSON at a path, for the parameters of a query."""


class ToolFailure(Exception):
    """A tool's error. The agent is given its message in place of a result."""


def service_client(url: str) -> httpx.Client:
    # The address is on loopback and plain HTTP: no proxy applies, and loading certificates would be wasted.
    return httpx.Client(base_url=url, auth=(API_KEY, ""), trust_env=False, verify=False)


def fetch_with(client: httpx.Client) -> Fetch:
    def fetch(path: str, query: tuple[tuple[str, Any], ...]) -> Any:
        try:
            response = client.get(path, params=query)
        except httpx.HTTPError as error:
            raise ToolFailure(f"GET {path}: {error}") from None
        if response.is_error:
            raise ToolFailure(f"GET {path}: HTTP {response.status_code} {one_line(response.text, 300)}")
        return decode(response.content)

    return fetch


class Toolbox:
    def __init__(self, fetch: Fetch, database: Database) -> None:
        self._fetch, self._database = fetch, database

    def call(self, tool: str, args: dict[str, Any]) -> str:
        """The tool's result, as JSON."""
        try:
            return encode(getattr(self, tool)(**args))
        except KeyError as error:
            raise ToolFailure(f"a row has no {error}") from None
        except DecimalException:
            raise ToolFailure("a number is too large") from None
        except (ValueError, TypeError, OverflowError, sqlite3.Error) as error:
            raise ToolFailure(str(error)) from None

    def _get(self, path: str, **query: Any) -> Any:
        return self._fetch(path, tuple(query.items()))

    def _inventory(self, status: str) -> list[Row]:
        found, page = [], 0
        while page is not None:
            body = self._get("/v1/applications", status=status, page=page)
            found += body["items"]
            page = body["next_page"]
        return found

    def _application(self, app: str) -> Row:
        known = {entry["id"]: entry for entry in self._inventory("all")}
        if app not in known:
            raise ValueError(f"unknown application '{app}'{suggest(app, known)}")
        return known[app]

    def list_applications(
        self,
        status: Literal["active", "retired", "all"],
        platform: Literal["kubernetes", "cloud", "on-premises"] | None = None,
    ) -> Any:
        """The applications in the inventory, each with its id, name, status and platform."""
        found = [app for app in self._inventory(status) if platform in (None, app["platform"])]
        return [{name: app[name] for name in ("id", "name", "status", "platform")} for app in found]

    def get_utilization(
        self, app: str, start: str, end: str, memory_basis: Literal["working_set", "rss", "requested"]
    ) -> Any:
        """An application's CPU core-hours and memory GiB-hours on each of its hosts, from Prometheus.

        `start` and `end` are the first and the last day, as YYYY-MM-DD.
        """
        self._application(app)
        window = {"start": f"{_day(start)}T00:00:00Z", "end": f"{_day(end)}T23:59:59Z", "step": f"{_SAMPLE_HOURS}h"}
        hosts: dict[str, Row] = {}
        for column, metric, unit in (
            ("cpu_core_hours", "app_cpu_cores", 1),
            ("memory_gib_hours", f"app_memory_{memory_basis}_bytes", 2**30),
        ):
            body = self._get("/api/v1/query_range", query=f'{metric}{{app="{app}"}}', **window)
            for series in body["data"]["result"]:
                host = series["metric"]["host"]
                hours = sum(float(value) for _, value in series["values"]) * _SAMPLE_HOURS / unit
                hosts.setdefault(host, {"app": app, "host": host})[column] = round(hours, 3)
        return list(hosts.values())

    def get_resource_ids(self, app: str) -> Any:
        """The identifiers of the cloud resources that an application uses. Several applications may use one."""
        return self._application(app)["resources"]

    def get_cluster_costs(self, start: str, end: str, include_idle: bool) -> Any:
        """The Kubernetes cluster's cost in dollars for each namespace, from Kubecost.

        The window runs from 00:00 UTC on `start` to 00:00 UTC on `end` (both YYYY-MM-DD), so `end` is not counted.
        """
        window = f"{_day(start)}T00:00:00Z,{_day(end)}T00:00:00Z"
        body = self._get("/model/allocation", window=window, aggregate="namespace", accumulate=True, idle=include_idle)
        return {name: float(exact(entry["totalCost"]).quantize(CENT)) for name, entry in body["data"][0].items()}

    def get_cloud_costs(self, resource_ids: list[str], start: str, end: str) -> Any:
        """Each cloud resource's cost in dollars, from Cloudability.

        `start` and `end` are the first and the last day, as YYYY-MM-DD. A resource that was not billed is left out.
        """
        totals: dict[str, Decimal] = defaultdict(Decimal)
        report = {"dimensions": "resource_identifier,date", "metrics": "unblended_cost"}
        report |= {"start_date": _day(start), "end_date": _day(end)}
        report["filters"] = f"resource_identifier[]={','.join(sorted(resource_ids))}"
        while True:
            body = self._get("/v3/reporting/cost/run", **report)
            for row in body["results"]:
                totals[row["resource_identifier"]] += Decimal(row["unblended_cost"])
            if "next" not in body["pagination"]:
                return {name: float(total.quantize(CENT)) for name, total in totals.items()}
            report["token"] = body["pagination"]["next"]

    def allocate_revenue(self, total: float, usage: list[Row]) -> Any:
        """Divides revenue among applications, and among hosts, to the cent: 60% by CPU and 40% by memory.

        `usage` holds rows as get_utilization gives them.
        """
        shares = {by: divide(exact(total), usage_weights(usage, by)) for by in ("app", "host")}
        return {f"by_{by}": [{by: name, "revenue": part} for name, part in shares[by].items()] for by in shares}

    def split_cost(self, pool: str, amount: float, weights: dict[str, float]) -> Any:
        """Divides a shared cost among applications, to the cent. `weights` maps each application's id to its weight."""
        parts = divide(exact(amount), {app: exact(weight) for app, weight in weights.items()})
        return [{"pool": pool, "app": app, "amount": part} for app, part in parts.items()]

    def compute_productivity(self, rows: list[Row]) -> Any:
        """Each application's whole cost, and its revenue for each dollar of it. A cost that is null stays null.

        A row has app, revenue, direct_cost and shared_cost.
        """
        results = []
        for row in rows:
            parts = row["direct_cost"], row["shared_cost"]
            cost = None if None in parts else sum(map(exact, parts), Decimal())
            ratio = float((exact(row["revenue"]) / cost).quantize(CENT)) if cost else None
            whole = None if cost is None else float(cost)
            results.append({"app": row["app"], "revenue": row["revenue"], "cost": whole, "productivity": ratio})
        return results

    def write_rows(self, table: str, period: str, rows: list[Row]) -> Any:
        """Appends rows to a table of the finance database.

        `period` is the period's first day, as YYYY-MM-DD. Each row gives every other column, with null for unknown.
        """
        self._database.insert(table, _day(period), rows)
        return {"table": table, "written": len(rows)}

    def record_run(self, skill: str, period: str, note: str) -> Any:
        """Adds an entry to the run log, which tells Finance that a period is ready. `period` is its first day."""
        self._database.insert("run_log", _day(period), [{"skill": skill, "note": note}])
        return {"recorded": True}

    def run_query(self, sql: str) -> Any:
        """Runs one SELECT on the finance database, which is SQLite."""
        return self._database.select(sql)

    def describe_table(self, table: str) -> Any:
        """A table's columns and their types."""
        return columns(table)

    def get_exchange_rate(self, currency: Literal["EUR", "GBP", "JPY"]) -> Any:
        """How much of a currency one dollar buys."""
        return {"currency": currency, "per_usd": self._get("/v1/rates")["rates"][currency]}


def _day(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError(f"'{text}' is not a date; write it as YYYY-MM-DD") from None
