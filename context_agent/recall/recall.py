"""Searching a store: an index that follows the files, a cache to start from, and the ranking."""

from collections.abc import Collection, Sequence
from datetime import datetime

import numpy as np

from context_agent.errors import StoreError, warn
from context_agent.messages import Message
from context_agent.recall.hits import Hit
from context_agent.recall.index.cache import IndexCache
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.index.sync import IndexSync, Progress
from context_agent.recall.query import parse_query
from context_agent.recall.ranking import rank
from context_agent.recall.scoring import score_query
from context_agent.recall.sittings import Sitting, find_sittings
from context_agent.runtime.fork import ForkSafeLock
from context_agent.store import layout
from context_agent.store.store import Store
from context_agent.text.dates import Period

MAX_UNSAVED_SHARE = 1 / 32
"""The cache is rewritten once this share of the indexed text is not in it."""


class Recall:
    """Full-text search over a store's messages and notes.

    Safe to share between threads. It holds no file open, and reads none until it is used.
    """

    def __init__(self, store: Store, progress: Progress | None = None) -> None:
        self._store = store
        self._progress = progress
        self._lock = ForkSafeLock()
        self._sync: IndexSync | None = None
        self._erasure: object = None
        self._has_warned = False
        store.caches.register(self._drop_text)

    def search(
        self,
        text: str,
        *,
        limit: int = 10,
        earlier: Sequence[Message] = (),
        within: str | None = None,
        skip: Collection[str] = (),
        with_neighbours: bool = False,
        now: datetime | None = None,
    ) -> list[Hit]:
        """The passages that bear on `text`, best first, from the files as they are now.

        `earlier` is the conversation so far, which explains a follow-up. `within` is a session's
        folder, and keeps other sessions out. `skip` holds paths that are not wanted.
        `with_neighbours` adds what was said around a match and drops repeated text, as suits a
        prompt. Without it, each hit is a different message or note, and matches by itself.
        """
        query = parse_query(text, earlier, now)
        with self._lock:
            index = self._current_index()
            wanted = _wanted_positions(index, within, skip)
            scored = score_query(index, query, match_by_date=with_neighbours)
            return index.hits(*rank(index, scored, wanted, limit, with_neighbours))

    def sittings(
        self, periods: Sequence[Period], current: str, within: str | None
    ) -> list[Sitting]:
        """The conversations on these days, or without days the last one: see `find_sittings`."""
        with self._lock:
            index = self._current_index()
            return find_sittings(index, _wanted_positions(index, within, ()), periods, current)

    def refresh(self) -> None:
        """Bring the index up to date, as every search does first."""
        with self._lock:
            self._current_index()

    def wipe(self) -> None:
        """Remove the index from memory and disk. Call it after marking the store as erased."""
        with self._lock:
            self.close()
            self._cache.wipe()

    def close(self) -> None:
        """Free the memory. A later search starts from the cache again."""
        with self._lock:
            self._sync = None

    @property
    def _cache(self) -> IndexCache:
        """Made for each use, as an erasure may have moved the cache's folder."""
        return IndexCache(self._store)

    def _drop_text(self) -> None:
        self._sync = None

    def _current_index(self) -> Index:
        erasure = self._store.version().erasure
        # Taken out while it changes, so that an interruption leaves no half-updated index.
        sync, self._sync = self._sync, None
        if sync and erasure != self._erasure:
            sync = None
        sync = sync or self._cache.load(erasure) or self._empty_index()
        sync.refresh(self._store, self._progress)
        if sum(sync.unsaved_chars.values()) > MAX_UNSAVED_SHARE * len(sync.index.text):
            sync.index, sync.unsaved_chars = sync.index.compacted(), {}
            try:
                self._cache.save(sync, erasure)
            except OSError as error:
                self._warn_once(error)
        self._sync, self._erasure = sync, erasure
        return sync.index

    def _empty_index(self) -> IndexSync:
        try:
            self._cache.wipe()  # what could not be loaded may still hold erased text
        except StoreError as error:
            self._warn_once(error)
        return IndexSync()

    def _warn_once(self, error: Exception) -> None:
        if not self._has_warned:
            self._has_warned = True
            warn(f"the search index is kept in memory only, so each start rebuilds it: {error}")


def _wanted_positions(index: Index, within: str | None, skip: Collection[str]) -> Array:
    paths, ends, _ = index.order
    skipped = {path.lower() for path in skip}
    wanted = [path.lower() not in skipped for path in paths]
    if within is not None:
        for n, path in enumerate(paths):
            wanted[n] &= path.startswith(f"{within}/") or layout.kind_of(path) == "document"
    return np.repeat(np.array(wanted, bool), np.diff(ends, prepend=0))
