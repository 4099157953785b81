"""Taking the vectors of erased or deleted text out of the cache, and leaving the others in it.

None of this needs the embedder, so it also works in a process that does not use one.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

import numpy as np

from context_agent.recall.index.index import Index
from context_agent.recall.semantic.cache import CachedVector, VectorCache, is_kept
from context_agent.store.store import Store


def prune_vectors(store: Store, index: Index, after_erasure: bool) -> None:
    """Keep those of the index's passages. If that fails, none is kept."""
    cache = VectorCache(store)
    try:
        cache.prune(index.rows.vector_keys(), after_erasure)
    except OSError:
        if cache.exists():
            cache.delete()


def prune_discarded(store: Store, index: Index) -> None:
    """Deleted text leaves the vectors when it leaves the index's cache."""
    if VectorCache(store).exists():
        prune_vectors(store, index, after_erasure=False)


def vectors_at_risk(store: Store) -> list[CachedVector]:
    """Those that an erasure would take along, as it gives a database's hosts new cache folders."""
    if store.storage.root is None and (cache := VectorCache(store)).exists():
        with suppress(OSError):  # then they are computed again
            return cache.everything()
    return []


def restore_vectors(
    store: Store, index: Index, held: Sequence[CachedVector], erasure: object
) -> None:
    """Put back those of `vectors_at_risk` whose text is still there."""
    keys, origins = np.array([(each.key, each.origin) for each in held], np.int64).T
    kept = is_kept(keys, origins, index.rows.vector_keys(), after_erasure=True)
    with suppress(OSError):  # as above
        VectorCache(store).save(list(compress(held, kept)), erasure)
