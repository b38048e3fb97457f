"""The HTTP client that a truth script is given."""

import os
import ssl
import time
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from itertools import count
from typing import Any, NamedTuple, cast
from urllib.parse import unquote

import httpx

from tracelens.credentials import is_secret_name
from tracelens.evidence import limits

_FIRST_WAIT_SECONDS = 0.2
_OUTAGE_SECONDS = 30
_READS = ("GET", "HEAD", "OPTIONS")
# The server has not acted on these, so any request may be sent again. Other failures are retried only for reads.
_TURNED_AWAY = (429, 503)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)
_PASSING_FAULTS = (408, 500, 502, 504)
_LOST = (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError)
_SHUT_OUT = (401, 403, 407, 408, 429)


class _Outage(NamedTuple):
    at: float
    error: httpx.TransportError
    remark: str


_outages: dict[bytes, _Outage] = {}
"""By address. A batch of runs, each with a client of its own, waits for a dead service only once."""


class Refusal(httpx.Response):
    """A response that is no success. The script may handle it, but its body must never be taken for the truth."""

    heeded = False
    """The script has looked at the status, which `is_success`, `raise_for_status` and the like also do."""

    def __init__(self, response: httpx.Response) -> None:
        vars(self).update(vars(response))

    @property
    def status_code(self) -> int:  # type: ignore[override]
        self.heeded = True
        return cast(int, vars(self)["status_code"])

    def json(self, **options: Any) -> Any:
        # A script that tests only for 404 must not read an outage's body as an answer with no rows.
        if not self.heeded or self.is_server_error or self.status_code in _SHUT_OUT:
            self.raise_for_status()
        return super().json(**options)


class PatientClient(httpx.Client):
    """An HTTP client that retries temporary failures.

    Before each request, it passes the request's name and credentials to `announce`.
    """

    def __init__(self, announce: Callable[[str, list[str]], None]) -> None:
        seconds = float(os.environ.get("TRACELENS_HTTP_TIMEOUT") or limits.ANSWER_SECONDS)
        timeout = httpx.Timeout(seconds, connect=min(seconds, limits.CONNECT_SECONDS))
        super().__init__(timeout=timeout, follow_redirects=True, verify=_tls())
        self._announce = announce
        self._down = {place: one for place, one in _outages.items() if time.monotonic() - one.at < _OUTAGE_SECONDS}
        self._remarks: dict[httpx.Request, str] = {}
        self._refusals: list[Refusal] = []
        self.last_exchange = ""

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        self.last_exchange = _name(request)
        self._announce(_name(request), _secrets(request))
        if outage := self._down.get(request.url.netloc):
            self._remarks[request] = outage.remark
            raise type(outage.error)(str(outage.error), request=request)
        try:
            response = self._with_retries(request, options)
        finally:
            self._announce(_name(request), _secrets(request))  # `auth` has only now added its header
        self.last_exchange = f"{_name(request)} ({response.status_code})"
        if not (response.is_success or response.has_redirect_location):  # the script asked not to follow that one
            self._refusals.append(response := Refusal(response))
        return response

    def _with_retries(self, request: httpx.Request, options: dict[str, Any]) -> httpx.Response:
        for attempt in count(1):
            wait, remark = _FIRST_WAIT_SECONDS * 2 ** (attempt - 1), f" ({attempt} attempts)" if attempt > 1 else ""
            try:
                response = super().send(request, **options)
            except _LOST as error:
                # Each timeout is a long wait already, so it gets one more try and not three.
                most = 2 if isinstance(error, httpx.TimeoutException) else limits.ATTEMPTS
                if attempt >= most or not (request.method in _READS or isinstance(error, _NEVER_SENT)):
                    self._remarks[error.request] = remark
                    if isinstance(error, _NEVER_SENT):
                        _outages[request.url.netloc] = _Outage(time.monotonic(), error, remark)
                    raise
            else:
                _outages.pop(request.url.netloc, None)
                if not _may_pass(request, response):
                    break
                wait = max(wait, retry_after(response))
                too_long = f" and asks for a wait of {wait:,.0f} s" if wait > limits.LONGEST_WAIT_SECONDS else ""
                if too_long or attempt >= limits.ATTEMPTS:
                    self._remarks[response.request] = too_long + remark
                    break
                response.close()
            time.sleep(wait)
        return response

    def raise_for_unheeded(self) -> None:
        for refusal in self._refusals:
            if not refusal.heeded:
                refusal.raise_for_status()

    def explain(self, error: BaseException) -> str | None:
        """Names the request that an error of httpx came from."""
        if isinstance(error, httpx.HTTPStatusError):
            response = error.response
            cause, body = f"answered {response.status_code} {response.reason_phrase}".strip(), ""
            with suppress(httpx.ResponseNotRead):
                body = f": {response.text[:2000]}" if response.text.strip() else ""
            return f"{_name(error.request)} {cause}{self._remarks.get(error.request, '')}{body}"
        if isinstance(error, httpx.RequestError):
            cause = "timed out" if isinstance(error, httpx.TimeoutException) else f"failed: {error}"
            with suppress(RuntimeError):  # one that the script made itself may have no request
                return f"{_name(error.request)} {cause}{self._remarks.get(error.request, '')}"
        return None


def _may_pass(request: httpx.Request, response: httpx.Response) -> bool:
    return response.status_code in _TURNED_AWAY + (_PASSING_FAULTS if request.method in _READS else ())


def retry_after(response: httpx.Response) -> float:
    """The seconds that the server asks for, as a number or as a date. 0 if it does not say."""
    value = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    moment = parsedate_tz(value)
    return max(0.0, mktime_tz(moment) - time.time()) if moment else 0.0


@cache
def _tls() -> ssl.SSLContext:
    """Loading the certificates takes longer than most scripts do."""
    return httpx.create_ssl_context()


def _name(request: httpx.Request) -> str:
    return f"{request.method} {unquote(str(request.url.copy_with(userinfo=b'')))}"


def _secrets(request: httpx.Request) -> list[str]:
    """The credentials that a request carries, which a server's error may echo."""
    fields = [*request.headers.multi_items(), *request.url.params.multi_items()]
    found = [value for name, value in fields if is_secret_name(name)]
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme == "Basic":
        with suppress(ValueError):
            found += b64decode(token).decode().split(":", 1)
    return [secret for secret in (*found, token, request.url.password) if secret]
