"""Searching a store: an index that follows the files, a cache to start from, and the ranking."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from types import MappingProxyType

import numpy as np

from context_agent.errors import StoreError, warn
from context_agent.messages import Message
from context_agent.recall.hits import Hit
from context_agent.recall.index.cache import IndexCache
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.index.sync import IndexSync, Progress
from context_agent.recall.query import Query, has_new_subject, parse_query
from context_agent.recall.scoring import named_speakers, unknown_terms
from context_agent.recall.semantic.cache import CachedVector, VectorCache
from context_agent.recall.semantic.embedder import Embedder
from context_agent.recall.semantic.erasing import prune_vectors, restore_vectors, vectors_at_risk
from context_agent.recall.semantic.search import SEARCH_SECONDS, TURN_SECONDS, SemanticSearch
from context_agent.recall.semantic.space import Closeness
from context_agent.recall.shards import Shard, search_shards
from context_agent.recall.sittings import Sitting, find_sittings
from context_agent.runtime.fork import ForkSafeLock
from context_agent.store import layout
from context_agent.store.store import Store
from context_agent.text.dates import Period

MAX_UNSAVED_SHARE = 1 / 32
"""The cache is rewritten once this share of the indexed text is not in it."""


class Recall:
    """Search over a store's messages and notes: by their words, and with an embedder by meaning.

    Safe to share between threads. It holds no file open, and reads none until it is used.
    """

    def __init__(
        self, store: Store, progress: Progress | None = None, embedder: Embedder | None = None
    ) -> None:
        self.semantic = SemanticSearch(store, embedder) if embedder else None
        self._store = store
        self._progress = progress
        self._lock = ForkSafeLock()
        self._sync: IndexSync | None = None
        self._erasure: object = None
        self._has_warned = False
        self._held_vectors: list[CachedVector] = []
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
        sources: Mapping[str, "Recall"] = MappingProxyType({}),
    ) -> list[Hit]:
        """The passages that bear on `text`, best first, from the files as they are now.

        `earlier` is the conversation so far, which explains a follow-up. `within` is a session's
        folder, and keeps other sessions out. `skip` holds paths that are not wanted.
        `with_neighbours` adds what was said around a match and drops repeated text, as suits a
        prompt. Without it, each hit is a different message or note, and matches by itself.
        `sources` are searched too, by their labels, as of their last refresh.
        """
        query = parse_query(text, earlier, now)
        with self._lock:
            index = self._current_index()
            names, _ = named_speakers(index, query)
        if query.antecedent and query.own_terms:
            unknown = (each._unknown_terms(query) for each in (self, *sources.values()))
            if has_new_subject(query, set.intersection(*unknown)):
                # It keeps the borrowed words, which cost little if it is a follow-up after all.
                query = replace(query, antecedent="")
        seconds = TURN_SECONDS if with_neighbours else SEARCH_SECONDS
        vector = self._prepare_meaning(query, names, earlier, seconds)
        if self.semantic and vector is not None:
            for other in sources.values():
                other._borrow_meaning(self.semantic, seconds)
        with ExitStack() as locks:
            # Sources are shared between threads, so all take their locks in the same order.
            for each in (self, *sorted(sources.values(), key=id)):
                locks.enter_context(each._lock)
            shards = [self._shard(vector, within, skip)]
            shards += [other._shard(vector, None, (), label) for label, other in sources.items()]
            return search_shards(shards, query, limit, with_neighbours)

    def paths(self) -> list[str]:
        """The files that are searched now."""
        with self._lock:
            return self._current_index().order.paths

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

    def complete(self) -> None:
        """Bring the index, its snapshot and the vectors up to date, however long that takes."""
        with self._lock:
            self._current_index(unsaved_share=0)
        while self.semantic:
            space = self.semantic.open()
            with self._lock:
                index = self._recent_index()
                if space.erasure != self._erasure:
                    continue
                missing = len(set(index.table["key"][space.follow(index)].tolist()))
            if self.semantic.finish(space, missing, self._progress):
                return

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """Around an erasure, so that `wipe` can keep the vectors of the text that stays."""
        self._held_vectors = vectors_at_risk(self._store)
        try:
            yield
        finally:
            self._held_vectors = []

    def wipe(self) -> None:
        """Remove the index, and the vectors of erased text. Call it after marking the erasure."""
        with self._lock:
            self._sync = None
            self._cache.wipe()
            erasure, sync = self._store.version().erasure, IndexSync()
            if self._held_vectors or VectorCache(self._store).exists():
                sync.refresh(self._store, self._progress)
                self._sync, self._erasure = sync, erasure
            prune_vectors(self._store, sync.index, after_erasure=True)
            if self._held_vectors:
                restore_vectors(self._store, sync.index, self._held_vectors, erasure)

    def close(self) -> None:
        """Free the memory. A later search starts from the cache again."""
        if self.semantic:
            self.semantic.close()
        with self._lock:
            self._sync = None

    @property
    def _cache(self) -> IndexCache:
        """Made for each use, as an erasure may have moved the cache's folder."""
        return IndexCache(self._store)

    def _drop_text(self) -> None:
        self._sync = None

    def _unknown_terms(self, query: Query) -> set[str]:
        with self._lock:
            return unknown_terms(self._recent_index(), query)

    def _prepare_meaning(
        self, query: Query, names: set[str], earlier: Sequence[Message], seconds: float
    ) -> Array | None:
        """The query's vector. The embedder is waited for outside the lock, to hold up nobody."""
        if not self.semantic or (vector := self.semantic.embed_query(query, names)) is None:
            return None
        return vector if self._catch_up(self.semantic, earlier, seconds) else None

    def _borrow_meaning(self, asker: SemanticSearch, seconds: float) -> None:
        """Get ready for another's query, which is thus embedded once, and not kept here."""
        if self.semantic:
            self.semantic.use_model_of(asker)
            self._catch_up(self.semantic, (), seconds)

    def _catch_up(
        self, semantic: SemanticSearch, earlier: Sequence[Message], seconds: float
    ) -> bool:
        """Have new passages embedded. False if an erasure has come in between."""
        space = semantic.space()
        with self._lock:
            index = self._recent_index()
            if space.erasure != self._erasure:
                return False
            times = index.table["time"][space.follow(index)]
        # The last exchange is new at every turn, and stands in the prompt anyway.
        shown = [int(message.timestamp.timestamp()) for message in earlier if message.timestamp]
        semantic.catch_up(space, int(np.isin(times, shown, invert=True).sum()), seconds)
        return True

    def _shard(
        self,
        vector: Array | None,
        within: str | None,
        skip: Collection[str],
        source: str | None = None,
    ) -> Shard:
        index = self._recent_index()
        wanted = _wanted_positions(index, within, skip)
        closeness = self._closeness(vector, index, index.order.rows[wanted])
        return Shard(index, wanted, closeness, source)

    def _closeness(self, vector: Array | None, index: Index, rows: Array) -> Closeness | None:
        if not self.semantic or vector is None:
            return None
        space = self.semantic.space()
        return space.nearest_rows(vector, index, rows) if space.erasure == self._erasure else None

    def _recent_index(self) -> Index:
        """The index as it was a moment ago, unless an erasure has dropped it since."""
        sync = self._sync
        return sync.index if sync else self._current_index()

    def _current_index(self, unsaved_share: float | None = None) -> Index:
        erasure = self._store.version().erasure
        # Taken out while it changes, so that an interruption leaves no half-updated index.
        sync, self._sync = self._sync, None
        if sync and erasure != self._erasure:
            sync = None
        sync = sync or self._cache.load(erasure)
        is_new, sync = sync is None, sync or self._empty_index()
        sync.refresh(self._store, self._progress)
        share = MAX_UNSAVED_SHARE if unsaved_share is None else unsaved_share
        is_due = sum(sync.unsaved_chars.values()) > share * len(sync.index.text)
        if is_new or (is_due and sync.index.used > len(sync.index.order.rows)):
            self._prune_vectors(sync.index)
        if is_due:
            sync.index, sync.unsaved_chars = sync.index.compacted(), {}
            try:
                self._cache.save(sync, erasure)
            except OSError as error:
                self._warn_once(error)
        self._sync, self._erasure = sync, erasure
        return sync.index

    def _prune_vectors(self, index: Index) -> None:
        """Deleted text leaves the vectors when it leaves the snapshot."""
        if VectorCache(self._store).exists():
            try:
                prune_vectors(self._store, index, after_erasure=False)
            except StoreError as error:
                self._warn_once(error)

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
            wanted[n] &= path.startswith(f"{within}/") or layout.kind_if_listed(path) == "document"
    return np.repeat(np.array(wanted, bool), np.diff(ends, prepend=0))
