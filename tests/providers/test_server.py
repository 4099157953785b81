"""The server refuses what it should. Otherwise a request that it accepts would prove nothing."""

import anthropic
import openai
import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from context_agent import ToolCall
from tests.providers.clients import claude, gemini, ollama, openai_responses

USER = {"role": "user", "content": "Hello"}
CALL = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
CALLING = {"role": "assistant", "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "c", "content": "Done."}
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
        ({"messages": [USER, USER]}, "must alternate"),
        ({"messages": [USER, CALLING, RESULT, USER]}, "must alternate"),
        ({"messages": [USER, CALLING, RESULT, CALLING, RESULT]}, "must be unique"),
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


def test_claude_refuses_thinking_whose_prefix_has_changed(server):
    server.replies.extend(["Hi.", "Hi again."])
    thought = claude(server).invoke("Hello")
    claude(server).invoke([HumanMessage("Hello"), thought, HumanMessage("Again")])
    with pytest.raises(anthropic.BadRequestError, match="different conversation"):
        claude(server).invoke([HumanMessage("Hello!"), thought, HumanMessage("Again")])


@pytest.mark.parametrize(
    ("client", "problem"),
    [(claude, "thinking"), (openai_responses, "reasoning item"), (gemini, "thought_signature")],
)
def test_a_call_without_its_reasoning_is_refused(server, client, problem):
    calling = AIMessage("", tool_calls=[{"id": "c", "name": "f", "args": {}}])
    result = ToolMessage("Done.", tool_call_id="c", name="f")
    with pytest.raises(Exception, match=problem):
        client(server).invoke([HumanMessage("Hello"), calling, result])


def test_a_prompt_that_ollama_would_cut_is_refused(server):
    with pytest.raises(Exception, match="would be cut"):
        ollama(server).invoke("word " * 4000)
