import pytest
from review_support import MessagesServer

from tracelens.store.database import Store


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
