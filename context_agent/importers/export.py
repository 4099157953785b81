"""A session as OpenAI-style messages, which `import_path` reads back as they were."""

import json
import os
from typing import Any

from context_agent.messages import Message, ToolCall
from context_agent.models.images import as_block
from context_agent.models.plain_text import IMAGE
from context_agent.sessions.manager import FileSessionManager
from context_agent.store.formats.transcript import format_time
from context_agent.store.store import dump_json


def export_session(session_id: str, storage_dir: str | os.PathLike[str] = ".context_agent") -> str:
    """The session's whole transcript as JSON Lines, a message to a line."""
    messages = FileSessionManager(storage_dir).load_conversation(session_id)
    text = b"".join(dump_json(_record(message), indent=None) for message in messages).decode()
    for separator in "\x85\u2028\u2029":  # JSON allows them, but `splitlines` cuts there
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return text


def _record(message: Message) -> dict[str, Any]:
    optional = {
        "name": message.name,
        "tool_calls": [_call(call) for call in message.tool_calls],
        "tool_call_id": message.tool_call_id,
        "status": message.status,
        "id": message.id,
        "timestamp": message.timestamp and format_time(message.timestamp),
    }
    given = {key: value for key, value in optional.items() if value}
    return {"role": message.role, "content": _content(message), **given}


def _content(message: Message) -> str | list[dict[str, Any]]:
    if not message.attachments:
        return message.content
    missing = {"type": "text", "text": IMAGE}
    images = [as_block(image) if image.data else missing for image in message.attachments]
    return [*images, {"type": "text", "text": message.content}] if message.content else images


def _call(call: ToolCall) -> dict[str, Any]:
    arguments = call.arguments
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": text}}
