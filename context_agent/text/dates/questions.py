"""The days that a question asks about. Where it leaves them open, a search tries them all."""

from contextlib import suppress
from datetime import date
from typing import NamedTuple

from context_agent.text.dates.periods import Period, in_year
from context_agent.text.dates.reader import read_dates

YEARS_BACK = 10
"""A month without a year is that month in any of so many years."""


class AskedDays(NamedTuple):
    periods: list[Period]
    rest: str
    """The text without the words that name them."""
    lasting_words: str
    """Those of the words that also mean something on another day: "Monday", but not "tomorrow"."""


def find_periods(text: str, today: date) -> AskedDays:
    periods: list[Period] = []
    rest, lasting, end = [], [], 0
    for reading in read_dates(text, today):
        periods += reading.periods
        if "month" in reading.fields and reading.is_open:
            for year in range(today.year - YEARS_BACK, today.year + 1):
                with suppress(ValueError):  # 29 February
                    periods.append(in_year(reading.fields, year))
        rest.append(text[end : reading.start])
        end = reading.end
        if not reading.is_relative or reading.fields.keys() == {"weekday"}:
            lasting.append(text[reading.start : end])
    return AskedDays(list(dict.fromkeys(periods)), " ".join([*rest, text[end:]]), " ".join(lasting))
