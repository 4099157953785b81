"""Rules such as "every 2 weeks on Friday", in the wording of Obsidian's Tasks, and their days.

After "every" come an optional number, a unit or a list of weekdays or months, and then which days:

    every weekday                  every month on the 2nd last Friday
    every 10 days when done        every April and December on the 1st and 24th
"""

import calendar
import datetime
import re
from dataclasses import dataclass, field, replace

from context_agent.caches import text_cache
from context_agent.patterns import lazy_pattern

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_RULE = lazy_pattern(
    r"every (?:(?:(?P<interval>[1-9]\d{0,2}) )?(?P<unit>day|week|month|year)s?\b)?"
    r"(?P<days>.*?)(?P<when_done> when done)?"
)
_FILLER = lazy_pattern(r"\b(?:on|the|and|of|in)\b|(?<=last) day\b|,")
_LEAP_YEAR = 2000
_LONGEST = 200


@dataclass(frozen=True)
class Recurrence:
    """How often something comes round. `read_rule` makes one."""

    words: str = field(compare=False)
    unit: str
    interval: int = 1
    weekdays: tuple[tuple[int, int | None], ...] = ()
    """Each is a weekday, from 0 for Monday, and which of the month's: -1 is the last, None all."""
    month_days: tuple[int, ...] = ()
    months: tuple[int, ...] = ()
    when_done: bool = False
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
        return replace(self, interval=1).next(today, today) or today

    def next(self, start: datetime.date, earliest: datetime.date) -> datetime.date | None:
        """The first day from `earliest` on, in the series that began on `start`."""
        return _next(self, start, earliest)


def read_rule(value: object) -> Recurrence | None:
    """None unless the value is a whole rule, and one that has any days."""
    words = " ".join(value.split()) if isinstance(value, str) and len(value) <= _LONGEST else ""
    if not (found := _RULE.fullmatch(words.lower())):
        return None
    rule = Recurrence(words, found["unit"], int(found["interval"] or 1))
    names = _FILLER.sub(" ", found["days"]).split()
    if not (names or rule.unit) or not (whole := _with_days(rule, names)):
        return None
    if not whole.unit:
        starts_with_weekday = _index(names[0], _WEEKDAYS) is not None or names[0][:4] == "week"
        unit = "year" if whole.months else "week" if starts_with_weekday else "month"
        whole = replace(whole, unit=unit)
    return replace(whole, when_done=bool(found["when_done"])) if _has_days(whole) else None


def _with_days(rule: Recurrence, names: list[str]) -> Recurrence | None:
    weekdays: list[tuple[int, int | None]] = []
    months: list[int] = []
    month_days: list[int] = []
    places: list[int] = []  # days of the month, unless a weekday follows: "the 1st and 3rd Friday"
    for before, name in zip(["", *names], names, strict=False):
        if name == "last" and _ordinal(before) and f"{before} last" in rule.words.lower():
            places[-1] *= -1
        elif place := -1 if name == "last" else _ordinal(name):
            places.append(place)
        elif name in ("weekday", "weekdays") and not places:
            weekdays += [(day, None) for day in range(5)]
        elif (day := _index(name, _WEEKDAYS)) is not None:
            weekdays += [(day, nth) for nth in places] or [(day, None)]
            places = []
        elif (month := _index(name, MONTHS)) is not None:
            months.append(month + 1)
            month_days, places = month_days + places, []
        else:
            return None
    days = (*month_days, *places)
    return replace(rule, weekdays=tuple(weekdays), month_days=days, months=tuple(months))


def _ordinal(name: str) -> int | None:
    if found := re.fullmatch(r"([0-9]{1,2})(?:st|nd|rd|th)?", name):
        return int(found[1])
    return _ORDINALS.index(name) + 1 if name in _ORDINALS else None


def _index(name: str, names: tuple[str, ...]) -> int | None:
    """A name may be shortened, or in the plural."""
    fitting = [n for n, whole in enumerate(names) if f"{whole}s".startswith(name)]
    return fitting[0] if len(fitting) == 1 and len(name) > 1 else None


def _has_days(rule: Recurrence) -> bool:
    """rrule would search until the year 9999 for a 30 February."""
    if rule.unit == "day":
        return not (rule.weekdays or rule.month_days or rule.months)
    if rule.months and rule.unit == "month" and rule.interval > 1:  # it may never meet them
        return False
    if places := [abs(nth) for _, nth in rule.weekdays if nth]:
        return max(places) <= 5 and not rule.month_days and rule.unit != "week"
    longest = max(calendar.monthrange(_LEAP_YEAR, month)[1] for month in rule.months or [1])
    return all(abs(day) <= longest for day in rule.month_days)


@text_cache(maxsize=4096)
def _next(rule: Recurrence, start: datetime.date, earliest: datetime.date) -> datetime.date | None:
    from dateutil import rrule  # most stores have nothing that repeats

    units = {"day": rrule.DAILY, "week": rrule.WEEKLY, "month": rrule.MONTHLY, "year": rrule.YEARLY}
    # With no day named, Tasks moves a 31st or a 29 February back to a shorter month's last day.
    keeps_day = rule.unit in ("month", "year") and not (rule.weekdays or rule.month_days)
    is_clamped = keeps_day and len(rule.months) <= 1
    own_month = [start.month] if is_clamped and rule.unit == "year" else None
    series = rrule.rrule(
        units[rule.unit],  # type: ignore[arg-type]
        dtstart=datetime.datetime.combine(start, datetime.time()),
        interval=rule.interval,
        wkst=rrule.MO,
        byweekday=[rrule.weekday(day, nth) for day, nth in rule.weekdays] or None,
        bymonthday=(start.day, -1) if is_clamped else rule.month_days or None,
        bysetpos=1 if is_clamped else None,
        bymonth=rule.months or own_month,
    )
    found = series.after(datetime.datetime.combine(earliest, datetime.time()), inc=True)
    return found.date() if found else None
