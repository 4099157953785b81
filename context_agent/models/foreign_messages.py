"""Messages as JSON: OpenAI's two APIs, Anthropic's, and the dialects that other tools write.

They differ in their names for roles, and in whether calls and results are fields, content blocks
or records of their own. Providers keep adding types of block, so none is refused.
"""

import json
from dataclasses import replace
from typing import Any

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

_ROLES: dict[str, Role] = {
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "ai", "model"], "assistant"),
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["tool", "function", "tool_result"], "tool"),
}
_SAID = ("content", "text", "refusal", "tool_calls", "function_call")
# These are suffixes of block types, so that `web_search_tool_result` counts too.
_CALLS = ("tool_call", "tool_use", "function_call")
_RESULTS = ("tool_result", "_call_output")
_THOUGHTS = ("thinking", "reasoning")


def is_message(value: object) -> bool:
    """The Responses API lists calls, results and reasoning beside its messages, with no role."""
    if not isinstance(value, dict):
        return False
    if value.get("role") is None:
        return label(value, "type").endswith(("_call", "_call_output", "reasoning"))
    return any(key in value for key in _SAID)


def is_step(kind: str) -> bool:
    """Whether a block of this type is thinking, a tool call or a tool's result."""
    return kind.endswith((*_THOUGHTS, *_CALLS, *_RESULTS))


class MessageReader:
    """Reads one conversation's records in order, and pairs each tool result with its call.

    The model's reasoning is no part of a message, and is appended to `thoughts`. An import knows
    a message by its text, so one that is read in a new way comes in twice.
    """

    def __init__(self, thoughts: list[str]) -> None:
        self._thoughts = thoughts
        self._open_calls: list[ToolCall] = []
        self._calls_read = 0

    def read(self, record: Record) -> list[Message]:
        if not is_message(record):
            raise ArgumentError(f"it has no `{'content' if record.get('role') else 'role'}`")
        if record.get("role") is None:
            return self._split(Message.assistant(), _blocks_of_item(record))
        if not (role := _ROLES.get(label(record, "role").strip().lower())):
            known = "user, assistant, system or tool"
            raise ArgumentError(f"the role is {record['role']!r:.40}, not {known}")
        content = record.get("content", record.get("text"))
        if role == "tool":
            return [self._result(record, content)]
        calls = [*get(record, "tool_calls", list), *filter(None, [record.get("function_call")])]
        blocks = [
            {"type": "thinking", "thinking": label(record, "reasoning_content", "reasoning")},
            *(content if isinstance(content, list) else [content]),
            *([{"type": "refusal", "text": record["refusal"]}] if record.get("refusal") else []),
            get(record, "audio", dict).get("transcript"),
            *(checked(call, dict, "a tool call") | {"type": "tool_call"} for call in calls),
        ]
        # OpenAI gives no stop reason for a refusal.
        status = REFUSED if "refusal" in map(kind_of, blocks) else _status(record)
        empty = Message(role, "", name=label(record, "name") or None, status=status)
        return self._split(empty, blocks) or ([empty] if content == "" or status else [])

    def _split(self, empty: Message, blocks: list[Any]) -> list[Message]:
        """One record may hold words, calls, their results, and then more words."""
        messages: list[Message] = []
        for block in blocks:
            if (kind := kind_of(block)).endswith(_THOUGHTS):
                said = (block.get(key) for key in ("thinking", "reasoning", "text", "summary"))
                self._thoughts += [*filter(None, map(words_in, said))][:1]
            elif kind.endswith(_RESULTS):
                messages.append(self._result(block, block.get("content", block.get("output"))))
            elif kind.endswith(_CALLS) or words_in(block):
                last = messages.pop() if messages and messages[-1].role != "tool" else empty
                if kind.endswith(_CALLS):
                    messages.append(replace(last, tool_calls=(*last.tool_calls, self._call(block))))
                else:
                    messages.append(replace(last, content=words_in([last.content, block])))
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


def kind_of(block: object) -> str:
    return label(block, "type") if isinstance(block, dict) else ""


def _blocks_of_item(item: Record) -> list[Record]:
    kind = label(item, "type")
    if kind == "function_call" or not kind.endswith("_call"):
        return [item]
    inputs = {name: item[name] for name in ("action", "queries", "code") if item.get(name)}
    name = label(item, "name") or kind.removesuffix("_call")
    call = {"args": inputs} | item | {"type": "tool_call", "name": name}
    if item.get("call_id"):
        return [call]
    # The provider ran the tool, and the item holds the result too.
    outputs = (item.get(name) for name in ("output", "outputs", "results", "error"))
    output = "[image]" if "image" in kind else next(filter(None, outputs), "")
    return [call, {"type": "tool_result", "call_id": item.get("id"), "output": output}]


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
    return bool(kind) and ("text" in block or "base64" in block or "image" in kind)
