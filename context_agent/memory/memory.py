"""A store's memory, for use without a model: search, remember, forget, undo."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Self

from context_agent import limits
from context_agent.config import require, require_count, require_text
from context_agent.errors import ArgumentError, StoreError, warn
from context_agent.memory.erasure import Erasure, Occurrence
from context_agent.memory.notes import NoteChange, NoteStore, normalize, rank_notes
from context_agent.memory.report import PromptReport, SearchResults, cited_messages
from context_agent.recall.recall import Recall
from context_agent.runtime.progress import Progress
from context_agent.store import layout
from context_agent.store.formats.note_edits import one_line
from context_agent.store.formats.notes import Note, NoteKind
from context_agent.store.history import Change, History
from context_agent.store.store import Store
from context_agent.store.versions import WHOLE_STORE, StoreVersion
from context_agent.text.display import snippet
from context_agent.text.terms import terms


class Memory:
    """A store's notes and past, to search, add to, undo and erase. It calls no model.

    `storage_dir` is a folder or a `postgresql://` URL. A store that is not there is created.
    """

    def __init__(
        self,
        storage_dir: str | os.PathLike[str] = ".context_agent",
        *,
        redact_secrets: bool = True,
        progress_callback: Callable[[str], object] | None = None,
    ) -> None:
        progress = Progress(callback=progress_callback)
        self._store = Store.open(storage_dir, redact_secrets=redact_secrets)
        self._recall = Recall(self._store, progress.count)
        self._notes = NoteStore(self._store)
        self._history = History(self._store)
        self._last_prompt: tuple[PromptReport, StoreVersion] | None = None
        self._unconfirmed: str | None = None
        self._store.caches.register(self._drop_text)
        try:
            self._store.ensure(*layout.NOTE_FILES)
        except StoreError as error:
            if not self._store.storage.list(suffix=".md"):
                raise
            warn(f"the store is open for reading only: {error}")
        try:
            self._finish_erasing()
        except StoreError as error:
            warn(f"an interrupted erasure could not be finished: {error}")

    def search(self, query: str, k: int = 10, *, session_id: str | None = None) -> SearchResults:
        """The `k` best matches in the notes and in every session, or in just the one named."""
        require("query", query, isinstance(query, str), "a string")
        require_count("k", k)
        within = None if session_id is None else layout.session_folder(session_id)
        return SearchResults(self._recall.search(query, limit=k, within=within))

    def notes(self) -> list[Note]:
        """The notes and decisions that are still true."""
        return [note for note in self._notes.current() if note.category != "todo"]

    def todos(self) -> list[Note]:
        """The todos, open and done."""
        return [note for note in self._notes.current() if note.category == "todo"]

    def remember(self, text: str) -> NoteChange | None:
        """Add a note. None if it is there already."""
        return self._add("note", text)

    def todo(self, text: str) -> NoteChange | None:
        """Add a todo. None if it is open already."""
        return self._add("todo", text)

    def decide(self, text: str) -> NoteChange | None:
        """Record a decision. None if it is there already."""
        return self._add("decision", text)

    def done(self, text: str) -> NoteChange:
        """Tick the one open todo that `text` names."""
        require_text("text", text)
        with self._store.lock():
            todo = _only_match(text, [note for note in self.todos() if note.kind == "todo"])
            for change in self._notes.apply([NoteChange("done", "todo", todo.text, todo)]):
                return change
        raise ArgumentError(f"The todo “{snippet(todo.text)}” was edited just now; try again.")

    def why(self) -> PromptReport | None:
        """What the last prompt built from this memory held. None once anyone has erased text."""
        last = self._last_prompt
        if not last or self._store.version().differs(last[1]):
            return None
        return last[0].with_origins(partial(cited_messages, self._store))

    def history(self) -> list[Change]:
        """The changes that can be undone, newest first."""
        return self._history.changes()

    def undo(self) -> Change | None:
        """Reverse the newest change, keeping whatever was written since. None if there is none."""
        self._finish_pending_writes()
        return self._history.undo()

    def purge(self) -> int:
        """Erase the undo history and the cache for good. Returns how many changes it held."""
        self._finish_pending_writes()
        count = self._history.purge()
        self._store.bump_version(WHOLE_STORE)
        self._drop_caches()
        return count

    def forget(self, text: str) -> list[Occurrence]:
        """Show what would go with `text`. Nothing is erased until `confirm`."""
        self._unconfirmed = None
        require_text("text", text)
        limits.check("the text to forget", len(text), limits.FORGET_CHARS, "characters")
        self._finish_pending_writes()
        found = Erasure(self._store, text).preview()
        self._unconfirmed = text if found else None
        return found

    def confirm(self) -> list[Occurrence]:
        """Erase what `forget` showed, for good. Returns the places where it has to stay."""
        if self._unconfirmed is None:
            raise ArgumentError("There is nothing to confirm: say what to forget first.")
        self._finish_erasing()
        remaining = Erasure(self._store, self._unconfirmed).carry_out(self._drop_caches)
        self._unconfirmed = None
        return remaining

    def close(self) -> None:
        self._finish_pending_writes()
        self._recall.close()
        self._store.storage.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _add(self, kind: NoteKind, text: str) -> NoteChange | None:
        require_text("text", text)
        require_text("text", one_line(text))
        limits.check("the note", len(text), limits.NOTE_CHARS, "characters")
        return next(iter(self._notes.apply([NoteChange("add", kind, text)])), None)

    def _finish_erasing(self) -> None:
        if erasure := Erasure.interrupted(self._store):
            erasure.carry_out(self._drop_caches)

    def _finish_pending_writes(self) -> None:
        """Wait for the notes that are still being taken. Only an open session has any."""

    def _drop_text(self) -> None:
        self._last_prompt = None

    def _drop_caches(self) -> None:
        self._store.version()  # so that this erasure is not taken for a new one at the next turn
        self._store.caches.clear()
        self._recall.wipe()


def _only_match(text: str, todos: list[Note]) -> Note:
    wanted, words = normalize(text), set(terms(text)) - set(terms("done finished"))
    tries: tuple[Callable[[Note], object], ...] = (
        lambda todo: wanted == normalize(todo.text),
        lambda todo: f" {wanted} " in f" {normalize(todo.text)} ",
        lambda todo: words and words <= set(terms(todo.text)),
    )
    for matches in tries:
        found = {(todo.text, todo.context): todo for todo in todos if matches(todo)}
        if len(found) == 1:
            return found.popitem()[1]
        if found:
            raise ArgumentError(f"Several todos match. Say which:{_listed(found.values())}")
    near = [todo for todo, _ in rank_notes(todos, text)[:3]]
    hint = f" The nearest:{_listed(near)}" if near else ""
    raise ArgumentError(f"No open todo matches “{snippet(text)}”.{hint}")


def _listed(todos: Iterable[Note]) -> str:
    return "".join(f"\n- {snippet(todo.text)} ({todo.place})" for todo in todos)
