"""What a turn's requests hold as its tool calls add up, and what it makes of outsized ones."""

import json
from itertools import pairwise

import pytest
from langchain_core.messages import AIMessage

from context_agent import (
    FileSessionManager,
    Message,
    ScriptedModel,
    SessionMemory,
    ToolCall,
    limits,
)
from tests.helpers import ToolChat, stored


def read_log(page: int = 0, filters: dict | None = None) -> str:
    """A page of the ship's log."""
    return f"Page {page}: " + "wind from the west " * 600


def test_a_full_prompt_stays_as_it_is_while_results_are_added(make_agent, root):
    talk = [Message.user("the tide turns " * 200), Message.assistant("It does.")] * 20
    FileSessionManager(root).save_conversation("main", talk)
    model = ScriptedModel([*(ToolCall("read_log", {"page": n}) for n in range(2)), "Westerly."])
    agent = make_agent(model, [read_log], enable_compaction=False)
    agent.chat("What does the log say?")
    assert [later.startswith(earlier) for earlier, later in pairwise(model.prompts)] == [True] * 2
    assert "Page 1" in model.prompts[-1]
    assert agent.memory.why().tokens <= 8000


@pytest.mark.parametrize("raises", [False, True])
def test_an_outsized_output_is_an_error_result(make_agent, root, monkeypatch, raises):
    monkeypatch.setattr(limits, "MESSAGE_CHARS", 100_000)

    def dump() -> str:
        """Everything."""
        if raises:
            raise ValueError("ab " * 40_000)
        return "ab " * 40_000

    assert make_agent(ScriptedModel([ToolCall("dump"), "Too much."]), [dump]).chat("Go")
    result = stored(root)[2]
    assert result.status == "error"
    assert ("ValueError" if raises else "120,000 characters") in result.content[:100]


@pytest.mark.parametrize("form", ["scripted", "text", "langchain"])
@pytest.mark.parametrize("depth", [200, 900])
def test_a_deeply_nested_call_is_an_error_result(make_agent, root, form, depth):
    arguments = {}
    for _ in range(depth):
        arguments = {"filters": arguments}
    if form == "scripted":
        model = ScriptedModel([ToolCall("read_log", arguments), "Too deep."])
    elif form == "text":
        nested = '{"filters": ' * depth + json.dumps({}) + "}" * depth
        replies = iter([f'<tool_call>{{"name": "read_log", "arguments": {nested}}}', "Too deep."])
        model = lambda _: next(replies)  # noqa: E731
    else:
        calls = [{"id": "c", "name": "read_log", "args": arguments}]
        model = ToolChat(script=[AIMessage("", tool_calls=calls), "Too deep."])
    assert make_agent(model, [read_log], enable_structured_notes=False).chat("Go") == "Too deep."
    assert stored(root)[2].status == "error"


def test_an_own_loops_turn_is_stored_despite_both(root, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_CHARS", 100_000)
    arguments = {}
    for _ in range(900):
        arguments = {"filters": arguments}
    call = ToolCall("read_log", arguments)
    turn = [Message.assistant("", [call]), Message.tool_result(call, "ab " * 40_000)]
    with SessionMemory(root, "main") as session:
        session.record("Go", [*turn, Message.assistant("Done.")])
    _, calling, result, reply = stored(root)
    assert "nested more than 100 deep" in calling.tool_calls[0].arguments
    assert "characters cut" in result.content and reply.content == "Done."
