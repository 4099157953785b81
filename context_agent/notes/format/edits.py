"""Changing one note in a file. Each function leaves every other line as it is."""

import datetime
import re
import textwrap
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from context_agent.errors import StoreError
from context_agent.notes.format.comment import COMMENT, comment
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
    private_comments,
    split_private,
)
from context_agent.store.formats.struck import STRUCK
from context_agent.text.display import one_line, without_controls

_LEAD = lazy_pattern(r"(?:[\s>]|[-*+]\s|\d+[.)]\s)*")
_CELL = lazy_pattern(r"(?:\\\||[^|])+")
_OPEN_BOX_IN_ROW = lazy_pattern(r"(?:^|(?<=\|))\s*\[([\s/]?)\](?![^\s|<])")


class _Markdown(NamedTuple):
    """A note's lines, cut so that joining them gives every byte back."""

    lead: str
    """Its bullet and quote marks."""
    words: str
    """With the checkbox. Of a code block, the opening fence."""
    remarks: str
    """The comments after the words."""
    rest: str
    """A row's last bar, or the lines that stand verbatim."""

    def annotated(self, *parts: str, private: str = "") -> "_Markdown":
        """With these parts in its comment, and any comments from among the words after them."""
        words, own = split_private(self.words + self.remarks)
        remarks = f" {comment(*parts, keeping=words)}".rstrip() + own + private
        words = COMMENT.sub("", words).strip()
        return self._replace(words=words, remarks=remarks if words else remarks.lstrip())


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
    if note.form == "row":
        return False
    text, before, own = file.text, file.notes, _markdown(file, note)
    if note.form == "code":
        first, *_, last = "".join(own).split("\n")
        margin = first.removesuffix(first.lstrip())
        _put(file, note, f"{first}\n{textwrap.indent(words, margin)}\n{last}")
    else:
        lead = "- " if "\n" in words and not note.bullet else own.lead
        remarks, private = split_private(own.words + own.remarks)
        status = note.status if CHECKBOX.match(own.words) else None
        item = textwrap.indent(render_item(words, status=status, keeping=remarks), " " * len(lead))
        _put(file, note, lead + item.lstrip(" ") + private)
    if len(file.notes) == len(before) and file.notes[before.index(note)].text == words:
        return True
    file.text = text
    return False


def annotate_note(file: NoteFile, note: Note, *parts: str, private: str = "") -> None:
    """Add these parts to a note's comment, and `private` comments after that."""
    _put(file, note, *_markdown(file, note).annotated(*parts, private=private))


def recite_note(file: NoteFile, note: Note, citation: str) -> None:
    """Put this in the place of a note's first citation."""
    own, old = "".join(_markdown(file, note)), note.comment.citations[0]
    _put(file, note, own.replace(f"source={old}", f"source={citation}", 1))


def strike_note(file: NoteFile, note: Note, date: datetime.date, *, has_successor: bool) -> None:
    """Mark a note as no longer true, and say since when."""
    own = _markdown(file, note).annotated(f"{'replaced' if has_successor else 'removed'} {date}")
    true = sum(not each.struck for each in file.notes if each != note)
    if not note.struck and note.form == "row":
        own = own._replace(words=_CELL.sub(lambda cell: _struck(cell[0]), own.words))
    elif not note.struck and note.form != "code":  # tildes mean nothing in a code block
        own = own._replace(words=_struck(own.words))
    _put(file, note, *own)
    # In odd Markdown, tildes can turn lines into other blocks, so the result is read back.
    if sum(not each.struck for each in file.notes) != true:
        raise StoreError(
            f"{note.place}: striking this note would change others. Strike it by hand."
        )


def finish_task(file: NoteFile, note: Note, status: Status, today: datetime.date) -> None:
    """Tick or cancel a todo. After a tick, the next of a series goes above it, as in Tasks."""
    own = _markdown(file, note)
    if status != "done" or not (words := next_task(own.words, today)):
        _put(file, note, *own._replace(words=_ticked(own.words, note, status)))
        return
    following = own._replace(words=words.replace("[/]", "[ ]", 1))
    done = own._replace(words=_ticked(with_finished(own.words, today), note, status))
    gap = "\n" if note.bullet or note.form == "row" else "\n\n"  # or they would be one paragraph
    _put(file, note, *following, *(() if is_deleted_when_done(note.text) else (gap, *done)))


def change_words(file: NoteFile, note: Note, change: Callable[[str], str]) -> None:
    """`change` gets the note's Markdown up to its comment, which is where a task's fields end."""
    own = _markdown(file, note)
    _put(file, note, *own._replace(words=change(own.words)))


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


def _markdown(file: NoteFile, note: Note) -> _Markdown:
    lines = file.text.split("\n")[note.line - 1 : note.last_line]
    own = "\n".join(lines)
    head = lines[0] if note.form in ("code", "lines") else own
    lead = _LEAD.match(own) if note.form in ("row", "code") else None
    start = lead.end() if lead else note.column
    end = len(head.rstrip().removesuffix("|").rstrip() if note.form == "row" else head.rstrip())
    comments = [each.span() for each in COMMENT.finditer(head)]
    comments += [(each.start, each.end) for each in private_comments(head)]
    words_end = end
    for first, last in sorted(comments, reverse=True):
        if last >= words_end > first:
            words_end = len(head[:first].rstrip())
    words_end = max(start, words_end)  # an item of verbatim lines may start with its comment
    return _Markdown(own[:start], own[start:words_end], own[words_end:end], own[end:])


def _put(file: NoteFile, note: Note, *markdown: str) -> None:
    lines = file.text.split("\n")
    lines[note.line - 1 : note.last_line] = ["".join(markdown)]
    file.text = "\n".join(lines)


def _ticked(words: str, note: Note, status: Status) -> str:
    """A plain bullet gets a checkbox."""
    start = 0
    while struck := STRUCK.match(words, start) or COMMENT.match(words, start):
        start = len(words) - len(words[struck.end() :].lstrip())
    box = _OPEN_BOX_IN_ROW.search(words) if note.form == "row" else CHECKBOX.match(words, start)
    if not box:
        return f"[{BOXES[status]}] {words}"
    return words[: box.start(1)] + BOXES[status] + words[box.end(1) :]


def _struck(text: str) -> str:
    """The words between one pair of tildes, after any checkbox."""
    box = CHECKBOX.match(text.lstrip())
    if not (words := text.strip()[box.end() if box else 0 :]):
        return text
    before, _, after = text.rpartition(words)
    words = STRUCK.sub(lambda old: old[1] or old[0].replace("~~", ""), words)
    words = re.sub(r"(?<!\\)~(?=~)|(?<=~)~|^~", r"\\~", words)
    space = " " if words.endswith(("\\", "~")) else ""
    return f"{before}~~{words}{space}~~{after}"


def _opens_code(line: str) -> bool:
    return line.startswith((" ", "\t", "```", "~~~"))


def _escape(words: str) -> str:
    """Keep words from ending their bullet, opening a comment or striking themselves."""
    words = re.sub(r"~(?=~)|(?<=[~\\])~|^~", r"\\~", one_line(words))
    words = re.sub(r"(?<=<)(?=\\*!--)|(?<=--)(?=\\*>)|(?<=%)(?=\\*%)", r"\\", words)
    words = re.sub(r"^(\d+)(?=[.)](?: |$))", r"\1\\", words)
    opens_block = r"^(?=[#>+•◦▪–-]|\\(?!~)[\W_]|\[.?\]|```|[*_](?:[ *_]*$| ))"
    return re.sub(opens_block, r"\\", words)
