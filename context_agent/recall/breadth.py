"""Breadth for a broad question, which is known by its matches and not by its wording.

A pointed question has a few matches that stand out. A broad one has many of about one score, and
gains more from both sides of each exchange, and from summaries, than from still more of the same.
"""

from collections.abc import Iterator

import numpy as np

from context_agent.recall import weights
from context_agent.recall.index.index import Index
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
    starts = np.flatnonzero(np.diff(rows["exchange"], prepend=-1))
    best = np.maximum.reduceat(scores * (rows["exchange"] > 0), starts)  # a document has none
    if np.count_nonzero(best) < _MANY:
        return positions, scores
    top = np.argsort(-best, kind="stable")[:_MANY]
    share = weights.BREADTH * best[top[-1]] / best[top[:3]].mean()
    lent = np.repeat(share * best, np.diff(starts, append=len(rows))) * (rows["offset"] == 0)
    scores = np.maximum(scores, lent * (scores > 0))
    summaries = dict(_summaries(index, wanted, positions[starts[top]], share * best[top]))
    places = np.append(positions, np.fromiter(summaries, positions.dtype))
    offers = np.append(scores, list(summaries.values()))
    order = places.argsort(kind="stable")
    firsts = np.flatnonzero(np.diff(places[order], prepend=-1))  # a summary may match by itself too
    return places[order[firsts]], np.maximum.reduceat(offers[order], firsts)


def _summaries(
    index: Index, wanted: Array, positions: Array, scores: Array
) -> Iterator[tuple[int, float]]:
    """Each passage of the summaries of these sessions, with the first score of its session."""
    sessions: dict[str | None, float] = {}
    for extent, score in zip(index.order.extents_at(positions), scores, strict=True):
        sessions.setdefault(layout.session_folder_of(index.order.paths[extent]), score)
    lent = {f"{folder}/{layout.SUMMARY}": score for folder, score in sessions.items()}
    found = index.order.positions_of(index.order.rows_in(wanted & index.order.select(names=lent)))
    for position, extent in zip(found, index.order.extents_at(found), strict=True):
        yield position, lent[index.order.paths[extent]]
