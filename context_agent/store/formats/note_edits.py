"""Changing one note in a file's text. Each function leaves every other line as it is."""

import datetime
import re
from collections.abc import Callable, Iterable

from context_agent import limits
from context_agent.errors import StoreError
from context_agent.store.formats.merge import split_lines
from context_agent.store.formats.note_comment import COMMENT, added_comment, replaced_comment
from context_agent.store.formats.notes import (
    AGENT_HEADING,
    CHECKBOX,
    OTHER_BULLET,
    STRUCK,
    Note,
    read_outline,
)

_BULLET = re.compile(rf"([ \t]*)(?:([-*+]|{OTHER_BULLET})|([0-9]{{1,8}})([.)]))")
_ROW_LEAD = re.compile(r"(?:[\s>]|[-*+]\s|\d+[.)]\s)*")
_CELL_END = re.compile(r"((?<!\\)\|)")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def one_line(text: str) -> str:
    """The text as a note will hold it: on one line, with no control characters."""
    return " ".join(_CONTROL.sub(" ", text).split())


def add_note(
    text: str, path: str, words: str, *, todo: bool, date: datetime.date, source: str | None
) -> str:
    """Add a list item at the end, in the style of the file's last list."""
    lines = split_lines(text)
    notes, _, ends_in_section = read_outline(text, path)
    gap = "\n" if text and not text.endswith("\n") else ""
    blank = "\n" if lines and lines[-1].strip() else ""
    if ends_in_section:
        gap += f"{blank}## {AGENT_HEADING}\n\n"
    elif not (notes and notes[-1].bullet and notes[-1].last_line == len(lines)):
        gap += blank
    bullet = _next_bullet([lines[note.line - 1] for note in notes if note.bullet])
    box = "[ ] " if todo else ""
    text = f"{text}{gap}{bullet} {box}{_escape(words)} {added_comment(date, source)}\n"
    limits.check(f"{path} with this note", len(text), limits.NOTE_FILE_CHARS, "characters")
    return text


def strike_note(text: str, note: Note, date: datetime.date) -> str:
    """Mark a note as no longer true, and say since when."""

    def strike(own: str) -> str:
        if note.form == "code":  # tildes mean nothing in a code block, so its fence is marked
            fence, _, code = own.partition("\n")
            return f"{fence} {replaced_comment(date)}\n{code}"
        start = _start(own, note)
        comment = replaced_comment(date, own[start:])
        words = COMMENT.sub("", own[start:])
        if note.form == "text":
            return f"{own[:start]}{_struck(words).rstrip()} {comment}"
        cells = [_struck(part) if part != "|" else part for part in _CELL_END.split(words)]
        first = next((n for n, cell in enumerate(cells) if cell.strip() not in ("", "|")), 0)
        cells[first] = f"{cells[first].rstrip()} {comment} "
        return own[:start] + "".join(cells)

    def rewrite(own: str) -> str:
        return f"{own[: note.column]}{_struck(_escape(note.text))} {replaced_comment(date)}"

    def true_notes(version: str) -> int:
        return sum(not each.struck for each in read_outline(version, note.path).notes)

    # In odd Markdown, tildes can turn lines into other blocks, so the result is read back.
    for change in (strike, rewrite):
        if true_notes(struck := _change(text, note, change)) == true_notes(text) - 1:
            return struck
    raise StoreError(f"{note.place}: striking this note would change others. Strike it by hand.")


def tick_note(text: str, note: Note) -> str:
    def tick(own: str) -> str:
        start = _start(own, note)
        while note.form == "text" and (struck := STRUCK.match(own, start)):
            start = struck.end()
        box = r"(?:^|(?<=\|))(\s*)\[\s?\](?![^\s|<])" if note.form == "row" else r"()\[\s?\]"
        return own[:start] + re.sub(box, r"\1[x]", own[start:], count=1)

    return _change(text, note, tick)


def remove_notes(text: str, notes: Iterable[Note]) -> str:
    gone = {line for note in notes for line in range(note.line, note.last_line + 1)}
    return "".join(line for n, line in enumerate(split_lines(text), 1) if n not in gone)


def _change(text: str, note: Note, change: Callable[[str], str]) -> str:
    lines = text.split("\n")
    own = slice(note.line - 1, note.last_line)
    lines[own] = [change("\n".join(lines[own]))]
    return "\n".join(lines)


def _next_bullet(items: list[str]) -> str:
    """The marker that continues the last of the outermost of these list items."""
    found = [marker for item in reversed(items) if (marker := _BULLET.match(item))]
    if not (last := min(found, key=lambda marker: len(marker[1]), default=None)):
        return "-"
    return last[2] or f"{int(last[3]) + 1}{last[4]}"


def _start(own: str, note: Note) -> int:
    lead = _ROW_LEAD.match(own) if note.form == "row" else None
    return lead.end() if lead else note.column


def _struck(text: str) -> str:
    """Strike the words that are not struck yet, and leave a checkbox as it is."""
    box = CHECKBOX.match(text, len(text) - len(text.lstrip()))
    place = box.end() if box else 0
    parts = [text[:place]]
    for old in STRUCK.finditer(text, place):
        if not old[1]:
            before = _between_tildes(text[place : old.start()])
            parts += [before, " " if before.endswith("~") else "", old[0].rstrip(" "), " "]
            place = old.end()
    return "".join([*parts, _between_tildes(text[place:])])


def _between_tildes(text: str) -> str:
    if not (words := text.strip()):
        return text
    before, _, after = text.partition(words)
    words = re.sub(r"(?<!\\)~(?=~)|(?<=~)~|^~", r"\\~", words)
    space = " " if words.endswith(("\\", "~")) else ""
    return f"{before}~~{words}{space}~~{after}"


def _escape(words: str) -> str:
    """Keep words from ending their bullet, opening a comment or striking themselves."""
    words = re.sub(r"~(?=~)|(?<=[~\\])~|^~", r"\\~", one_line(words))
    words = re.sub(r"(?<=<)(?=\\*!--)|(?<=--)(?=\\*>)", r"\\", words)
    words = re.sub(r"^(\d+)(?=[.)](?: |$))", r"\1\\", words)
    opens_block = r"^(?=[#>+•◦▪–-]|\\(?!~)[\W_]|\[.?\]|```|[*_](?:[ *_]*$| ))"
    return re.sub(opens_block, r"\\", words)
