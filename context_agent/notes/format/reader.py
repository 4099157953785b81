"""Reading notes out of block tokens: each list item, paragraph, table row and code block is one."""

import datetime
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from context_agent import limits
from context_agent.errors import Finding, LimitError
from context_agent.notes.format.comment import COMMENT, comment, date_in, read_comments
from context_agent.notes.format.note import LABEL_CHARS, Form, Note
from context_agent.notes.format.source import AGENT_HEADING, BULLET, is_generic_title, tokenize
from context_agent.notes.format.tasks import CHECKBOX, Status, status_of
from context_agent.patterns import lazy_pattern
from context_agent.store.formats.private_comments import MULTI_LINE
from context_agent.store.formats.struck import without_struck
from context_agent.store.layout import TODO
from context_agent.text.languages import note_words

_ESCAPE = lazy_pattern(
    r"\\(?=~)|(?<=%)\\(?=\\*%)|(?<=<)\\(?=\\*!--)|(?<=--)\\(?=\\*>)|^\\(?=\W|_)|(?:^\d+)\\(?=[.)])"
)
_MARKER = lazy_pattern(r"([ \t]*+)([-*+]|\d{1,2}[.)])[ \t]+(?=\S)")
_NEXT_NOTE = lazy_pattern(r"(?<=-->)[ \t]*\n|\n(?=[ \t]*+(?:[-*+]|\d{1,2}[.)])[ \t]+\S)")
"""Ends a note within a paragraph: the agent's comment, or an item indented too far for Markdown."""
_LABEL = lazy_pattern(r".+[:：](?:\*\*|__)?|\*\*[^*\n]+\*\*|__[^_\n]+__", re.DOTALL)
_TAKES_LABEL = ("bullet_list_open", "ordered_list_open", "table_open", "fence")
_ENDS_LABEL = ("bullet_list_close", "ordered_list_close", "table_close", "fence")
_MULTI_LINE = lazy_pattern(rf"( *{BULLET} ).*(?:<!--|;) {MULTI_LINE}(?:;[^<>]*| )-->[ \t]*$")


class Section(NamedTuple):
    """A heading, or with level 0 a label, and the lines that it stands on."""

    title: str
    level: int
    line: int
    last_line: int
    is_note: bool = False
    """Whether a heading is read as a note, being a sentence that heads nothing."""


class _Heading(NamedTuple):
    level: int
    label: str
    """Empty if it says nothing about the notes under it."""
    date: datetime.date | None


class ReaderState(NamedTuple):
    """All that the reader carries from one item of an outermost list to the next."""

    path: str
    date: datetime.date | None
    has_title: bool
    headings: tuple[_Heading, ...] = ()
    label: str = ""
    is_in_section: bool = False


class NoteReader:
    """Walks the block tokens, keeping track of the headings and items that it is under.

    The Markdown is that of the file's `lines` from index `start` on, where `state` holds.
    """

    def __init__(self, markdown: str, lines: list[str], start: int, state: ReaderState) -> None:
        self.tokens, self.open_fence = tokenize(markdown)
        self.lines, self.start, self.state = lines, start, state
        self.sections: list[Section] = []
        self.items: list[str] = []
        self.bullet = ""
        self.columns: list[str] = []
        self.task_depth: int | None = None
        """How deep the list item with a checkbox lies that the reader is within."""

    def read(self) -> Iterator[Note]:
        tokens = enumerate(self.tokens)
        for n, token in tokens:
            first, end = token.map or (0, 0)
            line = self.start + first + 1
            if (depth := token.level // 2) > limits.LIST_DEPTH:
                problem = f"has {depth} levels of nesting; the limit is {limits.LIST_DEPTH}"
                error = LimitError(f"{self.state.path}:{line} {problem}")
                error.finding = Finding(self.state.path, line, problem)
                raise error
            match token.type:
                case "list_item_open":
                    self.items.append("")
                    self.bullet = token.info + token.markup
                    if note := self._multi_line(line):
                        yield note
                        next(each for _, each in tokens if each.level == token.level)
                        self._close_item()
                case "list_item_close":
                    self._close_item()
                case "heading_open":
                    yield from self._heading(n, first, end)
                case "paragraph_open":
                    notes = list(self._paragraph(self.tokens[n + 1].content, line))
                    yield from notes
                    if notes and not token.level and self._introduces(notes[-1], n + 3):
                        label = notes[-1].text.strip("*_:： ")[:LABEL_CHARS]
                        self.state = self.state._replace(label=label)
                        self.sections.append(Section(label, 0, first + 1, end))
                case "fence" if token.content.strip():
                    remark, code = comment(keeping=token.info), token.content.strip("\n")
                    yield from self._notes(remark, line, 0, "code", code, self.start + end)
                case "tr_open":
                    yield from self._row(n, line)
            # The last list goes on in the file's next part.
            if not token.level and token.type in _ENDS_LABEL and token is not self.tokens[-1]:
                self.state = self.state._replace(label="")

    def _close_item(self) -> None:
        if self.task_depth == len(self.items):
            self.task_depth = None
        self.items.pop()
        self.bullet = ""

    def _introduces(self, note: Note, following: int) -> bool:
        is_label = not note.struck and not note.comment.date and _LABEL.fullmatch(note.text)
        return bool(is_label) and any(
            t.type in _TAKES_LABEL for t in self.tokens[following : following + 1]
        )

    def _multi_line(self, line: int) -> Note | None:
        """A list item whose comment says that its further lines belong to it."""
        first = self.lines[line - 1]
        if MULTI_LINE not in first or not (marker := _MULTI_LINE.match(first)):
            return None
        column = marker.end(1)
        end = indented_end(self.lines, line, column)
        rest = "\n".join(each[column:] for each in self.lines[line:end]).rstrip()
        return next(self._notes(first[column:], line, column, "lines", rest, end), None)

    def _heading(self, n: int, first: int, end: int) -> Iterator[Note]:
        opening, content = self.tokens[n], self.tokens[n + 1].content
        title = unicodedata.normalize("NFC", COMMENT.sub("", content)).strip()
        if not title.strip("# "):
            return
        is_generic = is_generic_title(title, self.state.path)
        is_sentence = not is_generic and len(title.split()) > 2
        is_note = bool(self.items or CHECKBOX.match(title)) or (
            is_sentence and self._is_really_a_note(n)
        )
        level = int(opening.tag[1])
        if not opening.level and not (is_note and opening.markup == "-"):
            self.sections.append(Section(title, level, first + 1, end, is_note))
            self.state = self.state._replace(is_in_section=True)
        if is_note:
            yield from self._paragraph(content, self.start + first + 1)
            return
        above = [each for each in self.state.headings if each.level < level]
        label = "" if is_generic else without_struck(title) or title
        own = _Heading(level, label[:LABEL_CHARS], date_in(title))
        headings = (own,) if title == AGENT_HEADING else (*above, own)
        is_in_section = any(each.label or each.date for each in headings)
        self.state = self.state._replace(headings=headings, is_in_section=is_in_section)

    def _is_really_a_note(self, n: int) -> bool:
        """A sentence that heads nothing, or stands over a short `---` rule, is meant as a fact."""
        opening, title, _, *following = self.tokens[n : n + 5]
        if opening.markup == "-" and opening.map:
            underline = self.lines[self.start + opening.map[1] - 1].strip()
            if "\n" in title.content or 2 * len(underline) < len(title.content):
                return True
        if not following or following[0].type != "heading_open":
            return not following
        return following[0].tag <= opening.tag or following[1].content == AGENT_HEADING

    def _paragraph(self, content: str, line: int) -> Iterator[Note]:
        for n, part in enumerate(_NEXT_NOTE.split(content)):
            marker = _MARKER.match(part) if n else None
            words = part[marker.end() :] if marker else part
            is_child = bool(marker and (marker[1] or not self.items))
            self.bullet = marker[2] if marker else self.bullet
            if is_child:
                self.items.append("")
            column = max(0, self.lines[line - 1].rfind(words.partition("\n")[0].strip()))
            for note in self._notes(words, line, column):
                yield note
                if self.items and (marker or not self.items[-1]):
                    self.items[-1] = "" if note.struck else note.text[:LABEL_CHARS]
            if is_child:
                self.items.pop()
            line += part.count("\n") + 1
            self.bullet = ""

    def _row(self, start: int, line: int) -> Iterator[Note]:
        tokens = self.tokens
        end = next(n for n in range(start, len(tokens)) if tokens[n].type == "tr_close")
        cells = [token.content for token in tokens[start:end] if token.type == "inline"]
        if tokens[start - 1].type == "thead_open":
            self.columns = [CHECKBOX.sub("", cell[:LABEL_CHARS]) for cell in cells]
            if tokens[end + 2].type == "tbody_open":
                return
            self.columns = [""] * len(cells)
        comments, box, true, struck = "", "", [], []
        for name, cell in zip(self.columns, cells, strict=True):
            comments += "".join(found[0] for found in COMMENT.finditer(cell))
            cell = COMMENT.sub("", cell).strip()
            if not box and (found := CHECKBOX.match(cell)):
                box, cell = f"[{found[1] or ' '}] ", cell[found.end() :]
            if words := without_struck(cell):
                true.append(f"{name}: {words}" if name else words)
            elif cell:
                struck.append(cell)
        content = box + ("; ".join(true) or " ".join(struck)) + comments
        yield from self._notes(content, line, 0, "row")

    def _notes(
        self,
        content: str,
        line: int,
        column: int,
        form: Form = "text",
        rest: str = "",
        end: int = 0,
    ) -> Iterator[Note]:
        """The note, if there are any words. `rest` is its further lines up to `end`, verbatim."""
        text, remarks, state = COMMENT.sub("", content).strip(), read_comments(content), self.state
        true = without_struck(text)
        box = CHECKBOX.match(true)
        struck = true != text and not true[box.end() if box else 0 :].strip(" .\n\t")
        if struck:
            true = re.sub(r"(?<!\\)~~", "", text).strip()
            box = CHECKBOX.match(true)
        words = re.sub(r"\n[ \t]+", "\n", true[box.end() if box else 0 :])
        if not words:  # a code block, in which tildes would mean nothing
            struck = bool(remarks.replaced) or remarks.is_removed
        words = "\n".join(filter(None, [_ESCAPE.sub(lambda match: match[0][:-1], words), rest]))
        if not words:
            return
        status = status_of(box[1]) if box else self._status_without_box(words)
        if box and self.items and self.task_depth is None:
            self.task_depth = len(self.items)
        dates = [remarks.date, *(each.date for each in reversed(state.headings)), state.date]
        # The agent's notes stand by themselves, also at the end of somebody's labelled list.
        context = self._context(with_label=not remarks.date)
        headings = [each for each in state.headings if each.label]
        is_under_topic = headings and not (headings[-1].level == 1 and state.has_title)
        yield Note(
            unicodedata.normalize("NFC", words),
            state.path,
            line,
            end or line + content.count("\n"),
            struck=struck,
            context=context,
            date=next(filter(None, dates), None),
            bullet=self.bullet,
            form=form,
            column=column,
            status=status,
            topic=headings[-1].label if is_under_topic else None,
            is_loose=not is_under_topic and len(context) == len(headings),
            comment=remarks,
        )

    def _status_without_box(self, words: str) -> Status | None:
        """In TODO.md a plain bullet is a todo, unless it is a label or a task's detail."""
        is_in_list = self.state.path.lower() == TODO.lower() and self.bullet
        if not is_in_list or self.task_depth is not None or _LABEL.fullmatch(words):
            return None
        titles = {title.lower().strip("*_: ") for title in self._context()}
        return "done" if titles & set(note_words.FINISHED_HEADINGS.split()) else "open"

    def _context(self, with_label: bool = True) -> tuple[str, ...]:
        parents = self.items[:-1] if self.bullet else self.items
        headings = (each.label for each in self.state.headings)
        return tuple(filter(None, (*headings, self.state.label if with_label else "", *parents)))


def indented_end(lines: Sequence[str], start: int, columns: int) -> int:
    """Where the lines from index `start` on stop being indented by at least so many columns."""
    end = start
    for n in range(start, len(lines)):
        if lines[n].strip():
            if not lines[n].expandtabs(4).startswith(" " * columns):
                break
            end = n + 1
    return end
