"""The server refuses what it should. Otherwise a request that it accepts would prove nothing."""

import anthropic
import openai
import pytest

from context_agent import ToolCall

USER = {"role": "user", "content": "Hello"}
CALL = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
CALLING = {"role": "assistant", "tool_calls": [CALL]}
OPEN_SCHEMA = {"name": "a", "strict": True, "schema": {"properties": {"text": {}}}}


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"messages": []}, "`messages` is required"),
        ({"messages": [USER | {"role": "human"}]}, "unknown role"),
        ({"messages": [USER | {"timestamp": 1}]}, "unknown field"),
        ({"messages": [USER | {"content": ""}]}, "no content"),
        ({"messages": [USER | {"content": 7}]}, "must be text"),
        ({"messages": [USER, CALLING, USER]}, "has no result"),
        ({"messages": [USER, USER | {"role": "tool", "tool_call_id": "c"}]}, "answers no call"),
        ({"response_format": {"type": "json_schema", "json_schema": OPEN_SCHEMA}}, "strict"),
    ],
)
def test_a_malformed_chat_completion_is_refused(server, fields, problem):
    with openai.OpenAI() as client, pytest.raises(openai.BadRequestError, match=problem):
        client.chat.completions.create(**{"model": "m", "messages": [USER]} | fields)


def test_anthropic_takes_no_system_message(server):
    messages = [USER | {"role": "system"}, USER]
    with anthropic.Anthropic() as client, pytest.raises(anthropic.BadRequestError, match="role"):
        client.messages.create(model="m", max_tokens=9, messages=messages)


def test_anthropics_client_reads_a_scripted_tool_call(server):
    server.replies.append(ToolCall("stock", {"item": "rye"}))
    with anthropic.Anthropic() as client:
        (block,) = client.messages.create(model="m", max_tokens=9, messages=[USER]).content
    assert (block.type, block.name, block.input) == ("tool_use", "stock", {"item": "rye"})
