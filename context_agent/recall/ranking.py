"""Ranking the index's passages for a query."""

import numpy as np

from context_agent.recall.index import Index
from context_agent.recall.postings import Array
from context_agent.recall.query import Query
from context_agent.recall.small import K1, B, idf


def rank(
    index: Index, query: Query, wanted: Array, limit: int, with_neighbours: bool
) -> tuple[Array, Array]:
    """Positions and their scores, best first."""
    rows = index.order.rows
    by_row = np.zeros(index.used)
    for found in index.matches(list(query.terms)):
        if len(found.rows):
            norm = K1 * (1 - B + B * found.lengths / (index.total_length / len(rows)))
            by_row[found.rows] += (
                idf(len(found.rows), len(rows)) * found.counts * (K1 + 1) / (found.counts + norm)
            )
    scores = by_row[rows] * wanted
    positions = np.flatnonzero(scores)
    positions = positions[np.argsort(-scores[positions], kind="stable")]
    return positions, scores[positions]
