"""The notes, todos and decisions: reading them, finding them and changing them.

Each change is worked out from the files as they are at that moment, and can be undone.
"""

import datetime
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from context_agent.caches import text_cache
from context_agent.errors import ArgumentError
from context_agent.memory.note_changes import NoteChange, NoteDraft
from context_agent.messages import today
from context_agent.recall.bm25 import Ranker, with_related
from context_agent.recall.index.reading import note_passages
from context_agent.recall.query import content_terms_of
from context_agent.recall.semantic.cache import Origin
from context_agent.recall.semantic.search import SEARCH_SECONDS, TURN_SECONDS, SemanticSearch
from context_agent.store import layout
from context_agent.store.formats.note import Note, NoteKind
from context_agent.store.formats.note_dates import with_days_fixed, with_due_fixed, without_days
from context_agent.store.formats.note_edits import clean_text
from context_agent.store.formats.note_placement import heading_text
from context_agent.store.history import History
from context_agent.store.store import Revision, Store, text_or_heading
from context_agent.text.display import counted, snippet
from context_agent.text.terms import terms
from context_agent.text.wording import normalize

FILES: dict[NoteKind, str] = {
    "note": layout.NOTES,
    "todo": layout.TODO,
    "decision": layout.DECISIONS,
}

Edit = Callable[[dict[str, str]], tuple[str, dict[str, str]]]
"""From files' texts by path, to a description of the change and their new texts."""

_MOST_DESCRIBED = 12


class NoteStore:
    """Reads and changes the notes in `NOTES.md`, `TODO.md` and `DECISIONS.md`, and tasks."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.outline = store.notes.outline

    def current(self) -> list[Note]:
        """The notes of all three files that are not struck."""
        documents = [self._store.find(path) for path in FILES.values()]
        files = [self._store.notes.parse(each.text, each.path) for each in documents]
        return [note for notes in files for note in notes if not note.struck]

    def tasks(self) -> list[Note]:
        """The open tasks with a due date in other documents."""
        return self._store.tasks.current()

    def with_tasks(self) -> list[Note]:
        return self.current() + self.tasks()

    def get(self, note_id: str) -> Note:
        wanted, notes = note_id.strip().lower(), self.with_tasks()
        found = [note for note in notes if note.id == wanted]
        # While a note has a copy, their ids are made with their headings. One may have gone since.
        found = found or [note for note in notes if note.former_id == wanted]
        if not found:
            raise ArgumentError(
                f"No note has the id “{snippet(note_id, 40)}”. It is mistyped, or its note was "
                "reworded, struck or removed. !notes and !todo show the present ids."
            )
        return found[0]

    def apply(self, wanted: Sequence[NoteChange]) -> list[NoteChange]:
        """Make the changes as one step of the history, and return those that changed anything."""
        made: list[NoteChange] = []
        changes = [self._storable(change) for change in wanted]
        targets = {change.target.path for change in changes if change.target}

        def edit(texts: dict[str, str]) -> tuple[str, dict[str, str]]:
            draft = NoteDraft(texts, dict(zip(FILES, texts, strict=False)), self.outline)
            made[:] = [done for change in changes if (done := draft.make(change))]
            more = [f"and {counted(len(made) - _MOST_DESCRIBED, 'other change')}"]
            described = [
                *map(str, made[:_MOST_DESCRIBED]),
                *(more if made[_MOST_DESCRIBED:] else []),
            ]
            return "; ".join(described), draft.texts()

        self.commit(edit, *sorted(filter(layout.is_owners_document, targets)))
        return made

    def commit(self, edit: Edit, *further_paths: str) -> None:
        """Edit the three files, and any further ones, as one step of the history."""

        def plan() -> tuple[str, list[Revision]]:
            found = map(self._store.find, [*FILES.values(), *further_paths])
            documents = {each.path: each for each in found}
            before = {path: text_or_heading(each) for path, each in documents.items()}
            description, after = edit(dict(before))
            changed = sorted(path for path in before if after[path] != before[path])
            return description, [self._store.revise(documents[p], after[p]) for p in changed]

        History(self._store).commit(plan)

    def _storable(self, change: NoteChange) -> NoteChange:
        """The change with its new words as they are stored: with no secret, and with real days."""
        text, redact = change.text, self._store.redact
        if change.action in ("add", "replace", "edit"):
            fix = with_due_fixed if change.kind == "todo" else with_days_fixed
            text = fix(clean_text(redact(text)), change.said or today())
        return replace(change, text=text, topic=heading_text(redact(change.topic or "")))


def rank_notes(
    notes: Sequence[Note], query: str, similarities: Mapping[Note, float] | None = None
) -> list[tuple[Note, float]]:
    """The notes that match by words or by `note_similarities`, best first.

    The words of a struck note find its successor.
    """
    texts = (" ".join((*n.context, n.text, *(old.text for old in n.earlier))) for n in notes)
    ranked = _ranker(tuple(texts)).rank(query)
    if similarities:
        ranked = with_related(ranked, [similarities.get(note, 0) for note in notes])
    return [(notes[index], score) for index, score in ranked]


def note_similarities(
    notes: Sequence[Note],
    query: str,
    semantic: SemanticSearch | None,
    seconds: float = TURN_SECONDS,
) -> dict[Note, float]:
    """How near each note is in meaning, by the vectors that it has as a passage of the index."""
    if not semantic or not content_terms_of(query):
        return {}
    passages = [(note, passage.text) for note in notes for passage in note_passages(note)]
    by_text = semantic.similarities(query, {text: Origin.INDEX for _, text in passages}, seconds)
    found: dict[Note, float] = {}
    for note, text in passages:
        found[note] = max(found.get(note, 0), by_text.get(text, 0))
    return found


def search_notes(notes: Sequence[Note], query: str, semantic: SemanticSearch | None) -> list[Note]:
    """The notes that someone asks for by an id, by words or by meaning, best first."""
    if named := [note for note in notes if note.id == query]:
        return named
    ranked = rank_notes(notes, query, note_similarities(notes, query, semantic, SEARCH_SECONDS))
    return [note for note, _ in ranked] or notes_named(query, notes)


def newest_first(notes: Sequence[Note]) -> list[Note]:
    """By date, and then by place: further down a file is newer."""
    return sorted(notes, key=lambda note: note.date or datetime.date.min)[::-1]


def notes_named(text: str, notes: Sequence[Note]) -> list[Note]:
    """The notes that `text` names: by their id, by all their words, or else by some of them."""
    wanted = normalize(text)
    words, undated = (
        set(terms(each)) - set(terms("done finished"))
        for each in (text, without_days(text, today()))
    )
    tries: tuple[Callable[[Note], object], ...] = (
        lambda note: wanted in (note.id, normalize(note.text)),
        lambda note: re.search(rf"(?<!\S){re.escape(wanted)}(?!\S)", normalize(note.text)),
        lambda note: words and words <= set(terms(note.text)),
        lambda note: undated and note.due and undated <= set(terms(note.text)),
    )
    for matches in tries:
        if found := {(note.text, note.context): note for note in notes if matches(note)}:
            return list(found.values())
    return []


def only_todo(text: str, notes: Iterable[Note]) -> Note:
    """The one open todo that `text` names."""
    todos = [note for note in notes if note.kind == "todo"]
    if len(found := notes_named(text, todos)) == 1:
        return found[0]
    if found:
        raise ArgumentError(f"Several todos match. Say which:{_listed(found)}")
    near = [todo for todo, _ in rank_notes(todos, text)[:3]]
    hint = f" The nearest:{_listed(near)}" if near else ""
    raise ArgumentError(f"No open todo matches “{snippet(text)}”.{hint}")


def _listed(todos: Iterable[Note]) -> str:
    return "".join(f"\n- {snippet(todo.text)} ({todo.place}, id {todo.id})" for todo in todos)


@text_cache(maxsize=8)
def _ranker(texts: tuple[str, ...]) -> Ranker:
    return Ranker(texts)
