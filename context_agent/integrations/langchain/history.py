"""Making an agent's own messages well formed, as `models/alternation.py` does for ours.

A checkpointer keeps the request of a turn that failed, and the calls of one whose tool failed.
"""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from context_agent.integrations.langchain.messages import with_text
from context_agent.models.alternation import NO_REPLY, NO_REQUEST

_NO_RESULT = "Error: the turn was interrupted; this call may still have run"
_THINKING = ("thinking", "redacted_thinking", "reasoning_content")


def alternating(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """The messages with neighbours of one role joined, and a stand-in where one is missing."""
    shaped: list[BaseMessage] = []
    unanswered: list[Any] = []
    for message in messages:
        if isinstance(message, ToolMessage):
            unanswered = [call for call in unanswered if call["id"] != message.tool_call_id]
            shaped.append(message)
            continue
        if _is_empty_reply(message):
            continue
        shaped += map(_missing_result, unanswered)
        unanswered = list(message.tool_calls) if isinstance(message, AIMessage) else []
        before = shaped[-1] if shaped else None
        kinds = (HumanMessage, AIMessage, SystemMessage)
        if before and any(isinstance(before, k) and isinstance(message, k) for k in kinds):
            shaped[-1] = _joined(before, message)
            continue
        if isinstance(message, AIMessage) and all(isinstance(m, SystemMessage) for m in shaped):
            shaped.append(HumanMessage(NO_REQUEST))
        elif isinstance(message, HumanMessage) and isinstance(before, ToolMessage):
            shaped.append(AIMessage(NO_REPLY))
        shaped.append(message)
    return shaped


def without_thinking(message: BaseMessage) -> BaseMessage:
    """A copy without Claude's thinking blocks, or the message itself if it has none."""
    if not isinstance(message, AIMessage) or isinstance(message.content, str):
        return message
    # LangChain's standard name for them is also that of OpenAI's items, which have to stay.
    is_claude = message.response_metadata.get("model_provider") == "anthropic"
    kinds = (*_THINKING, "reasoning") if is_claude else _THINKING
    kept = [block for block in message.content if _kind(block) not in kinds]
    return message if kept == message.content else message.model_copy(update={"content": kept})


def _kind(block: str | dict[str, Any]) -> object:
    if isinstance(block, str):
        return "text"
    return _kind(block["value"]) if block.get("type") == "non_standard" else block.get("type")


def _is_empty_reply(message: BaseMessage) -> bool:
    if not isinstance(message, AIMessage):
        return False
    calls = message.tool_calls or message.invalid_tool_calls
    return not (message.content or calls or any(message.additional_kwargs.values()))


def _missing_result(call: Any) -> ToolMessage:
    return ToolMessage(_NO_RESULT, tool_call_id=call["id"], name=call["name"], status="error")


def _joined(first: BaseMessage, second: BaseMessage) -> BaseMessage:
    if first.name != second.name:  # one message has one name, so the speakers go into the text
        first, second = map(_with_name_in_text, (first, second))
    if isinstance(first.content, str):
        return with_text(second, before=first.content)
    rest = second.content
    blocks = [{"type": "text", "text": rest}] if isinstance(rest, str) and rest else list(rest)
    return second.model_copy(update={"content": [*first.content, *blocks]})


def _with_name_in_text(message: BaseMessage) -> BaseMessage:
    if not message.name:
        return message
    return with_text(message, before=f"{message.name}:").model_copy(update={"name": None})
