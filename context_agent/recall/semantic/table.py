"""One model's vectors in memory, at a byte for each dimension, and the search for the nearest.

A small table is scanned. In a large one, the signs of the dimensions first pick a shortlist, as
comparing bits is some thirty times quicker than multiplying bytes.
"""

import threading
from collections.abc import Sequence

import numpy as np

from context_agent.recall.index.postings import Array
from context_agent.recall.semantic.embedder import unit

SHORTLIST = 3000
MISSING = -1

_CHUNK = 2048


def quantized(vectors: Array) -> Array:
    """Only a vector's direction matters, so each is scaled to fill the range of a byte."""
    largest = np.maximum(abs(vectors).max(axis=-1, keepdims=True), 1e-12)
    return np.asarray(np.rint(127 * vectors / largest), np.int8)


class VectorTable:
    """Vectors by the keys of their texts. Each keeps its slot for good. Threads may share it."""

    def __init__(self, width: int, capacity: int = 0) -> None:
        self.width = width
        self._lock = threading.Lock()
        self._slots: dict[int, int] = {}
        self._vectors = np.empty((capacity, width), np.int8)
        self._sum = np.zeros(width)
        self._signs = np.empty((-(-width // 64), 0), np.uint64)
        self._signed = 0
        self._signs_centre = np.zeros(width, np.float32)

    def __len__(self) -> int:
        return len(self._slots)

    def __contains__(self, key: int) -> bool:
        return key in self._slots

    def is_uniform(self) -> bool:
        """Whether all its vectors are the same, so that they tell no texts apart."""
        length = float(np.linalg.norm(self._sum))
        return length == 0 or length > 0.9999 * len(self)

    def add(self, keys: Sequence[int], vectors: Array) -> None:
        """Add quantized vectors, whose keys must be new."""
        with self._lock:
            first, end = len(self), len(self) + len(keys)
            if end > len(self._vectors):  # room that is never written to takes no memory
                larger = np.empty((2 * end, self.width), np.int8)
                larger[:first] = self._vectors[:first]
                self._vectors = larger
            self._vectors[first:end] = vectors
            self._sum += unit(vectors).sum(axis=0)
            self._slots.update(zip(keys, range(first, end), strict=True))

    def slots(self, keys: Sequence[int]) -> Array:
        """Where each key's vector is, or MISSING."""
        return np.fromiter((self._slots.get(key, MISSING) for key in keys), np.int32, len(keys))

    def vectors(self, slots: Array) -> Array:
        return unit(self._vectors[slots])

    def nearest(self, query: Array, slots: Array) -> tuple[Array, Array, Array]:
        """The places of those of the slots that may be among the nearest to a unit vector.

        With them come their cosines, and those without the table's mean, which is what all its
        texts have in common.
        """
        with self._lock:
            mean = (self._sum / max(len(self), 1)).astype(np.float32)
            chosen = np.arange(len(slots))
            if len(slots) > SHORTLIST:
                distances = self._sign_distances(query, mean).take(slots)
                chosen = np.sort(np.argpartition(distances, SHORTLIST)[:SHORTLIST])
            vectors = self._vectors.take(slots[chosen], axis=0).astype(np.float32)
        # For unit v, (v - m)·d and |v - m| follow from dot products, so nothing large is copied.
        direction = unit(query - mean)
        lengths = np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1)
        cosines, along, to_mean = (
            np.einsum("ij,j->i", vectors, other) / lengths for other in (query, direction, mean)
        )
        spread = np.sqrt(np.maximum(1 - 2 * to_mean + mean @ mean, 1e-6))
        return chosen, cosines, (along - mean @ direction) / spread

    def _sign_distances(self, query: Array, mean: Array) -> Array:
        total = len(self)
        if total > self._signs.shape[1]:  # it has doubled, and so its mean may have moved
            self._signs = np.empty((len(self._signs), 2 * total), np.uint64)
            self._signed, self._signs_centre = 0, mean
        for start in range(self._signed, total, _CHUNK):
            part = slice(start, min(start + _CHUNK, total))
            self._signs[:, part] = self._signs_of(unit(self._vectors[part])).T
        self._signed = total
        distances = np.zeros(total, np.int32)
        for words, asked in zip(self._signs, self._signs_of(query[None])[0], strict=True):
            distances += np.bitwise_count(words[:total] ^ asked)
        return distances

    def _signs_of(self, vectors: Array) -> Array:
        bits = np.zeros((len(vectors), 64 * len(self._signs)), bool)
        bits[:, : self.width] = vectors > self._signs_centre
        return np.packbits(bits, axis=1).view(np.uint64)
