"""A store's memory, for use without a model: search, remember, forget, undo."""

import datetime
import os
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self
from weakref import WeakSet

from context_agent import limits
from context_agent.caches import cached_property
from context_agent.config import require, require_count, require_text, zone_named
from context_agent.errors import ArgumentError, StoreError, warn
from context_agent.memory.contents import Contents
from context_agent.memory.sources.sources import Sources
from context_agent.models.embeddings import resolve_embedder
from context_agent.notes.agenda import DAYS_AHEAD, Agenda
from context_agent.notes.changes import Action, NoteChange, Refusal
from context_agent.notes.format.note import PROFILE, Note
from context_agent.notes.format.recurrence import read_rule
from context_agent.notes.notebook import Notebook, open_recall
from context_agent.notes.search import only_todo, search_notes
from context_agent.notes.upgrade import UpgradingStore
from context_agent.runtime.fork import ForkSafeLock
from context_agent.runtime.progress import Progress
from context_agent.store import layout
from context_agent.store.history import Change, History
from context_agent.store.store import Store
from context_agent.store.versions import WHOLE_STORE, StoreVersion
from context_agent.text.display import one_line, snippet

if TYPE_CHECKING:
    from context_agent.memory.erasure import Erasure
    from context_agent.memory.report import Occurrence, PromptReport, SearchResults
    from context_agent.notes.tidy import TidyPlan
    from context_agent.recall.recall import Recall


class OpenSession(Protocol):
    """Undo and erasure wait for its upkeep and clear what it has cached."""

    def wait_for_upkeep(self) -> None: ...

    def reload_state(self) -> None: ...

    def complete_tidy(self, plan: "TidyPlan") -> None: ...


class Memory:
    """A store's notes and past, to search, add to, undo and erase. It calls no model.

    `storage_dir` is a folder or a `postgresql://` URL. A store that is not there is created.
    `embeddings` is as in `AgentConfig`, and lets a search go by meaning too. `sources` are further
    folders or stores that are searched, and never written. `timezone` is the user's, by its IANA
    name; the default is the system's.
    """

    def __init__(
        self,
        storage_dir: str | os.PathLike[str] = ".context_agent",
        *,
        redact_secrets: bool = True,
        embeddings: Any = None,
        sources: Sequence[str | os.PathLike[str]] = (),
        timezone: str | None = None,
        progress_callback: Callable[[str], object] | None = None,
    ) -> None:
        zone = zone_named(timezone)
        self._progress = Progress(callback=progress_callback)
        self._embedder = resolve_embedder(embeddings)
        self._sources = Sources(sources, storage_dir, embeddings)
        self._store: Store = UpgradingStore.open(
            storage_dir, redact_secrets=redact_secrets, sources=self._sources.folders, zone=zone
        )
        self._notes = Notebook(self._store)
        self._history = History(self._store)
        self._last_prompt: tuple[Contents, StoreVersion] | None = None
        self._refused: Sequence[Refusal] = ()
        self._unconfirmed: Erasure | TidyPlan | None = None
        self._sessions: WeakSet[OpenSession] = WeakSet()
        self._sessions_lock = ForkSafeLock()
        self._store.caches.register(self._drop_text)
        self._sources.dependent_caches = self._store.caches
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

    def search(self, query: str, k: int = 10, *, session_id: str | None = None) -> "SearchResults":
        """The `k` best matches in the notes, the sources and every session, or the one named."""
        from context_agent.memory.report import SearchResults

        require("query", query, isinstance(query, str), "a string")
        require_count("k", k)
        within = None if session_id is None else layout.session_folder(session_id)
        hits = self._sources.reader().search(self._recall, query, limit=2 * k, within=within)
        marked = self._notes.citing(self._recall).marked(hits, query)
        return SearchResults.redacted(marked[:k], self._store)

    def index(self) -> None:
        """Bring every cache up to date, and return when that is done. A failing embedder raises."""
        self._finish_pending_writes()
        self._recall.complete()
        self._sources.reader().index()

    def notes(self, query: str | None = None) -> list[Note]:
        """The notes and decisions that are still true, or those that match a query, best first."""
        require("query", query, isinstance(query, str | None), "a string")
        notes = [note for note in self._notes.current() if note.category != "todo"]
        if not query:
            return notes
        return search_notes(notes, query, self._notes.ranker, self._recall.semantic)

    def todos(self) -> list[Note]:
        """The todos, open or not, and the open tasks with a due date in other documents."""
        return [note for note in self._notes.with_tasks() if note.category == "todo"]

    def agenda(self, days: int = DAYS_AHEAD) -> Agenda:
        """What is overdue, and the todos and events of the next `days` days, the earliest first."""
        require_count("days", days, least=0)
        return Agenda(self._notes.with_tasks(), self._store.today(), days)

    def remember(self, text: str, topic: str | None = None) -> NoteChange | None:
        """Add a note, under the heading `topic` if one is given. None if it is there already."""
        is_topic = isinstance(topic, str) and len(topic) <= 80 and re.search(r"\w", topic)
        require("topic", topic, topic is None or is_topic, "a heading of up to 80 characters")
        return self._change(NoteChange("add", "note", _checked(text), topic=topic))

    def todo(
        self, text: str, due: datetime.date | None = None, repeats: str | None = None
    ) -> NoteChange | None:
        """Add a todo, due on `due` or else on the day that it names. None if it is open already.

        `repeats` is worded as in Obsidian's Tasks: "every 2 weeks on Friday".
        """
        require("due", due, isinstance(due, datetime.date | None), "a date")
        rule = read_rule(repeats)
        require("repeats", repeats, repeats is None or rule, "a rule such as “every Monday”")
        day = due.date() if isinstance(due, datetime.datetime) else due
        return self._change(NoteChange("add", "todo", _checked(text), due=day, repeats=rule))

    def decide(self, text: str) -> NoteChange | None:
        """Record a decision. None if it is there already."""
        return self._change(NoteChange("add", "decision", _checked(text)))

    def done(self, text: str) -> NoteChange:
        """Tick the one open todo that `text` names, by its words or its id."""
        require_text("text", text)
        with self._store.lock():
            todo = only_todo(text, self.todos())
            if change := self._change(NoteChange("done", "todo", todo.text, todo)):
                return change
        raise ArgumentError(f"The todo “{snippet(todo.text)}” was edited just now; try again.")

    def update(self, id: str, text: str) -> NoteChange | None:
        """Give a note, todo or decision other words. None if it has them already."""
        return self._change_note("edit", id, _checked(text))

    def replace(self, id: str, text: str) -> NoteChange | None:
        """Strike a note that is no longer true, and add the one that takes its place."""
        return self._change_note("replace", id, _checked(text))

    def remove(self, id: str) -> NoteChange | None:
        """Delete one note, todo or decision. The message that it came from stays."""
        return self._change_note("remove", id)

    def pin(self, id: str) -> NoteChange | None:
        """Move a note to the profile, which is in every prompt. None if it is there already."""
        return self._change_note("move", id, topic=PROFILE)

    def tidy(self) -> "TidyPlan":
        """Show what would be reworded, filed, merged and archived, if `confirm` follows."""
        from context_agent.notes.tidy import TidyPlan  # which preparing a prompt does without

        self._unconfirmed = None
        self._finish_pending_writes()
        plan = TidyPlan(self._notes.current(), self._store.today())
        if sessions := self._open_sessions():  # only a session has a model, for wordings and topics
            sessions[0].complete_tidy(plan)
        self._unconfirmed = plan or None
        return plan

    def why(self) -> "PromptReport | None":
        """What the last prompt built from this memory held. None once anyone has erased text."""
        from context_agent.memory.report import PromptReport

        self._sources.notice_erasures()
        last = self._last_prompt
        if not last or self._store.version().differs(last[1]):
            return None
        return PromptReport(last[0], self._store, self._refused)

    def history(self) -> list[Change]:
        """The changes that can be undone, newest first."""
        return self._history.changes()

    def undo(self) -> Change | None:
        """Reverse the newest change, keeping whatever was written since. None if there is none."""
        self._finish_pending_writes()
        return self._history.undo()

    def purge(self) -> int:
        """Erase the undo history and cached old text. Returns how many changes it held."""
        self._finish_pending_writes()
        count = self._history.purge()
        with self._recall.erasing():
            self._store.bump_version(WHOLE_STORE)
            self._drop_caches()
        return count

    def forget(self, text: str) -> list["Occurrence"]:
        """Show what would go with `text`. Nothing is erased until `confirm`."""
        from context_agent.memory.erasure import Erasure  # slow to import, and seldom needed

        self._unconfirmed = None
        require_text("text", text)
        limits.check("the text to forget", len(text), limits.FORGET_CHARS, "characters")
        self._finish_pending_writes()
        erasure = Erasure(self._store, {"text": text})
        found = erasure.preview() + self._sources.reader().occurrences(text)
        self._unconfirmed = erasure if found else None
        if not found:  # it may have been deleted by hand, and there is nothing to confirm
            self._recall.drop_deleted()
        return found

    def confirm(self) -> list["Occurrence"]:
        """Carry out what `forget` or `tidy` showed. Returns the places where erased text stays."""
        if self._unconfirmed is None:
            raise ArgumentError(
                "There is nothing to confirm: say what to forget, or tidy, first. "
                "Any message or command in between cancels."
            )
        if isinstance(plan := self._unconfirmed, list):
            plan.carry_out(self._store)
            self._unconfirmed = None
            return []
        try:
            self._finish_erasing()
        except StoreError as error:
            cause = error.__cause__ or error
            warn(f"an earlier erasure is given up: {cause}. Forget that text again later.")
        with self._recall.erasing():
            remaining = plan.carry_out(self._drop_caches)
        self._unconfirmed = None
        return remaining + self._sources.reader().occurrences(plan.text)

    def close(self) -> None:
        self._finish_pending_writes()
        if "_recall" in vars(self):
            self._recall.close()
        self._sources.close()
        self._store.storage.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _recall(self) -> "Recall":
        """Made on first use, since listing or changing a note needs none."""
        return open_recall(self._store, self._progress.count, self._embedder)

    def _change(self, change: NoteChange) -> NoteChange | None:
        from context_agent.notes.said_days import with_said_days

        if change.action in ("add", "edit"):
            change = with_said_days(change, self._store.today())
        return next(iter(self._notes.apply([change])), None)

    def _change_note(
        self, action: Action, note_id: str, text: str = "", topic: str | None = None
    ) -> NoteChange | None:
        require_text("id", note_id)
        with self._store.lock():
            note = self._notes.get(note_id)
            if topic and note.category != "note":
                raise ArgumentError(
                    f"{note.id} is a {note.category}; the profile holds only notes."
                )
            return self._change(
                NoteChange(action, note.category, text or note.text, note, topic=topic)
            )

    def _open_sessions(self) -> list[OpenSession]:
        with self._sessions_lock:
            return list(self._sessions)

    def _finish_erasing(self) -> None:
        if (request := self._store.read_json(layout.PENDING_ERASURE)).get("text"):
            from context_agent.memory.erasure import Erasure

            Erasure(self._store, request).carry_out(self._drop_caches)

    def _finish_pending_writes(self) -> None:
        for session in self._open_sessions():
            session.wait_for_upkeep()

    def _drop_text(self) -> None:
        self._last_prompt, self._refused = None, ()
        if isinstance(self._unconfirmed, list):
            self._unconfirmed = None

    def _drop_caches(self) -> None:
        self._store.version()  # so that this erasure is not taken for a new one at the next turn
        self._store.caches.clear()
        self._recall.wipe()
        for session in self._open_sessions():
            session.reload_state()


def _checked(text: str) -> str:
    require_text("text", text)
    limits.check("the note", len(text), limits.NOTE_CHARS, "characters")
    require_text("text", one_line(text))
    return text
