"""A note, and what follows from its words."""

import base64
import datetime
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Literal, TypeVar

from context_agent.caches import cached_property
from context_agent.store.formats.note_comment import NoteComment
from context_agent.store.formats.note_dates import (
    Days,
    days_about,
    days_to_come,
    due_of,
    signed_days,
)
from context_agent.store.formats.recurrence import Recurrence
from context_agent.store.formats.tasks import Status, reference_date, rule_in, without_due
from context_agent.store.layout import DECISIONS, NOTES, TODO, note_file_like
from context_agent.text.terms import terms
from context_agent.text.wording import normalize, repeat_key

T = TypeVar("T")

NoteKind = Literal["note", "todo", "decision"]
PROFILE = "Profile"

_WEEK = 7

LABEL_CHARS = 80
"""How much of a heading, a label or a list item is kept in the `context` of the notes under it."""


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
    def has_ended(self) -> bool:
        return self.struck or self.kind == "done"

    @cached_property
    def category(self) -> NoteKind:
        """Whatever has a checkbox is a todo. Anything else goes by its file."""
        if self.kind != "note" or note_file_like(self.path) == TODO:
            return "todo"
        return "decision" if note_file_like(self.path) == DECISIONS else "note"

    @cached_property
    def due(self) -> datetime.date | None:
        """A todo's due date, or else the day that its words name."""
        return due_of(self.text, self.date) if self.status else None

    @cached_property
    def repeats(self) -> Recurrence | None:
        return None if self.form == "code" else rule_in(self.text)

    @cached_property
    def days(self) -> Sequence[Days]:
        """The days and periods that it is about. If it repeats, those that it counts from."""
        if self.status or self.form == "code":
            day = (self.repeats and reference_date(self.text)) or self.due
            return [Days(day, day)] if day else []
        signed = signed_days(self.text)
        return [signed] if signed else days_about(self.text, self.date)

    @cached_property
    def when(self) -> Days | None:
        """The days of an event or a passing state. None if it lasts."""
        if not self.days or self.status or self.repeats:
            return None
        named = days_to_come(self.days, self.date) if self.comment.passes else None
        return signed_days(self.text) or named

    @cached_property
    def is_timed(self) -> bool:
        """Whether it can be due, coming or over."""
        return bool(self.status or self.days or self.repeats)

    def is_past(self, today: datetime.date) -> bool:
        """Whether it tells of an event or a passing state that is over."""
        is_over = self.when is not None and self.when.last < today
        return is_over and self.category == "note" and not self.in_profile

    def next_day(self, today: datetime.date) -> datetime.date | None:
        """When an open todo is or was due, or when an event comes next."""
        if self.kind == "done":
            return None
        if self.status and self.days:
            return self.days[0].first
        if self.repeats:
            return self._next_in_series(self.repeats, today)
        coming = (days for days in self.days if days.last >= today)
        for first, last in coming:
            # A month or a year is no appointment, but the start of a long trip is.
            if (last - first).days <= _WEEK or (first >= today and signed_days(self.text)):
                return max(first, today)
        return None

    def falls_on(self, asked: Days) -> bool:
        """Whether it is about one of these days, or comes round on one."""
        if any(own.first <= asked.last and asked.first <= own.last for own in self.days):
            return True
        rule = self.repeats if self.kind != "done" else None
        day = self._next_in_series(rule, asked.first) if rule else None
        return day is not None and day <= asked.last

    def _next_in_series(self, rule: Recurrence, earliest: datetime.date) -> datetime.date | None:
        if not self.days:
            return rule.first(earliest) if rule.names_its_days else None
        first, last = self.days[0]
        # One that takes several days may have begun already.
        begun = max(earliest.toordinal() - (last - first).days, 1)
        day = rule.next(first, datetime.date.fromordinal(begun))
        return day and max(day, earliest)

    @property
    def former_id(self) -> str:
        """The id that it had while it had a copy, if it was the first under its heading."""
        return text_id(self, self.context, 1)

    @cached_property
    def in_profile(self) -> bool:
        is_under_it = bool(self.context) and PROFILE.lower() in map(str.lower, self.context)
        return is_under_it and note_file_like(self.path) == NOTES

    @cached_property
    def plain_id(self) -> str:
        """Its id if it has no copy, by which a successor also names it once it is struck."""
        return text_id(self)

    @cached_property
    def search_text(self) -> str:
        """What it is ranked by: also its context, and the words of the notes that it replaced."""
        return " ".join((*self.context, self.text, *(old.text for old in self.earlier)))

    @cached_property
    def normalized(self) -> str:
        return normalize(self.text)

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.text))

    @cached_property
    def words_key(self) -> tuple[str, ...]:
        """Equal for notes of one kind that merely repeat each other."""
        return words_key(self.text, todo=bool(self.status))

    def shifted(self, lines: int) -> "Note":
        """The note so many lines further down. Unlike `replace`, it keeps the cached properties.

        So none of those may depend on a line.
        """
        note = object.__new__(Note)
        state = self.__dict__.copy()
        state["line"] += lines
        state["last_line"] += lines
        object.__setattr__(note, "__dict__", state)
        return note

    def with_links(self, id: str, earlier: tuple["Note", ...]) -> "Note":
        """The note with this id and these predecessors. It too keeps what still holds."""
        note = self.shifted(0)
        note.__dict__.update(id=id, earlier=earlier)
        note.__dict__.pop("search_text", None)  # it holds the predecessors' words
        return note

    def __hash__(self) -> int:
        return hash(self.text) + self.line


def kept_with_note(function: Callable[[Note], T]) -> Callable[[Note], T]:
    """Like a cached property, for a function that uses neither a note's lines nor its links."""
    name = f"{function.__module__}.{function.__name__}"

    @wraps(function)
    def cached(note: Note) -> T:
        value: T | None = note.__dict__.get(name)
        if value is None:
            value = note.__dict__[name] = function(note)
        return value

    return cached


def words_key(text: str, *, todo: bool) -> tuple[str, ...]:
    return repeat_key(without_due(text) if todo else text)


def text_id(note: Note, *qualifiers: object) -> str:
    """The id of a note with these words in this file. `qualifiers` tell equal ones apart."""
    key = repr((note.path.lower(), note.text, *qualifiers)).encode()
    digest = base64.b32encode(hashlib.blake2s(key, digest_size=5).digest()).decode().lower()
    return {TODO: "t", DECISIONS: "d"}.get(note_file_like(note.path) or "", "n") + digest[:5]
