"""A conversation of ChatGPT's data export: a tree, one branch of which the user last saw."""

import re

from context_agent.errors import ArgumentError
from context_agent.importers.message_list import SessionBuilder
from context_agent.models.json_fields import Record, checked, get, label
from context_agent.models.plain_text import read_arguments
from context_agent.models.replies import words_in
from context_agent.sessions.found import FoundSession, Place

_BOILERPLATE = ("user_editable_context", "model_editable_context", "reasoning_recap")
_WIDGET = re.compile('\ue200(?:entity\ue202\\["[^"]*", ?"([^"]*)")?[^\ue200\ue201]*\ue201')
"""A citation or a card, between private-use characters. That of an entity holds its name."""
_OTHER_MARKS = re.compile(
    r"""\ue200\w*(?:\ue202\w*)*                # one that was cut off
      | \ue202turn\d+[a-z]+\d+ | [\ue200-\ue206]  # a bare anchor; the ends of a cited passage
      | 【\d+(?::\d+)?†[^】\n]*】                # as older models cite
      | :?contentReference\[oaicite:\d+\]\{index=\d+\} | 【oaicite:\d+】
    """,
    re.VERBOSE,
)


def recognises(record: Record) -> bool:
    return "mapping" in record and ("current_node" in record or "title" in record)


def read(record: Record, name: str, place: Place) -> FoundSession:
    own = label(record, "conversation_id", "id", "create_time")
    reader = SessionBuilder("chatgpt", own and f"chatgpt-{own}", name, record, place)
    nodes = checked(record["mapping"], dict, "`mapping`")
    for key in _branch(nodes, label(record, "current_node"), place):
        with (here := place.within(f"node {key}")).guard():
            if plain := _as_openai_message(get(nodes[key], "message", dict)):
                reader.add(plain | {"id": key}, here)
    return reader.session


def _branch(nodes: Record, leaf: str, place: Place) -> list[str]:
    """The keys from the root to `leaf`, or to the newest leaf if that one is missing."""
    parents = {key: label(node, "parent") for key, node in nodes.items() if isinstance(node, dict)}
    if leaf not in parents:
        inner = set(parents.values())
        leaves = [key for key in reversed(parents) if key not in inner]
        if nodes and not leaves:
            raise ArgumentError("`mapping` is not a tree of messages")
        leaf = max(leaves, key=lambda key: _time_of(nodes[key]), default="")
    branch: dict[str, None] = {}
    while leaf in parents and leaf not in branch:
        branch[leaf], leaf = None, parents[leaf]
    if leaf and len(branch) < len(nodes):
        place.within(f"node {leaf}").report(
            "missing or damaged, so what came before it is left out"
        )
    return list(reversed(branch))


def _time_of(node: Record) -> float:
    message = node.get("message")
    time = message.get("create_time") if isinstance(message, dict) else None
    return time if isinstance(time, int | float) else 0


def _as_openai_message(message: Record) -> Record | None:
    """The message in OpenAI's API style. None if it was never part of the conversation."""
    author, content = get(message, "author", dict), get(message, "content", dict)
    metadata, role = get(message, "metadata", dict), author.get("role")
    is_hidden = metadata.get("is_visually_hidden_from_conversation") and role != "tool"
    if not message or is_hidden or content.get("content_type") in _BOILERPLATE:
        return None
    plain = {"role": role, "timestamp": message.get("create_time")}
    if content.get("content_type") == "thoughts":
        thoughts = (checked(each, dict, "a thought") for each in get(content, "thoughts", list))
        said = [each.get("content") or each.get("summary") for each in thoughts]
        return plain | {"content": [{"type": "thinking", "thinking": each} for each in said]}
    files = (checked(each, dict, "an attachment") for each in get(metadata, "attachments", list))
    pieces = [content.get(key) for key in ("title", "url", "parts", "text", "result")]
    text = words_in([*pieces, *(f"[file: {label(file, 'name')}]" for file in files)])
    text = _OTHER_MARKS.sub("", _WIDGET.sub(lambda widget: widget[1] or "", text))
    if role == "assistant" and (tool := label(message, "recipient")) not in ("", "all"):
        arguments = read_arguments(text)
        arguments = arguments if isinstance(arguments, dict) else {"input": text}
        return plain | {"tool_calls": [{"name": tool, "arguments": arguments}]}
    name = author.get("name") if role == "tool" else None
    return plain | {"content": text, "name": name} if text.strip() else None
