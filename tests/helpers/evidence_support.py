"""A stand-in service, small databases and suites on disk, and the command line in this process."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from textwrap import dedent

import pytest
import sqlalchemy as sql
from command_line import run
from support import call, write_log

from tracelens.evidence.state.databases import open_engine
from tracelens.runs.folder.writing import drafting

HANG = object()


class Service(ThreadingHTTPServer):
    """Gives its `answers` in turn, and the last again and again. Each is (status, body) or (status, body, headers)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers, self.requests, self.released = [(200, {})], [], threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        service = self.server
        service.requests.append(self.path)
        answer = service.answers.pop(0) if len(service.answers) > 1 else service.answers[0]
        if answer is HANG:
            service.released.wait()
            return
        status, body, headers = (*answer, {})[:3]
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def execute(database, *statements):
    """Gives the rows of the last statement, if it has any."""
    engine = open_engine(str(database), poolclass=sql.NullPool)
    with engine.begin() as connection:
        for statement in statements:
            result = connection.exec_driver_sql(
                statement.replace("%", "%%") if "postgres" in engine.name else statement
            )
        return [tuple(row) for row in result] if result.returns_rows else None


def write_suite(folder, suite, script=None):
    folder.mkdir(exist_ok=True)
    (folder / "suite.yaml").write_text(dedent(suite))
    if script:
        (folder / "truth.py").write_text(dedent(script))
    return folder


def write_run_folder(target, log, suite, truth=None, state=None):
    with drafting(target) as draft:
        draft.copy_log(log, [])
        draft.freeze(suite, {}, {}, truth, state)


def all_text(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def service(monkeypatch):
    server = Service()
    monkeypatch.setenv("SERVICE_URL", server.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    server.stop()


@pytest.fixture
def cli():
    return run


@pytest.fixture
def log(tmp_path):
    path = write_log(tmp_path / "run.jsonl", call("usage", app="a"), call("write", total=7))
    path.write_text(path.read_text().replace('"role": "assistant"', '"role": "assistant", "model": "scripted"'))
    return path
