"""Marking the stable parts of a request for Anthropic, which caches nothing that is not marked."""

from collections.abc import Sequence
from typing import Any, TypeVar

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from context_agent.models.langchain.wrappers import AnyRunnable, first_step, is_a, layers

M = TypeVar("M", bound=BaseMessage)

DEFAULT_MARK = {"type": "ephemeral"}


def cache_mark(runnable: AnyRunnable) -> dict[str, Any] | None:
    """The `cache_control` to use. None if the request may reach another provider."""
    chain = list(layers(runnable))
    fallbacks = [each for layer in chain for each in vars(layer).get("fallbacks", ())]
    if not all(is_a(first_step(each), "ChatAnthropic") for each in (runnable, *fallbacks)):
        return None
    # A long-lived mark may not follow a short-lived one, so the caller's own sets the lifetime.
    settings = [vars(layer).get(name) for layer in chain for name in ("kwargs", "model_kwargs")]
    own = (each.get("cache_control") for each in settings if isinstance(each, dict))
    return next(filter(None, own), DEFAULT_MARK)


def with_cache_marks(messages: Sequence[M], mark: dict[str, Any], *, has_tools: bool) -> list[M]:
    """Copies with at most three marks, of the four that a request may hold.

    The next turn starts with the same system message and the same earlier messages. The next round
    of tools starts with all of this request.
    """
    asked = max((n for n, each in enumerate(messages) if isinstance(each, HumanMessage)), default=0)
    ends = {asked - 1}
    if messages and isinstance(messages[0], SystemMessage):
        ends.add(0)
    if has_tools:
        ends.add(len(messages) - 1)
    return [_as_blocks(each, mark if n in ends else None) for n, each in enumerate(messages)]


def without_default_marks(messages: Sequence[M]) -> list[M]:
    """The messages without the marks that are `DEFAULT_MARK` itself. Other people's marks stay."""
    return [_unmarked(message) for message in messages]


def _unmarked(message: M) -> M:
    if isinstance(message.content, str):
        return message
    blocks = [
        {key: value for key, value in block.items() if value is not DEFAULT_MARK}
        if isinstance(block, dict)
        else block
        for block in message.content
    ]
    return message if blocks == message.content else message.model_copy(update={"content": blocks})


def _as_blocks(message: M, mark: dict[str, Any] | None) -> M:
    """Every message is given as blocks, so that it reads the same once the mark has moved on."""
    content = message.content if isinstance(message.content, list) else [message.content]
    blocks = [{"type": "text", "text": b} if isinstance(b, str) else b for b in content if b]
    if mark and blocks and blocks[-1].get("type") == "text":
        blocks[-1] = blocks[-1] | {"cache_control": mark}
    return message.model_copy(update={"content": blocks}) if blocks else message
