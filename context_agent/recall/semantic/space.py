"""The vectors of one store under one model, between one erasure and the next."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import NamedTuple
from weakref import ref

import numpy as np

from context_agent.recall import weights
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.index.reading import content_key, labelled
from context_agent.recall.index.rows import Rows, SegmentView
from context_agent.recall.semantic.backlog import Backlog, Wanted
from context_agent.recall.semantic.cache import Origin
from context_agent.recall.semantic.embedder import PROBE, Embedder, Fingerprint
from context_agent.recall.semantic.table import MISSING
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
_LEAST_SAMPLE, _SAMPLE = 20, 200


class Closeness(NamedTuple):
    """The rows of an index that are nearest to a query in meaning."""

    rows: Array
    similarities: Array
    """About 0 for an unrelated text and 1 for the same, whatever the model."""
    contrasts: Array
    """Better for ranking, as what all of the store's texts have in common does not count."""
    is_complete: bool
    """Whether nearly all rows had a vector."""
    noise: float
    """The similarity that a tenth of the rows reach, if most of them seem related, and else 0."""

    def above_the_noise(self) -> "Closeness":
        """To a model that does not know a language, all that is said in it sounds alike. Then only
        what stands out says that the past matters to a request, and words must judge the rest."""
        return self._replace(
            similarities=_rescaled(self.similarities, self.noise),
            is_complete=self.is_complete and not self.noise,
        )


class VectorSpace:
    """Finds vectors for an index's rows and for other texts, and orders those that are missing."""

    def __init__(self, store: Store, embedder: Embedder, fingerprint: Fingerprint) -> None:
        self.fingerprint, self.backlog = fingerprint, Backlog(store, embedder, fingerprint)
        self.erasure, self.table = self.backlog.erasure, self.backlog.table
        self._slots: dict[SegmentView, Array] = {}
        """For each of the index's segments, where the table has each row's vector."""
        self._baseline: float | None = None

    def follow(self, index: Index) -> Array:
        """Order the vectors of the index's new rows. Returns the live rows that wait for one."""
        known, rows = self._slots, index.rows
        self._slots = {view: self._slots_of(view, known.get(view)) for view in rows.views}
        missing = rows.where(lambda view: np.flatnonzero(self._slots[view] == MISSING))
        if refused := list(self.backlog.refused):
            missing = missing[np.isin(rows.take(missing, "key"), refused, invert=True)]
        is_new = np.array([view not in known for view in rows.views], bool)
        if len(new := missing[is_new[rows.segment_numbers(missing)]]):
            self.backlog.add_passages(_passages(rows, _most_urgent_first(index, new)))
        return missing

    def order(self, texts: Texts) -> list[int]:
        """Have the texts embedded. Returns the keys of those that wait for that."""
        wanted = (Wanted(content_key(text), text, origin) for text, origin in texts.items())
        if missing := [each for each in wanted if self.backlog.lacks(each.key)]:
            self.backlog.add_texts(missing)
        return [each.key for each in missing]

    def nearest_rows(self, query: Array, index: Index, rows: Array) -> Closeness | None:
        """Those of the rows that may be nearest to the query. None if none has a vector."""
        self.follow(index)
        slots = np.concatenate([np.empty(0, np.int32), *self._slots.values()]).take(rows)
        is_embedded = slice(None) if MISSING not in slots else slots != MISSING
        embedded, slots = rows[is_embedded], slots[is_embedded]
        if not len(embedded) or (baseline := self._find_baseline()) is None:
            return None
        chosen, cosines, contrasts = self.table.nearest(query, slots)
        is_complete = len(embedded) >= 0.9 * len(rows)
        sample = self.table.vectors(slots[:: 1 + len(slots) // _SAMPLE])
        noise = _noise(_rescaled(np.einsum("ij,j->i", sample, query), baseline))
        similarities = _rescaled(cosines, baseline)
        return Closeness(embedded[chosen], similarities, contrasts, is_complete, noise)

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
        baseline, refused, found = self._find_baseline(), self.backlog.refused, []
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

    def _slots_of(self, view: SegmentView, known: Array | None) -> Array:
        keys = view.segment.table["key"]
        slots = np.full(len(keys), MISSING, np.int32) if known is None else known
        rows = np.flatnonzero(slots == MISSING)
        slots[rows] = self.table.slots(keys[rows].tolist())
        return slots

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


def _noise(similarities: Array) -> float:
    ranked = np.sort(similarities)
    if len(ranked) < _LEAST_SAMPLE or ranked[len(ranked) // 2] < weights.RELATED:
        return 0
    return min(float(ranked[-len(ranked) // 10]), _INDISTINCT)


def _most_urgent_first(index: Index, rows: Array) -> Array:
    """The notes, and then the newest."""
    is_note = index.order.select(names=layout.NOTE_FILES)
    is_note = is_note[index.order.extents_at(index.order.positions_of(rows))]
    return rows[np.lexsort((rows, index.rows.take(rows, "time"), is_note))[::-1]]


def _passages(rows: Rows, wanted: Array) -> Iterator[Wanted]:
    """Read later, so it keeps no segment alive. What a merge moves is ordered again by `follow`."""
    views, firsts = [ref(view) for view in rows.views], rows.firsts

    def read(number: int, n: int) -> Wanted | None:
        view, row = views[n](), number - firsts[n]
        if not (view and view.is_live(row)):
            return None
        segment, entry = view.segment, view.segment.table[row]
        text = labelled(segment.speakers[entry["speaker"]][1], segment.text_of(row))
        return Wanted(int(entry["key"]), text, Origin.INDEX)

    return filter(None, map(read, wanted, rows.segment_numbers(wanted)))
