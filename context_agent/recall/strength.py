"""How strongly a passage matches, on a scale that is the same for every query and store.

A score only says which passage is best, and some passage always is. The strength says whether the
past has anything to do with the request, and so how much of a prompt it deserves.
"""

from typing import TYPE_CHECKING

import numpy as np

from context_agent.recall import weights
from context_agent.recall.bm25 import idf
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.scoring import QueryScores, Topic
from context_agent.recall.subjects import dwelt_on

if TYPE_CHECKING:
    from context_agent.recall.semantic.space import Closeness


def strengths(
    index: Index, scored: QueryScores, closeness: "Closeness | None", positions: Array
) -> Array:
    """For each position, from 0 for a chance match to 1 for a clear one."""
    if not scored.topics and scored.is_anchored:  # "What did Mia say?", "What's on tomorrow?"
        return np.ones(len(positions))
    head_start = weights.ANCHORED if scored.is_anchored else 0
    # A long question has words that no answer shares. Where meaning can judge it, meaning does.
    for_rare_word = 0 if closeness and closeness.is_complete else weights.RARE_WORD
    shares = [_share(index, topic, positions, for_rare_word) for topic in scored.topics]
    # What follows a question may only say what form the answer should have, and blurs a vector.
    shares.append(_share(index, scored.opening, positions, *weights.OPENING))
    share = np.max(shares, axis=0)
    found = np.maximum(_between(share, *weights.WORDS_HELD), weights.A_SUBJECT * scored.subject)
    if for_rare_word and found.max() < weights.A_SUBJECT:
        # "Summarise the pottery" is about the pottery, whatever its other words are.
        words = [spellings for topic in scored.topics for spellings in topic]
        for spellings, is_held in zip(words, _held_nearby(index, words, positions), strict=True):
            subject = max(dwelt_on(index, rows) for rows in spellings)
            found = np.maximum(found, weights.A_SUBJECT * subject * is_held)
    if closeness:
        similarities = np.zeros(index.rows.end, np.float32)
        similarities[closeness.rows] = closeness.similarities
        close = _between(similarities[index.order.rows_at(positions)], *weights.SIMILARITY)
        found = np.maximum(found, close)
    return np.asarray((found + head_start).clip(0, 1))


def _share(index: Index, topic: Topic, positions: Array, bonus: float, least: float = 0) -> Array:
    """How much of the topic stands at each position. A word weighs 1 if no passage holds it."""
    holding = (min(sum(map(len, spellings)), len(index)) for spellings in topic)
    rarities = np.array([idf(each, len(index)) / idf(0, len(index)) for each in holding])
    worth = rarities / max(rarities.sum(), least) + bonus * np.sqrt(rarities)
    return np.asarray(worth @ _held_nearby(index, topic, positions))


def _held_nearby(index: Index, topic: Topic, positions: Array) -> Array:
    """For each word and position, whether that passage or the one before it holds the word."""
    pairs = index.order.rows_at(np.stack([positions, np.maximum(positions - 1, 0)]))
    held = np.zeros((len(topic), *pairs.shape), bool)
    for holds, spellings in zip(held, topic, strict=True):
        for rows in filter(len, spellings):
            holds |= rows.take(rows.searchsorted(pairs), mode="clip") == pairs
    return np.asarray(held.any(axis=1))


def _between(values: Array, weak: float, strong: float) -> Array:
    return (values - weak) / (strong - weak)
