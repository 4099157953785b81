"""What notes are taken from: a user's message, and what led up to it."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from context_agent.messages import Message, split_exchanges, was_refused
from context_agent.notes.changes import NoteChange
from context_agent.notes.format.citations import cite
from context_agent.notes.format.note import Note
from context_agent.notes.taking.checks import find_quote
from context_agent.sessions.session import Session
from context_agent.store import layout
from context_agent.store.formats.document import unify_line_ends
from context_agent.store.formats.transcript import message_key
from context_agent.text.dates.local import local_day

QUOTABLE = 2
"""How many of the user's earlier messages a note may quote."""


class UserMessage(NamedTuple):
    text: str
    source: str
    """`<session>/<message id>`."""
    day: datetime.date
    speaker: str = ""

    @property
    def id(self) -> str:
        return self.source.rpartition("/")[2]

    def predates(self, note: Note) -> bool:
        """A message that is recorded or read late never changes what was noted after it."""
        return (note.comment.date or self.day) > self.day

    def signed(self, words: str) -> str:
        """Words of this message, after the speaker's name if there is one."""
        return f"{self.speaker}: {words}" if self.speaker else words

    def find(self, quote: str) -> "Passage | None":
        span = find_quote(quote, self.text)
        return span and Passage(self, *span)


class Passage(NamedTuple):
    """A range of a message's text."""

    message: UserMessage
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.message.text[self.start : self.end]

    @property
    def citation(self) -> str:
        return cite(self.message.source, self.message.text, self.start, self.end)

    def overlaps(self, other: "Passage") -> bool:
        is_near = self.message.source == other.message.source
        return is_near and self.start < other.end and other.start < self.end


class Quoted(NamedTuple):
    """A change, and the user's words that it rests on."""

    change: NoteChange
    passage: Passage
    command: Passage | None = None
    """The "Remember that." which points at them."""

    def touches(self, other: Passage) -> bool:
        return any(each and each.overlaps(other) for each in (self.passage, self.command))


@dataclass(frozen=True)
class Exchange:
    """The user's message, and what stands before it."""

    message: UserMessage
    before: str = ""
    """The assistant's turn that it answers."""
    earlier: Sequence[UserMessage] = ()
    """The user's last `QUOTABLE` messages, oldest first."""

    @classmethod
    def of(cls, session: Session, request: Message, past: Sequence[Message]) -> Self:
        """`past` is what was said before the request."""
        store = session.store

        def clean(text: str) -> str:
            # Redacted first, as a note could reword the label by which a secret is recognised.
            return unify_line_ends(store.redact(text))

        def said(message: Message) -> UserMessage:
            source = layout.source_of(session.folder, message_key(message))
            day = local_day(message.timestamp, store.zone) if message.timestamp else store.today()
            return UserMessage(clean(message.content), source, day, clean(message.name or ""))

        past = [m for each in split_exchanges(past) if not was_refused(each) for m in each]
        before = past[-1].content if past and past[-1].role == "assistant" else ""
        earlier = [each for each in past if each.role == "user"][-QUOTABLE:]
        return cls(said(request), clean(before), list(map(said, earlier)))

    @property
    def messages(self) -> list[UserMessage]:
        return [*self.earlier, self.message]

    def find(self, quote: str) -> Passage | None:
        """The latest place where the user wrote these words."""
        return next(filter(None, (each.find(quote) for each in reversed(self.messages))), None)
