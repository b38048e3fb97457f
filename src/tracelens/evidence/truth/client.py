"""The HTTP client that a truth script is given."""

import math
import os
import ssl
import time
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import Any
from urllib.parse import unquote

import httpx

from tracelens.evidence import limits
from tracelens.evidence.credentials import is_secret_name

_FIRST_WAIT_SECONDS = 0.2
_DOWN_SECONDS = 30
# The server has not acted on these, so any request may be sent again. Other failures are retried only for reads.
_TURNED_AWAY = (429, 503)
_PASSING_FAULTS = (408, 500, 502, 504)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)
_LOST = (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError)

_down: dict[bytes, tuple[float, str]] = {}
"""When and why each address last could not be reached. A batch of runs waits for a dead service only once."""


class PatientClient(httpx.Client):
    """Retries what may pass, and raises for what does not: an error's body must never be taken for the truth."""

    def __init__(self, announce: Callable[[str, list[str]], None]) -> None:
        seconds = float(os.environ.get("TRACELENS_HTTP_TIMEOUT") or limits.ANSWER_SECONDS)
        timeout = httpx.Timeout(seconds, connect=min(seconds, limits.CONNECT_SECONDS))
        super().__init__(timeout=timeout, follow_redirects=True, verify=_tls())
        self._announce = announce
        self._attempts, self._gave_up = 0, ""
        self.last_exchange = ""

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        self.last_exchange, self._gave_up = _name(request), ""
        self._announce(_name(request), _secrets(request))
        try:
            response = self._with_retries(request, options)
        finally:
            self._announce(_name(request), _secrets(request))  # `auth` has only now added its header
        self.last_exchange = f"{_name(request)} ({response.status_code})"
        if response.status_code == 404:
            # "There is none" can be an answer, so the script gets to see the status. The body is still no data.
            response.json = lambda **_: response.raise_for_status()  # type: ignore[method-assign]
        elif response.is_error:
            response.read()
            response.raise_for_status()
        return response

    def _with_retries(self, request: httpx.Request, options: dict[str, Any]) -> httpx.Response:
        reads = request.method in ("GET", "HEAD", "OPTIONS")
        since, cause = _down.get(request.url.netloc, (-math.inf, ""))
        self._attempts = 0
        if time.monotonic() - since < _DOWN_SECONDS:
            raise httpx.ConnectError(f"{cause}, as it was a moment ago", request=request)
        while True:
            wait, self._attempts = _FIRST_WAIT_SECONDS * 2**self._attempts, self._attempts + 1
            try:
                response = super().send(request, **options)
            except _LOST as error:
                # Each timeout is a long wait already, so it gets one more try and not three.
                most = 2 if isinstance(error, httpx.TimeoutException) else limits.ATTEMPTS
                if self._attempts >= most or not (reads or isinstance(error, _NEVER_SENT)):
                    if isinstance(error, _NEVER_SENT):
                        _down[request.url.netloc] = time.monotonic(), str(error)
                    raise
            else:
                may_pass = response.status_code in _TURNED_AWAY or (reads and response.status_code in _PASSING_FAULTS)
                if not may_pass or self._attempts >= limits.ATTEMPTS:
                    return response
                wait = max(wait, retry_after(response))
                if wait > limits.LONGEST_WAIT_SECONDS:
                    self._gave_up = f" and asks for a wait of {wait:,.0f} s"
                    return response
                response.close()
            time.sleep(wait)

    def explain(self, error: BaseException) -> str | None:
        """Names the request that an error of this client came from."""
        tries = f" ({self._attempts} attempts)" if self._attempts > 1 else ""
        if isinstance(error, httpx.HTTPStatusError):
            response = error.response
            body = f": {response.text[:2000]}" if response.is_closed and response.text.strip() else ""
            status = f"{response.status_code} {response.reason_phrase}".strip()
            return f"{_name(error.request)} answered {status}{self._gave_up}{tries}{body}"
        if isinstance(error, httpx.RequestError):
            with suppress(RuntimeError):  # one that the script made itself may have no request
                slow = isinstance(error, httpx.TimeoutException)
                return f"{_name(error.request)} {'timed out' if slow else f'failed: {error}'}{tries}"
        return None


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
