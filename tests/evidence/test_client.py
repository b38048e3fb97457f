import time
from contextlib import nullcontext
from email.utils import formatdate

import httpx
import pytest
from evidence_support import HANG

from tracelens.evidence.truth import client


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(client, "_outages", {})
    monkeypatch.setattr(client.time, "sleep", asked.append)
    return asked


@pytest.fixture
def http(service, waits):
    with client.PatientClient(lambda *_: None) as made:
        yield made


def failure(http, *request, **options):
    with pytest.raises(httpx.HTTPError) as raised:
        http.request(*request, **options).json()
    return http.explain(raised.value)


def test_a_rate_limit_is_waited_out(http, service, waits):
    service.answers = [(429, {}, {"Retry-After": 7}), (503, {}), (200, {"n": 1})]
    assert http.get(service.url).json() == {"n": 1}
    assert waits == [7, 0.4]


@pytest.mark.parametrize(("header", "seconds"), [("2.5", 2.5), ("-3", 0), ("soon", 0), ("", 0), ("nan", 0)])
def test_retry_after_as_seconds(header, seconds):
    assert client.retry_after(httpx.Response(429, headers={"Retry-After": header})) == seconds


def test_retry_after_as_a_date():
    header = formatdate(time.time() + 1000, usegmt=True)
    assert 900 < client.retry_after(httpx.Response(429, headers={"Retry-After": header})) <= 1000


def test_a_wait_of_hours_is_refused_at_once(http, service, waits):
    service.answers = [(429, b"", {"Retry-After": 7200})]
    said = failure(http, "GET", f"{service.url}/cost")
    assert said == f"GET {service.url}/cost answered 429 Too Many Requests and asks for a wait of 7,200 s"
    assert waits == []


def test_retries_are_bounded(http, service):
    service.answers = [(500, b"boom")]
    assert failure(http, "GET", service.url).endswith("answered 500 Internal Server Error (4 attempts): boom")
    assert len(service.requests) == 4


@pytest.mark.parametrize(("method", "status", "attempts"), [("GET", 400, 1), ("POST", 500, 1), ("POST", 429, 4)])
def test_only_what_may_pass_and_is_safe_to_repeat_is_retried(http, service, method, status, attempts):
    service.answers = [(status, {})]
    assert f"answered {status}" in failure(http, method, service.url)
    assert len(service.requests) == attempts


@pytest.mark.parametrize(("status", "readable"), [(404, True), (422, True), (403, False), (429, False), (500, False)])
def test_a_script_may_handle_a_status_but_never_takes_an_outages_body_for_data(http, service, status, readable):
    service.answers = [(status, {"data": []})]
    response = http.get(service.url)
    assert (response.status_code, response.text) == (status, '{"data": []}')
    http.raise_for_unheeded()
    with nullcontext() if readable else pytest.raises(httpx.HTTPStatusError):
        assert response.json() == {"data": []}


@pytest.mark.parametrize("status", [302, 404, 500])
def test_a_status_that_the_script_never_looked_at_is_a_failure(http, service, status):
    service.answers = [(status, {"data": []})]
    assert f"answered {status}" in failure(http, "GET", service.url)
    assert http.get(service.url).text
    with pytest.raises(httpx.HTTPStatusError):
        http.raise_for_unheeded()


def test_a_redirect_that_the_script_stops_at_is_no_failure(http, service):
    service.answers = [(302, b"", {"Location": "/export/7"})]
    assert http.get(service.url, follow_redirects=False).headers["Location"] == "/export/7"
    http.raise_for_unheeded()


def test_a_slow_service_times_out(http, service):
    service.answers = [HANG]
    assert failure(http, "GET", f"{service.url}/x", timeout=0.05) == f"GET {service.url}/x timed out (2 attempts)"


def test_a_dead_service_is_waited_for_only_once(http, service, waits):
    service.stop()
    first = failure(http, "GET", service.url)
    with client.PatientClient(lambda *_: None) as next_runs:
        assert failure(next_runs, "GET", service.url) == first
    assert "refused (4 attempts)" in first and len(waits) == 3


def test_a_script_may_wait_for_a_service_to_come_up(http, service, monkeypatch):
    def refuse(_, request):
        raise httpx.ConnectError("refused", request=request)

    with monkeypatch.context() as patch:
        patch.setattr(httpx.HTTPTransport, "handle_request", refuse)
        failure(http, "GET", service.url)
    assert http.get(service.url).json() == {}
