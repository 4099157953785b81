"""Which rows hold each term, and how often: an inverted index in four arrays, never changed.

A term is kept as a 64-bit hash, so the vocabulary loads at once and is searched by bisection.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Postings(NamedTuple):
    """The term `keys[n]` is in `rows[starts[n]:starts[n + 1]]`, as often as `counts` says there."""

    keys: Array
    starts: Array
    rows: Array
    counts: Array

    def spans(self, keys: Array) -> list[slice]:
        """Where each of these terms lies in `rows` and `counts`."""
        firsts = self.starts[self.keys.searchsorted(keys, "left")].tolist()
        lasts = self.starts[self.keys.searchsorted(keys, "right")].tolist()
        return list(map(slice, firsts, lasts))

    def holds(self, keys: Array) -> Array:
        return np.asarray(self.keys.searchsorted(keys, "right") > self.keys.searchsorted(keys))

    def renumbered(self, numbers: Array) -> "Postings":
        """With row `n` called `numbers[n]`, or left out where that is negative."""
        rows = numbers[self.rows]
        kept = rows >= 0
        starts = self.starts - np.flatnonzero(~kept).searchsorted(self.starts)
        used = np.diff(starts) > 0
        return Postings(
            self.keys[used], starts[np.append(used, True)], rows[kept], self.counts[kept]
        )


def keys_of(terms: Iterable[str]) -> Array:
    digests = (hashlib.blake2b(term.encode(), digest_size=8).digest() for term in terms)
    return np.frombuffer(b"".join(digests), "<u8")


def invert(texts: Sequence[Sequence[str]], first_row: int) -> Postings:
    """The postings of these lists of terms, whose rows are numbered from `first_row`."""
    numbering: dict[str, int] = defaultdict(count().__next__)
    uses = np.fromiter(map(numbering.__getitem__, chain.from_iterable(texts)), np.int64)
    keys, ranks = np.unique(keys_of(numbering), return_inverse=True)
    rows = np.repeat(np.arange(len(texts)) + first_row, [len(terms) for terms in texts])
    pairs, counts = np.unique(ranks[uses] << 32 | rows, return_counts=True)
    starts = pairs.searchsorted(np.arange(len(keys) + 1) << 32)
    return Postings(keys, starts, (pairs & 0xFFFFFFFF).astype(np.int32), counts.astype(np.uint16))


def merge(parts: Sequence[Postings]) -> Postings:
    """All the postings in one. Each is copied straight to its place; only keys are sorted."""
    keys, slots = np.unique(np.concatenate([part.keys for part in parts]), return_inverse=True)
    slots_by_part = np.split(slots, np.cumsum([len(part.keys) for part in parts[:-1]], dtype=int))
    sizes = np.bincount(slots, np.concatenate([np.diff(part.starts) for part in parts]))
    starts = np.append(0, sizes.cumsum()).astype(np.int64)
    merged = Postings(keys, starts, np.empty(starts[-1], np.int32), np.empty(starts[-1], np.uint16))
    free = starts[:-1].copy()
    for part, own in zip(parts, slots_by_part, strict=True):
        lengths = np.diff(part.starts)
        places = np.repeat(free[own] - part.starts[:-1], lengths)
        places += np.arange(len(places))
        merged.rows[places], merged.counts[places] = part.rows, part.counts
        free[own] += lengths
    return merged
