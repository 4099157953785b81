"""A change to the notes, and the refusal of one."""

import datetime
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, NamedTuple

from context_agent.notes.format.note import Note, NoteKind
from context_agent.notes.format.recurrence import Recurrence
from context_agent.notes.format.tasks import reference_date, with_due, with_field, with_rule
from context_agent.text.dates import Period
from context_agent.text.display import snippet

Action = Literal[
    "add",
    "replace",
    "done",
    "cancel",
    "reschedule",
    "strike",
    "edit",
    "remove",
    "move",
    "merge",
    "archive",
]

_PHRASES: dict[Action, str] = {
    "add": "{kind} {text}",
    "replace": "{kind} {text} (was {old})",
    "done": "done {text}",
    "cancel": "cancelled {text}",
    "reschedule": "rescheduled {text}",
    "strike": "struck {text} (it is still in the files; !forget TEXT erases a text for good)",
    "edit": "edited {text} (was {old})",
    "remove": "removed {text}",
    "move": "filed {text} under {topic}",
    "merge": "merged {text}",
    "archive": "archived {text}",
}


class Refusal(NamedTuple):
    """A note that was asked for or proposed, and was not made."""

    text: str
    reason: str

    def __str__(self) -> str:
        return f"“{snippet(self.text)}”: {snippet(self.reason, 300)}"


@dataclass(frozen=True)
class NoteChange:
    """One change to the notes, wanted or made."""

    action: Action
    kind: NoteKind
    text: str
    target: Note | None = None
    """The note that is changed, for any action but "add"."""
    _: KW_ONLY
    topic: str | None = None
    """The heading that the note goes under."""
    source: str | None = field(default=None, compare=False)
    """The message that the words came from."""
    said: datetime.date | None = field(default=None, compare=False)
    """The day against which "tomorrow" is read. None: today."""
    due: datetime.date | None = field(default=None, compare=False)
    """A todo's due date. Once one that repeats is done, that of the next."""
    when: Period | None = field(default=None, compare=False)
    """The days of an event or a passing state. A note without them lasts."""
    repeats: Recurrence | None = field(default=None, compare=False)
    """It counts from `due` or `when`, or else from its first day to come."""

    def with_signs(self, text: str, today: datetime.date) -> str:
        """The text with this change's days and recurrence, as a line of a file gives them."""
        said, rule = self.said or today, self.repeats
        if self.kind == "todo":
            due = self.due or (self.when.last if self.when else None)
            if rule and not due and not reference_date(text):
                due = rule.first(said)
            text = with_due(text, due) if due else text
        elif (rule or self.when) and not reference_date(text):
            first = rule.first(said) if rule and not rule.names_its_days else None
            if days := self.when or self.due or first:
                text = with_field(text, f"📅 {days}")
        return with_rule(text, rule) if rule else text

    def __str__(self) -> str:
        old = self.target.text if self.target else ""
        text, old = f"“{snippet(self.text)}”", f"“{snippet(old, 60)}”"
        phrase = _PHRASES[self.action].format(kind=self.kind, text=text, old=old, topic=self.topic)
        return f"{phrase} (next on {self.due})" if self.action == "done" and self.due else phrase
