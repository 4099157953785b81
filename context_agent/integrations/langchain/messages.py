"""Reading a graph's messages, and adding text to copies of them."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from context_agent.messages import Message, ToolCall
from context_agent.models.plain_text import read_arguments
from context_agent.models.replies import split_thoughts

M = TypeVar("M", bound=BaseMessage)

_MEDIA = ("image", "audio", "video", "file", "text-plain")


def conversation_in(messages: Sequence[BaseMessage]) -> list[Message]:
    """What was said, without the agent's instructions and what other middleware has made up."""
    said = ((each, _read(each)) for each in messages if not is_made_up(each))
    return [replace(message, id=_id(each, message)) for each, message in said if message]


def is_made_up(message: BaseMessage) -> bool:
    """Whether middleware wrote it in the user's name, as LangChain's summariser does."""
    return isinstance(message, HumanMessage) and "lc_source" in message.additional_kwargs


def with_text(message: M, *, before: str = "", after: str = "") -> M:
    """A copy with more text. Content blocks stay as they are, with their images and cache marks."""
    if isinstance(message.content, str):
        text = "\n\n".join(filter(None, [before, message.content, after]))
        return message.model_copy(update={"content": text})
    first, last = ([{"type": "text", "text": text}] if text else [] for text in (before, after))
    return message.model_copy(update={"content": [*first, *message.content, *last]})


def _read(message: BaseMessage) -> Message | None:
    if isinstance(message, HumanMessage):
        return Message.user(_text(message), name=message.name)
    if isinstance(message, ToolMessage):
        status = "error" if message.status == "error" else None
        call = message.tool_call_id
        return Message("tool", _text(message), tool_call_id=call, name=message.name, status=status)
    if isinstance(message, AIMessage):
        calls = [
            ToolCall(call["name"] or "unknown", read_arguments(call["args"]), call["id"] or "")
            for each in (message.tool_calls, message.invalid_tool_calls)
            for call in each
        ]
        return Message.assistant(split_thoughts(_text(message))[0], calls)
    return None


def _text(message: BaseMessage) -> str:
    if isinstance(message.content, str):
        return str(message.content)
    pieces = [
        block["text"] if block["type"] == "text" else f"[{block['type']}]"
        for block in message.content_blocks
        if block["type"] in ("text", *_MEDIA)
    ]
    # Providers cut a reply into blocks in mid-sentence, at each citation.
    return ("" if isinstance(message, AIMessage) else "\n").join(pieces)


def _id(original: BaseMessage, message: Message) -> str:
    """The words count too, since some callers number their messages afresh in each request."""
    said = f"{original.id}\0{message.role}\0{message.content}"
    return hashlib.sha256(said.encode(errors="surrogatepass")).hexdigest()[:10]
