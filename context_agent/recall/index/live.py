"""An index that follows a store: it starts from the cache, catches up, and is saved at times."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from context_agent.errors import StoreError, warn
from context_agent.recall.index.cache import IndexCache
from context_agent.recall.index.index import Index
from context_agent.recall.index.sync import IndexSync, Progress
from context_agent.runtime.fork import ForkSafeLock
from context_agent.store.store import Store
from context_agent.text.dates.local import local_zone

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
        self, store: Store, progress: Progress | None, on_discard: Callable[[Store, Index], None]
    ) -> None:
        self.lock = ForkSafeLock()
        self.erasure: object = None
        """The `StoreVersion.erasure` of the index that was last given out."""
        self._store, self._progress, self._on_discard = store, progress, on_discard
        self._cache = IndexCache(store)
        self._sync: IndexSync | None = None
        self._held: IndexSync | None = None
        self._has_warned = False
        store.caches.register(self.close)

    def current(self, *, save: bool = False) -> Index:
        """The index of the files as they are now. With `save`, the cache gets all of it."""
        return self._caught_up(save).index

    def recent(self) -> Index:
        """The index as it was a moment ago, unless an erasure has dropped it since."""
        sync = self._sync
        return sync.index if sync else self.current()

    def paths(self) -> list[str]:
        return sorted(self._caught_up(save=False).fingerprints)

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """Around an erasure, which may move the cache's folder, so that `erase` has a start."""
        with self.lock:
            self._held, self._sync = self._sync or self._cache.load(), None
        try:
            yield
        finally:
            self._held = None

    def erase(self, *, is_needed: bool) -> Index:
        """Take the edited files out of the cache, or raise. Call it after marking the erasure.

        What is left of them is indexed by the next use, or at once if the index `is_needed`.
        """
        erasure = self._store.version().erasure
        self.close()
        sync, self._held = self._held or self._cache.load(), None
        is_saved = False
        try:
            sync = sync if sync and sync.zone == local_zone() else IndexSync(erasure)
            sync.erasure = erasure
            if is_needed:
                sync.refresh(self._store, self._progress)
            elif sync.fingerprints:
                sync.drop_edited(self._store)
            is_saved = bool(sync.stamps or is_needed) and self._save(sync, wait=True)
        finally:
            if not is_saved:
                self._cache.wipe()
        self._sync, self.erasure = sync, erasure
        return sync.index

    def close(self) -> None:
        """Let go of the index. The next use starts from the cache again."""
        self._sync = None
        self._cache.release()

    def _caught_up(self, save: bool) -> IndexSync:
        erasure = self._store.version().erasure
        # Taken out while it changes, so that an interruption leaves no half-updated index.
        sync, self._sync = self._sync, None
        if not sync or not self._is_usable(sync, erasure):
            sync = self._loaded_or_built(erasure)
        else:
            sync.refresh(self._store, self._progress)
            if _is_due(sync, save) and self._cache.has_changed():
                sync = self._loaded() or sync  # so that all processes come to share one
        if has_erased := sync.erasure != erasure:
            sync.erasure = erasure
        if has_erased or _is_due(sync, save):
            if has_erased or sync.index.has_discarded:
                self._warn_on_failure(lambda: self._on_discard(self._store, sync.index))
            is_stale = not self._save(sync, wait=has_erased) and has_erased
            if is_stale and self._store.version().erasure == erasure:  # or else the eraser does it
                self._warn_on_failure(self._cache.wipe)
        self._sync, self.erasure = sync, erasure
        return sync

    def _is_usable(self, sync: IndexSync, erasure: object) -> bool:
        is_current = sync.erasure == erasure and sync.zone == local_zone()
        return is_current and not self._cache.was_overwritten()

    def _loaded(self) -> IndexSync | None:
        if sync := self._cache.load():
            sync.refresh(self._store, self._progress)
        return sync

    def _loaded_or_built(self, erasure: object) -> IndexSync:
        if sync := self._loaded():
            return sync
        self._warn_on_failure(self._cache.wipe)  # what could not be loaded may hold erased text
        sync = IndexSync(erasure)
        sync.refresh(self._store, self._progress)
        sync.must_be_saved = bool(sync.fingerprints)
        self._warn_on_failure(lambda: self._on_discard(self._store, sync.index))
        return sync

    def _save(self, sync: IndexSync, wait: bool) -> bool:
        sync.index.compact()
        sync.unsaved_chars.clear()
        sync.must_be_saved = False
        if self._store.is_read_only:
            return False  # an erasure by the store's owner could not reach a reader's copy
        try:
            return self._cache.save(sync, wait)
        except OSError as error:
            self._warn_once(error)
            return False

    def _warn_on_failure(self, step: Callable[[], None]) -> None:
        try:
            step()
        except StoreError as error:
            self._warn_once(error)

    def _warn_once(self, error: Exception) -> None:
        if not self._has_warned:
            self._has_warned = True
            warn(f"the search index is kept in memory only, so each start rebuilds it: {error}")


def _is_due(sync: IndexSync, at_any_change: bool) -> bool:
    text = sum(len(view.segment.text) for view in sync.index.rows.views)
    size = text + _CHARS_A_FILE * len(sync.fingerprints)
    most = 0 if at_any_change else min(MAX_UNSAVED_SHARE * size, MAX_UNSAVED_CHARS)
    return sync.must_be_saved or sync.unsaved_chars.total() > most
