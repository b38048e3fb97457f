import os
import uuid
from pathlib import Path

import pytest
from hypothesis import settings
from ledger_runs import write_suite
from review_support import MessagesServer

from tracelens.store.database import Store

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test sees the user's own logs, review store or keys."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        inherited = name.startswith(
            ("ANTHROPIC_", "CLAUDE_", "CODEX_", "XDG_", "TRACELENS_", "FORCE_COLOR", "NO_COLOR")
        )
        if inherited and not name.startswith("TRACELENS_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    return home


@pytest.fixture
def suite(tmp_path, monkeypatch):
    """The suite of `ledger_runs`, in a scratch folder that is also the working folder."""
    monkeypatch.chdir(tmp_path)
    return write_suite(tmp_path)


@pytest.fixture(scope="session")
def outside_data():
    """Real logs and benchmark runs, which are other people's and are not kept in this repository."""
    if "TRACELENS_TEST_DATA" not in os.environ:
        pytest.skip("TRACELENS_TEST_DATA is not set")
    return Path(os.environ["TRACELENS_TEST_DATA"])


@pytest.fixture
def postgres_url():
    """An empty database of the test's own."""
    import sqlalchemy as sql

    if "TRACELENS_TEST_POSTGRES" not in os.environ:
        pytest.skip("TRACELENS_TEST_POSTGRES is not set")
    server = sql.create_engine(os.environ["TRACELENS_TEST_POSTGRES"], isolation_level="AUTOCOMMIT")
    name = f"test_{uuid.uuid4().hex}"
    with server.connect() as connection:
        connection.execute(sql.text(f"create database {name}"))
        yield server.url.set(database=name).render_as_string(hide_password=False)
        connection.execute(sql.text(f"drop database {name} with (force)"))
    server.dispose()


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    return f"sqlite:///{tmp_path}/test.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def store(database_url):
    """On each database."""
    opened = Store(database_url)
    yield opened
    opened.close()


@pytest.fixture
def server(monkeypatch):
    """The real SDK is pointed at it, with a made-up key."""
    with MessagesServer() as started:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", started.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key-123")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr("tracelens.judge.messages.RETRY_SECONDS", (0, 0))
        yield started
