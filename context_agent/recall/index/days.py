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


def find_mentions(passages: Sequence[Passage]) -> Array:
    """Every mention of a day or a period, in the order of the passages, which are the rows."""
    found = [(row, *each) for row, passage in enumerate(passages) for each in _mentions(passage)]
    return np.array(found, MENTION)


def relative_days(text: str, mentions: Array) -> tuple[tuple[str, date], ...]:
    """Each "tomorrow" or the like among a passage's mentions, with the day that it meant."""
    return tuple(
        (text[start:end], date.fromordinal(day))
        for _, day, _, start, end in mentions.tolist()
        if end
    )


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
