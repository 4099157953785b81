from contextlib import closing

import pytest

from context_agent.store.backends.postgres import connection, tables
from tests.postgres.proxy import Proxy


@pytest.fixture
def proxy(server):
    with closing(Proxy(server.port)) as proxy:
        yield proxy


@pytest.fixture
def impatient(monkeypatch):
    """Shortens the waits, for tests in which the server does not come back."""
    monkeypatch.setattr("context_agent.store.backends.postgres.database.RETRY_SECONDS", 0.2)
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.6)
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 2)
    monkeypatch.setattr(tables, "IDLE_SECONDS", 1)
