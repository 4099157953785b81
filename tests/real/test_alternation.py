"""A real llama-server, with a chat template that demands alternating roles."""

from pathlib import Path

import openai
import pytest
from langchain_openai import ChatOpenAI

from context_agent import ModelError, ScriptedModel, SessionMemory, ToolCall
from tests.images import png
from tests.real.conftest import require_binary
from tests.real.llama_server import llama_server

pytestmark = pytest.mark.real_model

NO_UPKEEP = {"enable_structured_notes": False, "enable_compaction": False}


@pytest.fixture(scope="module")
def url():
    require_binary()
    with llama_server(template=Path(__file__).with_name("alternating_template.jinja")) as url:
        yield url


@pytest.fixture
def model(url):
    return ChatOpenAI(base_url=url, api_key="none", max_tokens=8, max_retries=0)


def tide() -> str:
    """The time of high tide."""
    return "At noon."


@pytest.fixture
def failed_turns(make_agent):
    """A transcript with a request that got no reply, and one that got only as far as its tool."""
    script = [OSError("503"), ToolCall("tide"), OSError("503")]
    agent = make_agent(ScriptedModel(script), [tide], **NO_UPKEEP)
    for question in ("Is it windy?", "When is high tide?"):
        with pytest.raises(ModelError):
            agent.chat(question)


def test_the_template_refuses_two_user_messages(model):
    with pytest.raises(openai.APIStatusError, match="must alternate"):
        model.invoke([("user", "Hello?"), ("user", "Anyone?")])


@pytest.mark.parametrize("tools", [[], [tide]])
def test_the_turns_after_a_failed_one_are_answered(make_agent, model, failed_turns, tools):
    agent = make_agent(model, tools, **NO_UPKEEP)
    assert agent.chat("Say hello.")
    assert "".join(agent.stream("Say goodbye."))


def test_prepared_messages_are_answered(root, model, failed_turns):
    with SessionMemory(root, "main") as session:
        assert model.invoke(session.prepare("Say hello.").messages).text


def test_a_reply_that_the_server_cuts_says_so(make_agent, model):
    reply = make_agent(model, **NO_UPKEEP).chat("Tell me a long story about the sea.")
    assert reply.endswith("[Stopped: the model reached its output limit.]")


def test_an_image_for_a_model_without_vision_is_not_stored(make_agent, root, model):
    with pytest.raises(ModelError, match="did not take the attached images"):
        make_agent(model, **NO_UPKEEP).chat("Which bird?", attachments=[png()])
    assert "bird" not in (root / "sessions/main/chat.md").read_text()
