"""Messages as JSON: OpenAI's two APIs, Anthropic's, and the dialects that other tools write.

They differ in their names for roles, and in whether calls and results are fields, content blocks
or records of their own.
"""

import json
from dataclasses import replace

from context_agent.errors import ArgumentError
from context_agent.messages import (
    INTERRUPTED,
    REFUSED,
    REJECTED,
    TRUNCATED,
    Message,
    Role,
    ToolCall,
)
from context_agent.models.json_fields import Record, checked, get, label
from context_agent.models.plain_text import read_arguments
from context_agent.models.replies import words_in
from context_agent.models.stops import early_stop
from context_agent.text.display import snippet

_ROLES: dict[str, Role] = {
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "ai", "model"], "assistant"),
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["tool", "function", "tool_result"], "tool"),
}
_CALLS = ("tool_call", "tool_use", "server_tool_use", "mcp_tool_use", "function_call")
_RESULTS = ("tool_result", "function_call_output")
"""Suffixes of block types, so that `web_search_tool_result` counts too."""
_THOUGHTS = ("thinking", "reasoning", "redacted_thinking")


def is_message(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    has_words = any(key in value for key in ("content", "text", "tool_calls", "function_call"))
    return ("role" in value and has_words) or _is_item(value)


def is_step(block: Record) -> bool:
    """Whether a content block is thinking, a tool call or a tool's result."""
    return (kind := label(block, "type")) in (*_THOUGHTS, *_CALLS) or kind.endswith(_RESULTS)


class MessageReader:
    """Reads one conversation's records in order, and pairs each tool result with its call.

    The model's reasoning is no part of a message, and is appended to `thoughts`.
    """

    def __init__(self, thoughts: list[str]) -> None:
        self._open_calls: list[ToolCall] = []
        self._thoughts = thoughts
        self._calls_read = 0

    def read(self, record: Record) -> list[Message]:
        if _is_item(record):
            return self._split(Message.assistant(), [record])
        if not (role := _ROLES.get(label(record, "role").strip().lower())):
            known = "user, assistant, system or tool"
            raise ArgumentError(f"the role is {snippet(repr(record.get('role')), 40)}, not {known}")
        if not is_message(record):
            raise ArgumentError("the message has no `content`")
        content = record.get("content", record.get("text"))
        if role == "tool":
            return [self._result(record, content)]
        content = content or record.get("refusal") or content
        empty = Message(role, "", name=label(record, "name") or None, status=_status(record))
        calls = [*get(record, "tool_calls", list), *filter(None, [record.get("function_call")])]
        blocks = [
            {"type": "thinking", "thinking": label(record, "reasoning_content", "reasoning")},
            *(content if isinstance(content, list) else [content]),
            *(checked(call, dict, "a tool call") | {"type": "tool_call"} for call in calls),
        ]
        return self._split(empty, blocks) or ([empty] if content == "" or empty.status else [])

    def _split(self, empty: Message, blocks: list[object]) -> list[Message]:
        """One record may hold words, calls, their results, and then more words."""
        messages: list[Message] = []
        for block in blocks:
            fields = block if isinstance(block, dict) else {}
            if (kind := fields.get("type")) in _THOUGHTS:
                said = (fields.get(key) for key in ("thinking", "reasoning", "text", "summary"))
                self._thoughts += [*filter(None, map(words_in, said))][:1]
            elif str(kind).endswith(_RESULTS):
                messages.append(self._result(fields, fields.get("content", fields.get("output"))))
            elif kind in _CALLS or words_in(block):
                last = messages.pop() if messages and messages[-1].role != "tool" else empty
                if kind in _CALLS:
                    last = replace(last, tool_calls=(*last.tool_calls, self._call(fields)))
                else:
                    last = replace(last, content=words_in([last.content, block]))
                messages.append(last)
        return messages

    def _call(self, fields: Record) -> ToolCall:
        function = get(fields, "function", dict) or get(fields, "custom", dict) or fields
        if not (name := label(function, "name")):
            raise ArgumentError("a tool call has no name")
        given = next((function[k] for k in ("arguments", "input", "args") if k in function), None)
        self._calls_read += 1
        key = label(fields, "call_id", "id") or f"call_{self._calls_read}"
        self._open_calls.append(call := ToolCall(name, read_arguments(given), key))
        return call

    def _result(self, fields: Record, content: object) -> Message:
        key = label(fields, "tool_call_id", "tool_use_id", "call_id")
        name = label(fields, "name", "tool_name")
        calls = [call for call in self._open_calls if call.id == key]
        if not key:  # then it answers the latest open call, since an earlier one may have no result
            calls = [call for call in self._open_calls if call.name == name] or self._open_calls
        if calls:
            self._open_calls.remove(call := calls[-1])
            key, name = call.id, name if "name" in fields else name or call.name
        failed = fields.get("is_error") or fields.get("status") == "error"
        # A tool's output is often data, whose keys must not be taken for those of a block.
        blocks = content if isinstance(content, list) else [content]
        texts = [words_in(b) if _is_prose(b) else json.dumps(b, ensure_ascii=False) for b in blocks]
        return Message(
            "tool",
            words_in(texts),
            tool_call_id=key or None,
            name=name or None,
            status="error" if failed else None,
        )


def _status(record: Record) -> str | None:
    """Why a reply is not whole, by our own mark or by the provider's."""
    if (status := label(record, "status")) in (INTERRUPTED, TRUNCATED, REFUSED, REJECTED):
        return status
    stop = early_stop(record)
    return stop.status if stop else TRUNCATED if status in ("incomplete", "error") else None


def _is_prose(block: object) -> bool:
    if not isinstance(block, dict):
        return not isinstance(block, list)
    kind = label(block, "type", "content_type")
    return bool(kind) and ("text" in block or "image" in kind)


def _is_item(record: Record) -> bool:
    """The Responses API lists calls, results and reasoning beside its messages."""
    kinds = ("function_call", "function_call_output", "reasoning")
    return "role" not in record and record.get("type") in kinds
