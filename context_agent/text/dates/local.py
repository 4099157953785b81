"""Between moments, which are stored in UTC, and days, which are the user's."""

import time
from datetime import date, datetime, tzinfo

DAY_SECONDS = 24 * 3600


def local_day(moment: datetime) -> date:
    """The date where the user is. A bare date is stored as midnight UTC, and stays its own day."""
    seconds = moment.timestamp()
    try:
        return date.fromtimestamp(seconds) if seconds % DAY_SECONDS else moment.date()  # noqa: DTZ012
    except (OverflowError, OSError, ValueError):  # a year that the system cannot convert
        return moment.date()


def utc_midnight(ordinal: int) -> int:
    """When the day with this ordinal starts in UTC, in seconds since 1970."""
    return (ordinal - date(1970, 1, 1).toordinal()) * DAY_SECONDS


def local_midnight(ordinal: int, zone: tzinfo | None = None) -> int:
    """When it starts where the user is, by the offset of that day and not of today."""
    try:
        return int(datetime.fromordinal(ordinal).replace(tzinfo=zone).timestamp())
    except (OverflowError, OSError, ValueError):
        return utc_midnight(ordinal)


def local_zone() -> str:
    """A text that changes when the time zone does."""
    return f"{time.tzname} {time.timezone} {time.altzone}"
