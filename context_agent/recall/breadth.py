"""Breadth for a broad question, which is known by its matches and not by its wording.

A pointed question has a few matches that stand out. A broad one has many of about one score, and
gains more from both sides of each exchange, and from summaries, than from still more of the same.
"""

from collections.abc import Iterator

import numpy as np

from context_agent.recall import weights
from context_agent.recall.index.index import Index
from context_agent.recall.index.order import rows_of
from context_agent.recall.index.postings import Array
from context_agent.store import layout

_MANY = 30


def broadened(
    index: Index, wanted: Array, positions: Array, rows: Array, scores: Array
) -> tuple[Array, Array]:
    """The positions, with those of summaries, in order, and their new scores.

    Each exchange lends a share of its best score to the start of its messages, and to its session's
    summary. The more evenly the best exchanges score, the greater the share.
    """
    _, exchange = np.unique(rows["exchange"], return_inverse=True)
    best = np.zeros(len(rows))
    np.maximum.at(best, exchange, scores * (rows["exchange"] > 0))  # a document has none
    if np.count_nonzero(best) < _MANY:
        return positions, scores
    ranked = np.sort(best)[::-1]
    share = weights.BREADTH * ranked[_MANY - 1] / ranked[:3].mean()
    lent = share * best[exchange] * (rows["offset"] == 0)
    lenders = np.argsort(-lent, kind="stable")[:_MANY]
    summaries = dict(_summaries(index, wanted, positions[lenders], lent[lenders]))
    places = np.append(positions, np.fromiter(summaries, positions.dtype))
    offers = np.append(np.maximum(scores, lent), list(summaries.values()))
    order = np.lexsort((-offers, places))
    order = order[np.diff(places[order], prepend=-1) > 0]  # a summary may match by itself too
    return places[order], offers[order]


def _summaries(
    index: Index, wanted: Array, positions: Array, scores: Array
) -> Iterator[tuple[int, float]]:
    """Each passage of the summaries of these sessions, with the first score of its session."""
    sessions: dict[str | None, float] = {}
    for extent, score in zip(index.order.extents_at(positions), scores, strict=True):
        sessions.setdefault(layout.session_folder_of(index.order.paths[extent]), score)
    for folder, score in sessions.items():
        if extents := index.order.extents_of(f"{folder}/{layout.SUMMARY}"):
            found = index.order.positions_of(rows_of(extents))
            yield from ((each, score) for each in found[wanted[index.order.extents_at(found)]])
