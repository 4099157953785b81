"""The notes, todos and decisions: reading them, and changing them one note at a time.

Each change is worked out from the files as they are at that moment, and can be undone.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from context_agent.messages import today
from context_agent.recall.bm25 import Ranker
from context_agent.store import layout
from context_agent.store.formats.note_edits import add_note, one_line, strike_note, tick_note
from context_agent.store.formats.notes import Note, NoteKind, parse_notes
from context_agent.store.history import History
from context_agent.store.store import Revision, Store, text_or_heading
from context_agent.text.display import snippet

FILES: dict[NoteKind, str] = {
    "note": layout.NOTES,
    "todo": layout.TODO,
    "decision": layout.DECISIONS,
}


@dataclass(frozen=True)
class NoteChange:
    """One change to the notes, wanted or made."""

    action: Literal["add", "replace", "done"]
    kind: NoteKind
    text: str
    target: Note | None = None
    """The note that is struck or ticked."""

    def __str__(self) -> str:
        what = "done" if self.action == "done" else self.kind
        old = self.target if self.action == "replace" else None
        was = f" (was “{snippet(old.text, 60)}”)" if old else ""
        return f"{what} “{snippet(self.text)}”{was}"


class NoteStore:
    """Reads and changes the notes in `NOTES.md`, `TODO.md` and `DECISIONS.md`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def current(self) -> list[Note]:
        """The notes of all three files that are not struck."""
        documents = [self._store.find(path) for path in FILES.values()]
        return [n for each in documents for n in parse_notes(each.text, each.path) if not n.struck]

    def apply(self, wanted: Sequence[NoteChange], source: str | None = None) -> list[NoteChange]:
        """Make the changes as one step of the history, and return those that changed anything."""
        made: list[NoteChange] = []

        def plan() -> tuple[str, list[Revision]]:
            documents = {each.path: each for each in map(self._store.find, FILES.values())}
            texts = {path: text_or_heading(each) for path, each in documents.items()}
            draft = _Draft(dict(texts))
            redacted = (replace(c, text=one_line(self._store.redact(c.text))) for c in wanted)
            made[:] = [done for change in redacted if (done := draft.make(change, source))]
            changed = sorted(path for path in texts if draft.texts[path] != texts[path])
            revisions = [self._store.revise(documents[path], draft.texts[path]) for path in changed]
            return "; ".join(map(str, made)), revisions

        History(self._store).commit(plan)
        return made


class _Draft:
    """The note files' texts while changes are made to them."""

    def __init__(self, texts: dict[str, str]) -> None:
        self.texts = texts
        self._paths = dict(zip(FILES, texts, strict=True))

    def make(self, change: NoteChange, source: str | None) -> NoteChange | None:
        targets = self._find(change.target) if change.target else []
        if change.action == "done":
            open_todos = [note for note in targets if note.kind == "todo"]
            for note in open_todos:
                self.texts[note.path] = tick_note(self.texts[note.path], note)
            return change if open_todos else None
        struck = [note for note in targets if normalize(note.text) != normalize(change.text)]
        for note in reversed(struck):
            self.texts[note.path] = strike_note(self.texts[note.path], note, today())
        added = self._add(change, source)
        if struck:
            return change
        return replace(change, action="add", target=None) if added else None

    def _add(self, change: NoteChange, source: str | None) -> bool:
        path, words = self._paths[change.kind], normalize(change.text)
        if any(note.kind != "done" and normalize(note.text) == words for note in self._notes(path)):
            return False
        text, todo = self.texts[path], change.kind == "todo"
        self.texts[path] = add_note(text, path, change.text, todo=todo, date=today(), source=source)
        return True

    def _find(self, target: Note) -> list[Note]:
        """The note and its duplicates, wherever they now are. Empty if it was reworded since."""
        notes = self._notes(target.path) if target.path in self.texts else []
        return [n for n in notes if (n.text, n.context) == (target.text, target.context)]

    def _notes(self, path: str) -> list[Note]:
        return [note for note in parse_notes(self.texts[path], path) if not note.struck]


def normalize(text: str) -> str:
    """The text without what does not change its meaning: case, spacing and a final stop."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return re.sub(r"\s+", " ", folded).strip().rstrip(".!。")


def rank_notes(notes: Sequence[Note], query: str) -> list[tuple[Note, float]]:
    """The notes that match, best first."""
    ranker = _ranker(tuple(" ".join((*note.context, note.text)) for note in notes))
    return [(notes[index], score) for index, score in ranker.rank(query)]


@lru_cache(maxsize=8)
def _ranker(texts: tuple[str, ...]) -> Ranker:
    return Ranker(texts)
