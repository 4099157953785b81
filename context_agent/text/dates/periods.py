"""Calendar arithmetic: from what a phrase says, in any language, to the days that it may mean."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

DAY, WEEK, WEEKEND, MONTH, YEAR, FORTNIGHT = range(6)
LAST, THIS, NEXT, COMING = range(-1, 3)

Fields = Mapping[str, int]
"""What a phrase says, such as `{"which": NEXT, "weekday": 1}`. A flag's value is 0."""

_UNIT_DAYS = {DAY: 1, WEEK: 7, WEEKEND: 7, MONTH: 30, YEAR: 365, FORTNIGHT: 14}
_LEAP_CYCLE = 4


class Period(NamedTuple):
    """The days from `first` to `last`, both included."""

    first: date
    last: date

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def resolve(fields: Fields, today: date, is_past: bool) -> list[Period]:
    """Each thing that the phrase may mean: none if it is impossible, several if it is ambiguous."""
    try:
        periods = _resolve(fields, today, is_past)
    except (OverflowError, ValueError):  # no such day, or beyond the calendar's ends
        return []
    return [Period(last, last) for _, last in periods] if "end" in fields else periods


def _resolve(fields: Fields, today: date, is_past: bool) -> list[Period]:
    if "either" in fields:
        return _either_order(fields, today, is_past)
    if fields.keys() & {"month", "season", "year"}:
        return _calendar(fields, today, is_past)
    if "day" in fields:
        return _day_of_month(fields, today, is_past)
    if "offset" in fields:
        return [_day(today + timedelta(_further(fields["offset"], fields)))]
    if "weekday" in fields:
        return _weekday(fields, today, is_past)
    if fields.keys() & {"ahead", "ago", "span_back", "span_ahead"}:
        return _counted(fields, today)
    if fields["unit"] == DAY:  # "the next day" counts from some other day than today
        return []
    if fields["unit"] == WEEKEND and fields.get("which", THIS) == THIS and is_past:
        return [_whole(WEEKEND, today, -1 if today.weekday() < 5 else 0)]
    if fields["unit"] == WEEKEND and fields.get("which") == COMING:
        return [_whole(WEEKEND, today, 1 if today.weekday() >= 5 else 0)]
    return [_whole(fields["unit"], today, _steps(fields))]


def _steps(fields: Fields) -> int:
    """How many weeks, months or years from the present one."""
    return 2 if "after_next" in fields else _further(min(fields.get("which", THIS), NEXT), fields)


def _further(steps: int, fields: Fields) -> int:
    if "further" not in fields:
        return steps
    return steps + 1 if steps > 0 else steps - 1


def _day(day: date) -> Period:
    return Period(day, day)


def _months(year: int, month: int, count: int = 1) -> Period:
    first, after = (date(year + n // 12, n % 12 + 1, 1) for n in (month - 1, month - 1 + count))
    return Period(first, after - timedelta(1))


def _whole(unit: int, today: date, steps: int) -> Period:
    if unit == MONTH:
        return _months(today.year, today.month + steps)
    if unit == YEAR:
        return _months(today.year + steps, 1, 12)
    monday = today + timedelta(7 * steps - today.weekday())
    return Period(monday + timedelta(5 if unit == WEEKEND else 0), monday + timedelta(6))


def _weekday(fields: Fields, today: date, is_past: bool) -> list[Period]:
    ahead, which = fields["weekday"] - today.weekday(), fields.get("which")
    until, ago = ahead % 7 or 7, -ahead % 7 or 7
    if "unit" in fields or "in_week" in fields:
        distances = [ahead + 7 * _steps(fields)]
    elif which == NEXT and ahead > 0:  # speakers disagree on whether this week's is meant
        distances = [ahead, ahead + 7]
    elif which == THIS and ahead == 0:
        distances = [0]
    elif which == LAST and ago == 1:  # that one would more often be called yesterday
        distances = [-8, -1]
    else:
        distances = [-ago if which == LAST or (is_past and which in (None, THIS)) else until]
    return [_day(today + timedelta(distance)) for distance in distances]


def _counted(fields: Fields, today: date) -> list[Period]:
    """In two weeks, two weeks ago, the last two weeks, the next two weeks."""
    unit, amount = fields["unit"], fields.get("amount", 1)
    sign = 1 if fields.keys() & {"ahead", "span_ahead"} else -1
    day = _shift(today, unit, sign * amount)
    if fields.keys() & {"span_back", "span_ahead"}:
        return [Period(*sorted((today, day)))]
    # A plan is exact, but "three weeks ago" is give or take half a week.
    slack = timedelta(_UNIT_DAYS[unit] // 2 if "ago" in fields else 0)
    return [Period(day - slack, day + slack)]


def _shift(day: date, unit: int, count: int) -> date:
    if unit not in (MONTH, YEAR):
        return day + timedelta(count * _UNIT_DAYS[unit])
    last = _months(day.year, day.month + (12 * count if unit == YEAR else count)).last
    return last.replace(day=min(day.day, last.day))


def _either_order(fields: Fields, today: date, is_past: bool) -> list[Period]:
    """03/04/2026 is in March or in April; 13/04/2026 can be read in one way only."""
    rest = {name: value for name, value in fields.items() if name != "either"}
    orders = {(fields["either"], fields["other"]), (fields["other"], fields["either"])}
    return [
        period
        for day, month in sorted(orders)
        for period in resolve({**rest, "day": day, "month": month}, today, is_past)
    ]


def _calendar(fields: Fields, today: date, is_past: bool) -> list[Period]:
    if "year" in fields:
        return [in_year(fields, fields["year"])]
    if fields.get("unit") == YEAR:
        return [in_year(fields, today.year + _steps(fields))]
    periods = []
    reach = _LEAP_CYCLE if fields.get("day") == 29 or "season" in fields else 1
    for year in range(today.year - reach, today.year + reach + 1):
        with suppress(ValueError):  # 29 February
            periods.append(in_year(fields, year))
    if fields.get("which") == LAST:
        return [period for period in periods if period.last < today][-1:]
    if fields.get("which") in (NEXT, COMING):
        return [period for period in periods if period.first > today][:1]
    return _nearest(periods, today, is_past)


def in_year(fields: Fields, year: int) -> Period:
    """The season, month or days that the fields name, in this year. Raises ValueError."""
    if "season" in fields:
        return _months(year, 3 + 3 * fields["season"], 3)
    if "month" not in fields:
        return _months(year, 1, 12)
    first = date(year, fields["month"], fields.get("day", 1))
    if "day" not in fields:
        return _months(year, first.month)
    return Period(first, max(first, first.replace(day=fields.get("last_day", first.day))))


def _day_of_month(fields: Fields, today: date, is_past: bool) -> list[Period]:
    months = [_whole(MONTH, today, steps) for steps in range(-2, 3)]
    if fields.get("unit") == MONTH:
        return [_day(_whole(MONTH, today, _steps(fields)).first.replace(day=fields["day"]))]
    days = [first.replace(day=fields["day"]) for first, last in months if fields["day"] <= last.day]
    return _nearest([_day(day) for day in days], today, is_past)


def _nearest(periods: list[Period], today: date, is_past: bool) -> list[Period]:
    if is_past:
        return [period for period in periods if period.first <= today][-1:]
    return [period for period in periods if period.last >= today][:1]
