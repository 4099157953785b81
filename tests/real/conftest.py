import os

import pytest

from tests.real.llama_server import NO_BINARY, find_binary, llama_server


def require_binary():
    """CI must not go green by skipping its tests."""
    if not find_binary():
        if os.environ.get("CI") == "true":
            pytest.fail(NO_BINARY)
        pytest.skip(NO_BINARY)


@pytest.fixture(scope="session")
def llama_url():
    """The base URL of a real llama-server."""
    require_binary()
    with llama_server() as url:
        yield url
