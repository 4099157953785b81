"""Changing one note in a file's text. Each function leaves every other line as it is."""

import datetime
import re
from collections.abc import Callable, Iterable

from context_agent.store.merge import split_lines
from context_agent.store.note_format import (
    AGENT_HEADING,
    COMMENT,
    Note,
    has_sections,
    parse_notes,
)

_LEAD = re.compile(r"(?:[ \t>]|[-*+•◦▪–][ \t\xa0]|-(?=\[)|\d+[.)][ \t]|#+ )*(?:\[[ xX✓✔-]?\]\s+)?")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def one_line(text: str) -> str:
    """The text as a note will hold it: on one line, with no control characters."""
    return " ".join(_CONTROL.sub(" ", text).split())


def add_note(
    text: str, path: str, words: str, *, todo: bool, date: datetime.date, source: str | None
) -> str:
    """Add a list item at the end, in the style of the file's last list."""
    lines = split_lines(text)
    notes = parse_notes(text, path)
    outermost = [note for note in notes if note.bullet and not lines[note.line - 1][0].isspace()]
    bullet = outermost[-1].bullet if outermost else "-"
    if bullet[0].isdigit():
        bullet = f"{int(bullet[:-1]) + 1}{bullet[-1]}"
    gap = "\n" if text and not text.endswith("\n") else ""
    ends_in_list = notes and notes[-1].bullet and notes[-1].last_line == len(lines)
    blank = "\n" if lines and lines[-1].strip() else ""
    if has_sections(text):
        gap += f"{blank}## {AGENT_HEADING}\n\n"
    elif not ends_in_list:
        gap += blank
    remark = f"{date} source={source}" if source else f"{date}"
    return f"{text}{gap}{bullet} {'[ ] ' * todo}{_escape(words)} <!-- {remark} -->\n"


def strike_note(text: str, note: Note, date: datetime.date) -> str:
    """Mark a note as no longer true, and say since when."""

    def strike(own: str) -> str:
        remarks = [remark.strip() for remark in COMMENT.findall(own)]
        comment = f"<!-- {'; '.join([*remarks, f'replaced {date}'])} -->"
        own = re.sub(r"(?<!\\)~~", "", COMMENT.sub("", own)).rstrip()
        if not note.bullet and "|" in own and note.line == note.last_line and own != note.text:
            cells = re.sub(r"[^|\s](?:[^|]*[^|\s])?", lambda cell: _struck(cell[0]), own)
            return re.sub(r"(?s)(.*~~)", lambda row: f"{row[0]} {comment}", cells, count=1)
        lead = _LEAD.match(own)
        start = lead.end() if lead else 0
        return f"{own[:start]}{_struck(own[start:])} {comment}"

    return _change(text, note, strike)


def tick_note(text: str, note: Note) -> str:
    return _change(text, note, lambda own: re.sub(r"\[ ?\]", "[x]", own, count=1))


def remove_notes(text: str, notes: Iterable[Note]) -> str:
    gone = {line for note in notes for line in range(note.line, note.last_line + 1)}
    return "".join(line for n, line in enumerate(split_lines(text), 1) if n not in gone)


def _change(text: str, note: Note, change: Callable[[str], str]) -> str:
    lines = text.split("\n")
    own = slice(note.line - 1, note.last_line)
    lines[own] = [change("\n".join(lines[own]))]
    return "\n".join(lines)


def _struck(words: str) -> str:
    return f"~~{words} ~~" if words.endswith(("\\", "~")) else f"~~{words}~~"


def _escape(words: str) -> str:
    """Keep words from ending their bullet, opening a comment or striking themselves."""
    words = re.sub(r"~(?=~)|(?<=[~\\])~|^~", r"\\~", one_line(words))
    words = words.replace("<!--", "<\\!--").replace("-->", "--\\>")
    words = re.sub(r"^(\d+)(?=[.)](?: |$))", r"\1\\", words)
    opens_block = r"^(?=[#>+•◦▪–-]|\\(?!~)[\W_]|\[.?\]|```|[*_](?:[ *_]*$| ))"
    return re.sub(opens_block, r"\\", words)
