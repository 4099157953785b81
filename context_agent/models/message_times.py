"""When a message was said, by its own account."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from context_agent.errors import ArgumentError
from context_agent.messages import Message
from context_agent.text.dates.local import local_day

_DATES = range(946_684_800, 4_102_444_800)
"""The years 2000 to 2099, in seconds. Some tools write a machine's uptime where a time belongs."""


def own_time(record: Mapping[str, object]) -> datetime | None:
    """The time in a message's fields. It may lack an offset."""
    for key in ("timestamp", "created_at"):
        if value := record.get(key):
            if found := _as_time(value):
                return found
            raise ArgumentError(
                f"{key} must be a datetime, ISO 8601 text such as 2026-03-02T09:30:00Z, or Unix "
                f"seconds or milliseconds, not {value!r:.40}"
            )
    return None


def with_shared_times(turn: Sequence[Message], zone: tzinfo | None) -> list[Message]:
    """A turn's messages, with times in UTC. One without an offset is the user's local time.

    A message without a time takes that of the one before it, or else the first that there is.
    """
    times = [each.timestamp and _in_utc(each.timestamp, zone) for each in turn]
    latest = next(filter(None, times), None)
    timed = []
    for message, own in zip(turn, times, strict=True):
        latest = own or latest
        timed.append(replace(message, timestamp=latest))
    return timed


def from_epoch(value: object, per_second: int) -> datetime | None:
    if isinstance(value, int | float) and 0 < value < _DATES.stop * per_second:
        seconds = int(value / per_second)
        return datetime.fromtimestamp(seconds, UTC) if seconds in _DATES else None
    return None


def _as_time(value: object) -> datetime | None:
    if isinstance(value, str):
        value = _parsed(value.strip())
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time(12))
        return moment if date.min.year < moment.year < date.max.year else None
    return from_epoch(value, 1) or from_epoch(value, 1000)


def _parsed(text: str) -> object:
    for parse in (float, date.fromisoformat, datetime.fromisoformat):
        with suppress(ValueError):
            return parse(text)
    return None


def _in_utc(moment: datetime, zone: tzinfo | None) -> datetime:
    local = moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
    utc = local.astimezone(UTC).replace(microsecond=0)
    # Midnight UTC stands for a bare date, which west of Greenwich would be the wrong day.
    return utc if local_day(utc, zone) == local.date() else utc + timedelta(seconds=1)
