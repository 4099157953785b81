"""A note, and what follows from its words."""

import base64
import datetime
import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Literal, TypeVar

from context_agent.caches import cached_property
from context_agent.notes.format.citations import was_reworded
from context_agent.notes.format.comment import NoteComment
from context_agent.notes.format.dates import days_about, due_of, signed_days
from context_agent.notes.format.recurrence import Recurrence
from context_agent.notes.format.tasks import DUE, Status, reference_date, rule_in, without
from context_agent.store.layout import DECISIONS, NOTES, TODO, note_file_like
from context_agent.text.dates import Period
from context_agent.text.terms import terms
from context_agent.text.wording import normalize, repeat_key

T = TypeVar("T")

NoteKind = Literal["note", "todo", "decision"]
Form = Literal["text", "row", "code", "lines"]
FILES: dict[NoteKind, str] = {"note": NOTES, "todo": TODO, "decision": DECISIONS}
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
    struck: bool = False
    context: tuple[str, ...] = ()
    """The headings, labels and list items that it lies under."""
    date: datetime.date | None = None
    bullet: str = ""
    """Its list marker, such as `-` or `3.`, if it has one."""
    form: Form = "text"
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

    @cached_property
    def kind(self) -> Literal["note", "todo", "done"]:
        """A todo is "todo" while it is open or in progress, and "done" once ticked or cancelled."""
        return "done" if self.status in ("done", "cancelled") else "todo" if self.status else "note"

    @cached_property
    def source(self) -> str | None:
        """`<session>/<message id>` of the words that the agent drew it from."""
        return next(iter(self.sources), None)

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
        if self.status or note_file_like(self.path) == TODO:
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
    def days(self) -> Sequence[Period]:
        """The days and periods that it is about. If it repeats, those that it counts from."""
        if self.status or self.form == "code":
            day = (self.repeats and reference_date(self.text)) or self.due
            return [Period(day, day)] if day else []
        signed = signed_days(self.text)
        return [signed] if signed else days_about(self.text, self.date)

    @cached_property
    def when(self) -> Period | None:
        """The days of an event or a passing state. None if it lasts."""
        is_event = not (self.status or self.repeats or self.form == "code")
        return signed_days(self.text) if is_event else None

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

    def falls_on(self, asked: Period) -> bool:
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

    @cached_property
    def subject(self) -> str:
        return "" if self.is_loose else subject_under("".join(self.context[-1:]))

    def shares_subject(self, subject: str, *, is_cited: bool) -> bool:
        """A note that the agent drew from a message may be about the user under any heading."""
        may_be_the_users = (is_cited and not self.subject) or (self.source and not subject)
        return self.subject == subject or bool(may_be_the_users)

    @cached_property
    def in_profile(self) -> bool:
        is_under_it = bool(self.context) and PROFILE.lower() in map(str.lower, self.context)
        return is_under_it and note_file_like(self.path) == NOTES

    @cached_property
    def is_reworded(self) -> bool:
        """Whether its words have changed since the agent drew it from a message."""
        # A tick writes dates into a task's words, and into those of the next in its series.
        is_ticked = self.kind == "done" or (self.status and self.repeats)
        return not is_ticked and was_reworded(self.text, self.comment.citations)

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
    def words_key(self) -> str:
        """Equal for notes that merely repeat each other, whatever their days."""
        return words_key(self.text)

    def with_(self, **fields: object) -> "Note":
        """A copy with other lines or links. Unlike `replace`, it keeps the cached properties."""
        note = object.__new__(Note)
        object.__setattr__(note, "__dict__", self.__dict__ | fields)
        if "earlier" in fields:
            note.__dict__.pop("search_text", None)  # no other depends on lines or links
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


def words_key(text: str) -> str:
    return repeat_key(without(text, DUE))


def subject_under(heading: str | None) -> str:
    """Under "Mum", "Lives in Porto" is not about the user. Empty for the user."""
    return "" if (key := topic_key(heading or "")) == topic_key(PROFILE) else key


def topic_key(title: str) -> str:
    """A value that is equal for headings that differ only in case, spacing and symbols."""
    return re.sub(r"[\W_]+", "", title.casefold())


def text_id(note: Note, *qualifiers: object) -> str:
    """The id of a note with these words in this file. `qualifiers` tell equal ones apart."""
    key = repr((note.path.lower(), note.text, *qualifiers)).encode()
    digest = base64.b32encode(hashlib.blake2s(key, digest_size=5).digest()).decode().lower()
    return {TODO: "t", DECISIONS: "d"}.get(note_file_like(note.path) or "", "n") + digest[:5]
