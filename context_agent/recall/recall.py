"""Searching a store and its sources: by the index's words, and by the vectors' meaning."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import date, datetime
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from context_agent.errors import StoreError, warn
from context_agent.messages import Message
from context_agent.recall import talk
from context_agent.recall.hits import Hit
from context_agent.recall.index.index import Index
from context_agent.recall.index.live import LiveIndex
from context_agent.recall.index.postings import Array
from context_agent.recall.index.reading import ReadNotes
from context_agent.recall.index.sync import Progress
from context_agent.recall.query import Query, has_new_subject, parse_query
from context_agent.recall.scoring import named_speakers, unknown_terms
from context_agent.recall.shards import Shard, search_shards
from context_agent.recall.sittings import Sitting, last_sittings, newest_sittings, sittings_within
from context_agent.store.store import Store
from context_agent.text.dates import Period
from context_agent.text.dates.local import utc_midnight

if TYPE_CHECKING:  # a process that goes by words alone imports none of these
    from context_agent.recall.semantic.cache import CachedVector, VectorCache
    from context_agent.recall.semantic.embedder import Embedder
    from context_agent.recall.semantic.search import SemanticSearch
    from context_agent.recall.semantic.space import Closeness


class Recall:
    """Search over a store's messages and notes: by their words, and with an embedder by meaning.

    Safe to share between threads. It holds no file open, and reads none until it is used.
    """

    def __init__(
        self,
        store: Store,
        read_notes: ReadNotes,
        progress: Progress | None = None,
        embedder: "Embedder | None" = None,
    ) -> None:
        self.semantic: SemanticSearch | None = None
        if embedder:
            from context_agent.recall.semantic import search

            self.semantic = search.SemanticSearch(store, embedder)
        self._store = store
        self._progress = progress
        self._index = LiveIndex(store, read_notes, progress, _prune_vectors)
        self._lock = self._index.lock
        self._held_vectors: list[CachedVector] = []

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
        `now` stands in for the user's clock and time zone.
        """
        today, zone = (now.date(), now.tzinfo) if now else (self._store.today(), self._store.zone)
        query = parse_query(text, earlier, today, zone)
        with self._lock:
            index = self._index.current()
            names, _ = named_speakers(index, query)
        if query.antecedent and query.own_terms:
            unknown = (each._unknown_terms(query) for each in (self, *sources.values()))
            if has_new_subject(query, set.intersection(*unknown)):
                # It keeps the borrowed words, which cost little if it is a follow-up after all.
                query = replace(query, antecedent="")
        vector = self._prepare_meaning(query, names, earlier, not with_neighbours)
        if self.semantic and vector is not None:
            for other in sources.values():
                other._borrow_meaning(self.semantic, not with_neighbours)
        with ExitStack() as locks:
            # Sources are shared between threads, so all take their locks in the same order.
            for each in (self, *sorted(sources.values(), key=id)):
                locks.enter_context(each._lock)
            shards = [self._shard(vector, within, skip)]
            shards += [other._shard(vector, None, (), label) for label, other in sources.items()]
            return search_shards(shards, query, limit, with_neighbours)

    def frequencies(self, terms: Sequence[str]) -> tuple[dict[str, int], int]:
        """How many files hold each term, and how many there are, as of the last search."""
        with self._lock:
            return talk.files_holding(self._index.recent(), terms)

    def exchanges_around(self, hit: Hit, before: int, after: int) -> list[Hit]:
        """The requests and last replies within so many passages of a hit of the last search."""
        with self._lock:
            return talk.exchanges_around(self._index.recent(), hit, before, after)

    def said_since(self, time: datetime, weights: Mapping[str, float], least: float) -> list[Hit]:
        """The newest requests with terms that weigh `least` together, as of the last search."""
        with self._lock:
            return talk.said_since(self._index.recent(), time, weights, least, self._store.zone)

    def sittings(
        self, periods: Sequence[Period], current: str, within: str | None
    ) -> list[Sitting]:
        """The conversations on these days, or without days the last one before the present."""
        with self._lock:
            index = self._index.current()
            wanted = _wanted_extents(index, within, ())
            if periods:
                return sittings_within(index, wanted, periods, self._store.zone)
            return last_sittings(index, wanted, current, self._store.zone)

    def newest_sittings(self) -> list[Sitting]:
        with self._lock:
            index = self._index.current()
            return newest_sittings(index, _wanted_extents(index, None, ()), self._store.zone)

    def user_messages(
        self, days: Mapping[int, date], within: str | None = None
    ) -> dict[int, list[Hit]]:
        """The passages of the user's messages with these `exchange_key`s, as of the last search.

        Each comes with about the day on which it was said, so that few rows are looked at.
        """
        with self._lock:
            index = self._index.recent()
            spans = {day.toordinal() for day in days.values()}
            found = [index.rows.said_between(*map(utc_midnight, (n - 1, n + 2))) for n in spans]
            rows = np.unique(np.concatenate([rows for rows, _ in found]))
            rows = rows[np.isin(index.rows.take(rows, "exchange"), list(days))]
            positions = np.sort(index.order.positions_of(rows))
            positions = positions[
                _wanted_extents(index, within, ())[index.order.extents_at(positions)]
            ]
            hits = index.unranked(positions, self._store.zone)
        messages: dict[int, list[Hit]] = {}
        for hit in (hit for hit in hits if hit.role == "user" and not hit.was_refused):
            messages.setdefault(hit.exchange, []).append(hit)
        return messages

    def refresh(self) -> None:
        """Bring the index up to date, as every search does first."""
        with self._lock:
            self._index.current()

    def complete(self) -> None:
        """Bring the index, its cache and the vectors up to date, however long that takes."""
        with self._lock:
            self._index.current(save=True)
        while self.semantic:
            space = self.semantic.open()
            with self._lock:
                index = self._index.recent()
                if space.erasure != self._index.erasure:
                    continue
                missing = len(set(index.rows.take(space.follow(index), "key").tolist()))
            if self.semantic.finish(space, missing, self._progress):
                return

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """Around an erasure, so that `wipe` can keep the vectors of the text that stays."""
        self._held_vectors = _vectors(self._store).at_risk()
        try:
            with self._index.erasing():
                yield
        finally:
            self._held_vectors = []

    def wipe(self) -> None:
        """Take erased text out of the index and the vectors. Call it after marking the erasure."""
        with self._lock:
            vectors = _vectors(self._store)
            index = self._index.erase(is_needed=bool(self._held_vectors) or vectors.exists())
            vectors.prune(live_keys := index.rows.vector_keys(), after_erasure=True)
            if self._held_vectors:
                vectors.restore(self._held_vectors, live_keys, self._index.erasure)

    def drop_deleted(self) -> None:
        """Take what the files no longer hold out of the cache, or warn."""
        try:
            self.wipe()
        except StoreError as error:
            warn(f"the cache may still hold deleted text: {error}")

    def close(self) -> None:
        """Free the memory. A later search starts from the cache again."""
        if self.semantic:
            self.semantic.close()
        with self._lock:
            self._index.close()

    def _unknown_terms(self, query: Query) -> set[str]:
        with self._lock:
            return unknown_terms(self._index.recent(), query)

    def _prepare_meaning(
        self, query: Query, names: set[str], earlier: Sequence[Message], is_search: bool
    ) -> Array | None:
        """The query's vector. The embedder is waited for outside the lock, to hold up nobody."""
        if not self.semantic or (vector := self.semantic.embed_query(query, names)) is None:
            return None
        return vector if self._catch_up(self.semantic, earlier, is_search) else None

    def _borrow_meaning(self, asker: "SemanticSearch", is_search: bool) -> None:
        """Get ready for another's query, which is thus embedded once, and not kept here."""
        if self.semantic:
            self.semantic.use_model_of(asker)
            self._catch_up(self.semantic, (), is_search)

    def _catch_up(
        self, semantic: "SemanticSearch", earlier: Sequence[Message], is_search: bool
    ) -> bool:
        """Have new passages embedded. False if an erasure has come in between."""
        space = semantic.space()
        with self._lock:
            index = self._index.recent()
            if space.erasure != self._index.erasure:
                return False
            missing = index.rows.take(space.follow(index))
        # The last exchange is new at every turn, and stands in the prompt anyway.
        shown = [int(message.timestamp.timestamp()) for message in earlier if message.timestamp]
        needed = missing["key"][np.isin(missing["time"], shown, invert=True)]
        semantic.catch_up(space, needed.tolist(), is_search)
        return True

    def _shard(
        self,
        vector: Array | None,
        within: str | None,
        skip: Collection[str],
        source: str | None = None,
    ) -> Shard:
        index = self._index.recent()
        wanted = _wanted_extents(index, within, skip)
        return Shard(index, wanted, self._closeness(vector, index, wanted), source)

    def _closeness(self, vector: Array | None, index: Index, wanted: Array) -> "Closeness | None":
        if not self.semantic or vector is None:
            return None
        space = self.semantic.space()
        if space.erasure != self._index.erasure:
            return None
        return space.nearest_rows(vector, index, index.order.rows_in(wanted))


def _vectors(store: Store) -> "VectorCache":
    from context_agent.recall.semantic.cache import VectorCache

    return VectorCache(store)


def _prune_vectors(store: Store, index: Index) -> None:
    """Deleted text leaves the vectors when it leaves the index's cache."""
    if (vectors := _vectors(store)).exists():
        vectors.prune(index.rows.vector_keys(), after_erasure=False)


def _wanted_extents(index: Index, within: str | None, skip: Collection[str]) -> Array:
    wanted = ~index.order.select(names=skip)
    if within is not None:
        wanted &= index.order.select(folders=[within]) | index.order.documents()
    return wanted
