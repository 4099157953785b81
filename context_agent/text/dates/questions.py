"""The days that a question names, in English or as ISO dates."""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from context_agent.text.languages.english import MONTHS, NUMBERS, WEEKDAYS


class Period(NamedTuple):
    first: date
    last: date


YEARS_BACK = 10
"""A month without a year is that month in any of so many years."""

_MONTH_NUMBERS = {name[:3]: n for n, name in enumerate(MONTHS.split(), 1)}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_AMOUNTS = {word: n for n, word in enumerate(NUMBERS.split()[1:11], 1)}
_AMOUNTS |= {"a": 1, "an": 1, "couple": 2, "few": 3}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}

_FULL_MONTH = MONTHS.replace(" ", "|")
_MONTH = rf"(?P<month>{_FULL_MONTH}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?"
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)[0-9][0-9])"
_AMOUNT = (
    rf"(?P<amount>[0-9]{{1,3}}|{'|'.join(_AMOUNTS)})(?: of)? (?P<unit>{'|'.join(_UNIT_DAYS)})s?"
)

_Parts = dict[str, str]
_Reader = Callable[[_Parts, date], Iterator[Period]]


def find_periods(text: str, today: date) -> tuple[list[Period], str]:
    """The periods that the text names, and the text without the words that name them."""
    periods: list[Period] = []
    rest = " ".join(text.split())
    for pattern, read in _PHRASES:
        for found in pattern.finditer(rest):
            parts = {name: part.lower() for name, part in found.groupdict().items() if part}
            periods += read(parts, today)
        rest = pattern.sub("", rest)
    return list(dict.fromkeys(periods)), rest


def _calendar(parts: _Parts, today: date) -> Iterator[Period]:
    """8 May 2023, 8 May, May 2023, May, summer 2023, 2023; and last May."""
    years = (
        [int(parts["year"])] if "year" in parts else range(today.year - YEARS_BACK, today.year + 1)
    )
    periods = [period for year in years for period in _in_year(year, parts)]
    if parts.get("which") == "last":
        periods = [period for period in periods if period.last < today][-1:]
    elif parts.get("which") == "this":
        periods = [period for period in periods if period.first <= today][-1:]
    yield from periods


def _in_year(year: int, parts: _Parts) -> Iterator[Period]:
    if "season" in parts:
        yield _months(year, _SEASONS[parts["season"]], 3)
    elif "month" not in parts:
        yield _months(year, 1, 12)
    else:
        whole = _months(year, _MONTH_NUMBERS.get(parts["month"][:3]) or int(parts["month"]), 1)
        if "day" not in parts:
            yield whole
        elif 1 <= int(parts["day"]) <= whole.last.day:
            day = whole.first.replace(day=int(parts["day"]))
            yield Period(day, day)


def _months(year: int, month: int, count: int) -> Period:
    first, after = (date(year + n // 12, n % 12 + 1, 1) for n in (month - 1, month - 1 + count))
    return Period(first, after - timedelta(1))


def _this_or_last(parts: _Parts, today: date) -> Iterator[Period]:
    back = int(parts["which"] != "this")
    monday = today - timedelta(today.weekday() + 7 * back)
    yield {
        "week": Period(monday, monday + timedelta(6)),
        "weekend": Period(monday + timedelta(5), monday + timedelta(6)),
        "month": _months(today.year, today.month - back, 1),
        "year": _months(today.year - back, 1, 12),
    }[parts["unit"]]


def _weekday(parts: _Parts, today: date) -> Iterator[Period]:
    back = (today.weekday() - WEEKDAYS.split().index(parts["weekday"])) % 7 or 7
    yield Period(today - timedelta(back), today - timedelta(back))


def _ago(parts: _Parts, today: date) -> Iterator[Period]:
    """Three weeks ago is give or take half a week."""
    day, slack = today - _length(parts), timedelta(_UNIT_DAYS[parts["unit"]] // 2)
    yield Period(day - slack, day + slack)


def _since(parts: _Parts, today: date) -> Iterator[Period]:
    yield Period(today - _length(parts), today)


def _length(parts: _Parts) -> timedelta:
    amount = parts.get("amount", "1")
    return timedelta((_AMOUNTS.get(amount) or int(amount)) * _UNIT_DAYS[parts["unit"]])


def _days_back(days: int) -> _Reader:
    return lambda _, today: iter([Period(today - timedelta(days), today - timedelta(days))])


_LONGEST_FIRST: list[tuple[str, _Reader]] = [
    (rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])(?:-(?P<day>[0-3][0-9]))?", _calendar),
    (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?", _calendar),
    (rf"(?:{_MONTH}|(?P<season>{'|'.join(_SEASONS)})),? (?:of )?{_YEAR}", _calendar),
    (rf"(?P<which>last|this) (?:{_MONTH}|(?P<season>{'|'.join(_SEASONS)}))", _calendar),
    (rf"(?:in|of|during|since|from|early|late|mid)[ -](?:{_MONTH}|{_YEAR})", _calendar),
    (rf"{_AMOUNT} ago", _ago),
    (rf"(?:last|past) {_AMOUNT}", _since),
    (r"past (?P<unit>week|month|year)", _since),
    (r"(?P<which>last|this) (?P<unit>weekend|week|month|year)(?! of\b)", _this_or_last),
    (rf"(?:last|on) (?P<weekday>{WEEKDAYS.replace(' ', '|')})", _weekday),
    (r"day before yesterday", _days_back(2)),
    (r"yesterday|last night", _days_back(1)),
    (r"today|this (?:morning|afternoon|evening)", _days_back(0)),
]
# ASCII, as otherwise ſ and K would match s and k, and then be in none of the tables.
_PHRASES = [(re.compile(rf"\b(?:{p})\b", re.I | re.A), read) for p, read in _LONGEST_FIRST]
