"""Ranking in two steps: BM25 over the whole index, then reranking around its best matches.

The second step has the same size however large the store is. Each signal in it is one function.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from context_agent.recall import weights
from context_agent.recall.breadth import broadened
from context_agent.recall.crowds import crowding, places_among_equals
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.matches import PlainScores, highest
from context_agent.recall.scoring import QueryScores
from context_agent.recall.window import REACH, Window, run_ids, run_starts, window_around

_LEAST_SEEDS = 200
_MOST_OF_A_MESSAGE = 10
_A_PAGE, _MANY_ROWS = 10, 5000
_SHORT_CHARS = 100
_USUAL_BYTES = 120

Top = Callable[[int], tuple[Array, Array]]
"""From a number to so many of the best positions and their scores, as `highest` gives them."""


def rank(
    index: Index, scored: QueryScores, wanted: Array, limit: int, with_neighbours: bool
) -> tuple[Array, Array]:
    """The best positions in the `wanted` extents and their scores, best first."""
    enough = max(_LEAST_SEEDS, limit // 2 if with_neighbours else limit)
    seeds, scores = _best(index, PlainScores(index, scored, wanted).top, enough, with_neighbours)
    if not len(seeds) or limit < 1:
        return seeds[:0], scores[:0]
    window = window_around(seeds, index, scored.term_scores)
    positions = window.positions
    factors = scored.speaker_weights[window.rows["speaker"]] * brevity(window)
    scores = (neighbours(window) + session(window)) * factors
    is_seed = np.zeros(len(positions), bool)
    is_seed[positions.searchsorted(seeds)] = True
    if with_neighbours:  # only those in the same segment as a match
        has_seed = np.bincount(window.segment_id, is_seed) > 0
        scores *= wanted[index.order.extents_at(positions)] & has_seed[window.segment_id]
        scores[scores < weights.FLOOR * scores.max()] = 0
        positions, scores = broadened(index, window, scores, factors, wanted, scored.head)
    else:
        scores *= is_seed
    top = partial(highest, positions[scores > 0], scores[scores > 0])
    return _best(index, top, limit, with_neighbours)


def neighbours(window: Window) -> Array:
    """Each passage's own gains, or where it lacks a term, a share of a neighbour's."""
    gains, links = window.gains, window.segment_id[1:] == window.segment_id[:-1]
    fades = weights.FADE ** (window.rows["size"] / np.float32(_USUAL_BYTES))
    before = _propagate(gains, weights.FROM_BEFORE * links, fades)
    after = _propagate(gains[:, ::-1], weights.FROM_AFTER * links[::-1], fades[::-1])[:, ::-1]
    return np.asarray(np.maximum(gains, np.maximum(before, after)).sum(axis=0, dtype=float))


def session(window: Window) -> Array:
    """A share of the best that each term gives anywhere in the passage's segment."""
    best = np.maximum.reduceat(window.gains, run_starts(window.segment_id), axis=1)
    return np.asarray(weights.SESSION * best.sum(axis=0, dtype=float)[window.segment_id])


def brevity(window: Window) -> Array:
    """A long message has more chances to match by accident, most of all after its start."""
    later = np.where(window.rows["offset"] > 0, weights.LATER_PASSAGE, 1)
    return np.asarray(later * (1 + window.rows["whole"] / _SHORT_CHARS) ** -weights.BREVITY)


def _propagate(gains: Array, shares: Array, fades: Array) -> Array:
    """For each column, the best of the gains within REACH before it.

    Column n hands `shares[n]` of its own gains to the next, and `fades[n]` of what it was handed.
    """
    carried = np.zeros(gains.shape, np.float32)
    np.multiply(gains[:, :-1], shares.astype(np.float32), out=carried[:, 1:])
    step, left = 1, fades[:-1] * (shares > 0)  # the share that survives `step` columns
    while step < REACH:  # each round doubles the distance covered
        np.maximum(carried[:, step:], carried[:, :-step] * left, out=carried[:, step:])
        step, left = 2 * step, left[:-step] * left[step:]
    return carried


def _best(index: Index, top: Top, most: int, for_prompt: bool) -> tuple[Array, Array]:
    """The best positions and scores. The newer wins a tie; no message or crowd floods the rest."""
    looked_at, enough = 2 * most, most
    while True:
        positions, scores = (each[::-1] for each in top(looked_at))
        if not len(positions):
            return positions, scores
        rows = index.entries(positions)
        order = np.lexsort((-rows["time"], -scores))
        if for_prompt:
            order = order[places_among_equals(_duplicate_keys(index, positions, rows)[order]) == 1]
        message = run_ids(index.order.files_at(positions), rows["anchor"])
        places = places_among_equals(message[order])
        order = order[places <= (_MOST_OF_A_MESSAGE if for_prompt else 1)]
        lowered = scores[order] * crowding(index, positions[order], rows.take(order))
        # A row that was not looked at cannot beat those that still reach the lowest that was.
        if np.count_nonzero(lowered >= scores.min()) >= enough or len(positions) < looked_at:
            best = np.argsort(-lowered, kind="stable")[:most]
            return positions[order[best]], lowered[best]
        # Each round looks at four times as many rows, so it accepts fewer distinct results.
        looked_at = 4 * len(positions)
        enough = min(enough, max(enough // 4, _A_PAGE if looked_at < _MANY_ROWS else 3))


def _duplicate_keys(index: Index, positions: Array, rows: Array) -> Array:
    """Equal for duplicate texts. A bare "yes" is a duplicate only if its question is too."""
    keys, bare = rows["key"].copy(), rows["length"] == 0
    if bare.any():
        keys[bare] += index.entries((positions[bare] - 1) % len(index))["key"]
    return keys
