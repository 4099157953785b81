"""Fixtures for tests that need a database. One server serves the whole run."""

import atexit
import os
import uuid
from functools import cache

import pytest

from context_agent.store.storage import open_storage


@cache
def _started():
    from tests.postgres.server import Server

    server = Server().__enter__()
    atexit.register(server.__exit__)
    server.shared_database = server.new_database()
    return server


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)  # these could point a connection at someone's real server
    from tests.postgres.server import NoPostgres

    try:
        return _started()
    except NoPostgres as error:
        reason = str(error)
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture
def url(server):
    """An empty namespace."""
    return f"{server.url(server.shared_database)}#{uuid.uuid4().hex}"


@pytest.fixture(params=["folder", "postgres"])
def location(request, tmp_path):
    """An empty store, on each back end in turn."""
    return str(tmp_path / "store") if request.param == "folder" else request.getfixturevalue("url")


@pytest.fixture
def opened():
    """`opened(location)`: a storage that is closed after the test."""
    storages = []

    def open_one(location):
        storages.append(open_storage(location))
        return storages[-1]

    yield open_one
    for storage in storages:
        storage.close()
