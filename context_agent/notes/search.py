"""Finding notes: by their words, by their meaning, and by what someone calls them."""

import datetime
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from context_agent.errors import ArgumentError
from context_agent.messages import today
from context_agent.notes.format.dates import without_days
from context_agent.notes.format.note import Note
from context_agent.notes.format.tasks import BOXES
from context_agent.recall.bm25 import Ranker, with_related
from context_agent.recall.index.reading import Passage, item_passages
from context_agent.recall.query import content_terms_of
from context_agent.text.display import snippet
from context_agent.text.terms import terms
from context_agent.text.wording import normalize

if TYPE_CHECKING:
    from context_agent.recall.semantic.search import SemanticSearch

_RANKERS_KEPT = 3
"""The prompt, the note taker and a search each rank another selection of a store's notes."""


class NoteRanker:
    """Ranks one store's notes, and analyses only those that it has not ranked lately."""

    def __init__(self) -> None:
        self._latest: tuple[Ranker, ...] = ()

    def rank(
        self, notes: Sequence[Note], query: str, similarities: Mapping[Note, float] | None = None
    ) -> list[tuple[Note, float]]:
        """The notes that match by words or by `note_similarities`, best first.

        The words of a struck note find its successor.
        """
        ranked = self._ranker([note.search_text for note in notes]).rank(query)
        if similarities:
            ranked = with_related(ranked, [similarities.get(note, 0) for note in notes])
        return [(notes[index], score) for index, score in ranked]

    def _ranker(self, texts: list[str]) -> Ranker:
        latest = self._latest
        if not (ranker := next((each for each in latest if each.texts == texts), None)):
            nearest = min(latest, key=lambda each: abs(len(each.texts) - len(texts)), default=None)
            ranker = Ranker(texts, nearest)
        self._latest = (ranker, *(each for each in latest if each is not ranker))[:_RANKERS_KEPT]
        return ranker


def note_passages(note: Note) -> Iterator[Passage]:
    box = f"[{BOXES[note.status]}] " if note.status else ""
    # The words of a note that was replaced find its successor.
    text = note.text + "".join(f" (earlier: {old.text})" for old in note.earlier)
    for part in item_passages(text, note.path, note.line, note.date, note.context):
        yield part._replace(text=box + part.text)


def note_similarities(
    notes: Sequence[Note],
    query: str,
    semantic: "SemanticSearch | None",
    *,
    is_search: bool = False,
) -> dict[Note, float]:
    """How near each note is in meaning, by the vectors that it has as a passage of the index."""
    if not semantic or not content_terms_of(query):
        return {}
    passages = [(note, passage.text) for note in notes for passage in note_passages(note)]
    by_text = semantic.similarities(query, [text for _, text in passages], is_search)
    found: dict[Note, float] = {}
    for note, text in passages:
        found[note] = max(found.get(note, 0), by_text.get(text, 0))
    return found


def search_notes(
    notes: Sequence[Note], query: str, ranker: NoteRanker, semantic: "SemanticSearch | None"
) -> list[Note]:
    """The notes that someone asks for by an id, by words or by meaning, best first."""
    if named := [note for note in notes if note.id == query]:
        return named
    ranked = ranker.rank(notes, query, note_similarities(notes, query, semantic, is_search=True))
    return [note for note, _ in ranked] or notes_named(query, notes)


def newest_first(notes: Sequence[Note]) -> list[Note]:
    """By date, and then by place: further down a file is newer."""
    return sorted(notes, key=lambda note: note.date or datetime.date.min)[::-1]


def notes_named(text: str, notes: Sequence[Note]) -> list[Note]:
    """The notes that `text` names: by their id, by all their words, or else by some of them."""
    wanted = normalize(text)

    def content(words: str) -> set[str]:
        return set(terms(words)) - set(terms("done finished"))

    def tries() -> Iterator[list[Note]]:
        holding = [note for note in notes if wanted in note.normalized or wanted == note.id]
        yield [note for note in holding if wanted in (note.id, note.normalized)]
        yield [note for note in holding if f" {wanted} " in f" {note.normalized} "]
        if words := content(text):
            yield [note for note in notes if words <= note.terms]
        if undated := content(without_days(text, today(None))):  # any day would do
            yield [note for note in notes if undated <= note.terms and note.due]

    found = next(filter(None, tries()), [])
    return list({(note.text, note.context): note for note in found}.values())


def only_todo(text: str, notes: Iterable[Note]) -> Note:
    """The one open todo that `text` names."""
    todos = [note for note in notes if note.kind == "todo"]
    if len(found := notes_named(text, todos)) == 1:
        return found[0]
    if found:
        raise ArgumentError(f"Several todos match. Say which:{_listed(found)}")
    near = [todo for todo, _ in NoteRanker().rank(todos, text)[:3]]
    hint = f" The nearest:{_listed(near)}" if near else ""
    raise ArgumentError(f"No open todo matches “{snippet(text)}”.{hint}")


def _listed(todos: Iterable[Note]) -> str:
    return "".join(f"\n- {snippet(todo.text)} ({todo.place}, id {todo.id})" for todo in todos)
