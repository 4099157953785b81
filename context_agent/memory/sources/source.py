"""One source and its index, which all who read it in a process share."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakSet

from context_agent.errors import LimitError, StoreError, warn
from context_agent.models.embeddings import resolve_embedder
from context_agent.notes.format.note import Note
from context_agent.notes.notebook import Notebook, open_recall
from context_agent.notes.search import NoteRanker
from context_agent.notes.upgrade import UpgradingStore
from context_agent.runtime.fork import ForkSafeLock
from context_agent.runtime.shared import SharedObjects
from context_agent.store import layout
from context_agent.store.backends.location import StoreIdentity, open_storage
from context_agent.store.formats.struck import as_memory
from context_agent.store.sharing import SharedStorage, private_folder_around
from context_agent.store.store import Store, body_of

if TYPE_CHECKING:
    from context_agent.recall.recall import Recall

SLOW_FAILURE_SECONDS = 2.0
PAUSE_SECONDS = 30.0
"""A source that took long to fail is left alone for this long, or it would hold up every turn."""


class SourceNotes(NamedTuple):
    """What a source offers to every prompt. The notes' paths are those within the source."""

    label: str
    brief: str
    notes: Sequence[Note]
    ranker: NoteRanker


class OpenSource(NamedTuple):
    """A source that could be reached a moment ago."""

    store: Store
    notebook: Notebook
    recall: "Recall"
    erasure: object

    def brief(self) -> str:
        try:
            return as_memory(body_of(self.store.find(layout.CONTEXT).text))
        except LimitError as error:
            warn(f"{layout.CONTEXT} is left out: {error}")
            return ""

    def notes(self) -> Iterator[Note]:
        """The notes, decisions and todos that are not struck."""
        for path in (layout.NOTES, layout.DECISIONS, layout.TODO):
            try:
                yield from self.notebook.current([path])
            except LimitError as error:
                warn(f"{path} is left out: {error}")


class Source:
    """Opens a source when it is first needed and can be reached, and closes it after its last user.

    It never holds anything of a reader's, not even a query.
    """

    def __init__(self, identity: StoreIdentity, embeddings: Any) -> None:
        self._identity, self._embeddings = identity, embeddings
        self._lock = ForkSafeLock()
        self._opened: tuple[Store, Recall] | None = None
        self._users: WeakSet[object] = WeakSet()
        self._slow_failure = 0.0, ""

    def open(self, user: object) -> OpenSource:
        """The source as it is now. A `StoreError` says why it cannot be read."""
        started, (paused_until, cause) = time.monotonic(), self._slow_failure
        if started < paused_until:
            raise StoreError(cause)
        try:
            return self._open(user)
        except StoreError as error:
            if (now := time.monotonic()) - started > SLOW_FAILURE_SECONDS:
                self._slow_failure = now + PAUSE_SECONDS, str(error)
            raise

    def release(self, user: object) -> None:
        with self._lock:
            self._users.discard(user)
            if self._opened and not self._users:
                store, recall = self._opened
                if recall.semantic:
                    recall.semantic.close()
                store.storage.close()

    def _open(self, user: object) -> OpenSource:
        folder = self._identity.path and Path(os.path.realpath(self._identity.path))
        if folder and not os.path.isdir(folder):  # noqa: PTH112 (pathlib's raises if forbidden)
            raise StoreError("there is no such folder")
        if folder and (private := private_folder_around(folder)):  # it was not there at the start
            raise StoreError(f"{private} is private to its store")
        store, recall = self._opened or self._connect()
        with self._lock:
            self._users.add(user)
        erasure = store.version().erasure
        if not folder and not store.files.has_text() and not store.storage.list():
            raise StoreError("its namespace holds nothing")
        return OpenSource(store, Notebook(store), recall, erasure)

    def _connect(self) -> tuple[Store, "Recall"]:
        """Outside the lock, so that threads wait for a silent server side by side."""
        store = UpgradingStore(SharedStorage(open_storage(_place(self._identity), read_only=True)))
        with self._lock:
            if self._opened:
                store.storage.close()
            else:
                embedder = resolve_embedder(self._embeddings)
                self._opened = store, open_recall(store, embedder=embedder)
            return self._opened


def _place(identity: StoreIdentity) -> str:
    return str(identity.path or identity.location)


_sources: SharedObjects[Source] = SharedObjects()


def source_for(identity: StoreIdentity, embeddings: Any) -> Source:
    """The process's one `Source` for this place and this embedding model."""
    # A source keeps its `embeddings` alive, so no other object can come to have that id.
    key = _place(identity), embeddings if isinstance(embeddings, str | None) else id(embeddings)
    return _sources.get(key, lambda: Source(identity, embeddings))
