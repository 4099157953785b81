"""Asking a model what to note, and reading its answer, however that is wrapped."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from context_agent.messages import Message
from context_agent.prompt.markup import block
from context_agent.store.formats.note import PROFILE, Note, NoteKind
from context_agent.store.formats.note_placement import heading_text
from context_agent.text.blobs import without_blobs
from context_agent.text.display import snippet
from context_agent.text.wording import bare_words
from context_agent.upkeep.answers import json_in
from context_agent.upkeep.exchange import QUOTABLE, Exchange

Verb = Literal["add", "replace", "done", "cancel", "reschedule", "forget"]

_INSTRUCTIONS = """\
You keep notes for a user. From their latest message, pick what will matter in later \
conversations: facts about them and their people and projects, standing instructions, plans, \
todos and decisions, also where a question or request mentions one. Skip small talk, guesses, \
role-play, pasted text and what is noted already. Then check whether the message makes any \
existing note untrue.
Answer with JSON alone: {"changes": [...]}, one change for each fact. Each has:
"quote": the user's exact words for it, untranslated
"action": "add", with a "kind" of "fact", "todo" or "decision"; "replace", with the number of \
each "note" that is no longer true; "done", "cancel" or "reschedule", with a todo's number as \
"note"; or "forget", with a note's number, if the user asks for that
"text": the fact as a short sentence, in the user's own words and language
"topic": "Profile" for who the user is (name, home, work, family, health, diet) and how they \
want to be answered; else an existing topic, or a new one of a word or two
A passing state, or one more of a kind, replaces nothing. If only a part of a note is no longer \
true, copy that part into "outdated"."""
_BRIEF_INSTRUCTIONS = """\
Note what will matter later from the user's latest message. Answer with JSON alone: \
{"changes": [...]}. Each has a "quote" of their exact words; an "action": "add" with a "kind" \
("fact", "todo", "decision"), or "replace", "done" or "cancel" with a "note" number; a short \
"text" in their words; and a "topic" ("Profile" for who they are)."""

_EXAMPLE_NOTES = "1. (note) Office / My desk is on floor 2\n2. (todo) return the ladder"
_EXAMPLE_SAID = "I'm left-handed. My desk is on floor 5 now. I returned the ladder. Any ideas?"
_EXAMPLE_CHANGES = [
    {
        "quote": "I'm left-handed",
        "action": "add",
        "kind": "fact",
        "text": "I'm left-handed",
        "topic": PROFILE,
    },
    {
        "quote": "My desk is on floor 5 now",
        "action": "replace",
        "note": 1,
        "text": "My desk is on floor 5",
        "topic": "Office",
    },
    {"quote": "I returned the ladder", "action": "done", "note": 2},
]
_KINDS: dict[str, NoteKind] = {"todo": "todo", "task": "todo", "decision": "decision"}
_VERBS: dict[str, Verb] = {
    **dict.fromkeys(["replace", "update", "correct"], "replace"),
    **dict.fromkeys(["done", "tick", "complete"], "done"),
    **dict.fromkeys(["cancel", "remove", "delete", "strike"], "cancel"),
    **dict.fromkeys(["reschedule", "postpone"], "reschedule"),
    "forget": "forget",
    "add": "add",
}
_FIELDS = "changes|action|kind|text|quote|note|topic"
_MOST_TOPIC_WORDS = 2


@dataclass(frozen=True)
class Proposal:
    """One change as the model asked for it. Nothing in it has been checked yet."""

    verb: Verb | None
    kind: NoteKind
    quote: str
    text: str
    target: Note | None
    topic: str | None
    outdated: str


def notes_request(
    exchange: Exchange, shown: Sequence[Note], topics: Sequence[str], *, brief: bool = False
) -> list[Message]:
    """The example keeps a small model to the right form. `brief` is for a very small budget."""
    earlier = "\n\n".join(each.text for each in exchange.earlier[-QUOTABLE:])
    parts = [
        f"Today is {exchange.message.day:%A, %Y-%m-%d}.",
        block("saved_notes", ", ".join(topics), "Topics:"),
        block("saved_notes", numbered(shown), "Existing notes:"),
        block("conversation_log", earlier, "The user's earlier messages, already dealt with:"),
        block("conversation_log", exchange.before, "What the assistant had said:"),
        _latest(exchange.message.text),
        block("conversation_log", exchange.reply, "The assistant's reply, no source of notes:"),
    ]
    question = Message.user("\n\n".join(filter(None, parts)))
    if brief:
        return [Message.system(_BRIEF_INSTRUCTIONS), question]
    example = (
        f"{block('saved_notes', _EXAMPLE_NOTES, 'Existing notes:')}\n\n{_latest(_EXAMPLE_SAID)}"
    )
    answer = Message.assistant(json.dumps({"changes": _EXAMPLE_CHANGES}))
    return [Message.system(_INSTRUCTIONS), Message.user(example), answer, question]


def numbered(notes: Sequence[Note]) -> str:
    def words(note: Note) -> str:
        return snippet(without_blobs(" / ".join((*note.context, note.text))), 400)

    return "\n".join(f"{n}. ({note.category}) {words(note)}" for n, note in enumerate(notes, 1))


def read_proposals(answer: str, shown: Sequence[Note]) -> list[Proposal] | None:
    """The changes in the answer. None if it holds no JSON of the right kind."""
    values = list(json_in(answer, _FIELDS))
    items = (item for value in values for item in _items(value))
    found = dict.fromkeys(each for item in items for each in _proposals(item, shown))
    return list(found) if values else None


def read_topic(given: object, source: str) -> str | None:
    """A heading has at most two words that are not in `source`: too few to make a claim."""
    topic = heading_text(given) if isinstance(given, str) else None
    own = set(bare_words(topic or "").split()) - set(bare_words(source).split())
    return topic if topic and len(own) <= _MOST_TOPIC_WORDS and len(topic) <= 40 else None


def _latest(text: str) -> str:
    return block("conversation_log", text, "The user's latest message:")


def _items(value: Any) -> Iterator[dict[str, Any]]:
    pending = [value]
    for each in pending:
        if isinstance(each, list):
            pending += each
        elif isinstance(each, dict) and "changes" in each:
            pending.append(each["changes"])
        elif isinstance(each, dict):
            yield each


def _proposals(item: dict[str, Any], shown: Sequence[Note]) -> Iterator[Proposal]:
    """One for each note that the change names."""

    def field(name: str) -> str:
        return value.strip() if isinstance(value := item.get(name), str) else ""

    by_number = {str(n): note for n, note in enumerate(shown, 1)}
    numbers = item.get("note", item.get("notes"))
    verb, kind = _VERBS.get(field("action").lower()), _KINDS.get(field("kind").lower(), "note")
    named = [by_number.get(str(n)) for n in (numbers if isinstance(numbers, list) else [numbers])]
    topics = {title for note in shown for title in note.context}
    topic = (
        field("topic") if field("topic") in topics else read_topic(field("topic"), field("quote"))
    )
    for target in named or [None]:
        yield Proposal(verb, kind, field("quote"), field("text"), target, topic, field("outdated"))
