"""The passages around a query's best matches, and how passages hang together."""

from datetime import datetime, tzinfo
from typing import NamedTuple

import numpy as np

from context_agent.recall.hits import Hit
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.scoring import TermScores, union
from context_agent.store import layout

REACH = 8
"""How many passages to each side can explain a passage."""
PAUSE = 3 * 24 * 3600
"""A longer silence ends a conversation, even within one session. A reply may wait for a weekend."""


class Window(NamedTuple):
    """Passages in the order said."""

    positions: Array
    rows: Array
    """Their entries in the index's table."""
    segment_id: Array
    """A number that is the same for passages that follow each other in one conversation."""
    exchange_id: Array
    """And one that is the same for a request and its replies."""
    gains: Array
    """What each term (a row) gives each passage (a column)."""


def window_around(seeds: Array, index: Index, term_scores: list[TermScores]) -> Window:
    reached = seeds[:, None] + np.arange(-REACH, REACH + 1)
    positions = union([reached.clip(0, len(index) - 1).ravel()])
    rows = index.rows.take(numbers := index.order.rows_at(positions))
    columns = np.full(index.rows.end, -1, np.min_scalar_type(-len(numbers) - 1))
    columns[numbers] = np.arange(len(numbers))
    gains = np.zeros((len(term_scores), len(numbers)), np.float32)
    for own, term in zip(gains, term_scores, strict=True):
        found = columns[term.rows]
        inside = np.flatnonzero(found >= 0)
        own[found[inside]] = term.gains[inside]
    pauses = np.cumsum(abs(np.diff(rows["time"], prepend=0)) > PAUSE)
    segments = run_ids(rows["thread"], positions - np.arange(len(positions)), pauses)
    return Window(positions, rows, segments, run_ids(rows["thread"], rows["exchange"]), gains)


def said_by(index: Index, rows: Array, *roles: str) -> Array:
    has_role = np.array([role in roles for role, _ in index.rows.speakers], bool)
    return np.asarray(has_role[rows["speaker"]])


def hits_at(index: Index, positions: Array, scores: Array, zone: tzinfo | None) -> list[Hit]:
    """The hits, where a summary has the time of its session's last message."""
    hits = index.hits(positions, scores, zone)
    for hit in hits:
        if hit.kind == "summary" and not hit.timestamp:
            hit.timestamp = _last_said(index, hit.path)
    return hits


def _last_said(index: Index, summary: str) -> datetime | None:
    """When its session ended, by which a summary takes its place among the excerpts."""
    extents = index.order.extents_of(f"{layout.session_folder_of(summary)}/{layout.CHAT}")
    last = np.array([row + size - 1 for row, size in extents[-1:]], np.intp)
    hits = index.unranked(index.order.positions_of(last), None)
    return hits[0].timestamp if hits else None


def run_ids(*columns: Array) -> Array:
    """A number for each entry, which goes up wherever any column differs from the entry before."""
    changes = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return np.append(0, changes.cumsum())


def run_starts(numbers: Array) -> Array:
    """Where each run of equal numbers starts."""
    return np.flatnonzero(np.concatenate([[True], numbers[1:] != numbers[:-1]]))
