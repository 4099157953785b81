"""How far a session's notes have been taken, as its `session.json` records it.

A message is listed as waiting before the note taker is asked, and until its answer is stored. So an
outage, a timeout or a crash loses nothing, and only what was said while notes were being taken is
ever caught up: no older history, and no import. The record holds ids and offsets, and no words.
"""

import datetime
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import dropwhile, islice
from typing import Any, NamedTuple

from context_agent.notes.format.note import Note
from context_agent.notes.notebook import Notebook
from context_agent.notes.taking.exchange import Exchange, Quoted
from context_agent.sessions.clearing import clear_marks
from context_agent.sessions.session import Session
from context_agent.store.formats.transcript import message_key
from context_agent.store.versions import StoreVersion

MOST_WAITING = 500
_LEAD_UP = 100
"""So many messages before a waiting one are read, since many may be tool calls."""


@dataclass
class Waiting:
    """A message whose notes are still to be taken."""

    id: str
    cleared: Mapping[str, Any]
    """The `clear_marks` from when it was said."""
    known: list[str]
    """The `recent_marks` of the notes that are no newer than it."""
    failures: int = 0


class Used(NamedTuple):
    """A range of a message that has led to a change, and must not lead to it again."""

    id: str
    start: int
    end: int
    action: str

    @classmethod
    def by(cls, quoted: Quoted) -> "Used":
        change, passage, _ = quoted
        action = "add" if change.action == "replace" else change.action
        return cls(passage.message.id, passage.start, passage.end, action)

    def overlaps(self, other: "Used") -> bool:
        is_alike = (self.id, self.action) == (other.id, other.action)
        return is_alike and self.start < other.end and other.start < self.end


@dataclass
class Record:
    waiting: list[Waiting]
    """Oldest first."""
    used: list[Used]
    unanswered: list[str]
    """The messages whose reply failed, so that not even their cues have been read."""


class Backlog:
    """One session's waiting messages."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def read(self) -> Record:
        return _record_in(self._session.info())

    def add(self, exchange: Exchange, version: StoreVersion, by_cues: Sequence[Used]) -> None:
        """`version` is the store's from the start of the turn."""
        message, notes = exchange.message, Notebook(self._session.store).current()
        waiting = Waiting(message.id, clear_marks(version), recent_marks(notes, message.day))

        def change(record: Record) -> None:
            # An erasure during the turn may have come too early to reach this message.
            is_safe = not self._session.was_reset_since(version)
            if is_safe and all(each.id != waiting.id for each in record.waiting):
                record.waiting.append(waiting)
            record.used += by_cues

        self._update(change)

    def count_failure(self, failed: Waiting) -> None:
        def change(record: Record) -> None:
            for each in record.waiting:
                each.failures += each.id == failed.id

        self._update(change)

    def finish(
        self,
        done: Waiting,
        exchange: Exchange | None = None,
        used: Sequence[Used] = (),
        made: Sequence[str] = (),
    ) -> None:
        """`made` are the marks of its notes, which the messages after it may change."""

        def change(record: Record) -> None:
            for each in dropwhile(lambda each: each.id != done.id, record.waiting):
                each.known += made
            record.waiting = [each for each in record.waiting if each.id != done.id]
            if exchange:
                quotable = {m.id for m in exchange.messages} | {w.id for w in record.waiting}
                record.used = [u for u in (*record.used, *used) if u.id in quotable]

        self._update(change)

    def add_unanswered(self, message_id: str) -> None:
        self._update(lambda record: record.unanswered.append(message_id))

    def take_unanswered(self) -> list[Exchange]:
        """Oldest first. They leave the list, so each is given once."""
        if ids := self.read().unanswered:
            self._update(lambda record: record.unanswered.clear())
        return list(filter(None, map(self.look_up, dict.fromkeys(ids))))

    def look_up(self, message_id: str) -> Exchange | None:
        """Its exchange as that is stored now, if it still is."""
        messages = (stored.message for stored in self._session.transcript.backwards())
        request = next((each for each in messages if message_key(each) == message_id), None)
        past = list(islice(messages, _LEAD_UP))[::-1]
        return Exchange.of(self._session, request, past) if request else None

    def _update(self, change: Callable[[Record], None]) -> None:
        def changed(info: dict[str, Any]) -> dict[str, Any]:
            change(record := _record_in(info))
            del record.waiting[:-MOST_WAITING], record.unanswered[:-MOST_WAITING]
            used = [" ".join(map(str, each)) for each in dict.fromkeys(record.used)]
            return {"notes": asdict(record) | {"used": used}}

        self._session.update_info(changed)


def recent_marks(notes: Iterable[Note], day: datetime.date) -> list[str]:
    """A part of the id of each note whose date does not show it to be older than a message."""
    return [note.plain_id[:4] for note in notes if note.comment.date == day or note.is_reworded]


def _record_in(info: dict[str, Any]) -> Record:
    try:
        saved = info["notes"]
        waiting = [
            Waiting(str(each["id"]), dict(each["cleared"]), [*each["known"]], int(each["failures"]))
            for each in saved["waiting"]
        ]
        parts = (str(each).rsplit(" ", 3) for each in saved["used"])
        used = [Used(key, int(start), int(end), action) for key, start, end, action in parts]
        return Record(waiting, used, list(map(str, saved["unanswered"])))
    except (KeyError, TypeError, ValueError):  # there is none yet, or it was edited by hand
        return Record([], [], [])
