"""The vectors of one store under one model, between one erasure and the next."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import NamedTuple
from weakref import ref

import numpy as np

from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.index.reading import content_key, labelled
from context_agent.recall.semantic.backlog import Backlog, Wanted
from context_agent.recall.semantic.cache import Origin, VectorCache
from context_agent.recall.semantic.embedder import PROBE, Embedder, Fingerprint
from context_agent.recall.semantic.table import MISSING, VectorTable
from context_agent.store import layout
from context_agent.store.store import Store

Texts = Mapping[str, Origin]
"""Texts to embed, and where each is from."""
Blend = Mapping[str, float]
"""Texts, and the weight of each in a sum of their vectors."""

_SENTENCES = (
    PROBE,
    "Whisk the eggs until they are pale.",
    "Her violin needs a new string.",
    "Interest rates rose again in the spring.",
    "The compiler reported two warnings.",
    "A fox crossed the frozen field.",
    "He scored in the second half.",
    "The court will hear the appeal.",
)
UNRELATED = dict.fromkeys(_SENTENCES, Origin.ELSEWHERE)
"""Models differ in the cosine that they give unrelated texts, from 0 to 0.8. These measure it."""

_INDISTINCT = 0.95


class Closeness(NamedTuple):
    """The rows of an index that are nearest to a query in meaning."""

    rows: Array
    similarities: Array
    """About 0 for an unrelated text and 1 for the same, whatever the model."""
    contrasts: Array
    """Better for ranking, as what all of the store's texts have in common does not count."""
    is_complete: bool
    """Whether nearly all rows had a vector."""


class VectorSpace:
    """Finds vectors for an index's rows and for other texts, and orders those that are missing."""

    def __init__(self, store: Store, embedder: Embedder, fingerprint: Fingerprint) -> None:
        self.erasure, self.fingerprint = store.version().erasure, fingerprint
        cache, cache_error, probe = VectorCache(store), None, fingerprint.probe
        try:
            model = cache.model_key(fingerprint)
            self.table = cache.load(model, len(probe))
        except OSError as error:
            model, self.table, cache_error = fingerprint.key(), VectorTable(len(probe)), error
        self.backlog = Backlog(embedder, probe, model, self.table, cache, self.erasure)
        self.backlog.cache_error = cache_error
        self._index: ref[Index] | None = None
        self._slots = np.empty(0, np.int32)
        self._slots_known = 0
        self._ordered: set[int] = set()
        self._baseline: float | None = None

    def follow(self, index: Index) -> Array:
        """Order the vectors of the index's new rows. Returns the live rows that wait for one."""
        if self._index is None or self._index() is not index:
            self._index, self._slots = ref(index), np.empty(0, np.int32)
        keys, first = index.table["key"], len(self._slots)
        arrived = self.table.keys_from(self._slots_known)
        self._slots_known += len(arrived)
        if len(arrived) and first:
            rows = np.flatnonzero(self._slots == MISSING)
            rows = rows[np.isin(keys[rows], arrived)]
            self._slots[rows] = self.table.slots(keys[rows].tolist())
        if first < index.used:
            added = self.table.slots(keys[first : index.used].tolist())
            self._slots = np.concatenate([self._slots, added])
        missing = np.flatnonzero(self._slots == MISSING)
        missing = missing[index.table["whole"][missing] > 0]
        if refused := self.backlog.set_aside():
            missing = missing[np.isin(keys[missing], list(refused), invert=True)]
        if len(new := missing[missing >= first]):
            self.backlog.add(_passages(index, _most_urgent_first(index, new)))
            self._ordered.clear()  # so that the few other texts go ahead of these again
        return missing

    def order(self, texts: Texts) -> int:
        """Have the texts embedded. Returns how many were not ordered before."""
        wanted = (Wanted(content_key(text), text, origin) for text, origin in texts.items())
        new = [
            each for each in wanted if each.key not in self.table and each.key not in self._ordered
        ]
        if new:
            self._ordered.update(each.key for each in new)
            self.backlog.add(new)
        return len(new)

    def nearest_rows(self, query: Array, index: Index, rows: Array) -> Closeness | None:
        """Those of the rows that may be nearest to the query. None if none has a vector."""
        self.follow(index)
        embedded = rows[self._slots[rows] != MISSING]
        if not len(embedded) or (baseline := self._find_baseline()) is None:
            return None
        chosen, cosines, contrasts = self.table.nearest(query, self._slots[embedded])
        is_complete = len(embedded) >= 0.9 * len(rows)
        return Closeness(embedded[chosen], _rescaled(cosines, baseline), contrasts, is_complete)

    def similarities(self, query: Array, texts: Sequence[str]) -> dict[str, float]:
        """As in `Closeness`, for those of the texts that have a vector."""
        if (baseline := self._find_baseline()) is None:
            return {}
        slots = self.table.slots(list(map(content_key, texts)))
        cosines = np.einsum("ij,j->i", self.table.vectors(slots[slots != MISSING]), query)
        found = _rescaled(cosines, baseline).tolist()
        return dict(zip(compress(texts, slots != MISSING), found, strict=True))

    def blend_similarities(self, query: Array, blends: Sequence[Blend]) -> list[float]:
        """The same for each weighted sum of texts. Empty while any text waits for its vector."""
        baseline, refused, found = self._find_baseline(), self.backlog.set_aside(), []
        for blend in blends:
            by_key = {content_key(text): weight for text, weight in blend.items()}
            kept = {key: weight for key, weight in by_key.items() if key not in refused}
            slots = self.table.slots(list(kept))
            if baseline is None or MISSING in slots:
                return []
            weights = np.fromiter(kept.values(), float)
            vector, common = weights @ self.table.vectors(slots), weights.sum()
            # The cosine, once the direction that the model gives to every text is taken out.
            length = np.sqrt(max(vector @ vector - baseline * common**2, 1e-9) * (1 - baseline))
            found.append(float((vector @ query - baseline * common) / length))
        return found

    def _find_baseline(self) -> float | None:
        if self._baseline is None:
            slots = self.table.slots(list(map(content_key, UNRELATED)))
            if MISSING not in slots:
                vectors = self.table.vectors(slots)
                usual = float(np.median((vectors @ vectors.T)[np.triu_indices(len(slots), 1)]))
                # A model for a narrow field may give one vector to all that lies outside it.
                self._baseline = max(usual, 0) if usual < _INDISTINCT else 0
        return self._baseline


def _rescaled(cosines: Array, baseline: float) -> Array:
    return (cosines - baseline) / (1 - baseline)


def _most_urgent_first(index: Index, rows: Array) -> Array:
    """The notes, and then the newest."""
    note_files = {path.lower() for path in layout.NOTE_FILES}
    is_note = np.zeros(index.used, bool)
    for path, own in index.files.items():
        if path.lower() in note_files:
            is_note[own] = True
    return rows[np.lexsort((rows, index.table["time"][rows], is_note[rows]))[::-1]]


def _passages(index: Index, rows: Array) -> Iterator[Wanted]:
    """Safe to read while the index grows, as a row and its text never move."""
    names = [name for _, name in index.speakers]

    def read(row: int) -> Wanted | None:
        entry = index.table[row]
        if not entry["whole"]:  # its file has changed since
            return None
        text = labelled(names[entry["speaker"]], index.text_of(row))
        return Wanted(int(entry["key"]), text, Origin.INDEX)

    return filter(None, map(read, rows))
