"""Reading a graph's messages, and adding text to copies of them."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from langchain_core.messages import BaseMessage, HumanMessage

from context_agent import limits
from context_agent.context.own_words import without_private
from context_agent.messages import Message, split_exchanges
from context_agent.models.langchain.messages import from_langchain
from context_agent.text.tokens import cut_middle

M = TypeVar("M", bound=BaseMessage)


def conversation_in(messages: Sequence[BaseMessage]) -> list[Message]:
    """What was said, but for instructions, private text and what other middleware has made up."""
    said = ((each, from_langchain(each)) for each in messages if not is_made_up(each))
    read = [replace(_storable(message), id=_id(each, message)) for each, message in said if message]
    return [message for each in split_exchanges(read) for message in without_private(each)]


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


def _storable(message: Message) -> Message:
    """The graph has taken a tool's output whatever its size, so the turn must not fail on it."""
    if message.role != "tool":
        return message
    return replace(message, content=cut_middle(message.content, limits.MESSAGE_CHARS))


def _id(original: BaseMessage, message: Message) -> str:
    """A hash of the id and the text, since some callers reuse ids from request to request."""
    said = f"{original.id}\0{message.role}\0{message.content}"
    return hashlib.sha256(said.encode(errors="surrogatepass")).hexdigest()[:10]
