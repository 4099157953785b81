"""How far a session's notes have been taken, as its `session.json` records it.

A message is listed as waiting before the note taker is asked, and until its answer is stored. So an
outage, a timeout or a crash loses nothing, and only what was said while notes were being taken is
ever caught up: no older history, and no import. The record holds ids and offsets, and no words.
"""

import datetime
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import dropwhile
from typing import Any, NamedTuple

from context_agent.messages import Message
from context_agent.notes.changes import NoteChange
from context_agent.notes.format.citations import was_reworded
from context_agent.notes.format.note import Note, kept_with_note
from context_agent.notes.notebook import Notebook
from context_agent.notes.taking.exchange import QUOTABLE, Exchange, Passage
from context_agent.sessions.clearing import clear_marks
from context_agent.sessions.session import Session
from context_agent.store.formats.transcript import message_key
from context_agent.store.versions import StoreVersion

MOST_WAITING = 500

_FIELD, _UNANSWERED = "notes", "unanswered"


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
    def by(cls, change: NoteChange, passage: Passage) -> "Used":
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


class Backlog:
    """One session's waiting messages."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def read(self) -> Record:
        return _record_in(self._session.info())

    def add(self, exchange: Exchange, version: StoreVersion, by_cues: Iterable[Used]) -> None:
        """`version` is the store's from the start of the turn."""
        message, notes = exchange.message, Notebook(self._session.store).current()
        waiting = Waiting(message.id, clear_marks(version), recent_marks(notes, message.day))

        def change(record: Record) -> None:
            # An erasure during the turn may have come too early to reach this message.
            is_safe = not self._session.was_reset_since(version)
            if is_safe and all(each.id != waiting.id for each in record.waiting):
                record.waiting = [*record.waiting, waiting][-MOST_WAITING:]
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
        used: Iterable[Used] = (),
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
        """List a message whose reply failed, so that not even its cues have been read."""
        self._session.update_info(
            lambda info: {_UNANSWERED: [*_unanswered_in(info), message_id][-MOST_WAITING:]}
        )

    def take_unanswered(self) -> list[Exchange]:
        """Those messages, oldest first. They leave the list, so each is given once."""
        if ids := _unanswered_in(self._session.info()):
            self._session.update_info(lambda _: {_UNANSWERED: []})
        return list(filter(None, map(self.look_up, dict.fromkeys(ids))))

    def look_up(self, message_id: str) -> Exchange | None:
        """Its exchange as that is stored now, if it still is."""
        messages = (stored.message for stored in self._session.transcript.backwards())
        request = next((each for each in messages if message_key(each) == message_id), None)
        return Exchange.of(self._session, request, _lead_up(messages)) if request else None

    def _update(self, change: Callable[[Record], None]) -> None:
        def changed(info: dict[str, Any]) -> dict[str, Any]:
            change(record := _record_in(info))
            used = [" ".join(map(str, each)) for each in dict.fromkeys(record.used)]
            return {_FIELD: {"waiting": list(map(asdict, record.waiting)), "used": used}}

        self._session.update_info(changed)


def recent_marks(notes: Iterable[Note], day: datetime.date) -> list[str]:
    """A part of the id of each note whose date does not show it to be older than a message."""
    return [note.plain_id[:4] for note in notes if note.comment.date == day or _is_edited(note)]


@kept_with_note
def _is_edited(note: Note) -> bool:
    return was_reworded(note.text, note.comment.citations)


def _record_in(info: dict[str, Any]) -> Record:
    try:
        saved = info[_FIELD]
        waiting = [
            Waiting(str(each["id"]), dict(each["cleared"]), [*each["known"]], int(each["failures"]))
            for each in saved["waiting"]
        ]
        parts = (str(each).rsplit(" ", 3) for each in saved["used"])
        return Record(waiting, [Used(key, int(a), int(b), action) for key, a, b, action in parts])
    except (KeyError, TypeError, ValueError):  # there is none yet, or it was edited by hand
        return Record([], [])


def _unanswered_in(info: dict[str, Any]) -> list[str]:
    ids = info.get(_UNANSWERED)
    return list(map(str, ids)) if isinstance(ids, list) else []


def _lead_up(backwards: Iterable[Message]) -> list[Message]:
    found, wanted = [], QUOTABLE
    for message in backwards:
        found.append(message)
        if not (wanted := wanted - (message.role == "user")):
            break
    return found[::-1]
