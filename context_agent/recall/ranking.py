"""Ranking in two steps: BM25 over the whole index, then reranking around its best matches.

The second step has the same size however large the store is. Each signal in it is one function.
"""

from typing import NamedTuple

import numpy as np

from context_agent.recall import weights
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.scoring import QueryScores, TermScores

REACH = 8
"""How many passages to each side can explain a passage."""
PAUSE = 3 * 24 * 3600
"""A longer silence ends a conversation, even within one session. A reply may wait for a weekend."""

_LEAST_SEEDS = 200
_MOST_OF_A_MESSAGE = 10
_SHORT_CHARS = 100
_USUAL_BYTES = 120


class RerankWindow(NamedTuple):
    """The passages around the best matches, in the order said."""

    rows: Array
    """Their entries in the index's table."""
    segment_id: Array
    """A number that is the same for passages that follow each other in one conversation."""
    gains: Array
    """What each term (a row) gives each passage (a column)."""


def rank(
    index: Index, scored: QueryScores, wanted: Array, limit: int, with_neighbours: bool
) -> tuple[Array, Array]:
    """The best of the `wanted` positions and their scores, best first."""
    matches, scores = plain_scores(index, scored, wanted)
    if not len(matches) or limit < 1:
        return matches[:0], scores[:0]
    enough = max(_LEAST_SEEDS, limit // 2 if with_neighbours else limit)
    seeds = matches[_best(index, matches, scores, enough, with_neighbours)]
    positions = _around(seeds, len(wanted))
    window = _window(index, positions, scored.term_scores)
    scores = neighbours(window) + session(window)
    scores *= scored.speaker_weights[window.rows["speaker"]] * brevity(window)
    is_seed = np.zeros(len(positions), bool)
    is_seed[positions.searchsorted(seeds)] = True
    if with_neighbours:  # only those in the same segment as a match
        has_seed = np.bincount(window.segment_id, is_seed) > 0
        scores *= wanted[positions] & has_seed[window.segment_id]
        scores *= variety(window, scores)
        scores[scores < weights.FLOOR * scores.max()] = 0
    else:
        scores *= is_seed
    positions, scores = positions[scores > 0], scores[scores > 0]
    best = _best(index, positions, scores, limit, with_neighbours)
    return positions[best], scores[best]


def plain_scores(index: Index, scored: QueryScores, wanted: Array) -> tuple[Array, Array]:
    """The position of every match, and its score from its own words, date and speaker."""
    sums, candidates = np.zeros(index.used, np.float32), np.zeros(index.used, bool)
    for term in scored.term_scores:
        np.add.at(sums, term.rows, term.gains)
    for rows in scored.candidates:
        candidates[rows] = True
    positions = np.flatnonzero(candidates[index.order.rows] & wanted)
    rows = index.order.rows[positions]
    return positions, sums[rows] * scored.speaker_weights[index.table["speaker"][rows]]


def neighbours(window: RerankWindow) -> Array:
    """Each passage's own gains, or where it lacks a term, a share of a neighbour's."""
    gains, links = window.gains, window.segment_id[1:] == window.segment_id[:-1]
    fades = weights.FADE ** (window.rows["size"] / np.float32(_USUAL_BYTES))
    before = _propagate(gains, weights.FROM_BEFORE * links, fades)
    after = _propagate(gains[:, ::-1], weights.FROM_AFTER * links[::-1], fades[::-1])[:, ::-1]
    return np.asarray(np.maximum(gains, np.maximum(before, after)).sum(axis=0, dtype=float))


def session(window: RerankWindow) -> Array:
    """A share of the best that each term gives anywhere in the passage's segment."""
    best = np.maximum.reduceat(window.gains, _run_starts(window.segment_id), axis=1)
    return np.asarray(weights.SESSION * best.sum(axis=0, dtype=float)[window.segment_id])


def brevity(window: RerankWindow) -> Array:
    """A long message has more chances to match by accident."""
    return np.asarray((1 + window.rows["whole"] / _SHORT_CHARS) ** -weights.BREVITY)


def variety(window: RerankWindow, scores: Array) -> Array:
    """A second passage of one message adds less than the first of another."""
    message = _run_ids(window.segment_id, window.rows["anchor"])
    best = np.maximum.reduceat(scores, _run_starts(message))
    return np.where(scores < best[message], weights.FURTHER_PASSAGE, 1)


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


def _around(seeds: Array, total: int) -> Array:
    near = np.sort((seeds[:, None] + np.arange(-REACH, REACH + 1)).clip(0, total - 1), axis=None)
    return near[np.diff(near, prepend=-1) > 0]


def _window(index: Index, positions: Array, term_scores: list[TermScores]) -> RerankWindow:
    numbers = index.order.rows[positions]
    rows = index.table.take(numbers)
    columns = np.full(index.used, -1, np.int32)
    columns[numbers] = np.arange(len(numbers))
    gains = np.zeros((len(term_scores), len(numbers)), np.float32)
    for own, term in zip(gains, term_scores, strict=True):
        found = columns[term.rows]
        inside = np.flatnonzero(found >= 0)
        own[found[inside]] = term.gains[inside]
    pauses = np.cumsum(abs(np.diff(rows["time"], prepend=0)) > PAUSE)
    gaps = positions - np.arange(len(positions))
    return RerankWindow(rows, _run_ids(rows["thread"], gaps, pauses), gains)


def _run_ids(*columns: Array) -> Array:
    """A number for each entry, which goes up wherever any column differs from the entry before."""
    changes = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return np.append(0, changes.cumsum())


def _run_starts(numbers: Array) -> Array:
    """Where each run of equal numbers starts."""
    return np.flatnonzero(np.concatenate([[True], numbers[1:] != numbers[:-1]]))


def _best(index: Index, positions: Array, scores: Array, most: int, for_prompt: bool) -> Array:
    """Where the highest scores are. The newer wins a tie; no text or message floods the rest."""
    looked_at, enough = 2 * most, most
    while True:
        least = np.partition(scores, -looked_at)[-looked_at] if looked_at < len(scores) else 0
        top = np.flatnonzero(scores >= least)[::-1]
        rows = index.table.take(index.order.rows[positions[top]])
        order = np.lexsort((-rows["time"], -scores[top]))
        if for_prompt:
            order = order[_among_first(_duplicate_keys(index, positions[top], rows)[order], 1)]
        message = _run_ids(index.order.ends.searchsorted(positions[top], "right"), rows["anchor"])
        order = order[_among_first(message[order], _MOST_OF_A_MESSAGE if for_prompt else 1)]
        if len(order) >= enough or len(top) == len(scores):
            return top[order[:most]]
        # Each round looks at four times as many rows, so it accepts fewer distinct results.
        looked_at, enough = 4 * len(top), max(2, enough // 4)


def _duplicate_keys(index: Index, positions: Array, rows: Array) -> Array:
    """Equal for duplicate texts. A bare "yes" is a duplicate only if its question is too."""
    keys, bare = rows["digest"].astype(np.int64), rows["length"] == 0
    keys[bare] += index.table["digest"][index.order.rows[positions[bare] - 1]]
    return keys


def _among_first(keys: Array, count: int) -> Array:
    """Whether each key is one of the first `count` of its value."""
    by_key = keys.argsort(kind="stable")
    kept = np.ones(len(keys), bool)
    kept[by_key[count:]] = keys[by_key[count:]] != keys[by_key[:-count]]
    return kept
