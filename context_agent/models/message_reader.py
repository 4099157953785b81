"""The request and the reply that a caller's own loop hands over, in whichever SDK's shape.

An import skips what it cannot read. Here the caller can fix it, so it is refused by name.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any

from context_agent import limits
from context_agent.errors import ArgumentError
from context_agent.messages import Message, ToolCall
from context_agent.models.foreign_messages import MessageReader, is_message, is_step, kind_of
from context_agent.models.images import as_block, check_limits, split_images
from context_agent.models.json_fields import Record
from context_agent.models.message_times import own_time
from context_agent.models.plain_text import readable_call
from context_agent.models.replies import split_thoughts, words_in
from context_agent.models.resolve import is_langchain
from context_agent.text.tokens import cut_middle

_TEXTS = ("text", "input_text", "output_text")
_CLIENT_CALLS = ("tool_call", "custom_tool_call", "invalid_tool_call", "tool_use", "function_call")
_WHAT_TO_PASS = (
    "Pass text or whole messages: what a stream adds up to, a completion's `choices[0].message`, "
    "or a response's `output`"
)


def read_request(message: object) -> Message:
    """The user's message, from text, a list of content blocks or one message."""
    if isinstance(message, str | list | tuple):
        message = {"role": "user", "content": message}
    with _errors_at("message"):
        if isinstance(message, Message):
            read = [message]
        else:
            record, images = split_images(_as_record(message))
            read = [replace(each, attachments=images) for each in _read(record, MessageReader([]))]
    if other := next((each for each in read if each.role != "user" or each.tool_calls), None):
        found = "a tool call" if other.tool_calls else f"the role {other.role!r}"
        raise ArgumentError(f"message must be the user's own words, but has {found}")
    if not read or not (read[0].content.strip() or read[0].attachments):
        raise ArgumentError("message is empty")
    check_limits(read[0].attachments, "message")
    return read[0]


def with_own_blocks(message: Any, whole: str, recalled: str) -> str | list[Record]:
    """The prompt's text for the user's `message`, with its other blocks as the caller gave them."""
    if isinstance(message, Message):
        content = list(map(as_block, message.attachments))
    else:
        given = _as_json(message)
        content = given["content"] if isinstance(given, dict) and "content" in given else given
    parts = content if isinstance(content, list) else []
    blocks = [{"type": "text", "text": each} if isinstance(each, str) else each for each in parts]
    if not (others := [each for each in blocks if each["type"] not in _TEXTS]):
        return whole
    is_responses_api = any(b["type"] in ("input_text", "input_image", "input_file") for b in blocks)
    kind = "input_text" if is_responses_api else "text"
    if len(blocks) > len(others) + 1:  # the texts may be the labels of what stands between them
        return [{"type": kind, "text": recalled}, *blocks]
    return [*others, {"type": kind, "text": whole}]


def read_reply(reply: object) -> list[Message]:
    """The messages of a reply, from text, one message, or a turn's messages in a list."""
    places = {"reply": Message.assistant(reply) if isinstance(reply, str) else reply}
    if isinstance(reply, list | tuple):
        places = {f"reply[{n}]": each for n, each in enumerate(reply)}
    if not places:
        raise ArgumentError("reply is an empty list")
    for pair in pairwise(places.values()):
        if all(is_langchain(each, "messages.ai", "AIMessageChunk") for each in pair):
            raise ArgumentError(f"reply is the pieces of a stream. {_WHAT_TO_PASS}")
    reader = MessageReader([])
    unanswered: list[ToolCall] = []
    messages = []
    for place, value in places.items():
        with _errors_at(place):
            read = [value] if isinstance(value, Message) else _read(_as_record(value), reader)
            messages += [_checked(message, unanswered) for message in read]
    return messages or [Message.assistant()]  # the model did nothing but think


@contextmanager
def _errors_at(place: str) -> Iterator[None]:
    try:
        yield
    except ArgumentError as error:
        raise ArgumentError(f"{place}: {error}") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise ArgumentError(f"{place} holds what is not JSON-serialisable: {error}") from error


def _read(record: Record, reader: MessageReader) -> list[Message]:
    # The Responses API keeps gaining items that say nothing, such as `mcp_list_tools`.
    if (kind := kind_of(record)) and not (is_message(record) or is_step(kind) or words_in(record)):
        return []
    role, content = record.get("role"), record.get("content")
    if role not in (None, "tool", "function") and content is not None:  # a tool may give any data
        blocks = content if isinstance(content, list) else [content]
        record = record | {"content": _plain(blocks, is_users=role in ("user", "human")) or ""}
    return [replace(message, timestamp=own_time(record)) for message in reader.read(record)]


def _as_record(value: object) -> Record:
    is_langchains = is_langchain(value, "messages.base", "BaseMessage")
    record = _langchain_record(value) if is_langchains else _as_json(value)
    if not isinstance(record, dict) or ("role" not in record and "object" in record):
        raise ArgumentError(f"{value!r:.40} is no message. {_WHAT_TO_PASS}")
    return record


def _plain(blocks: list[Any], *, is_users: bool) -> list[Any]:
    plain: list[Any] = []
    for is_text, run in groupby(blocks, lambda block: kind_of(block) in _TEXTS):
        parts = [_plain_block(block, is_users=is_users) for block in run]
        # Providers cut a reply in mid-sentence, at each citation.
        plain += ["".join(parts)] if is_text and not is_users else parts
    return list(filter(None, plain))


def _plain_block(block: Any, *, is_users: bool) -> Any:
    """What another type of block holds may be a document's words, or the provider's."""
    if isinstance(block, dict) and "role" in block:
        raise ArgumentError("this is a list of messages, where one message's content is needed")
    if is_step(kind := kind_of(block)) or kind == "refusal" or isinstance(block, str | None):
        return block
    if kind in _TEXTS and isinstance(block.get("text"), str):
        return block["text"]
    if kind in ("", *_TEXTS):
        raise ArgumentError(f"{block!r:.60} is neither text nor a content block")
    return words_in({"type": kind}) or (f"[{kind}]" if is_users else "")


def _as_json(value: Any) -> Any:
    """With the SDKs' pydantic objects as dicts, at any depth."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", warnings=False)  # parsed messages make pydantic warn
    if isinstance(value, Mapping):
        return {key: _as_json(each) for key, each in value.items()}
    return [_as_json(each) for each in value] if isinstance(value, list | tuple) else value


def _langchain_record(message: Any) -> Record:
    """Its calls are taken from its fields, as only some providers repeat them in its content."""
    fields, extra = dict(message), message.additional_kwargs
    blocks = (b["value"] if b["type"] == "non_standard" else b for b in message.content_blocks)
    calls = [*fields.get("tool_calls", ()), *fields.get("invalid_tool_calls", ())]
    return {
        **message.response_metadata,
        "created_at": None,  # the provider's is not the message's: a cached reply has an old one
        **{key: extra[key] for key in ("refusal", "timestamp", "created_at") if key in extra},
        "role": message.type.removesuffix("MessageChunk").lower(),
        **fields,
        "content": [each for each in blocks if each.get("type") not in _CLIENT_CALLS] or "",
        "tool_calls": [call | {"name": call["name"] or "unknown"} for call in calls],
    }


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
