"""The request and the reply that a caller's own loop hands over, in whichever SDK's shape.

An import skips what it cannot read. Here the caller can fix it, so it is refused by name.
"""

import json
from collections.abc import AsyncIterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

from context_agent import limits
from context_agent.errors import ArgumentError
from context_agent.messages import REFUSED, Message, ToolCall
from context_agent.models.foreign_messages import MessageReader, is_step
from context_agent.models.images import as_block, check_limits, is_image_block, split_images
from context_agent.models.json_fields import Record, get, label
from context_agent.models.message_times import own_time
from context_agent.models.plain_text import readable_call
from context_agent.models.replies import split_thoughts, words_in
from context_agent.models.resolve import is_langchain
from context_agent.text.tokens import cut_middle

_STREAM = "a stream, or a piece of one: pass the text or the message that it adds up to"
_WRAPPERS = {
    "chat.completion": "a whole completion: pass its `choices[0].message`",
    "chat.completion.chunk": _STREAM,
    "response": "a whole response: pass its `output`",
}
_TEXTS = ("text", "input_text", "output_text")
_SAID = ("content", "refusal", "tool_calls")


def read_request(message: object) -> Message:
    """The user's message, from text, a list of content blocks or one message."""
    if isinstance(message, str | list | tuple):
        message = {"role": "user", "content": message}
    with _errors_at("message"):
        blocks, time = _blocks_of(message), own_time(message)
    rest, images = split_images(blocks)
    if images:
        message = _with_content(message, rest or "")
    read = _read(message, "message", MessageReader([]))
    for each in read:
        if each.role != "user" or each.tool_calls:
            found = "a tool call" if each.tool_calls else f"the role {each.role!r}"
            raise ArgumentError(f"message must be the user's own words, but has {found}")
    if not read or not (read[0].content.strip() or read[0].attachments or images):
        raise ArgumentError("message is empty")
    request = replace(read[0], attachments=read[0].attachments + images, timestamp=time)
    check_limits(request.attachments, "message")
    return request


def own_blocks(message: object, request: Message) -> list[Record]:
    """The content of the `message` that was read as `request`, as the caller's own blocks."""
    if isinstance(message, Message):
        return [as_block(image) for image in request.attachments]
    holder = {"content": message} if isinstance(message, list | tuple) else message
    return [{"type": "text", "text": b} if isinstance(b, str) else b for b in _blocks_of(holder)]


def is_text_block(block: Record) -> bool:
    return block.get("type") in _TEXTS


def read_reply(reply: object) -> list[Message]:
    """The messages of a reply, from text, one message, or a turn's messages in a list."""
    if isinstance(reply, str):
        reply = Message.assistant(reply)
    places = {"reply": reply}
    if isinstance(reply, list | tuple):
        places = {f"reply[{n}]": each for n, each in enumerate(reply)}
    if not places:
        raise ArgumentError("reply is an empty list")
    for pair in pairwise(places.values()):
        if all(is_langchain(each, "messages.ai", "AIMessageChunk") for each in pair):
            raise ArgumentError(f"reply is {_STREAM}")
    reader = MessageReader([])
    unanswered: list[ToolCall] = []
    messages = []
    for place, value in places.items():
        for message in _read(value, place, reader):
            with _errors_at(place):
                messages.append(replace(_checked(message, unanswered), timestamp=own_time(value)))
    return messages or [Message.assistant()]  # the model did nothing but think


def _blocks_of(message: Any) -> list[Any]:
    is_mapping = isinstance(message, Mapping)
    content = message.get("content") if is_mapping else getattr(message, "content", None)
    return list(_as_json(content)) if isinstance(content, list | tuple) else []


def _with_content(message: Any, content: object) -> Any:
    if is_langchain(message, "messages.base", "BaseMessage"):
        return message.model_copy(update={"content": content})
    return _as_json(message) | {"content": content}


@contextmanager
def _errors_at(place: str) -> Iterator[None]:
    try:
        yield
    except ArgumentError as error:
        raise ArgumentError(f"{place}: {error}") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise ArgumentError(f"{place} holds what is not JSON-serialisable: {error}") from error


def _checked(message: Message, unanswered: list[ToolCall]) -> Message:
    """The message as it is stored. Its calls join `unanswered`, and a result takes its own out."""
    if message.role == "system":
        raise ArgumentError("a system message is no part of a reply")
    if message.role == "tool":
        calls = [call for call in unanswered if call.id == message.tool_call_id]
        if not calls:
            raise ArgumentError(f"the tool result {message.tool_call_id!r} answers no call")
        unanswered.remove(calls[0])
        # The caller's model has had the output whatever its size, so the turn must not be lost.
        output = cut_middle(message.content, limits.MESSAGE_CHARS)
        return replace(message, content=output, name=calls[0].name)
    for call in message.tool_calls:
        if message.role == "user":
            raise ArgumentError("a user message cannot hold a tool call")
        if not isinstance(call, ToolCall) or not call.name:
            raise ArgumentError("a tool call has no name")
        json.dumps(readable_call(call).arguments)
        unanswered.append(call)
    if message.role == "user":
        return message
    text = split_thoughts(message.content)[0]
    return replace(message, content=text, tool_calls=tuple(map(readable_call, message.tool_calls)))


def _read(value: object, place: str, reader: MessageReader) -> list[Message]:
    if isinstance(value, Message):
        return [value]
    with _errors_at(place):
        if is_langchain(value, "messages.base", "BaseMessage"):
            return _read_langchain(value, reader)
        record = _as_json(value)
    if isinstance(value, Iterator | AsyncIterable):
        raise ArgumentError(f"{place} is {_STREAM}")
    if not isinstance(record, dict):
        found = "None" if value is None else type(value).__name__
        wanted = "a message" if place.endswith("]") else "text, a message or a list"
        raise ArgumentError(f"{place} must be {wanted}, not {found}")
    if wrapper := _WRAPPERS.get(label(record, "object")):
        raise ArgumentError(f"{place} is {wrapper}")
    if _is_bookkeeping(record):
        return []
    if record.get("role") is None and not (record := _item_as_message(record)):
        raise ArgumentError(f"{place} has no role")
    with _errors_at(place):
        return _read_record(record, reader)


def _as_json(value: Any) -> Any:
    """With the SDKs' pydantic objects as dicts, at any depth."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", warnings=False)  # parsed messages make pydantic warn
    if isinstance(value, Mapping):
        return {key: _as_json(each) for key, each in value.items()}
    return [_as_json(each) for each in value] if isinstance(value, list | tuple) else value


def _is_bookkeeping(item: Record) -> bool:
    """Whether it is an item of the Responses API that holds neither words nor a tool's work.

    The API keeps gaining kinds, such as `mcp_list_tools` and `compaction`, so the shape decides.
    """
    kind = label(item, "type")
    is_work = kind.endswith(("_call", "_call_output")) or is_step(item)
    is_said = kind in ("message", *_TEXTS) or any(key in item for key in _SAID)
    return bool(kind) and not is_work and not is_said and not is_image_block(item)


def _item_as_message(item: Record) -> Record | None:
    """An item of the Responses API that has no role, as a message with content blocks."""
    kind, key = label(item, "type"), label(item, "call_id", "id")
    if kind in ("reasoning", "function_call"):
        blocks = [item]
    elif kind.endswith("_call_output"):
        blocks = [item | {"type": "tool_result"}]
    elif kind.endswith("_call"):
        inputs = {name: item[name] for name in ("action", "queries", "code") if item.get(name)}
        name = label(item, "name") or kind.removesuffix("_call")
        blocks = [{"args": inputs} | item | {"type": "tool_call", "name": name}]
        if not item.get("call_id"):  # the provider ran the tool, and the item holds the result too
            outputs = (item.get(name) for name in ("output", "outputs", "results", "error"))
            output = "[image]" if "image" in kind else next(filter(None, outputs), "")
            blocks.append({"type": "tool_result", "call_id": key, "output": output})
    else:
        return None
    return {"role": "assistant", "content": blocks}


def _read_record(record: Record, reader: MessageReader) -> list[Message]:
    if record["role"] in ("tool", "function"):
        return reader.read(record)
    spoken = get(record, "audio", dict).get("transcript")
    beside = [text for text in (record.get("refusal"), spoken) if text]
    if "content" in record or beside:
        content = record.get("content")
        blocks = [*(content if isinstance(content, list) else [content or ""]), *beside]
        kinds = [block.get("type") for block in blocks if isinstance(block, dict)]
        if record.get("refusal") or "refusal" in kinds:  # OpenAI gives no stop reason for it
            record = record | {"status": REFUSED}
        record = record | {"content": _checked_blocks(blocks, record["role"]) or ""}
    return reader.read(record)


def _checked_blocks(blocks: list[Any], role: str) -> list[Any]:
    """The blocks with text as strings. Providers keep adding types, so none is refused."""
    kept: list[Any] = []
    follows_text = False
    for block in blocks:
        if isinstance(block, str):
            kept.append(block)
            follows_text = False
            continue
        if not isinstance(block, dict):
            raise ArgumentError(f"content must be text or blocks, not {type(block).__name__}")
        if "role" in block:
            raise ArgumentError("this is a list of messages, where one message's content is needed")
        is_text, kind = is_text_block(block), label(block, "type")
        if is_text and not isinstance(block.get("text"), str):
            raise ArgumentError("a text block has no `text`")
        if is_text and follows_text and role == "assistant":
            kept[-1] += block["text"]  # providers cut a reply in mid-sentence, at each citation
        elif is_text:
            kept.append(block["text"])
        elif not kind:
            raise ArgumentError("a content block has no `type`")
        elif is_step(block) or kind == "refusal":
            kept.append(block)
        else:  # what it holds may be a document's words, or the provider's, and so is left out
            kept.append(words_in({"type": kind}) or (f"[{kind}]" if role == "user" else ""))
        follows_text = is_text
    return [block for block in kept if block]


def _read_langchain(original: Any, reader: MessageReader) -> list[Message]:
    from context_agent.models.langchain.messages import from_langchain

    if not (message := from_langchain(original)):
        role = getattr(original, "role", original.type)
        return _read_record({"role": role, "content": original.content}, reader)
    # What `from_langchain` leaves out: tools that the provider ran, and blocks of its own.
    steps, others = [], [original.additional_kwargs.get("refusal") or ""]
    for block in original.content_blocks:
        if block["type"] == "server_tool_call":
            steps.append(block | {"type": "tool_call"})
        elif block["type"] == "server_tool_result":
            steps.append(block)
        elif block["type"] == "non_standard":
            others.append(block["value"])
        elif block["type"] == "refusal":
            others.append(block)
    if message.role == "tool":
        return [replace(message, content=words_in([message.content, *others]))]
    words = reader.read({"role": message.role, "content": _checked_blocks(others, message.role)})
    if any(each.role == "tool" for each in words):
        raise ArgumentError("a tool result must be a ToolMessage, and not a content block")
    text = words_in([message.content, *(each.content for each in words)])
    return [*reader.read({"role": "assistant", "content": steps}), replace(message, content=text)]
