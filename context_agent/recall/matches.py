"""The first step of ranking: the best matches by their own words, dates and speakers."""

from collections.abc import Iterator

import numpy as np

from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.scoring import QueryScores, summed


class PlainScores:
    """Sums every row's gains, but looks up the speakers and files of only the best."""

    def __init__(self, index: Index, scored: QueryScores, wanted: Array) -> None:
        """`wanted` says in which extents a match may lie."""
        self._index, self._scored, self._wanted = index, scored, wanted
        self._sums = summed(index, scored)
        self._is_match = np.zeros(index.rows.end, bool)
        for rows in scored.candidates:
            self._is_match[rows] = True

    def top(self, count: int) -> tuple[Array, Array]:
        """Just what `highest` would give of all the matches."""
        for least in self._thresholds(count):
            rows = np.flatnonzero(self._sums >= least)
            positions, scores = self._weighted(rows[self._is_match[rows]])
            # No speaker's weight is above 1, so no other row can reach the threshold.
            if np.count_nonzero(scores >= least) >= count:
                return highest(positions, scores, count)
        return highest(*self._weighted(np.flatnonzero(self._is_match)), count)

    def _thresholds(self, count: int) -> Iterator[float]:
        """Falling sums, each of which a few times more rows reach. The rarest terms tell."""
        count *= 2
        for term in self._scored.term_scores:
            sums = self._sums[term.rows] if len(term.rows) > count else np.empty(0)
            while len(sums) > count:
                yield np.partition(sums, -count)[-count]
                count *= 4

    def _weighted(self, rows: Array) -> tuple[Array, Array]:
        """The positions of those rows that are wanted, and their scores."""
        positions = self._index.order.positions_of(rows)
        is_wanted = self._wanted[self._index.order.extents_at(positions)]
        rows, weights = rows[is_wanted], self._scored.speaker_weights
        factors = weights[self._index.rows.take(rows, "speaker")] if (weights < 1).any() else 1.0
        return positions[is_wanted], self._sums[rows].astype(float) * factors


def highest(positions: Array, scores: Array, count: int) -> tuple[Array, Array]:
    """So many of the best and all that tie with the last of them, in the order of the positions."""
    least = np.partition(scores, -count)[-count] if count < len(scores) else 0
    chosen = np.flatnonzero(scores >= least)
    chosen = chosen[positions[chosen].argsort(kind="stable")]
    return positions[chosen], scores[chosen]
