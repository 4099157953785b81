"""Asking a model what to note, and reading its answer: leniently in form, strictly in content."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from context_agent.messages import Message
from context_agent.notebook import NoteChange, NoteKind, kind_of
from context_agent.prompt.markup import block
from context_agent.store.note_format import Note
from context_agent.terminal import snippet

MOST_CHANGES = 12

_INSTRUCTIONS = """\
You keep notes for a user. From the user's latest message, pick what will still matter in later \
conversations. Most messages hold nothing. Never note a question, a guess, or what only the \
assistant said, unless the user has just accepted the assistant's proposal.
Answer with JSON alone: {"changes": [...]}. Each change is one of:
{"action": "add", "kind": "fact|preference|todo|decision", "text": "...", "quote": "..."}
{"action": "replace", "note": 1, "text": "...", "quote": "..."} if that note is no longer true
{"action": "done", "note": 1, "quote": "..."} if that todo is finished
"quote" is the user's exact words that support the change. "text" is one short sentence in the \
user's own words and language, with nothing added."""
_KINDS: dict[str, NoteKind] = {
    "fact": "note",
    "preference": "note",
    "note": "note",
    "todo": "todo",
    "decision": "decision",
}
_LONGEST_TEXT = 400
_LONGEST_ANSWER = 20_000
_JSON_START = re.compile(r"""\{\s*["']?(?:changes|action|kind|text|quote|note)\b|\[\s*\]""")


@dataclass(frozen=True)
class Proposal:
    change: NoteChange
    quote: str


def notes_request(shown: Sequence[Note], before: str, said: str, reply: str) -> list[Message]:
    listed = "\n".join(
        f"{n}. ({kind_of(note)}) {snippet(' / '.join((*note.context, note.text)), 300)}"
        for n, note in enumerate(shown, 1)
    )
    parts = [
        block("saved_notes", listed, "Existing notes:"),
        block("conversation_log", before, "What the assistant had said:"),
        block("conversation_log", said, "The user's latest message:"),
        block("conversation_log", reply, "The assistant's reply, which is no source of notes:"),
    ]
    return [Message.system(_INSTRUCTIONS), Message.user("\n\n".join(filter(None, parts)))]


def read_proposals(answer: str, shown: Sequence[Note]) -> list[Proposal]:
    """The well-formed changes in the answer. Whether they are true is for `evidence` to say."""
    found = (_proposal(item, shown) for item in _items(_json_in(answer[:_LONGEST_ANSWER])))
    return [proposal for proposal in found if proposal][:MOST_CHANGES]


def _json_in(answer: str) -> Any:
    starts = [match.start() for match in _JSON_START.finditer(answer)]
    start = next((n for n in starts if answer[n] == "{"), None)
    if start is None:
        return None
    lead = answer[:start].rstrip()
    text = answer[len(lead) - 1 if lead.endswith("[") else start :]
    try:
        return json.JSONDecoder(strict=False).raw_decode(text)[0]
    except (ValueError, RecursionError):
        import json_repair

        return json_repair.loads(re.sub(r"\n```[^`]*\Z", "", text))


def _items(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _items(item)
    elif isinstance(value, dict):
        yield from _items(value["changes"]) if "changes" in value else [value]


def _proposal(item: dict[str, Any], shown: Sequence[Note]) -> Proposal | None:
    action, text, quote = str(item.get("action")).lower(), item.get("text"), item.get("quote")
    numbered = {str(n): note for n, note in enumerate(shown, 1)}
    target = numbered.get(str(item.get("note")))
    if not isinstance(quote, str):
        return None
    if action == "done" and target and target.kind == "todo":
        return Proposal(NoteChange("done", "todo", target.text, target), quote)
    if not isinstance(text, str) or not 0 < len(text.strip()) <= _LONGEST_TEXT:
        return None
    if action == "replace" and target:
        return Proposal(NoteChange("replace", kind_of(target), text.strip(), target), quote)
    if action == "add" and (kind := _KINDS.get(str(item.get("kind")).lower())):
        return Proposal(NoteChange("add", kind, text.strip()), quote)
    return None
