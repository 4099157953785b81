"""Reading notes out of block tokens: each list item, paragraph, table row and code block is one."""

import datetime
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from context_agent import limits
from context_agent.errors import Finding, LimitError
from context_agent.notes.format.comment import COMMENT, date_in, is_multi_line, read_comments
from context_agent.notes.format.note import LABEL_CHARS, Note
from context_agent.notes.format.source import (
    AGENT_HEADING,
    OTHER_BULLET,
    NoteSource,
    Section,
    is_generic_title,
)
from context_agent.notes.format.tasks import CHECKBOX, Status, status_of
from context_agent.patterns import lazy_pattern
from context_agent.store.formats.struck import without_struck
from context_agent.store.layout import TODO
from context_agent.text.languages import note_words

if TYPE_CHECKING:
    from markdown_it.token import Token

_ESCAPE = lazy_pattern(
    r"\\(?=~)|(?<=%)\\(?=\\*%)|(?<=<)\\(?=\\*!--)|(?<=--)\\(?=\\*>)|^\\(?=\W|_)|(?:^\d+)\\(?=[.)])"
)
_MARKER = lazy_pattern(r"([ \t]*+)([-*+]|\d{1,2}[.)])[ \t]+(?=\S)")
_NEXT_NOTE = lazy_pattern(r"(?<=-->)[ \t]*\n|\n(?=[ \t]*+(?:[-*+]|\d{1,2}[.)])[ \t]+\S)")
"""Ends a note within a paragraph: the agent's comment, or an item indented too far for Markdown."""
_LABEL = lazy_pattern(r".+[:：](?:\*\*|__)?|\*\*[^*\n]+\*\*|__[^_\n]+__", re.DOTALL)
_TAKES_LABEL = ("bullet_list_open", "ordered_list_open", "table_open", "fence")
_ENDS_LABEL = ("bullet_list_close", "ordered_list_close", "table_close", "fence")
_ANY_MARKER = lazy_pattern(rf" *(?:[-*+]|{OTHER_BULLET}|\d{{1,9}}[.)]) ")
_ITEM_IN_FIRST_COLUMN = lazy_pattern(rf"(?:[-*+]|{OTHER_BULLET}|\d{{1,9}}[.)])[ \t]+\S")


class _Heading(NamedTuple):
    label: str
    """Empty if it says nothing about the notes under it."""
    date: datetime.date | None


class ReaderState(NamedTuple):
    """All that the reader carries from one item of a top-level list to the next."""

    headings: tuple[tuple[int, _Heading], ...] = ()
    label: str = ""
    is_in_section: bool = False


class NoteReader:
    """Walks the block tokens, keeping track of the headings and items that it is under.

    The tokens are those of the file's `lines` from index `start` on, where `state` holds.
    """

    def __init__(
        self,
        source: NoteSource,
        lines: list[str],
        tokens: Sequence["Token"],
        title_level: int,
        start: int,
        state: ReaderState,
    ) -> None:
        self.path, self.date = source.path, source.date
        self.lines, self.tokens, self.start, self.title_level = lines, tokens, start, title_level
        self.headings = dict(state.headings)
        self.label, self.is_in_section = state.label, state.is_in_section
        self.restarts: dict[int, ReaderState] = {}
        """The state at each line from which the rest of the file can be parsed by itself."""
        self.items: list[str] = []
        self.bullet = ""
        self.columns: list[str] = []
        self.sections: list[Section] = []
        self.labels: list[int] = []
        self.task_depth: int | None = None
        """How deep the list item with a checkbox lies that the reader is within."""
        self._last_state = state

    def state(self) -> ReaderState:
        state = ReaderState(tuple(self.headings.items()), self.label, self.is_in_section)
        if state != self._last_state:  # most items share one
            self._last_state = state
        return self._last_state

    def read(self) -> Iterator[Note]:
        tokens = enumerate(self.tokens)
        for n, token in tokens:
            line = self.start + token.map[0] + 1 if token.map else 0
            if (depth := token.level // 2) > limits.LIST_DEPTH:
                problem = f"has {depth} levels of nesting; the limit is {limits.LIST_DEPTH}"
                error = LimitError(f"{self.path}:{line} {problem}")
                error.finding = Finding(self.path, line, problem)
                raise error
            match token.type:
                case "list_item_open":
                    if is_restart(token, self.lines[line - 1]):
                        self.restarts[line] = self.state()
                    self.items.append("")
                    self.bullet = token.info + token.markup
                    if note := self._multi_line(line):
                        yield note
                        next(each for _, each in tokens if each.level == token.level)
                        self._close_item()
                case "list_item_close":
                    self._close_item()
                case "heading_open":
                    yield from self._heading(n, line)
                case "paragraph_open":
                    notes = list(self._paragraph(self.tokens[n + 1].content, line))
                    yield from notes
                    if notes and not token.level and self._introduces(notes[-1], n + 3):
                        self.label = notes[-1].text.strip("*_:： ")[:LABEL_CHARS]
                        self.labels.append(line)
                case "fence" if token.map and token.content.strip():
                    yield self._code(token, line, self.start + token.map[1])
                case "tr_open":
                    yield from self._row(n, line)
            if not token.level and token.type in _ENDS_LABEL:
                self.label = ""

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

    def _code(self, token: "Token", line: int, last_line: int) -> Note:
        code = unicodedata.normalize("NFC", token.content.strip("\n"))
        comment = read_comments(token.info)
        struck = bool(comment.replaced) or comment.is_removed
        note = Note(code, self.path, line, last_line, struck=struck, form="code", comment=comment)
        return self._placed(replace(note, date=self.date))

    def _multi_line(self, line: int) -> Note | None:
        """A list item whose comment says that its further lines belong to it."""
        first = self.lines[line - 1]
        if not is_multi_line(first) or not (marker := _ANY_MARKER.match(first)):
            return None
        column = marker.end()
        end = indented_end(self.lines, line, column)
        rest = unicodedata.normalize(
            "NFC", "\n".join(each[column:] for each in self.lines[line:end])
        )
        if note := self._note(first[column:], line, column):
            return replace(note, text=f"{note.text}\n{rest}".rstrip(), last_line=end, form="lines")
        # It starts with a code block, so the first line holds only the comment.
        note = self._note(first[column:].replace("<!--", "_ <!--", 1), line, column)
        if not note or not rest:
            return None
        struck = bool(note.comment.replaced) or note.comment.is_removed
        return replace(note, text=rest, last_line=end, form="lines", struck=struck)

    def _heading(self, n: int, line: int) -> Iterator[Note]:
        opening, content = self.tokens[n], self.tokens[n + 1].content
        title = unicodedata.normalize("NFC", COMMENT.sub("", content)).strip()
        if not title.strip("# "):
            return
        date = date_in(title)
        is_generic = is_generic_title(title, self.path)
        is_sentence = not is_generic and len(title.split()) > 2
        is_note = bool(self.items or CHECKBOX.match(title)) or (
            is_sentence and self._is_really_a_note(n)
        )
        level = int(opening.tag[1])
        if not opening.level and opening.map and not (is_note and opening.markup == "-"):
            self.sections.append(Section(title, level, line, self.start + opening.map[1], is_note))
        if is_note:
            self.is_in_section |= not self.items and opening.markup != "-"
            yield from self._paragraph(content, line)
            return
        above = () if title == AGENT_HEADING else self.headings.items()
        self.headings = {higher: each for higher, each in above if higher < level}
        label = "" if is_generic else without_struck(title) or title
        self.headings[level] = _Heading(label[:LABEL_CHARS], date)
        self.is_in_section = any(map(any, self.headings.values()))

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
            if note := self._note(words, line, column):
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
        if note := self._note(box + ("; ".join(true) or " ".join(struck)) + comments, line, 0):
            yield replace(note, form="row")

    def _note(self, content: str, line: int, column: int) -> Note | None:
        text = COMMENT.sub("", content).strip()
        true = without_struck(text)
        box = CHECKBOX.match(true)
        struck = true != text and not true[box.end() if box else 0 :].strip(" .\n\t")
        if struck:
            true = re.sub(r"(?<!\\)~~", "", text).strip()
            box = CHECKBOX.match(true)
        words = re.sub(r"\n[ \t]+", "\n", true[box.end() if box else 0 :])
        if not words:
            return None
        comment = read_comments(content)
        status = status_of(box[1]) if box else self._status_without_box(words)
        if box and self.items and self.task_depth is None:
            self.task_depth = len(self.items)
        dates = [comment.date, *(each.date for each in reversed(self.headings.values())), self.date]
        note = Note(
            unicodedata.normalize("NFC", _ESCAPE.sub(lambda match: match[0][:-1], words)),
            self.path,
            line,
            line + content.count("\n"),
            struck=struck,
            date=next(filter(None, dates), None),
            bullet=self.bullet,
            column=column,
            status=status,
            comment=comment,
        )
        return self._placed(note)

    def _placed(self, note: Note) -> Note:
        """The note with what it lies under."""
        # The agent's notes stand by themselves, also at the end of somebody's labelled list.
        context = self._context(with_label=not note.comment.date)
        headings = [(level, each.label) for level, each in self.headings.items() if each.label]
        topic = headings[-1][1] if headings and headings[-1][0] > self.title_level else None
        is_loose = not topic and len(context) == len(headings)
        return replace(note, context=context, topic=topic, is_loose=is_loose)

    def _status_without_box(self, words: str) -> Status | None:
        """In TODO.md a plain bullet is a todo, unless it is a label or a task's detail."""
        if self.path.lower() != TODO.lower() or not self.bullet or self.task_depth is not None:
            return None
        if _LABEL.fullmatch(words):
            return None
        titles = {title.lower().strip("*_: ") for title in self._context()}
        return "done" if titles & set(note_words.FINISHED_HEADINGS.split()) else "open"

    def _context(self, with_label: bool = True) -> tuple[str, ...]:
        parents = self.items[:-1] if self.bullet else self.items
        headings = (each.label for each in self.headings.values())
        return tuple(filter(None, (*headings, self.label if with_label else "", *parents)))


def is_restart(token: "Token", line: str) -> bool:
    """Whether the token opens a top-level list item that reads the same with nothing above it.

    A line with a bar may be a table's header there, depending on the line below it.
    """
    is_item = token.type == "list_item_open" and token.level == 1
    return is_item and "|" not in line and bool(_ITEM_IN_FIRST_COLUMN.match(line))


def indented_end(lines: Sequence[str], start: int, columns: int) -> int:
    """Where the lines from index `start` on stop being indented by at least so many columns."""
    end = start
    for n in range(start, len(lines)):
        if lines[n].strip():
            if not lines[n].expandtabs(4).startswith(" " * columns):
                break
            end = n + 1
    return end
