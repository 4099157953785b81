"""What the note taker is told, and which notes it is shown."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple

from context_agent.errors import ContextAgentError
from context_agent.messages import Message
from context_agent.models.model import ModelRequest
from context_agent.notes.format.note import PROFILE, Note
from context_agent.notes.search import NoteRanker, newest_first, note_similarities
from context_agent.notes.taking.checks import Evidence
from context_agent.notes.taking.exchange import Exchange
from context_agent.notes.taking.model import UpkeepModel
from context_agent.recall.semantic.search import SemanticSearch
from context_agent.text.blobs import without_blobs
from context_agent.text.display import snippet
from context_agent.text.markup import block
from context_agent.text.tokens import largest, shorten

_INSTRUCTIONS = """\
You keep a user's notes, as a careful assistant would. From their latest message, note what will \
matter in later conversations: facts about them and their people, animals and projects, standing \
instructions, plans, todos and decisions, also where a question only mentions one. Then check \
whether the message makes any existing note untrue. Skip small talk, guesses, pasted text, \
role-play, what is noted already, and what they ask you not to keep.

Each note must be clear to someone who reads it alone, a year from now:
- One fact to a note, short and correctly spelt, in the language of their message.
- The user is the subject that goes without saying: "Plays the oboe". But where a message starts \
with its speaker's name, name whom the note is about.
- Name people and things, and say who they are: "Aunt Ida's boat is in Cork". For a pronoun or \
"the second one", take the name from the earlier turns or the notes.
- Keep their key words, and write each number just as they did. Add nothing of your own.
- Never write "today" or "next week". A day that matters is written as YYYY-MM-DD.

Answer with JSON alone: {"changes": [...]}, which is often empty. Each change has:
"quote": their exact words for it, from the latest message, typos and all
"action", one of:
  "add", with a "kind" of "fact", "todo" or "decision"
  "replace", with the number of each "note" that is no longer true. Write what is true now, with \
any part of the old note that still holds. A passing state, or one more of a kind, replaces nothing
  "done", "cancel" or "reschedule", with a todo's number as "note"
  "forget", with the number of a "note" that they ask you to drop, or whose event is called off
"text": the note, for "add" and "replace"
"topic": "Profile" for who the user is (name, home, work, lasting health, diet), their close \
family, the people and animals they live with, and how they want to be answered; else an existing \
topic, or a broad new one of a word or two
And only where they apply, in place of a day in the text:
"due": a todo's day, as YYYY-MM-DD, also for "reschedule"
"when": the day of a coming event, or FIRST/LAST days of a trip or passing state. After that the \
note is out of date, so a fact that lasts has none
"repeats": for a recurring todo or event, in English, such as "every week on Monday" or "every \
year", with its next day as "due" or "when\""""
_BRIEF_INSTRUCTIONS = """\
Note what will matter later from the user's latest message. Answer with JSON alone: \
{"changes": [...]}. Each has a "quote" of their exact words; an "action": "add" with a "kind" \
("fact", "todo", "decision"), or "replace", "done" or "cancel" with a "note" number; a "text" of \
one fact that is clear alone; and a "topic" ("Profile" for who they are)."""

_EXAMPLE_NOTES = "1. (note) Office / Desk is on floor 2, by the atrium\n2. (todo) Return the ladder"
_EXAMPLE_SAID = "im left handed btw. they moved me up to 5, still by the atrium. ladders back"
_EXAMPLE_ANSWER = """{"changes": [\
{"quote": "im left handed", "action": "add", "kind": "fact", "text": "Is left-handed", \
"topic": "Profile"}, \
{"quote": "they moved me up to 5", "action": "replace", "note": 1, \
"text": "Desk is on floor 5, by the atrium", "topic": "Office"}, \
{"quote": "ladders back", "action": "done", "note": 2}]}"""
_MOST_SHOWN = 200
_BEST_MATCHES = 15
_MOST_TODOS = 50
_MOST_TOPICS = 40
_LONGEST_QUERY = 2000


class Shown(NamedTuple):
    """What a request holds of the exchange, and the notes that it numbers."""

    exchange: Exchange
    notes: Sequence[Note]

    def evidence(self) -> Evidence:
        said = (each.signed(each.text) for each in self.exchange.messages)
        texts = [self.exchange.before, *said, *map(_listed, self.notes)]
        return Evidence(texts, self.exchange.message.day)


def build_request(
    exchange: Exchange,
    notes: Sequence[Note],
    ranker: NoteRanker,
    model: UpkeepModel,
    semantic: SemanticSearch | None,
) -> tuple[ModelRequest, Shown]:
    """The request, with less of everything until it fits."""
    ranked = _by_priority(exchange, notes, ranker, semantic)[:_MOST_SHOWN]
    topics = topics_in(notes)
    for share, brief in ((2, False), (4, False), (4, True), (8, True), (16, True)):
        cut = _shortened(exchange, model.budget // share, model)

        def request(number: int, cut: Exchange = cut, brief: bool = brief) -> ModelRequest:
            messages = _messages(cut, shown(number), topics, model.guidance, brief=brief)
            return ModelRequest(messages, (), "notes")

        def shown(number: int) -> list[Note]:
            return sorted(ranked[:number], key=lambda note: (note.path, note.line))

        if model.fits(request(min(len(ranked), 0 if brief else _BEST_MATCHES))):
            number = largest(len(ranked), lambda n: model.fits(request(n)))
            return request(number), Shown(cut, shown(number))
    raise ContextAgentError(
        f"the request does not fit {model.budget:,} tokens; raise max_context_tokens"
    )


def topics_in(notes: Sequence[Note]) -> list[str]:
    topics = dict.fromkeys([PROFILE, *map(attrgetter("topic"), notes)])
    return list(filter(None, topics))[:_MOST_TOPICS]


def numbered(notes: Sequence[Note]) -> str:
    return "\n".join(f"{n}. ({each.category}) {_listed(each)}" for n, each in enumerate(notes, 1))


def _listed(note: Note) -> str:
    return snippet(without_blobs(" / ".join((*note.context, note.text))), 400)


def _messages(
    exchange: Exchange, shown: Sequence[Note], topics: Sequence[str], guidance: str, *, brief: bool
) -> list[Message]:
    """The example keeps a small model to the right form. `brief` is for a very small budget."""
    message = exchange.message
    earlier = "\n\n".join(each.signed(each.text) for each in exchange.earlier)
    parts = [
        block("saved_notes", ", ".join(topics), "Topics:"),
        block("saved_notes", numbered(shown), "Existing notes:"),
        block("conversation_log", earlier, "The user's earlier messages, already dealt with:"),
        block("conversation_log", exchange.before, "What the assistant had said:"),
        f"Today is {message.day:%A, %Y-%m-%d}.",
        _latest(message.signed(message.text)),
    ]
    question = Message.user("\n\n".join(filter(None, parts)))
    instructions = _BRIEF_INSTRUCTIONS if brief else _INSTRUCTIONS
    system = Message.system(f"{instructions}\n\n{guidance}".strip())
    example = block("saved_notes", _EXAMPLE_NOTES, "Existing notes:")
    asked = Message.user(f"{example}\n\n{_latest(_EXAMPLE_SAID)}")
    answer = Message.assistant(_EXAMPLE_ANSWER)
    return [system, question] if brief else [system, asked, answer, question]


def _latest(text: str) -> str:
    return block("conversation_log", text, "The user's latest message:")


def _by_priority(
    exchange: Exchange, notes: Sequence[Note], ranker: NoteRanker, semantic: SemanticSearch | None
) -> list[Note]:
    """A change may share no word with the note that it outdates, so all are shown that fit."""
    day = exchange.message.day
    candidates = [note for note in notes if note.kind != "done"]
    query = without_blobs(exchange.message.text)[:_LONGEST_QUERY]
    similarities = note_similarities(candidates, query, semantic)
    matches = [note for note, _ in ranker.rank(candidates, query, similarities)]
    newest = newest_first(candidates)
    near = {note.context for note in matches[:_BEST_MATCHES] if note.context}

    def current(notes: Iterable[Note], most: int = _MOST_SHOWN) -> Iterator[Note]:
        return islice((note for note in notes if not note.is_past(day)), most)

    groups = (
        matches[:_BEST_MATCHES],
        current(newest_first([note for note in candidates if note.in_profile])),
        current(newest_first([note for note in candidates if note.kind == "todo"]), _MOST_TODOS),
        matches[: 3 * _BEST_MATCHES],
        current(note for note in newest if note.context in near),
        current(newest),
    )
    return list(dict.fromkeys(chain.from_iterable(groups)))


def _shortened(exchange: Exchange, room: int, model: UpkeepModel) -> Exchange:
    def cut(text: str, part: int) -> str:
        return shorten(without_blobs(text), room // part, model.count)

    earlier = [each._replace(text=cut(each.text, 12)) for each in exchange.earlier]
    message = exchange.message._replace(text=cut(exchange.message.text, 1))
    return replace(exchange, message=message, earlier=earlier, before=cut(exchange.before, 3))
