"""`context-agent index` and `--embeddings`, with an OpenAI-compatible server on loopback."""

import json

import pytest

from context_agent import Memory
from tests.cli.harness import command
from tests.embeddings import SubjectEmbeddings
from tests.providers.server import ProviderServer


class EmbeddingServer(ProviderServer):
    def answer(self, path, body):
        assert path == "/v1/embeddings"
        self.requests.append(body)
        vectors = SubjectEmbeddings().embed_documents(body["input"])
        data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        return 200, "application/json", json.dumps({"data": data, "model": body["model"]})


@pytest.fixture(autouse=True)
def note(root):
    Memory(root).remember("I was in Chicago")


def test_a_providers_model_indexes_once_and_then_gets_only_queries(root):
    options = "--dir", root, "--embeddings", "openai:small"
    with EmbeddingServer() as server:
        indexed = command("index", *options, **server.environment)
        assert (indexed.returncode, "100%" in indexed.stderr) == (0, True)
        server.requests.clear()
        assert "Chicago" in command("search", "cities", *options, **server.environment).stdout
    assert [(each["model"], each["input"]) for each in server.requests] == [("small", ["cities"])]


def test_without_embeddings_it_indexes_the_words(root):
    result = command("index", "--dir", root, "--embeddings", "none")
    assert "words alone" in result.stdout
    assert b"Chicago" in (root / ".cache/index").read_bytes()


def test_offline_a_search_warns_once_and_indexing_fails(root):
    found = command("search", "Chicago", "--dir", root, "--embeddings", "local")
    assert (found.returncode, "Chicago" in found.stdout) == (0, True)
    assert found.stderr.count("warning") == len(found.stderr.splitlines()) == 1
    assert command("index", "--dir", root, "--embeddings", "local").returncode == 1


def test_a_command_that_does_not_search_needs_no_model(root):
    result = command("ask", "!todo water the fern", "--dir", root, "--embeddings", "local")
    assert (result.returncode, result.stderr) == (0, "")
