"""A caller's own messages are read in each SDK's shape, or refused with their place and cause."""

import subprocess
import sys

import pytest
from anthropic import types as anthropic
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)
from openai.types import chat, responses
from pydantic import BaseModel

from context_agent import ArgumentError, Message, ToolCall
from context_agent.models.message_reader import read_reply, read_request

CALL = ToolCall("weigh", {"hive": 2}, "c1")
TURN = [Message.assistant("", [CALL]), Message.tool_result(CALL, "41"), Message.assistant("41 kg.")]
FUNCTION = {"name": "weigh", "arguments": '{"hive": 2}'}
ASKS = {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": FUNCTION}]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "41"}
USE = anthropic.ToolUseBlock(type="tool_use", id="c1", name="weigh", input={"hive": 2})
THINKING = anthropic.ThinkingBlock(type="thinking", thinking="Hm.", signature="s")
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


def text(words):
    return {"type": "text", "text": words}


def claude(*blocks):
    usage = {"input_tokens": 1, "output_tokens": 1}
    fields = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    return anthropic.Message(content=list(blocks), **fields)


def output(block):
    fields = {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed"}
    return responses.ResponseOutputMessage(content=[block], **fields)


TURNS = {
    "ours": TURN,
    "chat completions": [
        chat.ChatCompletionMessage(**ASKS),
        RESULT,
        chat.ChatCompletionMessage(role="assistant", content="<think>Hm.</think>41 kg."),
    ],
    "responses": [
        responses.ResponseReasoningItem(
            id="r", type="reasoning", summary=[{"type": "summary_text", "text": "Hm."}]
        ),
        responses.ResponseFunctionToolCall(type="function_call", id="f", call_id="c1", **FUNCTION),
        {"type": "function_call_output", "call_id": "c1", "output": "41"},
        output({"type": "output_text", "text": "41 kg.", "annotations": []}),
    ],
    "anthropic": [
        {"role": "assistant", "content": [THINKING, USE]},
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "c1", "content": [text("41")]}],
        },
        claude(THINKING, text("41 "), text("kg.")),
    ],
    "langchain": [
        AIMessage(
            [THINKING.model_dump(), USE.model_dump()],
            tool_calls=[{"id": "c1", "name": "weigh", "args": {"hive": 2}}],
        ),
        ToolMessage("41", tool_call_id="c1"),
        AIMessage("41 kg.", id="run-1"),
    ],
    "mixed": (TURN[0], RESULT, AIMessage("41 kg.")),
}


@pytest.mark.parametrize("shape", TURNS)
def test_a_turn_reads_the_same_in_every_shape(shape):
    read = read_reply(TURNS[shape])
    assert read == TURN
    assert {(message.id, message.timestamp) for message in read} == {(None, None)}


class Weight(BaseModel):
    kg: int


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("<think>Hm.</think>Yes.", "Yes."),
        ("", ""),
        (claude(THINKING), ""),
        (chat.ChatCompletionMessage(role="assistant"), ""),
        (chat.ChatCompletionMessage(role="assistant", refusal="No."), "No."),
        ({"role": "assistant", "refusal": "No."}, "No."),
        (output({"type": "refusal", "refusal": "No."}), "No."),
        (AIMessage("", additional_kwargs={"refusal": "No."}), "No."),
        (AIMessage([{"type": "refusal", "refusal": "No."}]), "No."),
        ({"role": "assistant", "content": None, "audio": {"transcript": "Hi."}}, "Hi."),
        ({"role": "assistant", "content": [text("See"), IMAGE]}, "See\n\n[image]"),
        (
            chat.ParsedChatCompletionMessage[Weight](
                role="assistant", content='{"kg": 41}', parsed=Weight(kg=41)
            ),
            '{"kg": 41}',
        ),
    ],
)
def test_one_reply_keeps_its_words(reply, said):
    status = "refused" if said == "No." else None
    assert read_reply(reply) == [Message("assistant", said, status=status)]


def test_a_tool_that_the_provider_ran_is_a_call_and_a_result():
    action = {"type": "search", "query": "bees"}
    search = responses.ResponseFunctionWebSearch(
        id="w", type="web_search_call", status="completed", action=action
    )
    call, result = read_reply([search])
    assert call.tool_calls[0].arguments["action"]["query"] == "bees"
    assert (result.name, result.tool_call_id) == ("web_search", "w")


def test_so_is_one_in_a_langchain_message_that_a_stream_added_up_to():
    call = {"type": "server_tool_call", "id": "w", "name": "web_search", "args": {"q": "bees"}}
    result = {"type": "server_tool_result", "tool_call_id": "w", "output": "Swarms in May"}
    read = read_reply(AIMessageChunk([call, result, text("In "), text("May.")]))
    assert [each.content for each in read] == ["", "Swarms in May", "In May."]


def test_a_user_message_in_a_reply_is_returned():
    assert read_reply([HumanMessage("Hi"), *TURN]) == [Message.user("Hi"), *TURN]


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        ([ASKS, RESULT, {"content": "x"}], r"reply\[2\]: it has no `role`"),
        ([TURN[2], ASKS | {"tool_calls": [{"id": "c"}]}], r"reply\[1\]: a tool call has no name"),
        ([SystemMessage("Be brief.")], r"reply\[0\]: a system message"),
        ({"role": "developer", "content": "x"}, "reply: a system message"),
        ({"role": "robot", "content": "x"}, "'robot'"),
        ({"role": "assistant"}, "no `content`"),
        ([RESULT], r"reply\[0\]: the tool result 'c1' answers no call"),
        ([ASKS, RESULT, RESULT], r"reply\[2\].*answers no call"),
        ([THINKING, USE], r"reply\[0\]: it has no `role`"),
        ([], "empty list"),
        (None, "None is no message"),
        (7, "7 is no message"),
        (b"x", "is no message"),
        (["x"], r"reply\[0\]: 'x' is no message"),
        (iter(["x"]), "a stream"),
        ([AIMessageChunk("Ye"), AIMessageChunk("s")], "a stream"),
        (
            chat.ChatCompletion(id="i", choices=[], created=1, model="m", object="chat.completion"),
            r"choices\[0\].message",
        ),
        ({"role": "assistant", "content": [{"lines": "x"}]}, "neither text nor a content block"),
        ({"role": "assistant", "content": [{"type": "text"}]}, "neither text nor a content block"),
        ({"role": "assistant", "content": 7}, "7 is neither text"),
        (Message.assistant("", [ToolCall("f", {"x": {1}})]), "not JSON-serialisable"),
        ([ASKS, RESULT | {"content": b"x"}], r"reply\[1\].*not JSON-serialisable"),
    ],
)
def test_a_reply_of_the_wrong_shape_is_refused(reply, named):
    with pytest.raises(ArgumentError, match=named):
        read_reply(reply)


@pytest.mark.parametrize(
    "message",
    ["Hi", [text("Hi")], Message.user("Hi"), HumanMessage("Hi"), {"role": "user", "content": "Hi"}],
)
def test_a_request_reads_the_same_in_every_shape(message):
    assert read_request(message) == Message.user("Hi")


def test_an_image_may_come_with_an_empty_text():
    gif = {"type": "image", "base64": "R0lGODlhAQABAAAAACw=", "mime_type": "image/gif"}
    request = read_request([text(""), gif])
    assert (request.content, len(request.attachments)) == ("", 1)


def test_an_image_in_a_request_becomes_a_word():
    assert read_request([text("Whose?"), IMAGE]).content == "Whose?\n\n[image]"


@pytest.mark.parametrize(
    ("message", "named"),
    [
        (" ", "message is empty"),
        ([], "message is empty"),
        (None, "None is no message"),
        (AIMessage("Hi"), "'assistant'"),
        (RESULT, "'tool'"),
        ([{"role": "user", "content": "Hi"}], "list of messages"),
    ],
)
def test_a_request_of_the_wrong_shape_is_refused(message, named):
    with pytest.raises(ArgumentError, match=named):
        read_request(message)


def test_reading_imports_no_sdk():
    program = (
        "import sys; from context_agent.models.message_reader import read_reply;"
        "read_reply({'role': 'assistant', 'content': 'Hi'});"
        "assert not {'langchain_core', 'openai', 'anthropic'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    "item",
    [
        {"type": "mcp_list_tools", "id": "mcpl_1", "server_label": "ferries", "tools": []},
        {"type": "compaction", "id": "cmp_1", "encrypted_content": "gAAAA"},
        {"type": "mcp_approval_response", "approval_request_id": "mcpr_1", "approve": True},
    ],
    ids=lambda item: item["type"],
)
def test_items_that_say_nothing_are_passed_over(item):
    assert read_reply([item, {"role": "assistant", "content": "Yes."}]) == [
        Message.assistant("Yes.")
    ]
    assert read_reply(AIMessage([item, text("Yes.")])) == [Message.assistant("Yes.")]


@pytest.mark.parametrize(
    "block",
    [
        {"type": "container_upload", "file_id": "file_1"},
        {"type": "fallback", "from": {"model": "a"}, "to": {"model": "b"}},
        {"type": "compaction", "content": "The user has asked about hives."},
        {"type": "oracle_call", "id": "o1"},
        {"type": "reasoning_text", "text": "Hm."},
        {"type": "poem", "content": [text("Not invented yet.")]},
    ],
    ids=lambda block: block["type"],
)
def test_a_block_of_an_unknown_type_is_neither_refused_nor_taken_for_words(block):
    for reply in (
        {"role": "assistant", "content": [block, text("Yes.")]},
        AIMessage([block, "Yes."]),
    ):
        assert read_reply(reply)[0].content.replace("[file]", "").strip() == "Yes."
    assert read_request([block, text("This?")]).content == f"[{block['type']}]\n\nThis?"


@pytest.mark.parametrize(
    ("metadata", "status"),
    [
        ({"finish_reason": "NO_IMAGE"}, "truncated"),
        ({"finish_reason": "insufficient_system_resource"}, "truncated"),
        ({"stop_reason": "compaction", "normalized_finish_reason": "other"}, "truncated"),
        ({"done_reason": "unload"}, "truncated"),
        ({"finish_reason": "stop", "stop_reason": "</answer>"}, None),
        ({"finish_reason": "eos", "normalized_finish_reason": "other"}, None),
        ({"finish_reason": "tool_callstool_calls"}, None),
        ({"finish_reason": "FinishReason.STOP"}, None),
        ({"finish_reason": None}, None),
    ],
    ids=str,
)
def test_only_a_known_good_reason_ends_a_whole_answer(metadata, status):
    assert read_reply(AIMessage("First,", response_metadata=metadata))[0].status == status
