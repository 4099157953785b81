"""What a reader makes of another tool's files, and how it reports their faults.

A reader raises ArgumentError for whatever it cannot make sense of, and `Place.guard` turns that
into a reported problem, so that one bad record costs only itself.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from context_agent.errors import ArgumentError, DamagedFileError
from context_agent.messages import Message
from context_agent.models.json_fields import Record
from context_agent.models.message_times import from_epoch
from context_agent.store.formats.transcript import parse_time
from context_agent.text.display import snippet


@dataclass
class FoundSession:
    """A conversation that was read from an export, and is not yet in the store."""

    tool: str
    name: str
    """The session id that it should get."""
    has_identity: bool = True
    """False if `name` is only that of its file, which another conversation may share."""
    is_known_by_ids: bool = False
    """Whether a message with the same id is the same, whatever its time."""
    messages: list[Message] = field(default_factory=list)
    """With the ids and times that the source gives, and no others."""
    created: datetime | None = None
    updated: datetime | None = None
    info: Record = field(default_factory=dict)
    """Fields for `session.json`."""
    thoughts: list[str] = field(default_factory=list)
    state: Record = field(default_factory=dict)
    summary: str = ""
    checkpoint: str = ""
    sub_agents: list["FoundSession"] = field(default_factory=list)


@dataclass(frozen=True)
class Place:
    """Somewhere in the input, and where to report what is wrong there."""

    name: str
    on_problem: Callable[[str], None]

    def within(self, part: str) -> "Place":
        return Place(f"{self.name}, {part}", self.on_problem)

    def line(self, number: int) -> "Place":
        return Place(f"{self.name}:{number}", self.on_problem)

    def report(self, problem: object) -> None:
        self.on_problem(f"{self.name}: {problem}")

    @contextmanager
    def guard(self) -> Iterator[None]:
        try:
            yield
        except (ArgumentError, DamagedFileError) as error:
            self.report(error)
        except RecursionError:
            self.report("nested too deeply")

    def time(self, record: Record, *keys: str) -> datetime | None:
        """The first of these fields that is a date: ISO 8601, or Unix seconds or milliseconds."""
        for value in filter(None, map(record.get, keys)):
            if isinstance(value, str) and value.replace(".", "", 1).isdecimal():
                value = float(value)
            if isinstance(value, int | float):
                time = from_epoch(value, 1) or from_epoch(value, 1000)
            elif not (time := parse_time(str(value).strip())):
                self.report(
                    f"the time “{snippet(str(value), 40)}” is not ISO 8601, and is left out"
                )
            if time:
                return time
        return None


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:10]


def is_our_id(key: str | None) -> bool:
    """Whether a message has an id such as we give, and so comes from one of our exports."""
    return bool(key and re.fullmatch("[0-9a-f]{10}", key))
