import pytest
from command_line import run
from evidence_support import Service
from support import call, write_log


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
