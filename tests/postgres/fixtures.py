"""Fixtures for tests that need a database. One server serves the whole run."""

import uuid

import pytest

from context_agent.store.backends.location import open_storage
from tests.postgres.server import Server, if_installed


@pytest.fixture(scope="session")
def server():
    with if_installed():
        server = Server()
    with server:
        server.shared_database = server.new_database()
        yield server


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
