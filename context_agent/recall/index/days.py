"""The days that passages are about, worked out from the day on which each was said.

That day depends on the time zone, and one index serves readers in every zone. So "tomorrow" has a
mention for each day on which it may have been said, and a search takes the one that holds for it.
"""

from collections.abc import Iterator, Sequence
from datetime import date, tzinfo

import numpy as np

from context_agent.patterns import lazy_pattern
from context_agent.recall.index.postings import Array
from context_agent.recall.index.reading import Passage
from context_agent.text.dates.local import days_anywhere, local_midnight
from context_agent.text.dates.reader import DateText

MENTION = np.dtype(
    [
        ("row", "<i4"),
        ("said", "<i4"),  # the day that it counts from, or 0 if it holds in every zone
        ("first", "<i4"),  # days are as `date.toordinal` gives them
        ("last", "<i4"),
        ("start", "<u2"),  # where the words are, if they name one other day by counting from then
        ("end", "<u2"),  # 0 otherwise
    ]
)

_FIXED = lazy_pattern(r" \(\d{4}-\d\d-\d\d")


def find_mentions(passages: Sequence[Passage]) -> Array:
    """Every mention of a day or a period, in the order of the passages, which are the rows."""
    found = [(row, *each) for row, passage in enumerate(passages) for each in _mentions(passage)]
    return np.array(found, MENTION)


def holding_in(zone: tzinfo | None, mentions: Array, times: Array) -> Array:
    """Those of the mentions that hold in this zone. `times` says when each was said."""
    days, places = np.unique(mentions["said"], return_inverse=True)
    starts, ends = (
        np.array([local_midnight(day + more, zone) for day in days.tolist()], np.int64)[places]
        for more in (0, 1)
    )
    return mentions.compress((mentions["said"] == 0) | ((starts <= times) & (times < ends)))


def relative_days(text: str, mentions: Array, day: date) -> tuple[tuple[str, date], ...]:
    """Each "tomorrow" or the like in a passage that was said on `day`, with the day it meant."""
    return tuple(
        (text[start:end], date.fromordinal(meant))
        for _, said, meant, _, start, end in mentions.tolist()
        if end and said in (0, day.toordinal())
    )


def _mentions(passage: Passage) -> Iterator[tuple[int, int, int, int, int]]:
    if not (dates := DateText(passage.text)):
        return
    # A tool's "today" is that of whatever page or file it read.
    days = days_anywhere(passage.timestamp) if passage.timestamp and passage.role != "tool" else []
    for first, last in dates.explicit_periods():
        yield 0, first.toordinal(), last.toordinal(), 0, 0
    for said in days:
        key = said.toordinal() if days[1:] else 0
        for reading in dates.readings(said):
            if reading.is_explicit or _FIXED.match(passage.text, reading.end):
                continue
            # An assistant's "tomorrow" often stands in a draft or a plan, and is nobody's day.
            is_known = passage.role != "assistant" and reading.is_relative and reading.certain
            for first, last in reading.periods:
                is_shown = is_known and first == last != said
                words = (reading.start, reading.end) if is_shown else (0, 0)
                yield key, first.toordinal(), last.toordinal(), *words
