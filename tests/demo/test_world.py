"""The stand-ins keep the habits of the services that they stand in for."""

import socket
from http import HTTPStatus

import httpx
import pytest

from tracelens.demo.world.server import Services
from tracelens.errors import TracelensError

RANGE = {"query": 'app_cpu_cores{app="billing"}', "start": "2026-11-01T00:00:00Z", "end": "2026-11-01T00:01:00Z"}
WINDOW = {"window": "2026-11-01T00:00:00Z,2026-11-03T00:00:00Z", "aggregate": "namespace"}
REPORT = {"start_date": "2026-11-01", "end_date": "2026-11-30"}
REPORT |= {"dimensions": "resource_identifier,date", "metrics": "unblended_cost"}


@pytest.fixture(scope="module")
def get(simulator):
    with httpx.Client(base_url=simulator.services.url, auth=("key", ""), trust_env=False) as client:
        yield lambda path, **query: client.get(path, params=query)


def series(get, **query):
    return get("/api/v1/query_range", **RANGE | query).json()["data"]["result"]


def test_prometheus_includes_both_ends_and_gives_values_as_text(get):
    (found,) = series(get, step=30)
    assert [at - found["values"][0][0] for at, _ in found["values"]] == [0, 30, 60]
    assert all(isinstance(value, str) for _, value in found["values"])


def test_prometheus_leaves_out_what_it_does_not_have(get):
    assert series(get, step="6h", start="2019-01-01T00:00:00Z", end="2019-01-02T00:00:00Z") == []
    (found,) = series(get, step="6h", query='app_cpu_cores{app="payroll"}', end="2026-11-01T18:00:00Z")
    assert len(found["values"]) == 3


@pytest.mark.parametrize("wrong", [{"start": "2026-11-01"}, {"end": "2026-11-30T00:00:00Z"}, {"step": 0}])
def test_prometheus_refuses_bare_dates_too_many_points_and_no_step(get, wrong):
    response = get("/api/v1/query_range", **RANGE | {"step": 30} | wrong)
    assert (response.status_code, response.json()["errorType"]) == (400, "bad_data")


def test_kubecost_excludes_the_end_and_has_idle_rows(get):
    days = get("/model/allocation", **WINDOW).json()["data"]
    (whole,) = get("/model/allocation", **WINDOW, accumulate="true").json()["data"]
    assert len(days) == 2
    assert whole["__idle__"]["totalCost"] == pytest.approx(sum(day["__idle__"]["totalCost"] for day in days))
    assert "__idle__" not in get("/model/allocation", **WINDOW, idle="false").json()["data"][0]
    assert list(get("/model/allocation", **WINDOW, offset=1, limit=2).json()["data"][0]) == list(whole)[1:3]
    assert get("/model/allocation", window="soon").headers["content-type"].startswith("text/plain")


def test_cloudability_pages_includes_the_end_and_gives_amounts_as_text(get):
    pages = [get("/v3/reporting/cost/run", **REPORT).json()]
    while token := pages[-1]["pagination"].get("next"):
        pages.append(get("/v3/reporting/cost/run", **REPORT, token=token).json())
    rows = {(row["resource_identifier"], row["date"]): row["unblended_cost"] for p in pages for row in p["results"]}
    assert [page["total_results"] for page in pages] == [100, 100, 10]
    assert len(rows) == 7 * 30
    assert isinstance(rows["db-orders", "2026-11-30"], str)


def test_cloudability_wants_a_key(simulator):
    assert httpx.get(f"{simulator.services.url}/v3/reporting/cost/run", trust_env=False).status_code == 401


def test_one_service_can_be_put_out_of_order(get, simulator):
    with simulator.services.failing("kubecost", HTTPStatus.TOO_MANY_REQUESTS):
        assert get("/model/allocation", **WINDOW).headers["retry-after"] == "1"
        assert get("/v1/applications").is_success
    assert get("/model/allocation", **WINDOW).is_success


def test_a_port_in_use_is_one_clear_error():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(TracelensError, match="cannot serve on 127"):
        Services(taken.getsockname()[1])
