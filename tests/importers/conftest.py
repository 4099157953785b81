import json

import pytest

from context_agent import FileSessionManager
from context_agent.importers import import_path


@pytest.fixture
def write(tmp_path):
    """Saves bytes or text as they are, and anything else as JSON, in the folder `in`."""

    def write(name, value):
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        text = value if isinstance(value, str | bytes) else json.dumps(value)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def bring(write, root):
    return lambda value, name="talk.json": import_path(write(name, value), root)


@pytest.fixture
def messages(root):
    return lambda name="talk": FileSessionManager(root).load_conversation(name)


@pytest.fixture
def texts(messages):
    return lambda name="talk": [message.content for message in messages(name)]


@pytest.fixture
def info(root):
    return lambda name: json.loads((root / "sessions" / name / "session.json").read_text("utf-8"))


@pytest.fixture
def snapshot(root):
    """Each file's bytes and the time that it was written."""

    def take():
        files = (path for path in root.rglob("*") if path.is_file() and path.name != ".lock")
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    return take
