"""A task's checkbox and due date, as Obsidian's Tasks, todo.txt and Dataview write them."""

import datetime
import re
from typing import Literal

from context_agent.store.formats.note_comment import date_in

Status = Literal["open", "in progress", "done", "cancelled"]

CHECKBOX = re.compile(r"\[([ \xa0xX✓✔/-]?)\](?:\s+|$)")
BOXES: dict[Status, str] = {"open": " ", "in progress": "/", "done": "x", "cancelled": "-"}

DUE = re.compile(
    r"(?:📅\ufe0f? *|\bdue: ?|(?P<bracket>[\[(])due:: *)"
    r"(?P<day>\d{4}-\d\d?-\d\d?)(?(bracket) *[\])])"
)
_FINISHED_ON = re.compile(r"(?:[✅❌]\ufe0f? *|\[completion:: *)(\d{4}-\d\d-\d\d)")
_METADATA = re.compile(
    r" (?:[⏫🔼🔽🔺⏬🔁⏳🛫➕📅]|[\[(]\w+::|due:|#[^\W\d][\w/-]*(?= [^a-z]|$)|\^[\w-]+$).*"
)
_BLOCK_ID = re.compile(r" \^[\w-]+$")


def status_of(box: str) -> Status:
    """The status that the character in a checkbox stands for."""
    known = (status for status, mark in BOXES.items() if mark == (box.strip() or " "))
    return next(known, "done")


def due_date(text: str) -> datetime.date | None:
    """None also if the text gives a day that does not exist."""
    found = DUE.search(text)
    try:
        return datetime.date(*map(int, found["day"].split("-"))) if found else None
    except ValueError:
        return None


def finished_date(text: str) -> datetime.date | None:
    found = _FINISHED_ON.search(text)
    return date_in(found[1]) if found else None


def with_due(text: str, due: datetime.date) -> str:
    """The text with this due date, in the form and place of the one that it has."""
    if found := DUE.search(text):
        return f"{text[: found.start('day')]}{due}{text[found.end('day') :]}"
    first, newline, rest = text.partition("\n")
    end = block.start() if (block := _BLOCK_ID.search(first)) else len(first)
    return f"{first[:end]} 📅 {due}{first[end:]}{newline}{rest}"


def keeping_metadata(words: str, old: str) -> str:
    """New words for a task, with the due date, priority, tags and so on that ended the old ones."""
    found = _METADATA.search(old.partition("\n")[0])
    if not found or "\n" in words or _METADATA.search(without_due(words)):
        return words
    due = due_date(words)
    return with_due(without_due(words) + found[0], due) if due else words + found[0]


def without_due(text: str) -> str:
    return " ".join(DUE.sub("", text).split()) if DUE.search(text) else text
