"""A conversation of Claude's data export. One reply holds its tool calls and their results."""

from context_agent.importers.message_list import SessionBuilder
from context_agent.models.json_fields import Record, checked, get, label
from context_agent.sessions.found import FoundSession, Place

_ROOT = "00000000-0000-4000-8000-000000000000"


def recognises(record: Record) -> bool:
    return "chat_messages" in record


def read(record: Record, name: str, place: Place) -> FoundSession:
    own = label(record, "uuid")
    reader = SessionBuilder("claude", own and f"claude-{own}", name, record, place)
    reader.session.summary, messages = label(record, "summary"), get(record, "chat_messages", list)
    for index in _branch(messages, label(record, "current_leaf_message_uuid")):
        with (here := place.within(f"message {index + 1}")).guard():
            reader.add(_as_openai_message(checked(messages[index], dict, "a message")), here)
    return reader.session


def _branch(messages: list[object], leaf: str) -> list[int]:
    """The indexes from the root to `leaf` (or the last message). All, if they form no tree."""
    fields = [each if isinstance(each, dict) else {} for each in messages]
    indexes = {label(each, "uuid"): n for n, each in enumerate(fields) if label(each, "uuid")}
    parents = [label(each, "parent_message_uuid") for each in fields]
    is_tree = all(
        parent in indexes or (parent == _ROOT and each.get("sender") != "assistant")
        for each, parent in zip(fields, parents, strict=True)
    )
    if not messages or not is_tree:
        return list(range(len(messages)))
    branch: dict[int, None] = {}
    index: int | None = indexes.get(leaf, len(messages) - 1)
    while index is not None and index not in branch:
        branch[index], index = None, indexes.get(parents[index])
    return list(reversed(branch))


def _as_openai_message(message: Record) -> Record:
    # `text` repeats the blocks, with a notice in place of each that is not text.
    content = get(message, "content", list) or [get(message, "text", str)]
    return {
        "role": message.get("sender"),
        "content": [*content, *_attached(message)],
        "id": message.get("uuid"),
        "timestamp": message.get("created_at"),
    }


def _attached(message: Record) -> list[str]:
    """A file may be in both lists, and pasted texts all have the same name."""
    listed = [*get(message, "attachments", list), *get(message, "files", list)]
    files = (checked(each, dict, "an attachment") for each in listed)
    texts = [(label(file, "file_name"), get(file, "extracted_content", str)) for file in files]
    read = {name for name, text in texts if text}
    return [f"[file: {name}]\n{text}".rstrip() for name, text in texts if text or name not in read]
