"""The passages of a store's files, in segments that are never changed.

New passages make a new segment, and those of a changed file are only marked as dead. Neighbouring
segments of a like size are merged, up to a limit, so that they stay few and each is quick to redo.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import islice

import numpy as np

from context_agent.recall.hits import Hit
from context_agent.recall.index.days import relative_days
from context_agent.recall.index.order import Extent, RowOrder
from context_agent.recall.index.postings import Array
from context_agent.recall.index.reading import Passage
from context_agent.recall.index.rows import Rows, SegmentView
from context_agent.recall.index.segment import NO_TIME, from_passages, from_rows
from context_agent.store import layout
from context_agent.text.spelling import EXAMPLES

SEGMENT_BYTES = 48_000_000
"""Segments are not merged beyond this size."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_BATCH = 10_000
_HIT_COLUMNS = ["time", "start", "size", "refused", "speaker", "line", "anchor", "offset"]
_HIT_COLUMNS += ["first_mention", "mentions"]


class Index:
    """An inverted index of passages, with their text and metadata. Read it only after `flush`."""

    def __init__(self, views: Sequence[SegmentView] = (), order: RowOrder | None = None) -> None:
        """All rows of the segments are live, and `order` has them all."""
        self.rows = Rows(views)
        self.order = RowOrder() if order is None else order
        self.has_discarded = False
        """Whether passages were taken out since it was last compacted."""
        self._pending: list[Passage] = []
        """Passages that have their row numbers, after the last segment's, but no segment yet."""

    def __len__(self) -> int:
        return len(self.order)

    def add(self, path: str, passages: Iterable[Passage]) -> None:
        """Put passages at the end of a file."""
        self.order.put(path, [*self.order.extents_of(path), *self._append(passages)])
        self._merge()

    def rewrite(self, path: str, passages: Iterable[Passage] = ()) -> None:
        """Have a file consist of these passages."""
        new = self._append(passages)
        if self.order.extents_of(path):
            self._remove(self.order.rows_in(self.order.span(path)))
        self.order.put(path, new)
        self._merge()

    def flush(self) -> None:
        """Make the changes so far readable."""
        if self._pending:
            self._seal()
            self._merge()

    def compact(self) -> None:
        """Redo the segments that have dead rows, so that no trace of those is left."""
        self._merge(dead_share=0)
        self.has_discarded = False

    def entries(self, positions: Array) -> Array:
        """The ROW at each position."""
        return self.rows.take(self.order.rows_at(positions))

    def examples(self, terms: Sequence[str]) -> dict[str, Iterator[str]]:
        """For each of the terms that live rows hold, the texts of a few, read on demand."""
        return {term: self._texts_with(term) for term in self.rows.held(terms)}

    def unranked(self, positions: Array, zone: tzinfo | None) -> list[Hit]:
        """The passages at these positions, as hits with no score."""
        return self.hits(positions, np.zeros(len(positions)), zone)

    def hits(self, positions: Array, scores: Array, zone: tzinfo | None) -> list[Hit]:
        speakers, rows = self.rows.speakers, self.order.rows_at(positions)
        entries = self.rows.take(rows)
        segments = [view.segment for view in self.rows.views]
        texts = [segment.text.data for segment in segments]
        found = zip(
            self.rows.segment_numbers(rows).tolist(),
            self.order.extents_at(positions).tolist(),
            positions.tolist(),
            scores.tolist(),
            entries["exchange"].tolist(),
            zip(*(entries[column].tolist() for column in _HIT_COLUMNS), strict=True),
            strict=True,
        )
        hits = []
        for n, extent, position, score, exchange, entry in found:
            time, start, size, refused, speaker, line, anchor, offset, first, mentions = entry
            text = str(texts[n][start : start + size], "utf-8", "surrogatepass")
            said = None if time == NO_TIME else _EPOCH + timedelta(0, time)
            (role, name), path = speakers[speaker], self.order.paths[extent]
            kind = "transcript" if role else layout.kind_of(path) or "document"
            hit = Hit(text, path, line, anchor, score, said, role, name, kind, offset)
            hit.was_refused, hit.was_rejected = refused == 1, refused == 2
            hit.exchange, hit.position, hit.zone = exchange, position, zone
            if mentions and (day := hit.day):
                own = segments[n].mentions[first : first + mentions]
                hit.relative_days = relative_days(text, own, day)
            hits.append(hit)
        return hits

    def _texts_with(self, term: str) -> Iterator[str]:
        rows = self.rows.matches([term])[0].rows
        # Chosen by content, so that an index that grew gives what a fresh one would.
        chosen = self.rows.take(rows, "key").argpartition(min(EXAMPLES, len(rows) - 1))[:EXAMPLES]
        for row, n in zip(rows[chosen], self.rows.segment_numbers(rows[chosen]), strict=True):
            yield self.rows.views[n].segment.text_of(row - self.rows.firsts[n])

    def _append(self, passages: Iterable[Passage]) -> list[Extent]:
        extents, waiting = [], iter(passages)
        while batch := list(islice(waiting, _BATCH - len(self._pending))):
            extents.append((self.rows.end + len(self._pending), len(batch)))
            self._pending += batch
            if len(self._pending) == _BATCH:
                self._seal()
        return extents

    def _seal(self) -> None:
        segment, self._pending = from_passages(self._pending), []
        self.rows = Rows([*self.rows.views, SegmentView(segment)])

    def _remove(self, rows: Array) -> None:
        self.has_discarded = True
        if rows.max() >= self.rows.end:
            self._seal()
        numbers = self.rows.segment_numbers(rows)
        for n in np.unique(numbers).tolist():
            self.rows.views[n].remove(rows[numbers == n] - self.rows.firsts[n])
        self.rows = Rows(self.rows.views)

    def _merge(self, dead_share: float = 0.5) -> None:
        """Merge what is due. A segment with more than this share of dead rows is redone anyway."""
        views, firsts = list(self.rows.views), self.rows.firsts
        for start, end in reversed(_groups(views)):  # from the end, so that `firsts` stays true
            group = views[start:end]
            if len(group) > 1 or group[0].live_count < (1 - dead_share) * len(group[0].segment):
                rows = self.order.live_rows(firsts[start], firsts[end])
                old = [view.segment for view in group]
                merged = [from_rows(old, rows - firsts[start])] if len(rows) else []
                views[start:end] = map(SegmentView, merged)
                self.order.renumber(firsts[start], firsts[end])
                self.rows = Rows(views)


def _groups(views: Sequence[SegmentView]) -> list[tuple[int, int]]:
    """The ranges of segments that should each be one: several times the next in size, or full."""
    groups: list[tuple[int, int, float]] = []
    for end, view in enumerate(views, 1):
        start, size = end - 1, view.live_size
        while groups and groups[-1][2] <= min(4 * size, SEGMENT_BYTES - size):
            start, _, older = groups.pop()
            size += older
        groups.append((start, end, size))
    return [(start, end) for start, end, _ in groups]
