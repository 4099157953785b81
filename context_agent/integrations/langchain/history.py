"""Putting an agent's own messages through the rules in `models/alternation.py`.

A checkpointer keeps the request of a turn that failed, the calls of one whose tool failed, and
whatever was refused. The rules work on our messages, so each of the agent's is read as one of
those, with itself as the `original`. What they leave alone goes back as it came.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage

from context_agent.integrations.langchain.messages import with_text
from context_agent.messages import Message, Role, ToolCall, split_exchanges
from context_agent.models.alternation import alternating, with_portable_calls
from context_agent.models.langchain.messages import from_langchain, to_langchain
from context_agent.sessions.window import without_refused

_NO_RESULT = "Error: the turn was interrupted; this call may still have run"
_THINKING = ("thinking", "redacted_thinking", "reasoning_content")

Filter = Callable[[Sequence[Message]], list[Message]]


def well_formed_request(
    held: Sequence[BaseMessage], window: Sequence[Message], sendable: Filter
) -> list[BaseMessage]:
    """The agent's messages with `window` before them, in the shape that every provider takes."""
    start = next((n for n, each in enumerate(held) if not isinstance(each, SystemMessage)), 0)
    read = [_read(each) for each in held]
    *earlier, current = split_exchanges(sendable(read[start:])) or [[]]
    past = [message for exchange in earlier for message in exchange]
    said = [each for each in (*without_refused(past), *current) if not _is_empty_reply(each)]
    whole = with_portable_calls([*read[:start], *window, *_with_results(said)])
    return [_written(each) for each in alternating(whole, _joined)]


def without_thinking(message: BaseMessage) -> BaseMessage:
    """A copy without Claude's thinking blocks, or the message itself if it has none."""
    if not isinstance(message, AIMessage) or isinstance(message.content, str):
        return message
    # LangChain's standard name for them is also that of OpenAI's items, which have to stay.
    is_claude = message.response_metadata.get("model_provider") == "anthropic"
    kinds = (*_THINKING, "reasoning") if is_claude else _THINKING
    kept = [block for block in message.content if _kind(block) not in kinds]
    return message if kept == message.content else message.model_copy(update={"content": kept})


def _read(message: BaseMessage) -> Message:
    if read := from_langchain(message):
        return replace(read, original=message)
    given = getattr(message, "role", None)  # a `ChatMessage` may have any
    role: Role = "user" if given == "user" else "assistant" if given == "assistant" else "system"
    return Message(role, "", original=message)


def _written(message: Message) -> BaseMessage:
    original = message.original
    if not isinstance(original, BaseMessage) or message.tool_calls:
        return to_langchain(message)
    if message.role != "tool":
        return original
    name = original.name and message.name
    content = original.content or message.content
    changes = {"tool_call_id": message.tool_call_id, "name": name, "content": content}
    return original.model_copy(update=changes)


def _kind(block: str | dict[str, Any]) -> object:
    if isinstance(block, str):
        return "text"
    return _kind(block["value"]) if block.get("type") == "non_standard" else block.get("type")


def _is_empty_reply(message: Message) -> bool:
    reply = message.original
    if not isinstance(reply, AIMessage):
        return False
    return not (reply.content or message.tool_calls or any(reply.additional_kwargs.values()))


def _with_results(messages: Sequence[Message]) -> list[Message]:
    """With an error as the result of each call that has none."""
    whole: list[Message] = []
    unanswered: list[ToolCall] = []
    for message in messages:
        if message.role == "tool":
            unanswered = [call for call in unanswered if call.id != message.tool_call_id]
        else:
            whole += (Message.tool_result(call, _NO_RESULT, error=True) for call in unanswered)
            unanswered = list(message.tool_calls)
        whole.append(message)
    return whole


def _joined(earlier: Message, later: Message) -> Message:
    """Content blocks stay as they are, with their images and cache marks."""
    first, second = _written(earlier), _written(later)
    if first.name != second.name:  # one message has one name, so the speakers go into the text
        first, second = map(_with_name_in_text, (first, second))
    if isinstance(first.content, str):
        return replace(later, original=with_text(second, before=first.content))
    rest = second.content
    blocks = [{"type": "text", "text": rest}] if isinstance(rest, str) and rest else list(rest)
    return replace(later, original=second.model_copy(update={"content": [*first.content, *blocks]}))


def _with_name_in_text(message: BaseMessage) -> BaseMessage:
    if not message.name:
        return message
    return with_text(message, before=f"{message.name}:").model_copy(update={"name": None})
