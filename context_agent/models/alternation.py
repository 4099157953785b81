"""Giving a conversation the shape that every provider accepts, whatever the transcript held.

Gemma's and Mistral's templates want the user to speak first and the roles to alternate, and take no
user message right after a tool's result. The hosted APIs limit what a call's name and id may be.
Adding messages never changes what is made of the earlier exchanges, so a prompt cache stays valid.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from context_agent.messages import Message, ToolCall
from context_agent.patterns import lazy_pattern

NO_REPLY = "(This turn ended without a reply.)"
NO_REQUEST = "(The start of this conversation is not shown.)"
_NO_OUTPUT = "(no output)"
_VALID_ID = lazy_pattern(r"[A-Za-z0-9_-]{1,40}")
_ID_LENGTH = 9  # Mistral takes no other


def alternating(
    messages: Sequence[Message], join: Callable[[Message, Message], Message] | None = None
) -> list[Message]:
    """The messages with neighbours of one role joined, and a stand-in where a turn is missing."""
    shaped: list[Message] = []
    for message in messages:
        before = shaped[-1].role if shaped else None
        if message.role == before != "tool":
            shaped[-1] = (join or _joined)(shaped[-1], message)
            continue
        if message.role == "assistant" and all(each.role == "system" for each in shaped):
            shaped.append(Message.user(NO_REQUEST))
        elif message.role == "user" and before == "tool":
            shaped.append(Message.assistant(NO_REPLY))
        shaped.append(message)
    return shaped


def with_portable_calls(messages: Sequence[Message]) -> list[Message]:
    """The messages with valid tool names, and valid ids that occur once.

    Each result must follow its call. Stored calls of earlier turns may be another provider's, and
    get new ids. A graph's own keep theirs, by which its other middleware finds them.
    """
    asked = max((n for n, each in enumerate(messages) if each.role == "user"), default=0)
    used: set[str] = set()
    waiting: list[tuple[str, ToolCall]] = []
    portable = []
    for n, message in enumerate(messages):
        if message.tool_calls:
            is_current = n > asked
            waiting = []
            for call in message.tool_calls:
                is_own, is_valid = message.original is not None, bool(_VALID_ID.fullmatch(call.id))
                stays = (is_own or is_valid) if is_current else (is_own and is_valid)
                key = call.id if stays else _digest(call.id)
                while key in used:
                    key = _digest(key)
                used.add(key)
                waiting.append((call.id, ToolCall(_valid_name(call.name), call.arguments, key)))
            message = replace(message, tool_calls=tuple(call for _, call in waiting))
        elif found := next((each for each in waiting if each[0] == message.tool_call_id), None):
            waiting.remove(found)
            output = message.content if message.content.strip() else _NO_OUTPUT
            message = replace(message, content=output, tool_call_id=found[1].id, name=found[1].name)
        portable.append(message)
    return portable


def _joined(first: Message, second: Message) -> Message:
    return replace(
        second,
        content="\n\n".join(filter(None, [first.content, second.content])),
        tool_calls=first.tool_calls + second.tool_calls,
        attachments=first.attachments + second.attachments,
    )


def _valid_name(name: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name[:64] or "unknown"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:_ID_LENGTH]
