from functools import partial

import pytest

from tests.providers.server import ProviderServer


@pytest.fixture
def server(monkeypatch):
    """The server that the providers' clients reach, in this process and in its children."""
    with ProviderServer() as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def make_agent(make_agent):
    """Without upkeep, unless a test asks for it, so that the script holds only replies."""
    return partial(make_agent, enable_structured_notes=False, enable_compaction=False)
