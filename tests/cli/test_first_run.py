"""A terminal chat for which no model was named. One stand-in is both Ollama and OpenAI."""

import sys

import pytest

from context_agent.cli.settings import config_path
from tests.cli.harness import Terminal, openai_server

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")

MODELS = [
    {"name": "all-minilm:latest", "details": {"family": "bert"}},
    {"name": "giant:cloud", "remote_host": "https://example.com"},
    {"name": "mistral:7b", "details": {"family": "llama"}},
]


@pytest.fixture
def models():
    return list(MODELS)


@pytest.fixture
def start(root, monkeypatch, models):
    monkeypatch.delenv("CONTEXT_AGENT_MODEL")
    terminals = []

    def start(until, **environment):
        terminals.append(terminal := Terminal("--dir", root, **environment))
        terminal.wait_for(until, at_end=True)
        return terminal

    with openai_server([["Hello there."]], lambda: '{"changes": []}', models) as url:
        monkeypatch.setenv("OLLAMA_HOST", url.removeprefix("http://").removesuffix("/v1"))
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        yield start
        for terminal in terminals:
            terminal.process.close(force=True)


def test_the_choice_is_used_and_saved_beside_the_users_own_lines(start):
    config_path().parent.mkdir(parents=True)
    config_path().write_text(own := '# Mine\ntimezone = "Africa/Accra"  # home\n')
    terminal = start("embedded one:", OPENAI_API_KEY="sk-test")
    shown = " ".join(terminal.text.split())
    assert "notes only what you ask" in shown and "1 ollama:mistral:7b, in the Ollama at" in shown
    assert "2 openai:gpt-5.4-mini, which sends your messages and memory to" in shown
    assert "minilm" not in shown and "giant" not in shown
    terminal.type("yes\r")
    terminal.say("2", "Model openai:gpt-5.4-mini")
    terminal.say("Hi", "Hello there.")
    assert config_path().read_text() == own + 'model = "openai:gpt-5.4-mini"\n'


def test_enter_keeps_the_embedded_model_and_is_not_asked_for_again(start, models):
    models.clear()
    start("embedded one:", OPENAI_API_KEY="sk-test").say("", "Model local")
    again = start("\n>", OPENAI_API_KEY="sk-test").text
    assert "Model local" in again and "openai" not in again


def test_leaving_at_the_question_saves_and_creates_nothing(start, root):
    assert start("embedded one:").leave() == 0
    assert not config_path().exists() and not root.exists()


def test_with_nothing_at_hand_it_says_how_to_get_a_model_and_will_look_again(start, models):
    models[:] = ["what Ollama would not say"]
    assert "start Ollama" in start("\n>").text
    assert not config_path().exists()
