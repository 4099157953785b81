"""What a search finds."""

from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo

from context_agent.store.layout import Kind
from context_agent.text.dates.local import local_day

BREAK_SECONDS = 3 * 3600
"""A longer silence ends a sitting."""


@dataclass(slots=True, unsafe_hash=True)  # a frozen one takes four times as long to make
class Hit:
    """A message or a note, and where it is stored."""

    text: str
    """All of it, or the best passage of a long one, with `…` where that was cut."""
    path: str
    line: int
    """Where `text` starts in the file, counted from 1."""
    anchor: int
    """The line of the message's heading, or the note's first line."""
    score: float
    """Higher is better. Only the scores of one search can be compared."""
    timestamp: datetime | None = None
    role: str | None = None
    speaker: str | None = None
    kind: Kind = "transcript"
    offset: int = 0
    """Where `text` starts within the message or note, in characters."""
    relative_days: tuple[tuple[str, date], ...] = ()
    """Words of `text` such as "tomorrow", each with the day that it meant when it was said."""
    strength: float = field(default=1.0, repr=False, compare=False)
    """In a prompt's hits, from 0 for a chance match to 1 for a clear one, whatever the query."""
    source: str | None = None
    """The label of the source that it is from. Then `path` starts with that and a colon."""
    was_refused: bool = field(default=False, repr=False, compare=False)
    """Whether it is of an exchange that a model or a content filter refused."""
    was_rejected: bool = field(default=False, repr=False, compare=False)
    """Whether it is of an exchange that a server rejected, for whatever cause."""
    exchange: int = field(default=0, repr=False, compare=False)
    """For a message, the `exchange_key` of the user's message that it is or answers."""
    position: int = field(default=0, repr=False, compare=False)
    """Its passage's number, which is one more than that of the passage just before it."""
    zone: tzinfo | None = field(default=None, repr=False, compare=False)
    """That of whoever searched, or None for the system's."""

    @property
    def day(self) -> date | None:
        """The day of `timestamp`, where the user is."""
        return local_day(self.timestamp, self.zone) if self.timestamp else None

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"
