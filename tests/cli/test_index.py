"""`context-agent index` and `--embeddings`, with an OpenAI-compatible server on loopback."""

import json

import pytest

from context_agent import Memory
from context_agent.recall.semantic.embedder import PROBE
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
    asked = [(each["model"], each["input"]) for each in server.requests]
    assert asked == [("small", [PROBE]), ("small", ["cities"])]


def test_without_embeddings_it_indexes_the_words(root):
    result = command("index", "--dir", root, "--embeddings", "none")
    assert "words alone" in result.stdout
    assert any(b"Chicago" in file.read_bytes() for file in root.glob(".cache/segment-*"))


def test_offline_a_search_warns_once_and_indexing_fails(root):
    found = command("search", "Chicago", "--dir", root, "--embeddings", "local")
    assert (found.returncode, "Chicago" in found.stdout) == (0, True)
    assert found.stderr.count("warning") == len(found.stderr.splitlines()) == 1
    assert command("index", "--dir", root, "--embeddings", "local").returncode == 1


def test_a_command_that_does_not_search_needs_no_model(root):
    result = command("ask", "!todo water the fern", "--dir", root, "--embeddings", "local")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("words", [["index"], ["search", "cities"], ["ask", "Hi"], ["mcp"]])
def test_a_wrong_name_is_a_usage_error_that_names_its_source(root, words):
    flag = command(*words, "--dir", root, "--embeddings", "locl")
    variable = command(*words, "--dir", root, CONTEXT_AGENT_EMBEDDINGS="openai:")
    assert flag.returncode == variable.returncode == 2
    assert "error: --embeddings must be" in flag.stderr
    assert "or none, not 'locl'" in flag.stderr
    assert "error: $CONTEXT_AGENT_EMBEDDINGS must be" in variable.stderr


def test_the_flag_overrides_a_wrong_variable(root):
    options = "--dir", root, "--embeddings", "none"
    assert command("index", *options, CONTEXT_AGENT_EMBEDDINGS="locl").returncode == 0
