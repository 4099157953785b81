"""Our messages as LangChain's, and back."""

from dataclasses import replace
from typing import Any

from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    message_chunk_to_message,
)
from langchain_core.messages.ai import add_ai_message_chunks

from context_agent.messages import Message, ToolCall, new_id
from context_agent.models.model import Reply, Usage
from context_agent.models.plain_text import read_arguments
from context_agent.models.replies import split_thoughts, text_of
from context_agent.models.stops import REFUSAL, EarlyStop, early_stop

_MEDIA = ("image", "audio", "video", "file", "text-plain")


def to_langchain(message: Message) -> BaseMessage:
    match message.role:
        case "system":
            return SystemMessage(message.content)
        case "user":
            return HumanMessage(_with_images(message) if message.attachments else message.content)
        case "tool":
            return ToolMessage(
                message.content,
                tool_call_id=message.tool_call_id,
                name=message.name,
                status="error" if message.status == "error" else "success",
            )
    calls = [
        {"id": c.id, "name": c.name, "args": c.arguments if isinstance(c.arguments, dict) else {}}
        for c in message.tool_calls
    ]
    built = AIMessage(message.content, tool_calls=calls)
    original = message.original
    return _with_calls_of(built, original) if isinstance(original, AIMessage) else built


def from_langchain(message: BaseMessage) -> Message | None:
    """None unless it is from the user, the assistant or a tool."""
    if isinstance(message, HumanMessage):
        return Message.user(_text(message), name=message.name)
    if isinstance(message, ToolMessage):
        status = "error" if message.status == "error" else None
        call = message.tool_call_id
        return Message("tool", _text(message), tool_call_id=call, name=message.name, status=status)
    if isinstance(message, AIMessage):
        calls = [_call(each, "") for each in (*message.tool_calls, *message.invalid_tool_calls)]
        said = Message.assistant(split_thoughts(_text(message))[0], calls)
        stop = REFUSAL if _refusal(message) else early_stop(message.response_metadata)
        return replace(said, status=stop.status) if stop else said
    return None


def to_reply(outputs: list[Any]) -> Reply:
    """The reply in one output of a Runnable, or in all the chunks of its stream."""
    text = "".join(map(text_of, outputs))
    chunks = [output for output in outputs if isinstance(output, AIMessageChunk)]
    message = add_ai_message_chunks(*chunks) if chunks else outputs[-1] if outputs else None
    if not isinstance(message, AIMessage):
        return Reply(text)
    # Merging chunks repairs arguments that were cut off, so those are read from the raw text.
    parsed = [*message.tool_calls, *message.invalid_tool_calls]
    found = getattr(message, "tool_call_chunks", None) or parsed
    calls = [_call(each, f"call_{new_id()}") for each in found]
    used = message.usage_metadata
    usage = Usage(used["input_tokens"], used["output_tokens"], 1) if used else None
    refusal = _refusal(message)
    stop = REFUSAL if refusal else _stop(chunks or [message])
    original = message_chunk_to_message(message) if calls else None
    return Reply(text or refusal, calls, usage, _thoughts(message), stop, original)


def _with_calls_of(built: AIMessage, original: AIMessage) -> AIMessage:
    """The provider's message, but with our calls, whose names, ids and arguments are valid."""
    given = [*original.tool_calls, *original.invalid_tool_calls]
    ours = built.tool_calls
    if {call["id"] for call in given} == {call["id"] for call in ours}:
        given = [*ours]  # a stream's calls may be in another order
    waiting = list(zip(given, ours, strict=False))

    def renamed(block: str | dict[str, Any]) -> str | dict[str, Any]:
        # Anthropic's and the Responses API's calls are sent as they stand in the content.
        if isinstance(block, str) or "name" not in block:
            return block
        key = "call_id" if "call_id" in block else "id"
        if not (pair := next((each for each in waiting if each[0]["id"] == block.get(key)), None)):
            return block
        waiting.remove(pair)
        return block | {key: pair[1]["id"], "name": pair[1]["name"]}

    content = original.content
    changes = {
        "content": content if isinstance(content, str) else [renamed(each) for each in content],
        "tool_calls": built.tool_calls,
        "invalid_tool_calls": [],
    }
    return original.model_copy(update=changes)


def _with_images(message: Message) -> list[str | dict[str, Any]]:
    blocks: list[str | dict[str, Any]] = [
        {"type": "image", "base64": image.base64, "mime_type": image.media_type}
        for image in message.attachments
    ]
    return [*blocks, {"type": "text", "text": message.content}] if message.content else blocks


def _text(message: BaseMessage) -> str:
    if isinstance(message.content, str):
        return str(message.content)
    pieces = [
        text_of(block) if block["type"] == "text" else f"[{block['type']}]"
        for block in message.content_blocks
        if block["type"] in ("text", *_MEDIA)
    ]
    # Providers cut a reply into blocks in mid-sentence, at each citation.
    return ("" if isinstance(message, AIMessage) else "\n").join(pieces)


def _call(call: Any, default_id: str) -> ToolCall:
    name = call["name"] or "unknown"
    return ToolCall(name, read_arguments(call["args"]), call["id"] or default_id)


def _stop(parts: list[Any]) -> EarlyStop | None:
    """Each chunk is read alone, as merging joins a reason that is sent twice into one word."""
    return next(filter(None, (early_stop(part.response_metadata) for part in parts)), None)


def _refusal(message: AIMessage) -> str:
    """What the model said in refusing, which OpenAI keeps apart from the text."""
    blocks = [block for block in message.content if isinstance(block, dict)]
    found = [fields.get("refusal") for fields in (message.additional_kwargs, *blocks)]
    return next((words for words in found if words and isinstance(words, str)), "")


def _thoughts(message: AIMessage) -> list[str]:
    """LangChain has no standard block for those of a provider that it does not know."""
    blocks: list[Any] = [each.get("value", each) for each in message.content_blocks]
    found = [block.get("reasoning") or block.get("thinking") for block in blocks]
    found.append(message.additional_kwargs.get("reasoning_content"))
    return list(dict.fromkeys(each for each in found if each and isinstance(each, str)))
