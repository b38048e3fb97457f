"""Receives a command's OpenTelemetry spans over OTLP/HTTP on loopback, and writes them as a log.

    with receiving_otlp(log) as variables:
        subprocess.run(command, env=os.environ | variables)

Each receiver has its own port, so any number can run at once.
"""

import os
import socket
import zlib
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from selectors import EVENT_READ, DefaultSelector
from socketserver import ThreadingTCPServer
from threading import Lock, Thread
from typing import IO, Any

from tracelens.jsondata import decode, encode
from tracelens.trace.limits import MAX_LINE

_JSON, _PROTOBUF = "application/json", "application/x-protobuf"
# Some instrumentation sends the model's messages as log records. Metrics say nothing about what an agent did.
_KEPT = {"traces": "resourceSpans", "logs": "resourceLogs"}
_IDS = ("traceId", "spanId", "parentSpanId")
_MAX_REQUEST = MAX_LINE // 4  # as JSON, it must still fit on one line of the log
_SILENCE_SECONDS = 10

# The SDKs' defaults drop spans under load, and attributes past the 128th, which a long conversation soon has.
_LOSSLESS = {
    "OTEL_SDK_DISABLED": "false",
    "OTEL_TRACES_EXPORTER": "otlp",
    "OTEL_TRACES_SAMPLER": "always_on",
    "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT": "1000000",
    "OTEL_SPAN_EVENT_COUNT_LIMIT": "1000000",
    "OTEL_BSP_MAX_QUEUE_SIZE": "1000000",
    "OTEL_BSP_SCHEDULE_DELAY": "200",
}
# The GenAI conventions leave out messages, arguments and results unless asked. The user's own choice stands.
_WITH_CONTENT = {
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "SPAN_ONLY",
    "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental",
}


@contextmanager
def receiving_otlp(log: Path) -> Iterator[dict[str, str]]:
    """Gives the environment variables that point an exporter here. The log is complete once the block is left."""
    stop, stopped = socket.socketpair()
    with stop, stopped, log.open("wb") as file, _Server(file) as server:
        thread = Thread(target=server.serve_until, args=[stopped], daemon=True)
        thread.start()
        try:
            yield _variables(f"http://127.0.0.1:{server.server_address[1]}{server.prefix}")
        finally:
            stop.close()
            thread.join()
    if server.write_error:
        raise server.write_error


def _variables(endpoint: str) -> dict[str, str]:
    variables = _LOSSLESS | {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf"}
    variables |= {name: os.environ.get(name, value) for name, value in _WITH_CONTENT.items()}
    for signal in _KEPT:  # an inherited setting for one signal would win over the general one
        variables[f"OTEL_EXPORTER_OTLP_{signal.upper()}_ENDPOINT"] = f"{endpoint}/v1/{signal}"
        variables[f"OTEL_EXPORTER_OTLP_{signal.upper()}_PROTOCOL"] = "http/protobuf"
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if direct != "*":
        variables |= dict.fromkeys(("no_proxy", "NO_PROXY"), f"{direct},127.0.0.1" if direct else "127.0.0.1")
    return variables


class _Server(ThreadingTCPServer):
    """The HTTP server that receives spans. Closing it waits for the requests that are under way."""

    request_queue_size = socket.SOMAXCONN

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.prefix = f"/{os.urandom(12).hex()}"
        """Only the command knows this, so no other program on the machine can add to its log."""
        self.write_error: OSError | None = None
        self._file, self._lock = file, Lock()

    def serve_until(self, stopped: socket.socket) -> None:
        """Connections that are already waiting are served first, and nothing polls."""
        with DefaultSelector() as selector:
            selector.register(self, EVENT_READ)
            selector.register(stopped, EVENT_READ)
            while any(key.fileobj is self for key, _ in selector.select()):
                self.handle_request()

    def append(self, record: dict[str, Any]) -> None:
        line = f"{encode(record)}\n".encode()
        with self._lock:
            try:
                self._file.write(line)
                self._file.flush()
            except OSError as error:
                self.write_error = error

    def handle_error(self, request: Any, client_address: Any) -> None:
        """An exporter that hangs up before our answer has lost nothing."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = _SILENCE_SECONDS

    def do_POST(self) -> None:
        prefix, _, signal = self.path.partition("/v1/")
        if prefix != self.server.prefix:
            return self.send_error(HTTPStatus.NOT_FOUND)
        is_json = self.headers.get_content_type() == _JSON
        try:
            body = self._body()
            if signal in _KEPT and (resources := _request(body, signal, is_json).get(_KEPT[signal])):
                self.server.append({_KEPT[signal]: resources})
        except (ValueError, OSError, zlib.error) as error:
            if signal in _KEPT:  # the span reader makes a gap of this, so that the run cannot pass
                self.server.append({"resourceSpans": [], "tracelens_lost": f"an export could not be read: {error}"})
            return self.send_error(HTTPStatus.BAD_REQUEST)
        answer = b"{}" if is_json else b""
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", _JSON if is_json else _PROTOBUF)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)
        return None

    def _body(self) -> bytes:
        body = bytearray()
        if self.headers.get("Transfer-Encoding", "").lower() == "chunked":  # as Node's exporter sends it
            while size := int(self.rfile.readline(100).partition(b";")[0], 16):
                body += self._read(size, after=len(body))
                self.rfile.readline(2)
            self.rfile.readline(2)
        else:
            body += self._read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding", "").lower() not in ("gzip", "deflate"):
            return bytes(body)
        inflater = zlib.decompressobj(wbits=zlib.MAX_WBITS | 32)  # this takes either header
        plain = inflater.decompress(body, _MAX_REQUEST)
        if not inflater.eof or inflater.unused_data:
            raise ValueError(f"its compressed data is damaged or holds more than {_MAX_REQUEST // 2**20} MB")
        return plain

    def _read(self, size: int, after: int = 0) -> bytes:
        if not 0 <= size <= _MAX_REQUEST - after:
            raise ValueError(f"it is over the limit of {_MAX_REQUEST // 2**20} MB")
        if len(data := self.rfile.read(size)) < size:
            raise ValueError("it was cut short")
        return data

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal is the command's."""


def _request(body: bytes, signal: str, is_json: bool) -> dict[str, Any]:
    """An export request as OTLP JSON."""
    if is_json:
        request = decode(body)
        if type(request) is not dict or (request and _KEPT[signal] not in request):
            raise ValueError(f"its JSON has no {_KEPT[signal]}")
        return request
    from google.protobuf.json_format import MessageToDict
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    try:
        message = (TracesData if signal == "traces" else LogsData).FromString(body)
    except DecodeError:
        raise ValueError("it is not OTLP protobuf") from None
    converted: dict[str, Any] = MessageToDict(message, use_integers_for_enums=True)
    _spell_ids_in_hex(converted)
    return converted


def _spell_ids_in_hex(node: dict[str, Any]) -> None:
    """OTLP JSON departs from protobuf's own JSON, which has them in base64."""
    for name, value in node.items():
        if name in _IDS:
            node[name] = b64decode(value).hex()
        elif type(value) is list and name != "attributes":
            for inner in value:
                if type(inner) is dict:
                    _spell_ids_in_hex(inner)
