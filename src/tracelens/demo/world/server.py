"""The stand-in services behind one loopback port."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any
from urllib.parse import parse_qs, urlsplit

from tracelens.demo.world.services import routes
from tracelens.errors import TracelensError
from tracelens.jsondata import as_text

API_KEY = "stand-in"
"""Cloudability wants a key, so its stand-in does too. It takes any."""


def loopback_url(port: int) -> str:
    return f"http://127.0.0.1:{port}"


def environment(url: str) -> dict[str, str]:
    """What the two suites' truth scripts need to find the stand-ins."""
    services = ("INVENTORY", "PROMETHEUS", "KUBECOST", "CLOUDABILITY")
    return {f"{name}_URL": url for name in services} | {"CLOUDABILITY_API_KEY": API_KEY}


class Services(ThreadingTCPServer):
    """The HTTP server for the stand-ins. It answers from a thread while it is used as a context manager."""

    daemon_threads = allow_reuse_address = True
    request_queue_size = 64

    def __init__(self, port: int = 0, backfilled: bool = False) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise TracelensError(f"cannot serve on 127.0.0.1:{port}: {error.strerror}") from None
        self.port = self.server_address[1]
        self.url = loopback_url(self.port)
        self.routes = routes(backfilled)
        self.failures: dict[str, HTTPStatus] = {}

    def __enter__(self) -> "Services":
        Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def script_env(self) -> dict[str, str]:
        """The user's own services and proxies have no part in a simulation."""
        return environment(self.url) | {"no_proxy": "*"}

    @contextmanager
    def failing(self, service: str, status: HTTPStatus) -> Iterator[None]:
        self.failures[service] = status
        try:
            yield
        finally:
            del self.failures[service]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Services

    def do_GET(self) -> None:
        status, body = self._answer()
        payload = as_text(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; charset=utf-8" if isinstance(body, str) else "application/json")
        self.send_header("Content-Length", str(len(payload)))
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(payload)

    def _answer(self) -> tuple[HTTPStatus, Any]:
        address = urlsplit(self.path)
        if address.path not in self.server.routes:
            return HTTPStatus.NOT_FOUND, f"tracelens stand-in services: {', '.join(self.server.routes)}"
        service, answer, complaint = self.server.routes[address.path]
        if failure := self.server.failures.get(service):
            return failure, failure.phrase
        if service == "cloudability" and not self.headers.get("Authorization", "").startswith("Basic "):
            return HTTPStatus.UNAUTHORIZED, complaint("an API key is required")
        try:
            return HTTPStatus.OK, answer(parse_qs(address.query))
        except (ValueError, OverflowError) as error:
            return HTTPStatus.BAD_REQUEST, complaint(str(error))

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not printed."""
