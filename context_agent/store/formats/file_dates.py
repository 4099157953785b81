"""The day that a document is of: the one in a daily note's name, or else in its front matter."""

import datetime
import re
from collections.abc import Mapping
from contextlib import suppress
from posixpath import basename, splitext

from context_agent.patterns import lazy_pattern
from context_agent.text.dates.reader import read_dates

_YEAR_FIRST = lazy_pattern(
    r"(?<!\d)((?:19|20)\d\d)(?:[-_. /](\d\d?)[-_. /](\d\d?)|(\d\d)(\d\d)(?:\d{4}|\d{6})?)(?!\d)"
)
_DATE_FIELDS = "date", "created"
_ANY_DAY = datetime.date(2000, 1, 1)


def file_date(path: str, fields: Mapping[str, str]) -> datetime.date | None:
    stem = splitext(path)[0]
    texts = [basename(stem), stem, *(fields.get(key, "") for key in _DATE_FIELDS)]
    return next(filter(None, map(_day_in, texts)), None)


def _day_in(text: str) -> datetime.date | None:
    """None also for 03-04-2026, which is another day in another country."""
    if found := _YEAR_FIRST.search(text):
        with suppress(ValueError):  # a number that is shaped like a date
            return datetime.date(*(int(part) for part in found.groups() if part))
    elif re.search(r"(?:19|20)\d\d", text):
        spelled = re.sub(r"(?<=\d)[-_](?=\d)", "/", text).replace("_", " ")
        for reading in read_dates(spelled, _ANY_DAY):
            first, last = reading.periods[0]
            if reading.is_explicit and len(reading.periods) == 1 and first == last:
                return first
    return None
