"""Which rows belong to which file, and in what order.

A row's number depends on the index's history. Its *position* does not: that counts the live rows
by path, and within a file from the top, which is also the order in which a session's words were
said. Ranking goes by positions, so an index that grew gives just what a fresh one would.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from context_agent.recall.index.postings import Array
from context_agent.store import layout

_ROW, _COUNT, _FILE, _IS_DOCUMENT = range(_COLUMNS := 4)

Extent = tuple[int, int]
"""Rows that follow each other both in a segment and in a file: the first, and how many."""


class _Lookup(NamedTuple):
    starts: Array
    """The position at which each extent starts, and then the number of positions."""
    by_row: Array
    """The extents, sorted by their first rows."""
    first_rows: Array
    """Those rows."""


class RowOrder:
    """The extents of all files in the order of their positions. Its size is that of the files."""

    def __init__(self, paths: Sequence[str] = (), columns: Array | None = None) -> None:
        self.paths = list(paths)
        """The file of each extent."""
        self._columns = np.empty((_COLUMNS, 0), np.int64) if columns is None else columns
        self._appended: list[tuple[int, ...]] = []
        """The last extents, kept apart so that a first build does not copy all for each file."""
        self._next_file = int(self.columns[_FILE].max(initial=0)) + 1
        self._known_lookup: _Lookup | None = None

    def __len__(self) -> int:
        return int(self._lookup.starts[-1])

    @property
    def columns(self) -> Array:
        if self._appended:
            end = self._columns.shape[1]
            self._columns = _spliced(self._columns, slice(end, end), self._appended)
            self._appended = []
        return self._columns

    def span(self, path: str) -> slice:
        return slice(bisect_left(self.paths, path), bisect_right(self.paths, path))

    def extents_of(self, path: str) -> list[Extent]:
        span = self.span(path)
        own = self.columns[:_FILE, span].T.tolist() if span.start < span.stop else []
        return [(row, count) for row, count in own]

    def put(self, path: str, extents: Sequence[Extent]) -> None:
        """Make these the file's extents."""
        span, is_document = self.span(path), layout.kind_if_listed(path) == "document"
        new = [(*each, self._next_file, is_document) for each in extents]
        if span.start == len(self.paths):
            self._appended += new
        else:
            self._columns = _spliced(self.columns, span, new)
        self.paths[span] = [path] * len(extents)
        self._next_file, self._known_lookup = self._next_file + 1, None

    def live_rows(self, start: int, end: int) -> Array:
        """The rows from `start` up to `end` that files have, by position."""
        return self.rows_in(self._holding(start, end))

    def renumber(self, start: int, end: int) -> None:
        """Follow a merge, by which `live_rows` were put in the place of those rows."""
        columns, moved = self.columns, self._holding(start, end)
        counts = columns[_COUNT, moved]
        columns[_ROW, columns[_ROW] >= end] -= end - start - counts.sum()
        columns[_ROW, moved] = start + counts.cumsum() - counts
        goes_on = (np.diff(moved) == 1) & (np.diff(columns[_FILE, moved]) == 0)
        if len(joined := moved[1:][goes_on]):
            firsts = np.flatnonzero(np.append(True, ~goes_on))
            columns[_COUNT, moved[firsts]] = np.add.reduceat(counts, firsts)
            self._columns = np.delete(columns, joined, axis=1)
            for n in reversed(joined.tolist()):
                del self.paths[n]
        self._known_lookup = None

    def extents_at(self, positions: Array) -> Array:
        return np.asarray(self._lookup.starts.searchsorted(positions, "right") - 1)

    def rows_at(self, positions: Array) -> Array:
        extents = self.extents_at(positions)
        return np.asarray(positions - self._lookup.starts[extents] + self.columns[_ROW][extents])

    def files_at(self, positions: Array) -> Array:
        """A number for each position, which is the same only within a file."""
        return np.asarray(self.columns[_FILE][self.extents_at(positions)])

    def positions_of(self, rows: Array) -> Array:
        """The rows must be live."""
        starts, by_row, first_rows = self._lookup
        places = first_rows.searchsorted(rows, "right") - 1
        return np.asarray(starts[by_row[places]] + rows - first_rows[places])

    def rows_in(self, extents: Array | slice) -> Array:
        """The rows of these extents, one extent after the other."""
        starts, counts = self.columns[_ROW][extents], self.columns[_COUNT][extents]
        rows = np.repeat(starts - (counts.cumsum() - counts), counts)
        rows += np.arange(len(rows))
        return rows

    def select(self, folders: Iterable[str] = (), names: Iterable[str] = ()) -> Array:
        """For each extent, whether it is under one of the folders, or is named."""
        chosen = np.zeros(len(self.paths), bool)
        for folder in folders:  # "0" follows "/"
            start, end = (bisect_left(self.paths, folder + mark) for mark in "/0")
            chosen[start:end] = True
        for name in names:
            chosen[self.span(name)] = True
        return chosen

    def documents(self) -> Array:
        """For each extent, whether it is of a document."""
        return np.asarray(self.columns[_IS_DOCUMENT] > 0)

    @property
    def _lookup(self) -> _Lookup:
        if self._known_lookup is None:
            by_row = self.columns[_ROW].argsort(kind="stable")  # quick, as they are nearly sorted
            starts = np.append(0, self.columns[_COUNT].cumsum())
            self._known_lookup = _Lookup(starts, by_row, self.columns[_ROW][by_row])
        return self._known_lookup

    def _holding(self, start: int, end: int) -> Array:
        rows = self.columns[_ROW]
        return np.flatnonzero((rows >= start) & (rows < end))


def _spliced(columns: Array, span: slice, extents: Sequence[tuple[int, ...]]) -> Array:
    new = np.array(extents, np.int64).reshape(-1, _COLUMNS).T
    return np.concatenate([columns[:, : span.start], new, columns[:, span.stop :]], axis=1)
