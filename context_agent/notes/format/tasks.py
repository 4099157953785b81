"""A task's checkbox and fields, as Obsidian's Tasks, todo.txt and Dataview write them."""

import datetime
import re
from typing import Literal

from context_agent.notes.format.recurrence import Recurrence, read_rule
from context_agent.patterns import lazy_pattern

Status = Literal["open", "in progress", "done", "cancelled"]

CHECKBOX = lazy_pattern(r"\[([ \xa0xX✓✔/-]?)\](?:\s+|$)")
BOXES: dict[Status, str] = {"open": " ", "in progress": "/", "done": "x", "cancelled": "-"}

_DATE = r"\d{4}-\d\d?-\d\d?"
_DAY = rf"(?P<link>\[\[)?(?P<day>{_DATE})(?(link)\]\])"
_DAYS = rf"(?P<days>{_DAY}(?: *(?:to|/|–|-) *(?P<last>{_DATE}))?)"
_ID = r"[A-Za-z0-9_-]+"


def _field(signs: str, name: str, value: str, other_form: str = "(?!)") -> re.Pattern[str]:
    """A field after one of Tasks' signs, or in Dataview's brackets."""
    start = rf"[{signs}]\ufe0f?[ \xa0]*|{other_form}|(?P<bracket>[\[(]){name}:: *"
    return lazy_pattern(rf"(?:{start}){value}(?(bracket) *[\])])")


DUE = _field("📅📆🗓", "due", _DAYS, r"\bdue: ?")
REPEATS = _field("🔁", "repeat", r"(?P<rule>[A-Za-z0-9]+(?:[, \xa0]+(?!due:)[A-Za-z0-9]+\b)*)")
_SCHEDULED = _field("⏳⌛", "scheduled", _DAY)
_START = _field("🛫", "start", _DAY)
_CREATED = _field("➕", "created", _DAY)
FINISHED = _field("✅❌", "(?:completion|cancelled)", _DAY)
_OWN_ID = _field("🆔", "id", _ID)
_DEPENDS_ON = _field("⛔", "dependsOn", rf"{_ID}(?: *, *{_ID})*")
_ON_COMPLETION = _field("🏁", "onCompletion", "(?P<action>(?i:keep|delete))")
_PRIORITY = _field("⏫🔼🔽🔺⏬", "priority", r"(?(bracket)\w+)")
_BLOCK_ID = lazy_pattern(r" \^[\w-]+(?= *$)", re.MULTILINE)

_DATES = (DUE, _SCHEDULED, _START)
"""A series counts from the first of these that a task has."""
_FIELDS = (*_DATES, REPEATS, _CREATED, FINISHED, _OWN_ID, _DEPENDS_ON, _ON_COMPLETION, _PRIORITY)
_OTHER_METADATA = lazy_pattern(r"[\[(]\w+::[^\[\]()]*[\])]|(?<!\S)(?:#[^\W\d][\w/-]*|\^[\w-]+$)")


def status_of(box: str) -> Status:
    """The status that the character in a checkbox stands for."""
    known = (status for status, mark in BOXES.items() if mark == (box.strip() or " "))
    return next(known, "done")


def read_day(value: object) -> datetime.date | None:
    """None unless the value is written as 2027-01-08, and that day exists."""
    found = re.fullmatch(_DATE, value.strip()) if isinstance(value, str) else None
    try:
        return datetime.date(*map(int, found[0].split("-"))) if found else None
    except ValueError:
        return None


def due_date(text: str) -> datetime.date | None:
    """None also if the text gives a day that does not exist."""
    return day_in(text, DUE)


def reference_date(text: str) -> datetime.date | None:
    """The day from which a task repeats."""
    return next((day_in(text, field) for field in _DATES if field.search(text)), None)


def rule_in(text: str) -> Recurrence | None:
    found = REPEATS.search(text)
    return read_rule(found["rule"]) if found else None


def is_deleted_when_done(text: str) -> bool:
    found = _ON_COMPLETION.search(text)
    return bool(found and found["action"].lower() == "delete")


def with_due(text: str, due: datetime.date) -> str:
    """The text with this due date, in the form and place of the one that it has."""
    if found := DUE.search(text):
        return _with_value(text, found, "day", due)
    return with_field(text, f"📅 {due}")


def with_rule(text: str, rule: Recurrence) -> str:
    if found := REPEATS.search(text):
        return _with_value(text, found, "rule", rule)
    if due := DUE.search(text):
        return f"{text[: due.start()]}🔁 {rule} {text[due.start() :]}"
    return with_field(text, f"🔁 {rule}")


def with_finished(text: str, day: datetime.date) -> str:
    if found := FINISHED.search(text):
        return _with_value(text, found, "day", day)
    is_dataview = (rule := REPEATS.search(text)) and rule["bracket"]
    return with_field(text, f" [completion:: {day}]" if is_dataview else f"✅ {day}")


def with_field(text: str, field: str) -> str:
    """It goes at the end of the first line, but before a block id, which has to be last."""
    first, newline, rest = text.partition("\n")
    end = block.start() if (block := _BLOCK_ID.search(first)) else len(first)
    return f"{first[:end]} {field}{first[end:]}{newline}{rest}"


def next_task(text: str, today: datetime.date) -> str | None:
    """The task that follows one which is ticked today. None if it does not repeat."""
    if not (rule := rule_in(text)):
        return None
    # An id or a block id names one task, and what this one waited for is over.
    text = without(text, FINISHED, _OWN_ID, _DEPENDS_ON, _BLOCK_ID)
    if created := _CREATED.search(text):
        text = _with_value(text, created, "day", today)
    if not (reference := reference_date(text)):
        return text
    start = today if rule.when_done else reference
    try:
        if not (following := rule.next(start, start + datetime.timedelta(1))):
            return None
        for field in _DATES:
            if (found := field.search(text)) and (day := read_day(found["day"])):
                text = _with_value(text, found, "day", following + (day - reference))
    except OverflowError:  # the calendar ends with the year 9999
        return None
    return text


def keeping_metadata(words: str, old: str) -> str:
    """New words for a task or an event, with its old fields and tags, unless given anew."""
    line = old.partition("\n")[0]
    if (new := DUE.search(words)) and (due := DUE.search(line)):
        words, line = without(words, DUE), _with_value(line, due, "days", new["days"])
    line = without(line, *(field for field in _FIELDS if field.search(words)))
    marks = {m.start(): m[0] for each in (*_FIELDS, _OTHER_METADATA) for m in each.finditer(line)}
    given = set(words.split())
    kept = [mark for _, mark in sorted(marks.items()) if not given.issuperset(mark.split())]
    return with_field(words, " ".join(kept)) if kept else words


def day_in(text: str, field: re.Pattern[str]) -> datetime.date | None:
    found = field.search(text)
    return read_day(found["day"]) if found else None


def _with_value(text: str, found: re.Match[str], group: str, value: object) -> str:
    return f"{text[: found.start(group)]}{value}{text[found.end(group) :]}"


def without(text: str, *fields: re.Pattern[str]) -> str:
    for field in fields:
        if found := field.search(text):
            text = text[: found.start()].rstrip(" ") + text[found.end() :]
    return text
