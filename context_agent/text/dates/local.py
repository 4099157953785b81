"""Between moments, which are stored in UTC, and days, which are the user's.

A `zone` of None is the system's.
"""

from datetime import date, datetime, timedelta, timezone, tzinfo

DAY_SECONDS = 24 * 3600

_WESTMOST, _EASTMOST = timezone(timedelta(hours=-12)), timezone(timedelta(hours=14))


def local_day(moment: datetime, zone: tzinfo | None) -> date:
    """The date where the user is. A bare date is stored as midnight UTC, and stays its own day."""
    try:
        seconds = moment.timestamp()  # `astimezone` is several times slower in the system's zone
        return (datetime.fromtimestamp(seconds, zone) if seconds % DAY_SECONDS else moment).date()
    except (OverflowError, OSError, ValueError):  # a year that the system cannot convert
        return moment.date()


def days_anywhere(moment: datetime) -> list[date]:
    """Each date that `local_day` may give, in one zone or another."""
    first, last = (local_day(moment, zone).toordinal() for zone in (_WESTMOST, _EASTMOST))
    return [date.fromordinal(day) for day in range(first, last + 1)]


def utc_midnight(ordinal: int) -> int:
    """When the day with this ordinal starts in UTC, in seconds since 1970."""
    return (ordinal - date(1970, 1, 1).toordinal()) * DAY_SECONDS


def local_midnight(ordinal: int, zone: tzinfo | None) -> int:
    """When it starts where the user is, by the offset of that day and not of today."""
    try:
        return int(datetime.fromordinal(ordinal).replace(tzinfo=zone).timestamp())
    except (OverflowError, OSError, ValueError):
        return utc_midnight(ordinal)
