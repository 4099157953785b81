"""A caller's messages without what a client wrapped around them, and without private text."""

from collections.abc import Sequence
from dataclasses import replace

from context_agent.messages import Message
from context_agent.store.formats.json_records import map_strings
from context_agent.text.wrappers import PrivateText, without_tagged_blocks, without_wrappers

_NO_WORDS = "[from the client]"


def as_stored(messages: Sequence[Message]) -> list[Message]:
    private, kept = PrivateText(), []
    for message in messages:
        text = message.content
        if message.role == "user" and text:
            text = without_wrappers(text) or _NO_WORDS
        text = private.removed_from(text)
        calls = tuple(
            replace(call, arguments=map_strings(call.arguments, private.removed_from))
            for call in message.tool_calls
        )
        kept.append(replace(message, content=text, tool_calls=calls))
    return kept


def as_searched(request: Message) -> Message:
    """Private words may find things, as a search stores nothing."""
    return replace(request, content=without_tagged_blocks(without_wrappers(request.content)))
