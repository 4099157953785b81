"""A model that the parent has used answers in the child, on nothing that is the parent's."""

import asyncio
import subprocess
import sys

import pytest

from tests.forking import PATIENCE, in_child, needs_fork
from tests.providers.server import Handler, ProviderServer

pytestmark = needs_fork


@pytest.fixture
def ports(monkeypatch):
    """The client's port for each request to a server that keeps its connections open."""
    ports, answer = [], Handler.do_POST
    monkeypatch.setattr(Handler, "protocol_version", "HTTP/1.1")
    monkeypatch.setattr(
        Handler, "do_POST", lambda h: (ports.append(h.client_address[1]), answer(h))
    )
    with ProviderServer() as server:
        server.block_on_close = False
        server.replies.extend(["ok"] * 5)
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield ports


@pytest.mark.parametrize("name", ["openai:gpt-5.4-mini", "anthropic:claude-sonnet-5-5"])
def test_a_named_model_never_shares_a_connection_with_another_process(make_agent, ports, name):
    def work():
        return agent.chat("child?"), in_child(lambda: agent.chat("grandchild?"))

    agent = make_agent(name, enable_structured_notes=False)
    agent.chat("before?")
    assert in_child(work) == ("ok", "ok")
    assert in_child(lambda: asyncio.run(agent.achat("async?"))) == "ok"
    agent.chat("after?")
    assert ports[0] == ports[4]
    assert len(set(ports)) == 4


EMBEDDED = """
import os, sys
from context_agent.models.local import load_engine
ask = lambda: "".join(load_engine(sys.argv[1]).generate([{"role": "user", "content": "Hello"}]))
expected = ask()
assert expected
for asks in (True, False):
    if not os.fork():
        sys.exit(asks and ask() != expected)  # a normal exit, which frees what it can
    assert os.wait()[1] == 0
assert ask() == expected
"""


def test_the_embedded_model_answers_in_a_child_which_then_exits(tmp_path):
    from tests.models.embedded_fixtures import write_llama  # skips without the extra

    write_llama(tmp_path / "tiny")
    command = [sys.executable, "-c", EMBEDDED, tmp_path / "tiny"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=2 * PATIENCE)
    assert done.returncode == 0, done.stderr


ENCODER = """
import os, signal, sys
from context_agent.models.embeddings import resolve_embedder
os.cpu_count = lambda: 8  # so that it takes several threads
embedder = resolve_embedder("local:" + sys.argv[1])
expected = list(embedder.embed_query("Hello"))
if not os.fork():
    signal.alarm(20)
    sys.exit(list(embedder.embed_query("Hello")) != expected)
assert os.wait()[1] == 0
"""


def test_so_does_the_embedded_encoder(tmp_path):
    from tests.models.test_embedded_encoder import write_bert

    write_bert(tmp_path)
    subprocess.run([sys.executable, "-c", ENCODER, tmp_path], check=True, timeout=2 * PATIENCE)
