"""Reading notes out of Markdown: each list item, paragraph, table row and code block is one."""

import datetime
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from context_agent import limits
from context_agent.caches import text_cache
from context_agent.errors import Finding, LimitError, warn
from context_agent.store.formats.document import ANY_MERGE_LINE, conflict_line
from context_agent.store.formats.file_dates import file_date
from context_agent.store.formats.front_matter import read_front_matter
from context_agent.store.formats.line_tags import without_tags
from context_agent.store.formats.merge import split_lines
from context_agent.store.formats.note import LABEL_CHARS, Note, identified
from context_agent.store.formats.note_comment import COMMENT, date_in, is_multi_line, read_comments
from context_agent.store.formats.private_comments import (
    comment_lines,
    has_private_comments,
    unclosed_comment_line,
    without_private,
)
from context_agent.store.formats.superseded import split_returned
from context_agent.store.formats.tasks import CHECKBOX, Status, status_of
from context_agent.store.formats.topic_ends import find_strays
from context_agent.store.layout import TODO, is_owners_document, session_folder_of
from context_agent.text.languages import note_words

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

AGENT_HEADING = "Added by the agent"
STRUCK = re.compile(r"(`[^`\n]+`)|(?<![\\~])~~(?![\s~])(?:(?!~~|\n\n).)+~~+ ?", re.DOTALL)
"""A struck span, or in group 1 a code span, within which tildes mean nothing."""
OTHER_BULLET = r"[•◦▪–]"

_OWN_LINE_COMMENT = re.compile(r"^[ \t]*<!--(?:(?!<!--|-->).)*-->[ \t]*$", re.DOTALL | re.MULTILINE)
_ESCAPE = re.compile(
    r"\\(?=~)|(?<=%)\\(?=\\*%)|(?<=<)\\(?=\\*!--)|(?<=--)\\(?=\\*>)|^\\(?=\W|_)|(?:^\d+)\\(?=[.)])"
)
_MARKER = re.compile(r"([ \t]*+)([-*+]|\d{1,2}[.)])[ \t]+(?=\S)")
_NEXT_NOTE = re.compile(r"(?<=-->)[ \t]*\n|\n(?=[ \t]*+(?:[-*+]|\d{1,2}[.)])[ \t]+\S)")
"""Ends a note within a paragraph: the agent's comment, or an item indented too far for Markdown."""
_TIME_HEADING = re.compile(r"\d{4}-\d\d-\d\d[\dTZ:.+ -]*(?:UTC)?")
_TITLE = re.compile(
    r"(?:my )?(?:notes|to[- ]?dos?(?: list)?|tasks|decisions|context|memory)|checkpoint",
    re.IGNORECASE,
)
_LABEL = re.compile(r".+[:：](?:\*\*|__)?|\*\*[^*\n]+\*\*|__[^_\n]+__", re.DOTALL)
_TAKES_LABEL = ("bullet_list_open", "ordered_list_open", "table_open", "fence")
_ENDS_LABEL = ("bullet_list_close", "ordered_list_close", "table_close", "fence")
_ANY_MARKER = re.compile(rf" *(?:[-*+]|{OTHER_BULLET}|\d{{1,9}}[.)]) ")
_KINDS: dict[Status | None, Literal["note", "todo", "done"]] = {
    None: "note",
    "open": "todo",
    "in progress": "todo",
    "done": "done",
    "cancelled": "done",
}


class Section(NamedTuple):
    """A heading, and the lines that it stands on."""

    title: str
    level: int
    line: int
    last_line: int
    is_note: bool
    """Whether it is read as a note, being a sentence that heads nothing."""


class Outline(NamedTuple):
    """What a file holds, and how it is laid out."""

    notes: tuple[Note, ...]
    problems: tuple[Finding, ...]
    ends_in_section: bool
    """Whether a note added at the end would fall under a heading that does not describe it."""
    sections: tuple[Section, ...]
    labels: tuple[int, ...]
    """The lines of the paragraphs that introduce a list, a table or a code block."""
    returned: tuple[Note, ...]
    """The old lines that a git merge has brought back, which are not among `notes`."""
    strays: tuple[Note, ...]
    """Those of `notes` that a git merge has put under another heading than their own."""


def parse_notes(text: str, path: str) -> tuple[Note, ...]:
    """Every note in a file, struck ones too. Raises LimitError for a file past a limit."""
    outline = read_outline(text, path)
    for problem in outline.problems:
        warn(problem)
    return outline.notes


@text_cache(maxsize=16)
def read_outline(text: str, path: str) -> Outline:
    limits.check(path, len(text), limits.NOTE_FILE_CHARS, "characters")
    problems = []
    matter = read_front_matter(text)
    if matter.problem:
        problem = f"{matter.problem}. The rest is read; fix or delete the header."
        problems.append(Finding(path, 1, problem))
    plain = "\n" * matter.lines + matter.body.replace("\xa0", " ")  # as pasted from a web page
    plain = plain.replace("\n\ufeff", "\n ")  # files that are joined keep their BOMs
    plain = without_tags(plain)
    commented = plain if has_private_comments(path) else ""
    if unclosed := unclosed_comment_line(commented):
        problem = "this %% comment is never closed, so nothing below it is read. Close it with %%."
        problems.append(Finding(path, unclosed, problem))
    comment_ends, plain = comment_lines(commented), without_private(plain, path)
    source = _prepare(plain)
    tokens = _markdown().parse(source)
    if (line := _unclosed_fence(tokens)) is not None:
        problem = "this code fence is never closed. Close or delete it."
        problems.append(Finding(path, line + 1, problem))
        *before, rest = source.split("\n", line)
        source = "\n".join([*before, re.sub(r"(?m)^[ \t]*(?:```|~~~).*", "", rest)])
        tokens = _markdown().parse(source)
    date = file_date(path, matter.fields) if is_owners_document(path) else None
    reader = _Reader(path, plain.split("\n"), tokens, date)
    # A note is moved or deleted with all of its comment, as half of one would become memory.
    found = [
        replace(note, last_line=end) if (end := comment_ends.get(note.last_line)) else note
        for note in reader.read()
    ]
    strays = reader.strays(found) if "<!-- end of " in plain else {}
    notes, returned = split_returned([strays.get(note.line, note) for note in found], text)
    layout = tuple(reader.sections), tuple(reader.labels)
    merged = tuple(returned), tuple(note for note in notes if note.line in strays)
    return Outline(identified(notes), tuple(problems), reader.is_in_section, *layout, *merged)


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Indented code, HTML and link definitions would each hide lines that people mean as notes.
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * limits.LIST_DEPTH + 10})
    return parser.enable("table").disable(["inline", "code", "html_block", "reference"])


def _prepare(text: str) -> str:
    """Blank out all that is not a note, keeping every line where it is."""
    text = _OWN_LINE_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    if conflict_line(text):
        text = re.sub(rf"(?m)^{ANY_MERGE_LINE}", "", text)
    # The parser would take a line of wide spaces for text, and then drop it from its count.
    text = re.sub(r"(?m)(?<![^\S\n])[^\S\n]++$", "", text)
    bullet = rf"(?m)^([ \t]*)(?:{OTHER_BULLET}[ \t]|([-*+])(?=\[[ xX]\] ))"
    return re.sub(bullet, lambda found: f"{found[1]}{found[2] or '-'} ", text)


def _unclosed_fence(tokens: Sequence["Token"]) -> int | None:
    """The line of a fence that swallows the rest of the file. One in a list ends with its item."""
    if not tokens or (last := tokens[-1]).type != "fence" or not last.map:
        return None
    is_closed = last.map[1] - last.map[0] - 1 > len(split_lines(last.content))
    return None if is_closed else last.map[0]


class _Heading(NamedTuple):
    label: str
    """Empty if it says nothing about the notes under it."""
    date: datetime.date | None


class _Reader:
    """Walks the block tokens, keeping track of the headings and items that it is under."""

    def __init__(
        self, path: str, lines: list[str], tokens: Sequence["Token"], date: datetime.date | None
    ) -> None:
        self.path, self.lines, self.tokens, self.date = path, lines, tokens, date
        self.headings: dict[int, _Heading] = {}
        self.labels_from: dict[int, list[tuple[int, str]]] = {0: []}
        """By each heading's line, the levels and labels of the headings in force from there."""
        self.items: list[str] = []
        self.bullet = ""
        self.columns: list[str] = []
        self.is_in_section = False
        self.sections: list[Section] = []
        self.labels: list[int] = []
        top = sum(token.type == "heading_open" and token.tag == "h1" for token in tokens)
        self.title_level = 1 if top == 1 else 0
        """A lone heading of the first level is the file's title, and no topic."""
        self.label = ""
        self.task_depth: int | None = None
        """How deep the list item with a checkbox lies that the reader is within."""

    def read(self) -> Iterator[Note]:
        tokens = enumerate(self.tokens)
        for n, token in tokens:
            line = token.map[0] + 1 if token.map else 0
            if (depth := token.level // 2) > limits.LIST_DEPTH:
                problem = f"has {depth} levels of nesting; the limit is {limits.LIST_DEPTH}"
                error = LimitError(f"{self.path}:{line} {problem}")
                error.finding = Finding(self.path, line, problem)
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
                    yield from self._heading(n, line)
                case "paragraph_open":
                    notes = list(self._paragraph(self.tokens[n + 1].content, line))
                    yield from notes
                    if notes and not token.level and self._introduces(notes[-1], n + 3):
                        self.label = notes[-1].text.strip("*_:： ")[:LABEL_CHARS]
                        self.labels.append(line)
                case "fence" if token.map and token.content.strip():
                    yield self._code(token, line, token.map[1])
                case "tr_open":
                    yield from self._row(n, line)
            if not token.level and token.type in _ENDS_LABEL:
                self.label = ""

    def strays(self, notes: Sequence[Note]) -> dict[int, Note]:
        """By its line, each note that a merge has misplaced, as it reads under its own heading."""
        titles = {each.line: each.title for each in self.sections if each.line in self.labels_from}
        found, placed = find_strays(notes, self.lines, titles), {}
        for note in (note for note in notes if note.line in found):
            wrong, own = (self.labels_from[line] for line in found[note.line])
            context = (*(label for _, label in own), *note.context[len(wrong) :])
            placed[note.line] = self._under(note, own, context)
        return placed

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
            self.sections.append(Section(title, level, line, opening.map[1], is_note))
        if is_note:
            self.is_in_section |= not self.items and opening.markup != "-"
            yield from self._paragraph(content, line)
            return
        above = () if title == AGENT_HEADING else self.headings.items()
        self.headings = {higher: each for higher, each in above if higher < level}
        label = "" if is_generic else without_struck(title) or title
        self.headings[level] = _Heading(label[:LABEL_CHARS], date)
        self.is_in_section = any(map(any, self.headings.values()))
        self.labels_from[line] = self._heading_labels()

    def _heading_labels(self) -> list[tuple[int, str]]:
        return [(level, each.label) for level, each in self.headings.items() if each.label]

    def _is_really_a_note(self, n: int) -> bool:
        """A sentence that heads nothing, or stands over a short `---` rule, is meant as a fact."""
        opening, title, _, *following = self.tokens[n : n + 5]
        if opening.markup == "-" and opening.map:
            underline = self.lines[opening.map[1] - 1].strip()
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
            kind=_KINDS[status],
            struck=struck,
            date=next(filter(None, dates), None),
            source=next(iter(comment.sources), None),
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
        return self._under(note, self._heading_labels(), context)

    def _under(self, note: Note, headings: list[tuple[int, str]], context: tuple[str, ...]) -> Note:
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


def indented_end(lines: Sequence[str], start: int, columns: int) -> int:
    """Where the lines from index `start` on stop being indented by at least so many columns."""
    end = start
    for n in range(start, len(lines)):
        if lines[n].strip():
            if not lines[n].expandtabs(4).startswith(" " * columns):
                break
            end = n + 1
    return end


def without_struck(text: str) -> str:
    """The text without what is `~~struck~~`, and so no longer true."""
    return STRUCK.sub(lambda match: match[1] or "", text).strip() if "~~" in text else text


def as_memory(text: str) -> str:
    """A text that goes into a prompt whole, without what is struck or in a private comment."""
    return without_struck(without_private(text))


def is_generic_title(title: str, path: str) -> bool:
    if title.lower().startswith("session "):
        return bool(session_folder_of(path))
    return bool(title == AGENT_HEADING or _TITLE.fullmatch(title) or _TIME_HEADING.fullmatch(title))
