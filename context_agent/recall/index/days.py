"""The days that passages are about, worked out from the day on which each was said."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np

from context_agent.recall.index.postings import Array
from context_agent.recall.index.reading import Passage
from context_agent.text.dates.local import local_day
from context_agent.text.dates.reader import read_dates

MENTION = np.dtype(
    [
        ("row", "<i4"),
        ("first", "<i4"),  # as `date.toordinal` gives it
        ("last", "<i4"),
        ("start", "<u2"),  # where the words are, if they name one other day by counting from then
        ("end", "<u2"),  # 0 otherwise
    ]
)

_FIXED = re.compile(r" \(\d{4}-\d\d-\d\d")
_ANY_DAY = date(2000, 1, 1)


class DayIndex:
    """Every mention of a day or a period, in the order of the index's rows."""

    def __init__(self, mentions: Array | None = None) -> None:
        self._parts = [np.empty(0, MENTION) if mentions is None else mentions]
        self._rows = self._parts[0]["row"].copy()  # bisecting a column would copy it every time

    @property
    def mentions(self) -> Array:
        if len(self._parts) > 1:
            self._parts = [np.concatenate(self._parts)]
            self._rows = self._parts[0]["row"].copy()
        return self._parts[0]

    def add(self, passages: Sequence[Passage], first_row: int) -> None:
        numbered = enumerate(passages, first_row)
        if found := [(row, *each) for row, passage in numbered for each in _mentions(passage)]:
            self._parts.append(np.array(found, MENTION))

    def renumbered(self, numbers: Array) -> "DayIndex":
        """With row `n` called `numbers[n]`, or left out where that is negative."""
        kept = self.mentions[numbers[self.mentions["row"]] >= 0]
        kept["row"] = numbers[kept["row"]]
        return DayIndex(kept[kept["row"].argsort(kind="stable")])

    def relative_days(self, rows: Array) -> Iterator[tuple[int, slice, date]]:
        """For each "tomorrow" or the like: which of the rows has it, where, and the real day."""
        mentions = self.mentions
        wanted = rows.astype(np.int32)
        starts, ends = (self._rows.searchsorted(wanted + step) for step in (0, 1))
        for n in np.flatnonzero(starts < ends).tolist():
            for _, day, _, start, end in mentions[starts[n] : ends[n]].tolist():
                if end:
                    yield n, slice(start, end), date.fromordinal(day)


def _mentions(passage: Passage) -> Iterator[tuple[int, int, int, int]]:
    # A tool's "today" is that of whatever page or file it read.
    said = local_day(passage.timestamp) if passage.timestamp and passage.role != "tool" else None
    for reading in read_dates(passage.text, said or _ANY_DAY):
        if not reading.is_explicit and (not said or _FIXED.match(passage.text, reading.end)):
            continue
        for first, last in reading.periods:
            is_shown = reading.is_relative and reading.is_certain and first == last != said
            words = (reading.start, reading.end) if is_shown else (0, 0)
            yield first.toordinal(), last.toordinal(), *words
