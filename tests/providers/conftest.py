import pytest

from tests.providers.server import ProviderServer


@pytest.fixture
def server(monkeypatch):
    """The server that the providers' clients reach, in this process and in its children."""
    with ProviderServer() as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        yield running
