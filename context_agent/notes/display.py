"""A note as one line for a model or a person: with its topic, its days and what it replaced."""

import datetime
from collections.abc import Iterable

from context_agent.notes.format.note import PROFILE, Note
from context_agent.notes.format.tasks import BOXES
from context_agent.text.display import snippet

_SOON = 7


def note_line(
    note: Note, today: datetime.date, text: str = "", *, with_earlier: bool = True
) -> str:
    """`text` stands in for the note's own, if that is too long."""
    box = f"[{BOXES[note.status]}] " if note.status else ""
    kind = "Decided: " if note.category == "decision" else ""
    topics = "".join(f"{title.rstrip(':')}: " for title in note.context if title != PROFILE)
    line = f"- {box}{_timing(note, today)}{kind}{topics}{text or note.text}"
    if note.date:  # a bare date could be taken for the day that it is about
        line += f" (noted {note.date})"
    for old in note.earlier if with_earlier else ():
        until = f", until {old.comment.replaced}" if old.comment.replaced else ""
        line += f"\n(earlier{until}: {snippet(old.text, 300)})"
    return line.replace("\n", "\n  ")


def listing(notes: Iterable[Note], today: datetime.date) -> str:
    """The notes for their owner, each with its id and its place."""
    lines = []
    for note in notes:
        first, newline, rest = note_line(note, today).partition("\n")
        if note.in_profile:
            first = f"- {PROFILE}: {first[2:]}"
        lines.append(f"{first}  {note.id}  {note.place}{newline}{rest}")
    return "\n".join(lines)


def _timing(note: Note, today: datetime.date) -> str:
    if note.status in ("cancelled", "in progress") and not note.next_day(today):
        return f"({note.status}) "
    if note.is_past(today):
        return "(past) "
    if not (day := note.next_day(today)) or (ahead := (day - today).days) > _SOON:
        return ""
    if ahead < 0:
        return f"(overdue since {day}) "
    when = {0: "today", 1: "tomorrow"}.get(ahead, f"on {day:%A}, in {ahead} days")
    return f"(due {when}) " if note.status else f"({when}) "
