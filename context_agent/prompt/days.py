"""How a prompt says when something was said. The model works out what "tomorrow" meant then.

An age has no hours, so a heading stays the same, and in a provider's cache, until midnight.
"""

from collections.abc import Iterator, Sequence
from datetime import date, tzinfo

from context_agent.caches import text_cache
from context_agent.messages import Message
from context_agent.text.dates.local import local_day

_MONTH, _YEAR = 30.44, 365.25


def with_weekday(day: date) -> str:
    return f"{day} {day:%a}"


@text_cache(maxsize=1024)
def day_and_age(day: date, today: date) -> str:
    """Such as "2026-03-02 Mon, 12 days ago". It is terse, as it takes room from what was said."""
    days = (today - day).days
    if abs(days) <= 1:
        age = {1: "yesterday", 0: "today", -1: "tomorrow"}[days]
    elif days < 2 * _MONTH:
        age = f"{days} days ago" if days > 0 else f"in {-days} days"
    else:
        age = f"{days / _MONTH:.0f}mo ago" if days < 2 * _YEAR else f"{days // _YEAR:.0f}y ago"
    return f"{with_weekday(day)}, {age}"


def new_days(
    messages: Sequence[Message], zone: tzinfo | None, known: date | None = None
) -> Iterator[date | None]:
    """For each message, its day if it opens one. `known` is a first day that needs no saying.

    Only the user's messages open a day, as a model would imitate a heading on its own.
    """
    for message in messages:
        time = message.timestamp if message.role == "user" else None
        day = local_day(time, zone) if time else known
        yield day if day != known else None
        known = day
