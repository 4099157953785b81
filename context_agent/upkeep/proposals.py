"""Asking a model what to note, and reading its answer: leniently in form, strictly in content."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from context_agent.memory.notes import NoteChange
from context_agent.messages import Message
from context_agent.prompt.markup import block
from context_agent.store.formats.notes import Note, NoteKind
from context_agent.text.display import snippet

MOST_CHANGES = 12

_INSTRUCTIONS = """\
You keep notes for a user. From the user's latest message, pick what will still matter in later \
conversations. Most messages hold nothing. Never note a question, a guess, or what only the \
assistant said, unless the user has just accepted the assistant's proposal.
Answer with JSON alone: {"changes": [...]}. Each change has:
"quote": the user's exact words that support it
"action": "add", with a "kind" of "fact", "preference", "todo" or "decision"; or "replace", with \
the number of the "note" that is no longer true; or "done", with the number of a finished todo
"text": one short sentence in the user's own words and language, with nothing added"""
_EXAMPLE_NOTES = "1. (note) My desk is on floor 2\n2. (todo) return the ladder"
_EXAMPLE_SAID = "I never read poetry. My desk is on floor 5 now. I returned the ladder. Any ideas?"
_EXAMPLE_CHANGES = [
    {"quote": "I never read poetry", "action": "add", "kind": "fact", "text": "Never reads poetry"},
    {
        "quote": "My desk is on floor 5",
        "action": "replace",
        "note": 1,
        "text": "Desk is on floor 5",
    },
    {"quote": "I returned the ladder", "action": "done", "note": 2},
]
_KINDS: dict[str, NoteKind] = {
    "fact": "note",
    "preference": "note",
    "note": "note",
    "todo": "todo",
    "decision": "decision",
}
_LONGEST_TEXT = 400
_LONGEST_ANSWER = 20_000
_DEEPEST = 100
_JSON_START = re.compile(
    r"""(?:\[\s*)?\{\s*["'“]?(?:changes|action|kind|text|quote|note)["'”]?\s*:"""
)


@dataclass(frozen=True)
class Proposal:
    """A change that a model suggests, and the words of the user's that it cites."""

    change: NoteChange
    quote: str


def notes_request(
    shown: Sequence[Note], before: str, said: str, reply: str, *, example: bool = True
) -> list[Message]:
    """With the example, even a very small model answers in the right form."""
    listed = "\n".join(
        f"{n}. ({note.category}) {snippet(' / '.join((*note.context, note.text)), 300)}"
        for n, note in enumerate(shown, 1)
    )
    messages = [Message.system(_INSTRUCTIONS)]
    if example:
        messages.append(_question(_EXAMPLE_NOTES, "", _EXAMPLE_SAID, ""))
        messages.append(Message.assistant(json.dumps({"changes": _EXAMPLE_CHANGES})))
    return [*messages, _question(listed, before, said, reply)]


def read_proposals(answer: str, shown: Sequence[Note]) -> list[Proposal]:
    """The well-formed changes in the answer. Whether they are true is for `evidence` to say."""
    answer = answer.rpartition("\n</think>")[2]  # a chat template may have opened the block
    items = (item for value in _json_in(answer[:_LONGEST_ANSWER]) for item in _items(value))
    found = dict.fromkeys(_proposal(item, shown) for item in items)
    return [proposal for proposal in found if proposal][:MOST_CHANGES]


def _question(notes: str, before: str, said: str, reply: str) -> Message:
    parts = [
        block("saved_notes", notes, "Existing notes:"),
        block("conversation_log", before, "What the assistant had said:"),
        block("conversation_log", said, "The user's latest message:"),
        block("conversation_log", reply, "The assistant's reply, which is no source of notes:"),
    ]
    return Message.user("\n\n".join(filter(None, parts)))


def _json_in(answer: str) -> Iterator[Any]:
    """Each value in turn, as some models give one for each change. A broken one is the last."""
    end = 0
    while start := _JSON_START.search(answer, end):
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(answer, start.start())
        except (ValueError, RecursionError):
            yield _repaired(answer[start.start() :])
            return
        yield value


def _repaired(text: str) -> Any:
    import json_repair

    if text.count("[") + text.count("{") > _DEEPEST:  # the library recurses, and a model can loop
        text = text[: [found.start() for found in re.finditer(r"[\[{]", text)][_DEEPEST]]
    return json_repair.loads(re.sub(r"\n```[^`]*\Z", "", text))


def _items(value: Any) -> Iterator[dict[str, Any]]:
    pending = [value]
    for each in pending:
        if isinstance(each, list):
            pending += each
        elif isinstance(each, dict) and "changes" in each:
            pending.append(each["changes"])
        elif isinstance(each, dict):
            yield each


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
        return Proposal(NoteChange("replace", target.category, text.strip(), target), quote)
    if action == "add" and (kind := _KINDS.get(str(item.get("kind")).lower())):
        return Proposal(NoteChange("add", kind, text.strip()), quote)
    return None
