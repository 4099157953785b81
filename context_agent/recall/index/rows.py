"""An index's segments, read as one table whose rows are numbered through them all."""

from collections.abc import Callable, Iterator, Sequence
from datetime import tzinfo
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from context_agent.caches import cached_property
from context_agent.recall.index.days import MENTION, holding_in
from context_agent.recall.index.postings import Array, keys_of
from context_agent.recall.index.segment import ROW, Segment, Speaker

NO_ROWS = np.arange(0)


class Matches(NamedTuple):
    """The live rows that hold a term, in order, how often each does, and each one's length."""

    rows: Array
    counts: Array
    lengths: Array


class SegmentView:
    """A segment, which others may share, and which of its rows are live in one index."""

    def __init__(self, segment: Segment, file: Path | None = None) -> None:
        self.segment = segment
        self.file = file
        """Where the segment is saved, if it is."""
        self.live: Array | None = None
        """For each row, whether its file still has it. None while all are live."""
        self.live_count = len(segment)
        self.total_length = int(segment.table["length"].sum())
        self.rows_by_speaker = np.bincount(segment.table["speaker"])

    @property
    def live_size(self) -> float:
        return self.segment.size * self.live_count / len(self.segment)

    def remove(self, rows: Array) -> None:
        if self.live is None:
            self.live = np.ones(len(self.segment), bool)
        self.live[rows] = False
        self.live_count -= len(rows)
        self.total_length -= int(self.segment.table["length"][rows].sum())
        np.subtract.at(self.rows_by_speaker, self.segment.table["speaker"][rows], 1)

    def is_live(self, row: int) -> bool:
        return self.live is None or bool(self.live[row])


class Rows:
    """Reads by row number. Whatever a method finds is live.

    It is made anew whenever the index changes, as a row's number may then change too.
    """

    def __init__(self, views: Sequence[SegmentView]) -> None:
        self.views = tuple(views)
        self.firsts = list(accumulate((len(view.segment) for view in views), initial=0))
        """The number of each segment's first row, and then `end`."""
        self.end = self.firsts[-1]
        """How many rows there are, dead ones included."""
        self.total_length = sum(view.total_length for view in views)

    @property
    def speakers(self) -> list[Speaker]:
        """Those of the live rows. The column `speaker` is read as a place in this list."""
        return self._speakers[0]

    def take(self, rows: Array, column: str | None = None) -> Array:
        """A copy of these rows' entries, or of one of their columns."""
        order = rows.argsort(kind="stable")
        ascending = rows[order]
        found = np.empty(len(rows), ROW[column] if column else ROW)
        bounds = pairwise(ascending.searchsorted(self.firsts).tolist())
        for n, (start, end) in enumerate(bounds):
            if start == end:
                continue
            table, part = self.views[n].segment.table, found[start:end]
            own = ascending[start:end] - self.firsts[n]
            if column:
                part[:] = table[column][own]
            else:
                table.take(own, out=part, mode="clip")  # any other mode copies twice
            if column in (None, "speaker"):
                speakers = part if column else part["speaker"]
                speakers[:] = self._speakers[1][n][speakers]
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return found.take(places)

    def segment_numbers(self, rows: Array) -> Array:
        return np.asarray(np.searchsorted(self.firsts, rows, "right") - 1)

    def matches(self, terms: Sequence[str]) -> list[Matches]:
        keys = keys_of(terms)
        parts: list[list[tuple[int, Matches]]] = [[] for _ in terms]
        for view, first in self._with_firsts():
            for n, found in _postings(view, keys):
                parts[n].append((first, found))
        return list(map(_joined, parts))

    def held(self, terms: Sequence[str]) -> list[str]:
        """Those of the terms that a live row holds."""
        keys, is_held = keys_of(terms), np.zeros(len(terms), bool)
        for view in self.views:
            if not len(unknown := np.flatnonzero(~is_held)):
                break
            is_held[unknown[[n for n, _ in _postings(view, keys[unknown])]]] = True
        return [terms[n] for n in np.flatnonzero(is_held).tolist()]

    def said_between(self, start: int, end: int) -> tuple[Array, Array]:
        """The rows whose time is from `start` up to `end`, in no order, and their times."""
        rows, times = [NO_ROWS], [NO_ROWS]
        for view, first in self._with_firsts():
            span = slice(*view.segment.times.searchsorted([start, end]))
            own, said = view.segment.by_time[span], view.segment.times[span]
            live = slice(None) if view.live is None else view.live[own]
            rows.append(own[live] + np.intp(first))
            times.append(said[live])
        return np.concatenate(rows), np.concatenate(times)

    def said_by(self, is_wanted: Array) -> Array:
        """The rows of those of `speakers` for whom `is_wanted` is true."""
        numbers = zip(self.views, self._speakers[1], strict=True)
        wanted = {view: is_wanted[own] for view, own in numbers}
        return self.where(lambda view: np.flatnonzero(wanted[view][view.segment.table["speaker"]]))

    def mentioning(self, first_day: int, last_day: int, zone: tzinfo | None) -> tuple[Array, Array]:
        """For each mention of a period that has one of these days: its row, and its length."""
        rows, lengths = [NO_ROWS], [np.empty(0, MENTION["first"])]
        for view, first in self._with_firsts():
            found = view.segment.mentions
            found = found.compress((found["first"] <= last_day) & (found["last"] >= first_day))
            found = found if view.live is None else found.compress(view.live[found["row"]])
            found = holding_in(zone, found, view.segment.table["time"][found["row"]])
            rows.append(found["row"] + np.intp(first))
            lengths.append(found["last"] - found["first"] + 1)
        return np.concatenate(rows), np.concatenate(lengths)

    def where(self, choose: Callable[[SegmentView], Array]) -> Array:
        """The live ones of the rows that `choose` gives for each segment."""
        found = [NO_ROWS]
        for view, first in self._with_firsts():
            rows = choose(view)
            found.append((rows if view.live is None else rows[view.live[rows]]) + np.intp(first))
        return np.concatenate(found)

    def vector_keys(self) -> Array:
        return self.take(self.where(lambda view: np.arange(len(view.segment))), "key")

    def _with_firsts(self) -> Iterator[tuple[SegmentView, int]]:
        return zip(self.views, self.firsts, strict=False)

    @cached_property
    def _speakers(self) -> tuple[list[Speaker], list[Array]]:
        """Also, for each segment, the place in that list of each of its own speakers."""
        places: dict[Speaker, int] = {}
        numbers = []
        for view in self.views:
            counted = zip(view.segment.speakers, view.rows_by_speaker.tolist(), strict=True)
            own = [places.setdefault(who, len(places)) if rows else 0 for who, rows in counted]
            numbers.append(np.array(own, np.uint32))
        return list(places), numbers


def _postings(view: SegmentView, keys: Array) -> Iterator[tuple[int, Matches]]:
    """For each of the terms that the segment's live rows hold: its number, and those rows."""
    postings = view.segment.postings
    starts, ends = postings.bounds(keys)
    for n in (starts < ends).nonzero()[0].tolist():
        span = slice(starts[n], ends[n])
        found = Matches(postings.rows[span], postings.counts[span], postings.lengths[span])
        if view.live is not None and not (live := view.live[found.rows]).all():
            found = Matches(*(column[live] for column in found))
        if len(found.rows):
            yield n, found


def _joined(parts: list[tuple[int, Matches]]) -> Matches:
    """One term's matches in all segments, each of which comes with its first row's number."""
    total = sum(len(part.rows) for _, part in parts)
    rows, start = np.empty(total, np.intp), 0
    counts, lengths = np.empty((2, total), np.uint16)
    for first, part in parts:
        span = slice(start, start := start + len(part.rows))
        np.add(part.rows, first, out=rows[span])
        counts[span], lengths[span] = part.counts, part.lengths
    return Matches(rows, counts, lengths)
