"""A caller's messages without what a client wrapped around them, and without private text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from context_agent.messages import Message
from context_agent.store.formats.json_records import map_strings
from context_agent.text.wrappers import PrivateText, without_tagged_blocks, without_wrappers

_NO_WORDS = "[from the client]"


def as_stored(messages: Sequence[Message]) -> list[Message]:
    def unwrapped(message: Message) -> Message:
        if message.role != "user" or not message.content:
            return message
        return replace(message, content=without_wrappers(message.content) or _NO_WORDS)

    return without_private(map(unwrapped, messages))


def without_private(exchange: Iterable[Message]) -> list[Message]:
    private, kept = PrivateText(), []
    for message in exchange:
        text = private.removed_from(message.content)
        calls = tuple(
            replace(call, arguments=map_strings(call.arguments, private.removed_from))
            for call in message.tool_calls
        )
        kept.append(replace(message, content=text, tool_calls=calls))
    return kept


def as_searched(request: Message) -> Message:
    """Private words may find things, as a search stores nothing."""
    return replace(request, content=without_tagged_blocks(without_wrappers(request.content)))
