"""Which rows hold each term, and how often: an inverted index in five arrays, never changed.

A term is kept as a 64-bit hash, so the vocabulary needs no loading and is searched by bisection.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# To be sorted, a posting is packed into 64 bits: its term's number, its row and its count.
_TERM_SHIFT, _ROW_SHIFT, _ROW_MASK = 40, 16, 2**24 - 1


class Postings(NamedTuple):
    """The term `keys[n]` is in `rows[starts[n]:starts[n + 1]]`, which ascend."""

    keys: Array
    starts: Array
    rows: Array
    counts: Array
    """How often the row has the term."""
    lengths: Array
    """How many terms the row has. It is repeated here so that scoring reads nothing else."""

    def bounds(self, keys: Array) -> tuple[Array, Array]:
        """Where each of these terms starts and ends in `rows`, `counts` and `lengths`."""
        firsts, lasts = self.keys.searchsorted(keys), self.keys.searchsorted(keys, "right")
        return self.starts[firsts], self.starts[lasts]


def keys_of(terms: Iterable[str]) -> Array:
    digests = (hashlib.blake2b(term.encode(), digest_size=8).digest() for term in terms)
    return np.frombuffer(b"".join(digests), "<u8")


def invert(texts: Sequence[Sequence[str]]) -> Postings:
    """The postings of these lists of terms, each of which is a row."""
    numbering: dict[str, int] = defaultdict(count().__next__)
    uses = np.fromiter(map(numbering.__getitem__, chain.from_iterable(texts)), np.int64)
    keys, ranks = np.unique(keys_of(numbering), return_inverse=True)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    rows = np.repeat(np.arange(len(texts)), lengths)
    pairs, counts = np.unique(ranks[uses] << _TERM_SHIFT | rows << _ROW_SHIFT, return_counts=True)
    return _unpacked(keys, pairs | counts, lengths)


def merge(parts: Sequence[Postings], numbers: Sequence[Array], lengths: Array) -> Postings:
    """All the postings in one.

    Row `n` of a part becomes its `numbers[n]`, or is left out where that is negative. `lengths`
    are those of the new rows.
    """
    keys, ranks = np.unique(np.concatenate([part.keys for part in parts]), return_inverse=True)
    sizes = np.concatenate([part.starts[1:] - part.starts[:-1] for part in parts])
    rows = np.concatenate([new[part.rows] for part, new in zip(parts, numbers, strict=True)])
    packed = np.repeat(ranks << _TERM_SHIFT, sizes)
    packed |= rows << _ROW_SHIFT
    packed |= np.concatenate([part.counts for part in parts])
    packed = packed[rows >= 0]
    packed.sort()
    return _unpacked(keys, packed, lengths)


def _unpacked(keys: Array, packed: Array, lengths: Array) -> Postings:
    """The postings of sorted, packed entries. A term that no row holds leaves no trace."""
    starts = packed.searchsorted(np.arange(len(keys) + 1) << _TERM_SHIFT)
    is_used = starts[1:] > starts[:-1]
    rows = (packed >> _ROW_SHIFT) & _ROW_MASK
    return Postings(
        keys[is_used],
        np.append(starts[:-1][is_used], len(packed)),
        rows.astype(np.int32),
        packed.astype(np.uint16),
        lengths.astype(np.uint16)[rows],
    )
