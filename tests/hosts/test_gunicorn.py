"""The real `gunicorn --preload`, on loopback."""

import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from context_agent import Memory
from tests.forking import PATIENCE, needs_fork
from tests.helpers import said

pytest_plugins = ["tests.postgres.fixtures"]
pytestmark = needs_fork

ANIMALS = ["bees", "cats", "doves", "eels", "frogs", "geese", "hens", "koi", "mice", "newts"]


def post(port, text):
    with closing(HTTPConnection("127.0.0.1", port, timeout=2 * PATIENCE)) as connection:
        connection.request("POST", "/", text)
        return connection.getresponse().read().decode()


@pytest.mark.parametrize("threads", [1, 3])
def test_workers_answer_take_notes_and_exit_cleanly(location, threads):
    texts = [f"I keep {animal}." for animal in ANIMALS]
    # A worker with one thread is replaced after three requests, so later forks are tested too.
    options = ["--threads", str(threads)] if threads > 1 else ["--max-requests", "3"]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        server = subprocess.Popen(
            [
                *(sys.executable, "-W", "ignore::DeprecationWarning", "-m", "gunicorn"),
                *("--preload", "--workers", "2", *options, "--log-level", "warning"),
                *("--bind", f"fd://{listener.fileno()}", "--pythonpath", Path(__file__).parent),
                *("--no-control-socket", "preloaded_app"),
            ],
            env=os.environ | {"STORE": location},
            pass_fds=[listener.fileno()],
            stderr=subprocess.PIPE,
            text=True,
        )
    try:
        with ThreadPoolExecutor(4) as clients:
            replies = list(clients.map(lambda text: post(port, text), texts))
    finally:
        server.terminate()
        errors = server.communicate(timeout=2 * PATIENCE)[1]
    assert (server.returncode, errors) == (0, "")
    assert all(int(reply) != server.pid for reply in replies)
    stored = [text for _, text in said(location)]
    expected = [("I keep ants.", str(server.pid)), *zip(texts, replies, strict=True)]
    assert sorted(zip(stored[::2], stored[1::2], strict=True)) == sorted(expected)
    with Memory(location) as memory:
        assert sorted(f"{note.text}." for note in memory.notes()) == ["I keep ants.", *texts]
