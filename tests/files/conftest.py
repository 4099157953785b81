import pytest

from context_agent import Memory


@pytest.fixture
def put(root):
    def put(path, text):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text if isinstance(text, bytes) else text.encode())

    return put


@pytest.fixture
def memory(root):
    with Memory(root) as memory:
        yield memory


@pytest.fixture
def paths_found(memory):
    return lambda query: {hit.path for hit in memory.search(query, 50)}
