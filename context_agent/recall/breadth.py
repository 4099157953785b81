"""Filling the room after the best matches with the rest of the story.

A pointed question has its answer among the first few passages, and those are left as they are. What
follows them depends on how the matches are spread. A topic that was dwelt on gets its other
exchanges, the gist of their replies and its sessions' summaries, before one more chance match.
"""

from collections import defaultdict

import numpy as np

from context_agent.recall import weights
from context_agent.recall.crowds import in_a_crowd, places_among_equals
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.window import Window, run_ids, run_starts, said_by
from context_agent.store import layout

_STRETCH, _TELLING = 60, 150
"""The passages to each side that make a stretch, and how many of the best tell what it is about."""
_BEST_EXCHANGES = 40
_DWELT_ON = 3
"""A session that has so many of the best exchanges brings its summary."""


def broadened(
    index: Index, window: Window, scores: Array, factors: Array, wanted: Array, head: int
) -> tuple[Array, Array]:
    """The window's positions and those of summaries, in order, and scores of which none has fallen.

    `factors` is what its speaker and its length make each passage count for. The `head` best
    passages keep their places.
    """
    is_spoken = said_by(index, window.rows, "user", "assistant") & (scores > 0)
    matching = scores * is_spoken * window.gains.any(axis=0)
    added, offers = _summaries(index, window, matching, wanted)
    # Where the matches lie all over the store, no stretch stands out.
    stretch = weights.STRETCH * (1 - len(window.positions) / len(index))
    wide = _widened(window, scores, factors / factors.max(), is_spoken, stretch, head)
    if not len(added):
        return window.positions, wide
    positions, places = np.unique(np.append(window.positions, added), return_inverse=True)
    merged = np.zeros(len(positions))
    np.maximum.at(merged, places, np.append(wide, offers.clip(max=_nth(scores, head))))
    return positions, merged


def _widened(
    window: Window, scores: Array, factors: Array, is_spoken: Array, stretch: float, head: int
) -> Array:
    if not window.rows["offset"][is_spoken].any():  # short messages are lifted by their neighbours
        return scores
    least = _nth(scores, head)
    telling = scores * (scores >= _nth(scores, _TELLING)) * is_spoken
    wide = scores + stretch * least * _density(window, telling) * factors
    lent = _lent(window, window.gains.sum(axis=0) * factors, wide * is_spoken)
    wide = np.maximum(wide, weights.OTHER_SIDE * lent)
    # Those that would pass the head line up just behind it, in their order.
    behind = np.minimum(wide, least) * (0.99 + 0.01 * wide / wide.max())
    return np.asarray(np.maximum(scores, behind * is_spoken))


def _summaries(index: Index, window: Window, scores: Array, wanted: Array) -> tuple[Array, Array]:
    """The passages of the summaries of those sessions that have several of the best exchanges."""
    starts = run_starts(window.exchange_id)
    best = np.maximum.reduceat(scores, starts)
    top = np.flatnonzero(best)
    top = top[np.argsort(-best[top], kind="stable")[:_BEST_EXCHANGES]]
    matches: dict[str, list[float]] = defaultdict(list)
    extents = index.order.extents_at(window.positions[starts[top]])
    for extent, score in zip(extents.tolist(), best[top].tolist(), strict=True):
        folder = layout.session_folder_of(index.order.paths[extent])
        matches[f"{folder}/{layout.SUMMARY}"].append(score)
    lent = {path: each[_DWELT_ON - 1] for path, each in matches.items() if len(each) >= _DWELT_ON}
    added = index.order.positions_of(index.order.rows_in(wanted & index.order.select(names=lent)))
    offers = np.array([lent[index.order.paths[n]] for n in index.order.extents_at(added)])
    return added, offers * in_a_crowd(places_among_equals(index.order.files_at(added)))


def _density(window: Window, scores: Array) -> Array:
    """How thickly the scores lie around each passage, up to 1, as far as the messages are long."""
    positions, threads = window.positions, run_ids(window.rows["thread"])
    apart = positions + threads * 2 * _STRETCH
    first, end = apart.searchsorted(apart - _STRETCH), apart.searchsorted(apart + _STRETCH, "right")

    def within_stretch(values: Array) -> Array:
        sums = np.append(0, values.cumsum())
        return np.asarray(sums[end] - sums[first])

    starts = run_starts(threads)
    opening, closing = positions[starts][threads], np.maximum.reduceat(positions, starts)[threads]
    spans = 1 + (positions - opening).clip(max=_STRETCH) + (closing - positions).clip(max=_STRETCH)
    density = within_stretch(scores) / spans
    in_long_messages = within_stretch(window.rows["offset"] > 0) / (end - first)
    return np.asarray(in_long_messages * density / (density.max() or 1))


def _lent(window: Window, own: Array, scores: Array) -> Array:
    """For the best passage of each side of a long exchange, the best score in that exchange."""
    exchanges, starts = window.exchange_id, run_starts(window.exchange_id)
    is_long = np.logical_or.reduceat(window.rows["offset"] > 0, starts)
    best = np.maximum.reduceat(scores, starts) * is_long
    sides = exchanges * (1 + int(window.rows["speaker"].max())) + window.rows["speaker"]
    in_long = np.flatnonzero(is_long[exchanges])
    by_score = in_long[np.argsort(-own[in_long], kind="stable")]
    chosen = by_score[places_among_equals(sides[by_score]) == 1]
    lent = np.zeros(len(scores))
    lent[chosen] = best[exchanges[chosen]]
    return lent


def _nth(scores: Array, n: int) -> float:
    """The n-th best score, or the lowest if fewer passages have one."""
    n = min(n, int(np.count_nonzero(scores)))
    return float(np.partition(scores, -n)[-n])
