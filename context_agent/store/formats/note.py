"""A note, its id, and the struck notes that it replaced."""

import base64
import datetime
import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from context_agent.caches import cached_property
from context_agent.store.formats.note_comment import NoteComment
from context_agent.store.formats.note_dates import Days, days_about, due_of, is_passing
from context_agent.store.formats.tasks import Status
from context_agent.store.layout import DECISIONS, NOTES, TODO
from context_agent.text.terms import terms

NoteKind = Literal["note", "todo", "decision"]
PROFILE = "Profile"

LABEL_CHARS = 80
"""How much of a heading, a label or a list item is kept in the `context` of the notes under it."""

_MOST_EARLIER = 4
_MOST_COMPARED = 20


@dataclass(frozen=True)
class Note:
    """One note, todo or decision, and where it stands in its file."""

    text: str
    """The words alone: no bullet, checkbox, comment or, unless all is struck, struck part."""
    path: str
    line: int
    last_line: int
    kind: Literal["note", "todo", "done"] = "note"
    """A todo is "todo" while it is open or in progress, and "done" once ticked or cancelled."""
    struck: bool = False
    context: tuple[str, ...] = ()
    """The headings, labels and list items that it lies under."""
    date: datetime.date | None = None
    source: str | None = None
    """`<session>/<message id>` of the words that the agent drew it from."""
    bullet: str = ""
    """Its list marker, such as `-` or `3.`, if it has one."""
    form: Literal["text", "row", "code", "lines"] = "text"
    column: int = field(default=0, compare=False)
    """Where it starts in its first line, after any bullets and quote marks."""
    status: Status | None = None
    """None unless it is a todo."""
    topic: str | None = field(default=None, compare=False)
    """The heading right above it, unless that is only the file's title or says nothing."""
    is_loose: bool = field(default=False, compare=False, repr=False)
    """Whether it is under no topic, label or other note."""
    comment: NoteComment = field(default=NoteComment(), compare=False, repr=False)
    id: str = field(default="", compare=False)
    """Made from its file and its words, so it holds until those change."""
    earlier: tuple["Note", ...] = field(default=(), compare=False, repr=False)
    """The struck notes that it replaced, the latest first."""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def sources(self) -> tuple[str, ...]:
        """`source`, and those of the notes that were merged into it."""
        return self.comment.sources

    @property
    def category(self) -> NoteKind:
        """Whatever has a checkbox is a todo. Anything else goes by its file."""
        if self.kind != "note" or self.path.lower() == TODO.lower():
            return "todo"
        return "decision" if self.path.lower() == DECISIONS.lower() else "note"

    @cached_property
    def due(self) -> datetime.date | None:
        """A todo's due date, or else the day that its words name."""
        return due_of(self.text, self.date) if self.status else None

    @cached_property
    def days(self) -> Sequence[Days]:
        """The days and periods that it is about."""
        if self.status or self.form == "code":
            return [Days(self.due, self.due)] if self.due else []
        return days_about(self.text, self.date)

    def is_past(self, today: datetime.date) -> bool:
        """Whether it tells of an event or a passing state that is over."""
        if (
            not self.days
            or self.days[-1].last >= today
            or self.category != "note"
            or self.in_profile
        ):
            return False
        return is_passing(self.text, self.days, self.date)

    def next_day(self, today: datetime.date) -> datetime.date | None:
        """When an open todo is or was due, or when an event comes next."""
        if self.status:
            return self.due if self.kind == "todo" else None
        coming = (days for days in self.days if days.last >= today)
        # A month or a year is no appointment.
        return next(
            (max(each.first, today) for each in coming if (each.last - each.first).days <= 7), None
        )

    @property
    def former_id(self) -> str:
        """The id that it had while it had a copy, if it was the first under its heading."""
        return text_id(self, self.context, 1)

    @property
    def in_profile(self) -> bool:
        is_under_it = bool(self.context) and PROFILE.lower() in map(str.lower, self.context)
        return is_under_it and self.path.lower() == NOTES.lower()


def text_id(note: Note, *qualifiers: object) -> str:
    """The id of a note with these words in this file. `qualifiers` tell equal ones apart."""
    key = repr((note.path.lower(), note.text, *qualifiers)).encode()
    digest = base64.b32encode(hashlib.blake2s(key, digest_size=5).digest()).decode().lower()
    return {TODO.lower(): "t", DECISIONS.lower(): "d"}.get(note.path.lower(), "n") + digest[:5]


def identified(notes: Sequence[Note]) -> tuple[Note, ...]:
    """One file's notes, with each that is not struck given its id and its predecessors."""
    ids = [text_id(note) for note in notes]
    uses = Counter(key for key, note in zip(ids, notes, strict=True) if not note.struck)
    predecessors, repeats = _Predecessors(notes, ids), Counter[object]()
    result = []
    for key, note in zip(ids, notes, strict=True):
        if not note.struck:
            if uses[key] > 1:
                repeats[key, note.context] += 1
                key = text_id(note, note.context, repeats[key, note.context])
            note = replace(note, id=key, earlier=predecessors.of(note))
        result.append(note)
    return tuple(result)


class _Predecessors:
    """Finds the struck notes that a note's comment names, and those that they name in turn."""

    def __init__(self, notes: Sequence[Note], ids: Sequence[str]) -> None:
        self._by_id: dict[str, list[Note]] = defaultdict(list)
        self._unnamed: dict[datetime.date | None, list[Note]] = defaultdict(list)
        named = {key for note in notes for key in note.comment.replaces}
        for key, note in zip(ids, notes, strict=True):
            if note.struck and not note.comment.is_removed:
                self._by_id[key].append(note)
                if note.comment.replaced and key not in named:
                    self._unnamed[note.comment.replaced].append(note)

    def of(self, note: Note) -> tuple[Note, ...]:
        found = [note]
        for each in found:
            if len(found) <= _MOST_EARLIER:
                found += [old for old in self._direct(each) if old not in found]
        return tuple(found[1 : _MOST_EARLIER + 1])

    def _direct(self, note: Note) -> list[Note]:
        if not note.comment.replaces:
            # Format 1 has strikes that no note names. Such a successor was written on the day of
            # the strike, below it, and has a word in common with it.
            same_day = self._unnamed.get(note.date, ()) if note.source else ()
            above = [old for old in same_day if old.line < note.line][-_MOST_COMPARED:]
            return [old for old in above if set(terms(old.text)) & set(terms(note.text))][-1:]

        def fit(old: Note) -> tuple[bool, int]:  # the same words may have been struck twice
            return old.comment.replaced == note.date, -abs(old.line - note.line)

        named = (self._by_id.get(key) for key in note.comment.replaces)
        return [max(candidates, key=fit) for candidates in named if candidates]
