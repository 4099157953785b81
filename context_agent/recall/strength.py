"""How strongly a passage matches, on a scale that is the same for every query and store.

A score only says which passage is best, and some passage always is. The strength says whether the
past has anything to do with the request, and so how much of a prompt it deserves.
"""

import numpy as np

from context_agent.recall import weights
from context_agent.recall.bm25 import idf
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.scoring import QueryScores, Topic
from context_agent.recall.semantic.space import Closeness


def strengths(
    index: Index, scored: QueryScores, closeness: Closeness | None, positions: Array
) -> Array:
    """For each position, from 0 for a chance match to 1 for a clear one."""
    share, rare_words = np.zeros((2, len(positions)))
    for topic in scored.topics:
        held, total = _held_nearby(index, topic, positions)
        share = np.maximum(share, held / total)
        rare_words = np.maximum(rare_words, held / idf(0, len(index)))
    if not scored.topics and scored.is_anchored:  # "What did Mia say?", "What's on tomorrow?"
        return np.ones(len(positions))
    head_start = weights.ANCHORED if scored.is_anchored else 0
    # A long question has words that no answer shares. Where meaning can judge it, meaning does.
    if not (closeness and closeness.is_complete):
        share = share + weights.RARE_WORD * rare_words
    found = _between(share, *weights.WORDS_HELD)
    if closeness:
        similarities = np.zeros(index.rows.end, np.float32)
        similarities[closeness.rows] = closeness.similarities
        close = _between(similarities[index.order.rows_at(positions)], *weights.SIMILARITY)
        found = np.maximum(found, close)
    return np.asarray((found + head_start).clip(0, 1))


def _held_nearby(index: Index, topic: Topic, positions: Array) -> tuple[Array, float]:
    """The IDF of the topic's words that a passage and the one before it hold, and of them all."""
    pairs = index.order.rows_at(np.stack([positions, np.maximum(positions - 1, 0)]))
    held, total = np.zeros(len(positions)), 0.0
    for spellings in topic:
        weight = idf(min(sum(map(len, spellings)), len(index)), len(index))
        holds = np.zeros(pairs.shape, bool)
        for rows in filter(len, spellings):
            holds |= rows.take(rows.searchsorted(pairs), mode="clip") == pairs
        held += weight * holds.any(axis=0)
        total += weight
    return held, total


def _between(values: Array, weak: float, strong: float) -> Array:
    return (values - weak) / (strong - weak)
