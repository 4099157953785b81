"""Rules such as "every 2 weeks on Friday", in the wording of Obsidian's Tasks, and their days.

After "every" come an optional number, a unit or a list of weekdays or months, and then which days:

    every weekday                  every month on the 2nd last Friday
    every 10 days when done        every April and December on the 1st and 24th
"""

import datetime
import re
from typing import NamedTuple

from context_agent.caches import text_cache
from context_agent.patterns import lazy_pattern
from context_agent.text.languages import english

_WEEKDAYS, _MONTHS = english.WEEKDAYS.split(), english.MONTHS.split()
_ORDINALS = dict(zip(english.ORDINALS.split(), (1, 2, 3, 4, 5, -1), strict=True))
_WEEKDAY, _MONTH = ("|".join(f"{n}|{n[:3]}" for n in names) for names in (_WEEKDAYS, _MONTHS))
_PLACE = rf"(?:([1-9]\d?)(?:st|nd|rd|th)?|({'|'.join(_ORDINALS)}))( last)?(?: day)?"
_AND = r"(?:,| and| on| in| the)* "
_RULE = lazy_pattern(
    r"every(?:(?: (?P<interval>[1-9]\d{0,2}))? (?P<unit>day|week|month|year)s?)?"
    rf"(?P<months>(?:{_AND}(?:{_MONTH}))*)(?P<places>(?:{_AND}{_PLACE})*)"
    rf"(?P<weekdays>(?:{_AND}(?:{_WEEKDAY}|weekday)s?)*)(?P<when_done> when done)?"
)
_FREQUENCIES = {"day": "DAILY", "week": "WEEKLY", "month": "MONTHLY", "year": "YEARLY"}
_SHORT_MONTHS = {2: 29, 4: 30, 6: 30, 9: 30, 11: 30}
_LONGEST = 200


class Recurrence(NamedTuple):
    """How often something comes round. `read_rule` makes one."""

    words: str
    unit: str
    interval: int
    weekdays: tuple[tuple[int, int], ...]
    """Each is a weekday, from 0 for Monday, and which of the month's: -1 is the last, 0 all."""
    month_days: tuple[int, ...]
    months: tuple[int, ...]
    when_done: bool
    """Whether a task's next day counts from when it is ticked, and not from when it was due."""

    def __str__(self) -> str:
        return self.words

    @property
    def names_its_days(self) -> bool:
        """Whether its days are the same from any start, as those of "every Monday" are."""
        is_fixed = self.weekdays or self.month_days or self.unit == "day"
        return bool(is_fixed) and self.interval == 1

    def first(self, today: datetime.date) -> datetime.date:
        """The first day of a series that begins now."""
        return self._replace(interval=1).next(today, today) or today

    @text_cache(maxsize=4096)
    def next(self, start: datetime.date, earliest: datetime.date) -> datetime.date | None:
        """The first day from `earliest` on, in the series that began on `start`."""
        from dateutil import rrule  # most stores have nothing that repeats

        # With no day named, Tasks moves a 31st or a 29 February back to a shorter month's end.
        keeps_day = self.unit in ("month", "year") and not (self.weekdays or self.month_days)
        is_clamped = keeps_day and len(self.months) <= 1
        own_month = [start.month] if is_clamped and self.unit == "year" else None
        series = rrule.rrule(
            getattr(rrule, _FREQUENCIES[self.unit]),
            dtstart=datetime.datetime.combine(start, datetime.time()),
            interval=self.interval,
            wkst=rrule.MO,
            byweekday=[rrule.weekday(day, nth or None) for day, nth in self.weekdays] or None,
            bymonthday=(start.day, -1) if is_clamped else self.month_days or None,
            bysetpos=1 if is_clamped else None,
            bymonth=self.months or own_month,
        )
        found = series.after(datetime.datetime.combine(earliest, datetime.time()), inc=True)
        return found.date() if found else None


def read_rule(value: object) -> Recurrence | None:
    """None unless the value is a whole rule, and one that has any days."""
    words = " ".join(value.split()) if isinstance(value, str) and len(value) <= _LONGEST else ""
    if not (found := _RULE.fullmatch(words.lower())):
        return None
    months = [n for n, name in enumerate(_MONTHS, 1) if name[:3] in found["months"]]
    named = found["weekdays"].replace("weekday", " ".join(_WEEKDAYS[:5]))
    weekdays = [n for n, name in enumerate(_WEEKDAYS) if name[:3] in named]
    places = [
        (_ORDINALS.get(word) or int(number)) * (-1 if from_end else 1)
        for number, word, from_end in re.findall(_PLACE, found["places"])
    ]
    unit, interval = found["unit"] or ("year" if months else "week"), int(found["interval"] or 1)
    # rrule would search until the year 9999 for a 30 February.
    longest = max(_SHORT_MONTHS.get(month, 31) for month in months or [1])
    most = 0 if unit in ("day", "week") else 5 if weekdays else longest
    fits = unit == "year" if months else unit != "day" if weekdays else found["unit"]
    if not fits or any(abs(place) > most for place in places):
        return None
    by_weekday = tuple((day, nth) for day in weekdays for nth in places or [0])
    month_days = () if weekdays else tuple(places)
    when_done = bool(found["when_done"])
    return Recurrence(words, unit, interval, by_weekday, month_days, tuple(months), when_done)
