"""The proxy before a real llama-server."""

from contextlib import closing

import pytest
from openai import OpenAI

from tests.helpers import stored
from tests.server.harness import Served, add_token

pytestmark = pytest.mark.real_model

WEATHER = {
    "name": "get_weather",
    "description": "Get the current weather in a city.",
    "parameters": {
        "type": "object",
        "properties": {"city": {"type": "string"}},
        "required": ["city"],
    },
}


def test_a_real_model_recalls_and_calls_a_tool_through_the_proxy(llama_url, tmp_path):
    users = tmp_path / "users"
    token = add_token(users, "ana")
    with closing(Served(users, tmp_path, "--upstream", llama_url)) as served:
        client = OpenAI(base_url=f"{served.url}/v1", api_key=token, max_retries=0)
        model = client.models.list().data[0].id

        def ask(session, messages, **fields):
            fields |= {"max_tokens": 60, "extra_headers": {"X-Session-Id": session}}
            with client.chat.completions.stream(model=model, messages=messages, **fields) as events:
                events.until_done()
                return events.current_completion_snapshot.choices[0].message

        request = {
            "role": "user",
            "content": "Use the get_weather tool to get the weather in Oslo.",
        }
        tools = [{"type": "function", "function": WEATHER}]
        (call,) = ask("weather", [request], tools=tools, tool_choice="required").tool_calls
        _, calling = stored(users / "ana", "weather")
        assert [(each.id, each.name) for each in calling.tool_calls] == [(call.id, "get_weather")]

        ask("notes", [{"role": "user", "content": "!remember My dog is called Biscuit"}])
        reply = ask("dog", [{"role": "user", "content": "What is my dog called?"}]).content
        assert "Biscuit" in reply
        assert stored(users / "ana", "dog")[-1].content.strip() == reply.strip()
