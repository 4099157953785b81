"""Changing one note in a file. Each function leaves every other line as it is."""

import datetime
import re
import textwrap
import unicodedata
from collections.abc import Callable, Sequence

from context_agent.errors import StoreError
from context_agent.notes.format.comment import COMMENT, comment, struck_part
from context_agent.notes.format.note import Note
from context_agent.notes.format.outline import NoteFile
from context_agent.notes.format.tasks import (
    BOXES,
    CHECKBOX,
    Status,
    is_deleted_when_done,
    next_task,
    with_finished,
)
from context_agent.patterns import lazy_pattern
from context_agent.store.formats.merge import split_lines
from context_agent.store.formats.private_comments import (
    MULTI_LINE,
    has_private_comments,
    split_private,
)
from context_agent.store.formats.struck import STRUCK
from context_agent.text.display import one_line, without_controls

_ROW_LEAD = lazy_pattern(r"(?:[\s>]|[-*+]\s|\d+[.)]\s)*")
_CELL_END = lazy_pattern(r"((?<!\\)\|)")


def clean_text(text: str) -> str:
    """The text as a note will hold it. One of several lines keeps them, and their indentation."""
    lines = unicodedata.normalize("NFC", text).replace("\xa0", " ").splitlines()
    plain = ("\t".join(map(without_controls, line.split("\t"))) for line in lines)
    first, _, rest = "\n".join(line.rstrip() for line in plain).strip("\n").partition("\n")
    if not rest:
        return one_line(first)
    return f"{first if _opens_code(first) else one_line(first)}\n{rest}"


def render_item(words: str, *parts: str, status: Status | None = None, keeping: str = "") -> str:
    """A note's Markdown without its bullet. `parts` and `keeping` make its comment."""
    first, _, rest = words.partition("\n")
    if rest and _opens_code(first):
        first, rest = "", words
    box = f"[{BOXES[status]}]" if status else ""
    remark = comment(*parts, MULTI_LINE if rest else "", keeping=keeping)
    head = " ".join(filter(None, [box, _escape(first), remark]))
    return f"{head}\n{rest}" if rest else head


def reword_note(file: NoteFile, note: Note, words: str) -> bool:
    """Give a note other words, with its bullet, checkbox and comment. False if they do not fit."""

    def reword(own: str) -> str:
        lines = own.split("\n")
        if note.form == "code":
            margin = lines[0].removesuffix(lines[0].lstrip())
            return "\n".join([lines[0], textwrap.indent(words, margin), lines[-1]])
        keeping = lines[0] if note.form == "lines" else own
        lead, status = own[: note.column], note.status if CHECKBOX.match(own, note.column) else None
        if "\n" in words and not note.bullet:
            lead = "- "
        item = render_item(words, status=status, keeping=keeping)
        private = split_private(own)[1] if has_private_comments(note.path) else ""
        return lead + textwrap.indent(item, " " * len(lead)).lstrip(" ") + private

    if note.form == "row":
        return False
    text, before = file.text, file.notes
    file.text = _change(text, note, reword)
    if len(file.notes) == len(before) and file.notes[before.index(note)].text == words:
        return True
    file.text = text
    return False


def annotate_note(text: str, note: Note, *parts: str, private: str = "") -> str:
    """Add these parts to a note's comment, and `private` comments to its first line."""

    def annotate(own: str) -> str:
        first, newline, rest = own.partition("\n") if note.form != "text" else (own, "", "")
        words, remark = COMMENT.sub("", first).rstrip(), comment(*parts, keeping=first)
        if note.form == "row" and words.endswith("|"):
            return f"{words[:-1].rstrip()} {remark} |"
        return f"{words} {remark}".rstrip() + newline + rest

    lines = _change(text, note, annotate).split("\n")
    lines[note.line - 1] += private
    return "\n".join(lines)


def recite_note(text: str, note: Note, citation: str) -> str:
    """Put this in the place of a note's first citation."""
    old = f"source={note.comment.citations[0]}"
    return _change(text, note, lambda own: own.replace(old, f"source={citation}", 1))


def strike_note(file: NoteFile, note: Note, date: datetime.date, *, has_successor: bool) -> None:
    """Mark a note as no longer true, and say since when."""
    since = struck_part(date, has_successor=has_successor)
    if note.struck or note.form == "code":  # tildes mean nothing in a code block
        file.text = annotate_note(file.text, note, since)
        return

    def strike(own: str) -> str:
        own, newline, rest = own.partition("\n") if note.form == "lines" else (own, "", "")
        start = _start(own, note)
        remark = comment(since, keeping=own[start:])
        words = COMMENT.sub("", own[start:])
        if note.form != "row":
            head = " ".join(filter(None, [_struck(words).rstrip(), remark]))
            return own[:start] + head + newline + rest
        cells = [_struck(part) if part != "|" else part for part in _CELL_END.split(words)]
        first = next((n for n, cell in enumerate(cells) if cell.strip() not in ("", "|")), 0)
        cells[first] = f"{cells[first].rstrip()} {remark} "
        return own[:start] + "".join(cells)

    def rewrite(own: str) -> str:
        return f"{own[: note.column]}{_struck(_escape(note.text))} {comment(since)}"

    # In odd Markdown, tildes can turn lines into other blocks, so the result is read back.
    text, true = file.text, sum(not each.struck for each in file.notes)
    for change in (strike, rewrite):
        file.text = _change(text, note, change)
        if sum(not each.struck for each in file.notes) == true - 1:
            return
    raise StoreError(f"{note.place}: striking this note would change others. Strike it by hand.")


def tick_note(text: str, note: Note, status: Status = "done") -> str:
    """Set a todo's checkbox. A plain bullet gets one."""

    def tick(own: str) -> str:
        start, new = _start(own, note), f"[{BOXES[status]}]"
        while note.form != "row" and (struck := STRUCK.match(own, start)):
            start = struck.end()
        if note.form != "row" and not CHECKBOX.match(COMMENT.sub("", own[start:]).lstrip()):
            return f"{own[: note.column]}{new} {own[note.column :]}"
        box = r"(?:^|(?<=\|))(\s*)\[[\s/]?\](?![^\s|<])" if note.form == "row" else r"()\[[\s/]?\]"
        return own[:start] + re.sub(box, rf"\1{new}", own[start:], count=1)

    return _change(text, note, tick)


def complete_task(text: str, note: Note, today: datetime.date) -> str:
    """Tick a todo. If it repeats, the next one goes above it, as in Obsidian's Tasks."""
    if not next_task(note.text, today):
        return tick_note(text, note)
    following = change_fields(text, note, lambda words: next_task(words, today) or words)
    lines = following.split("\n")[note.line - 1 : note.last_line]
    lines[0] = lines[0].replace("[/]", "[ ]", 1)
    done = tick_note(change_fields(text, note, lambda words: with_finished(words, today)), note)
    all_lines, start = done.split("\n"), note.line - 1
    if is_deleted_when_done(note.text):
        all_lines[start : note.last_line] = lines
    else:  # with no bullet, two lines would be one paragraph
        all_lines[start:start] = lines if note.bullet or note.form == "row" else [*lines, ""]
    return "\n".join(all_lines)


def change_fields(text: str, note: Note, change: Callable[[str], str]) -> str:
    """`change` gets the note's Markdown up to its comment, which is where a task's fields end."""

    def before_comment(own: str) -> str:
        remarks = (found for found in COMMENT.finditer(own) if not _has_words(own[found.end() :]))
        end = next((found.start() for found in remarks), len(own.rstrip("| \t")))
        return change(own[:end]) + own[end:]

    return _change(text, note, before_comment)


def remove_notes(text: str, notes: Sequence[Note], mark: str = "") -> str:
    """`mark` stays for an item with items under it, which would pass to the one before."""
    gone = {line for note in notes for line in range(note.line, note.last_line + 1)}
    columns = {note.line: note.column for note in notes if mark and note.bullet}
    kept, indent_below = [], 0
    for n, line in reversed(list(enumerate(split_lines(text), 1))):
        indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        if n in columns and indent < indent_below:
            line = f"{line[: columns[n]]}{mark}\n"
        elif n in gone:
            continue
        kept.append(line)
        indent_below = indent if line.strip() else indent_below
    return "".join(reversed(kept))


def _change(text: str, note: Note, change: Callable[[str], str]) -> str:
    lines = text.split("\n")
    own = slice(note.line - 1, note.last_line)
    changed = change(old := "\n".join(lines[own]))
    words, private = split_private(old)
    if private and has_private_comments(note.path) and split_private(changed)[1] != private:
        changed = change(words) + private  # before the agent's comment, it would be plain text
    lines[own] = [changed]
    return "\n".join(lines)


def _has_words(rest: str) -> bool:
    """Whether the line goes on with more than comments."""
    return bool(split_private(COMMENT.sub("", rest.partition("\n")[0]))[0].strip("| \t"))


def _opens_code(line: str) -> bool:
    return line.startswith((" ", "\t", "```", "~~~"))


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
    words = re.sub(r"(?<=<)(?=\\*!--)|(?<=--)(?=\\*>)|(?<=%)(?=\\*%)", r"\\", words)
    words = re.sub(r"^(\d+)(?=[.)](?: |$))", r"\1\\", words)
    opens_block = r"^(?=[#>+•◦▪–-]|\\(?!~)[\W_]|\[.?\]|```|[*_](?:[ *_]*$| ))"
    return re.sub(opens_block, r"\\", words)
