import asyncio

import pytest
from langchain_openai import ChatOpenAI

from context_agent import FileSessionManager, Message
from tests.helpers import stored

pytestmark = pytest.mark.real_model

REQUEST = "Use the get_weather tool to get the weather in Oslo."


@pytest.fixture
def model(llama_url):
    return ChatOpenAI(base_url=llama_url, api_key="none", temperature=0, max_tokens=80)


@pytest.mark.parametrize("way", ["chat", "stream", "achat"])
def test_a_tool_makes_a_round_trip_through_llama_server(make_agent, root, model, way):
    cities = []

    def get_weather(city: str) -> str:
        """Get the current weather in a city."""
        cities.append(city)
        return "It is 17 degrees and foggy."

    agent = make_agent(model, [get_weather], enable_structured_notes=False)
    answer = getattr(agent, way)(REQUEST)
    reply = asyncio.run(answer) if way == "achat" else "".join(answer)
    assert cities == ["Oslo"]
    assert "17" in reply
    assert [message.role for message in stored(root)] == ["user", "assistant", "tool", "assistant"]


def test_a_real_overflow_is_retried_with_less(make_agent, root, model):
    filler = [Message.user("the cat sat on the mat " * 40), Message.assistant("Yes.")] * 20
    FileSessionManager(root).save_conversation("main", filler)
    steps = []
    agent = make_agent(
        model,
        enable_compaction=False,
        enable_structured_notes=False,
        progress_callback=steps.append,
    )
    assert agent.chat("Where did the cat sit?")
    assert any("too long" in step for step in steps)
