import asyncio
import json
import threading
from functools import partial
from typing import Literal

import pytest
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.tools import tool as langchain_tool

from context_agent import (
    ArgumentError,
    Message,
    ModelError,
    ScriptedModel,
    Tool,
    ToolCall,
    read_skill,
    search_memory,
)
from tests.helpers import StreamingChat, ToolChat, said, stored


def double(n: int) -> int:
    """Double a number."""
    return 2 * n


async def _async_double(n: int) -> int:
    """Double a number."""
    return 2 * n


async def _async_dict(arguments):
    return 2 * arguments["n"]


_async_double.__name__ = "double"
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
TOOLS = {
    "function": double,
    "async function": _async_double,
    "LangChain": langchain_tool(double),
    "async LangChain": langchain_tool(_async_double),
    "Tool": Tool("double", "Double a number.", lambda arguments: 2 * arguments["n"], SCHEMA),
    "async Tool": Tool("double", "Double a number.", _async_dict, SCHEMA),
}


def result_of(make_agent, root, tools, call):
    assert make_agent(ScriptedModel([call, "Done."]), tools).chat("Go") == "Done."
    return stored(root)[-2]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_every_kind_of_tool_makes_a_native_round_trip(make_agent, root, tool, is_async):
    call = AIMessage("", tool_calls=[{"name": "double", "args": {"n": 21}, "id": None}])
    agent = make_agent(model := ToolChat(script=[call, "It is 42."]), [tool])
    assert (asyncio.run(agent.achat("Twice 21?")) if is_async else agent.chat("Twice 21?")) == (
        "It is 42."
    )
    asked, result = model.seen[1][-2:]
    assert (result.content, result.tool_call_id) == ("42", asked.tool_calls[0]["id"])
    assert model.bound[0][0]["function"]["parameters"]["required"] == ["n"]
    assert stored(root)[1].tool_calls[0].arguments == {"n": 21}


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_bad_arguments_go_back_to_the_model(make_agent, root, tool):
    result = result_of(make_agent, root, [tool], ToolCall("double", {"n": "many"}))
    assert result.status == "error"
    assert "integer" in result.content


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "double", "arguments": {"n": 21}}</tool_call>',
        '```xml\n<tool_call>\n{"name": "double", "arguments": "{\\"n\\": 21}"}\n</tool_call>\n```',
        '<think>Use it.</think><tool_call>{"name": "double", "arguments": {"n": 21}}',
    ],
)
def test_a_model_without_tool_calling_uses_plain_text(make_agent, text):
    prompts = []

    def model(prompt):
        prompts.append(prompt)
        return text if len(prompts) == 1 else "It is 42."

    assert "".join(make_agent(model, [double]).stream("Twice 21?")) == "It is 42."
    assert "Double a number." in prompts[0]
    assert prompts[1].endswith('<tool_result name="double">\n42\n</tool_result>')


def test_arguments_that_were_cut_off_are_not_repaired_and_run(make_agent, root):
    deleted = []
    cut = {"name": "delete", "args": '{"path": "/a/b', "id": "1", "index": 0}
    script = [[AIMessageChunk("", tool_call_chunks=[cut])], [AIMessageChunk("Sorry.")]]
    agent = make_agent(
        StreamingChat(script=script),
        [Tool("delete", "Delete.", deleted.append)],
        enable_structured_notes=False,
    )
    assert "".join(agent.stream("Delete /a/b/c?")) == "Sorry."
    assert deleted == []
    assert "not a valid JSON object" in said(root)[2][1]


def test_an_unknown_tool_and_an_exception_go_back_to_the_model(make_agent, root):
    def fail() -> None:
        raise TimeoutError("the warehouse is closed")

    unknown = result_of(make_agent, root, [fail], ToolCall("nope"))
    assert unknown.content == "Error: unknown tool 'nope'. The tools are: fail"
    failed = result_of(make_agent, root, [fail], ToolCall("fail"))
    assert failed.content == "Error: TimeoutError: the warehouse is closed"


def test_a_functions_signature_is_honoured(make_agent, root):
    def order(shop, item: str, /, json: bool = False, *, size: Literal["S", "L"] = "S", **more):
        return [shop, item, json, size, more]

    call = ToolCall("order", {"item": "tea", "size": "L", "milk": 1})
    result = result_of(make_agent, root, [partial(order, "corner")], call)
    assert json.loads(result.content) == ["corner", "tea", False, "L", {"milk": 1}]


@pytest.mark.parametrize("tools", [[double, double], [lambda: 1]])
def test_tools_need_names_of_their_own(make_agent, tools):
    with pytest.raises(ArgumentError, match="name"):
        make_agent(tools=tools)


def test_max_tool_iterations_stops_a_turn_and_says_so(make_agent, root):
    runs = []
    tools = [Tool("again", "Once more.", runs.append)]
    reply = make_agent(ScriptedModel(ToolCall("again")), tools, max_tool_iterations=3).chat("Loop")
    assert reply == "[Stopped: this turn reached max_tool_iterations (3).]"
    assert (len(runs), said(root)[-1][1]) == (3, reply)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("stuck", ["tool", "model"])
def test_max_turn_seconds_stops_whatever_hangs(make_agent, root, stuck, is_async):
    release = threading.Event()
    hang = lambda _: release.wait(30) and "late"  # noqa: E731
    model = ScriptedModel(ToolCall("hang") if stuck == "tool" else hang)
    agent = make_agent(model, [Tool("hang", "Hang.", hang)], max_turn_seconds=0.5)
    reply = asyncio.run(agent.achat("I am off.")) if is_async else agent.chat("I am off.")
    assert model.note_prompts == []
    release.set()
    assert reply == "[Stopped: this turn reached max_turn_seconds (0.5).]"
    messages = stored(root)
    assert sum(len(m.tool_calls) for m in messages) == sum(m.role == "tool" for m in messages)


@pytest.mark.parametrize(
    "calls", [[{"rows": list(range(4000))}], [{"to": f"reader {n}"} for n in range(60)]]
)
def test_a_round_too_large_for_the_prompt_is_still_reported_to_the_model(make_agent, calls):
    def model(prompt):
        request = Message.assistant("", [ToolCall("send", arguments) for arguments in calls])
        return "All sent." if "posted" in prompt else request

    sent = []
    tools = [Tool("send", "Send.", lambda arguments: sent.append(arguments) or "posted")]
    assert (
        make_agent(ScriptedModel(model), tools, max_context_tokens=1000).chat("Go") == "All sent."
    )
    assert sent == calls


def test_a_turn_with_no_room_for_any_result_stops_rather_than_call_again(make_agent):
    sent = []
    config = {"max_context_tokens": 1000, "token_counter": len, "system_prompt": ""}
    agent = make_agent(
        ScriptedModel(ToolCall("send")), [Tool("send", "Send.", sent.append)], **config
    )
    assert agent.chat("x" * 800 + "?") == "[Stopped: this turn reached max_context_tokens (1000).]"
    assert len(sent) == 1


@pytest.mark.parametrize("error", [SystemExit(2), asyncio.CancelledError()])
def test_a_tool_that_exits_or_cancels_itself_has_only_failed(make_agent, root, error):
    async def leave() -> None:
        raise error

    result = result_of(make_agent, root, [leave], ToolCall("leave"))
    assert (result.status, type(error).__name__ in result.content) == ("error", True)


def test_a_clear_in_mid_turn_stays_cleared(make_agent, root):
    def clear_then_answer(prompt):
        agent.clear_session_memory()
        return "Found it."

    model = ScriptedModel([ToolCall("pin"), clear_then_answer])
    agent = make_agent(model, [Tool("pin", "Look the PIN up.", lambda _: "4471")])
    agent.chat("My PIN?")
    assert said(root) == [("user", "My PIN?"), ("assistant", "Found it.")]
    assert agent.memory.search("4471") == []


def test_a_reply_may_mention_the_protocol(make_agent):
    text = 'Qwen writes a <tool_call> tag, as in `<tool_call>{"name": "double"}`.'
    agent = make_agent(lambda _: iter(text), [double])
    assert "".join(agent.stream("How?")) == agent.chat("How?") == text


def test_a_result_is_stored_whole_and_sent_compressed(make_agent, root):
    output = "start " + "x" * 20_000 + " end"
    model = ScriptedModel([ToolCall("dump"), "Long."])
    make_agent(model, [Tool("dump", "Dump.", lambda _: output)]).chat("Dump it")
    assert said(root)[2] == ("tool", output)
    assert len(model.prompts[1]) < 10_000
    assert all(part in model.prompts[1] for part in ("start x", "characters cut", "x end"))


def test_results_survive_a_failed_turn_and_a_retry_goes_on_from_them(make_agent, root):
    charges = []
    model = ScriptedModel([ToolCall("charge"), OSError("down"), "Charged once."])
    agent = make_agent(model, [Tool("charge", "Charge.", lambda _: charges.append(1) or "paid")])
    with pytest.raises(ModelError):
        agent.chat("Pay")
    assert said(root)[-1] == ("tool", "paid")
    agent.chat("Pay")
    assert model.prompts[-1].endswith("paid\n</tool_result>")
    assert [role for role, _ in said(root)] == ["user", "assistant", "tool", "assistant"]
    assert charges == [1]


def test_results_survive_an_abandoned_stream(make_agent, root):
    first = Message.assistant("Looking.", [ToolCall("double", {"n": 2})])
    pieces = make_agent(ScriptedModel([first, "It is four."]), [double]).stream("Twice 2?")
    assert [next(pieces), next(pieces)] == ["Looking.", "\n\nIt"]
    pieces.close()
    assert [text for _, text in said(root)] == ["Twice 2?", "Looking.", "4", "It"]


def test_tools_are_bound_once_and_again_when_they_change(make_agent):
    agent = make_agent(model := ToolChat(script=["Hello."]), tools := [double])
    agent.chat("Hi")
    agent.chat("Hi")
    assert len(model.bound) == 1
    agent.tools = [*tools, search_memory]
    agent.chat("Hi")
    assert ([len(bound) for bound in model.bound], tools) == ([1, 2], [double])


def test_the_model_can_search_memory_within_its_scope(make_agent, root):
    make_agent(session_id="other").chat("The gate code is 4471.")
    call = ToolCall("search_memory", {"query": "gate code"})
    assert "4471" in result_of(make_agent, root, [search_memory], call).content
    model = ScriptedModel([call, "No."])
    make_agent(model, [search_memory], session_id="alone", recall_scope="session").chat("Go")
    assert "4471" not in model.prompts[1]


def test_the_model_can_read_a_skills_files_and_nothing_else(make_agent, root):
    (root / "skills/baking").mkdir(parents=True)
    (root / "skills/baking/SKILL.md").write_text(
        "---\nname: baking\ndescription: Bake.\n---\nKnead."
    )
    (root / "skills/baking/oven.md").write_text("a" * 6000 + "220 degrees")

    def read(**arguments):
        call = ToolCall("read_skill", {"name": "baking"} | arguments)
        return result_of(make_agent, root, [read_skill], call)

    assert read().content.endswith("Knead.\n[Other files: oven.md]")
    assert "offset=6000" in read(path="oven.md").content
    assert read(path="oven.md", offset=6000).content.startswith("220 degrees")
    assert read(path="../../NOTES.md").status == "error"
