"""Marking the stable parts of a request for the providers that cache only up to a mark."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from context_agent.models.langchain.wrappers import AnyRunnable, is_a, layers, models_in

M = TypeVar("M", bound=BaseMessage)

_KEY = "cache_control"
_MOST_MARKS = 4


class _OurMark(dict[str, Any]):
    """A mark that can be told from those that the caller has set."""


def with_cache_marks(
    messages: Sequence[M], model: AnyRunnable, *, has_tools: bool, settings: Iterable[object] = ()
) -> list[M]:
    """The messages with our marks set afresh, or with none if they may reach another provider.

    The next turn starts with the same system message and the same earlier messages. The next round
    of tools starts with all of this request. `settings` may hold marks of the caller's.
    """
    messages = [_unmarked(message) for message in messages]
    if all(map(_takes_breakpoints, models_in(model))):
        return _with_breakpoints(messages)
    if not _is_claude(model):
        return messages
    others = _marks_of_others(messages, model, settings)
    # A long-lived mark may not follow a short-lived one, so the caller's set the lifetime.
    if len({mark.get("ttl", "5m") for mark in others}) > 1:
        return messages
    mark = _OurMark(others[0] if others else {"type": "ephemeral"})
    asked = max((n for n, each in enumerate(messages) if isinstance(each, HumanMessage)), default=0)
    ends = [asked - 1] if asked else []
    if isinstance(messages[0], SystemMessage):
        ends.append(0)
    if has_tools:
        ends.append(len(messages) - 1)
    ends = list(dict.fromkeys(ends))[: max(_MOST_MARKS - len(others), 0)]
    return [_as_blocks(each, _KEY, mark if n in ends else None) for n, each in enumerate(messages)]


def _takes_breakpoints(model: AnyRunnable) -> bool:
    name = str(vars(model).get("model_name")) if is_a(model, "ChatOpenAI") else ""
    version = re.match(r"gpt-(\d)(?:\.(\d+))?\b", name)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)


def _with_breakpoints(messages: Sequence[M]) -> list[M]:
    """OpenAI marks the end of a request itself. It takes any number more, but none on a reply."""
    given = [n for n, each in enumerate(messages) if isinstance(each, SystemMessage | HumanMessage)]
    stable, mark = set(given[:-1]), _OurMark(mode="explicit")
    return [
        _as_blocks(each, "prompt_cache_breakpoint", mark) if n in stable else each
        for n, each in enumerate(messages)
    ]


def _is_claude(model: AnyRunnable) -> bool:
    return all(is_a(each, "ChatAnthropic") for each in models_in(model))


def _marks_of_others(
    messages: Sequence[BaseMessage], model: AnyRunnable, settings: Iterable[object]
) -> list[dict[str, Any]]:
    bound = [
        vars(layer).get(name) for layer in layers(model) for name in ("kwargs", "model_kwargs")
    ]
    contents = (message.content for message in messages if isinstance(message.content, list))
    places = [*settings, *bound, *(block for content in contents for block in content)]
    return [each[_KEY] for each in places if isinstance(each, dict) and each.get(_KEY)]


def _unmarked(message: M) -> M:
    if isinstance(message.content, str):
        return message
    blocks = [
        {key: value for key, value in block.items() if not isinstance(value, _OurMark)}
        if isinstance(block, dict)
        else block
        for block in message.content
    ]
    return message if blocks == message.content else message.model_copy(update={"content": blocks})


def _as_blocks(message: M, key: str, mark: _OurMark | None) -> M:
    """Every message is given as blocks, so that it reads the same once the mark has moved on."""
    content = message.content if isinstance(message.content, list) else [message.content]
    blocks = [{"type": "text", "text": b} if isinstance(b, str) else b for b in content if b]
    if mark and blocks and blocks[-1].get("type") == "text":
        blocks[-1] = {key: mark} | blocks[-1]
    return message.model_copy(update={"content": blocks}) if blocks else message
