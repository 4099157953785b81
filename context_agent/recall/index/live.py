"""An index that follows a store: it starts from the cache, catches up, and is saved at times."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from context_agent.errors import StoreError, warn
from context_agent.recall.index.cache import IndexCache
from context_agent.recall.index.index import Index
from context_agent.recall.index.reading import ReadNotes
from context_agent.recall.index.sync import IndexSync, Progress
from context_agent.runtime.fork import ForkSafeLock
from context_agent.store.store import Store

MAX_UNSAVED_SHARE = 1 / 32
MAX_UNSAVED_CHARS = 100_000
"""The index is saved once either this share of its text or this much is not in the cache."""

_CHARS_A_FILE = 300
"""What a file counts for besides its text, as each save lists them all."""


class LiveIndex:
    """Hold `lock` while you call it, and as long as you use the `Index` that it gives.

    `on_discard` is called when text has left the index for good, and may raise `StoreError`.
    """

    def __init__(
        self,
        store: Store,
        read_notes: ReadNotes,
        progress: Progress | None,
        on_discard: Callable[[Store, Index], None],
    ) -> None:
        self.lock = ForkSafeLock()
        self.erasure: object = None
        """The `StoreVersion.erasure` of the index that was last given out."""
        self._store, self._progress, self._on_discard = store, progress, on_discard
        self._read_notes = read_notes
        self._sync: IndexSync | None = None
        self._held: IndexSync | None = None
        self._times_closed = 0
        self._has_warned = False
        store.caches.register(self.close)

    def current(self, *, save: bool = False) -> Index:
        """The index of the files as they are now. With `save`, the cache gets all of it."""
        return self._caught_up(save).index

    def recent(self) -> Index:
        """The index as it was a moment ago, unless an erasure has dropped it since."""
        sync = self._sync
        return sync.index if sync else self.current()

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """Around an erasure, which may move the cache's folder, so that `erase` has a start."""
        with self.lock:
            sync, self._sync = self._sync, None
            self._held = sync if sync else self._cache.load()
            del sync  # or this frame would keep the erased text
        try:
            yield
        finally:
            self._held = None

    def erase(self, *, is_needed: bool) -> Index:
        """Take the edited files out of the cache, or raise. Call it after marking the erasure.

        What is left of them is indexed by the next use, or at once if the index `is_needed`.
        """
        erasure, is_saved = self._store.version().erasure, False
        sync, self._held, self._sync = self._held, None, None
        try:
            sync = sync or self._cache.load() or IndexSync(erasure)
            sync.erasure = erasure
            if sync.fingerprints:
                sync.drop_edited(self._store)
            if is_needed:
                sync.refresh(self._store, self._read_notes, self._progress)
            is_saved = bool(sync.fingerprints) and self._save(sync, wait=True)
        finally:
            if not is_saved:
                self._cache.wipe()
        self._sync, self.erasure = sync, erasure
        return sync.index

    def close(self) -> None:
        """Free the index. The next use starts from the cache again."""
        self._times_closed += 1
        self._sync = None

    @property
    def _cache(self) -> IndexCache:
        return IndexCache(self._store)

    def _caught_up(self, save: bool) -> IndexSync:
        erasure = self._store.version().erasure
        times_closed = self._times_closed
        # Taken out while it changes, so that an interruption leaves no half-updated index.
        sync, self._sync = self._sync, None
        if sync and sync.erasure == erasure:
            sync.refresh(self._store, self._read_notes, self._progress)
            if (save or _is_due(sync)) and self._cache.has_other_than(sync):
                sync = self._loaded() or sync  # or each would rewrite what the other has saved
        else:
            sync = self._loaded() or self._built(erasure)
        if sync.erasure != erasure:
            self._finish_erasure(sync, erasure)
        elif save or _is_due(sync):
            if sync.index.has_discarded:
                self._report_discard(sync)
            self._save(sync, wait=save)
        self._sync, self.erasure = sync, erasure
        if self._times_closed != times_closed:  # by an erasure in another thread
            self._sync = None
        return sync

    def _loaded(self) -> IndexSync | None:
        if sync := self._cache.load():
            sync.refresh(self._store, self._read_notes, self._progress)
        return sync

    def _built(self, erasure: object) -> IndexSync:
        self._warn_on_failure(self._cache.wipe)  # what could not be loaded may hold erased text
        sync = IndexSync(erasure)
        sync.refresh(self._store, self._read_notes, self._progress)
        sync.must_be_saved = bool(sync.fingerprints)
        self._report_discard(sync)
        return sync

    def _finish_erasure(self, sync: IndexSync, erasure: object) -> None:
        """For a saved index from before an erasure, such as one that git has brought."""
        sync.erasure = erasure
        self._report_discard(sync)
        # If there has been yet another, whoever made that sees to the cache.
        if not self._save(sync, wait=True) and self._store.version().erasure == erasure:
            self._warn_on_failure(self._cache.wipe)

    def _save(self, sync: IndexSync, wait: bool) -> bool:
        sync.index.compact()
        sync.unsaved_chars.clear()
        sync.must_be_saved = False
        if self._store.is_read_only:
            return False  # an erasure by the store's owner could not reach a reader's copy
        try:
            is_saved = self._cache.save(sync, wait)
        except OSError as error:
            self._warn_once(error)
            return False
        sync.must_be_saved = not is_saved
        return is_saved

    def _report_discard(self, sync: IndexSync) -> None:
        self._warn_on_failure(lambda: self._on_discard(self._store, sync.index))

    def _warn_on_failure(self, step: Callable[[], None]) -> None:
        try:
            step()
        except StoreError as error:
            self._warn_once(error)

    def _warn_once(self, error: Exception) -> None:
        if not self._has_warned:
            self._has_warned = True
            warn(
                f"the search index is kept in memory only, so each start rebuilds it: {error}. "
                f"Make {self._store.storage.cache_dir} a folder that can be written."
            )


def _is_due(sync: IndexSync) -> bool:
    text = sum(len(view.segment.text) for view in sync.index.rows.views)
    size = text + _CHARS_A_FILE * len(sync.fingerprints)
    most = min(MAX_UNSAVED_SHARE * size, MAX_UNSAVED_CHARS)
    return sync.must_be_saved or sync.unsaved_chars.total() > most
