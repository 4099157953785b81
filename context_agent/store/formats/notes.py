"""Reading notes out of Markdown: each list item, paragraph, table row and code block is one."""

import datetime
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from context_agent import limits
from context_agent.errors import Finding, LimitError, warn
from context_agent.store.formats.document import ANY_MERGE_LINE, conflict_line
from context_agent.store.formats.front_matter import read_front_matter
from context_agent.store.formats.merge import split_lines
from context_agent.store.formats.note_comment import (
    COMMENT,
    date_in,
    is_marked_replaced,
    read_comments,
)
from context_agent.store.layout import DECISIONS, TODO, session_folder_of

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

NoteKind = Literal["note", "todo", "decision"]
AGENT_HEADING = "Added by the agent"
CHECKBOX = re.compile(r"\[([ \xa0xX✓✔-]?)\](?:\s+|$)")
STRUCK = re.compile(r"(`[^`\n]+`)|(?<![\\~])~~(?![\s~])(?:(?!~~|\n\n).)+~~+ ?", re.DOTALL)
"""A struck span, or in group 1 a code span, within which tildes mean nothing."""
OTHER_BULLET = r"[•◦▪–]"

_OWN_LINE_COMMENT = re.compile(r"^[ \t]*<!--(?:(?!<!--|-->).)*-->[ \t]*$", re.DOTALL | re.MULTILINE)
_ESCAPE = re.compile(r"\\(?=~)|(?<=<)\\(?=\\*!--)|(?<=--)\\(?=\\*>)|^\\(?=\W|_)|(?:^\d+)\\(?=[.)])")
_MARKER = re.compile(r"([ \t]*+)([-*+]|\d{1,2}[.)])[ \t]+(?=\S)")
_NEXT_NOTE = re.compile(r"(?<=-->)[ \t]*\n|\n(?=[ \t]*+(?:[-*+]|\d{1,2}[.)])[ \t]+\S)")
"""Ends a note within a paragraph: the agent's comment, or an item indented too far for Markdown."""
_TIME_HEADING = re.compile(r"\d{4}-\d\d-\d\d[\dTZ:.+ -]*(?:UTC)?")
_TITLE = re.compile(
    r"(?:my )?(?:notes|to[- ]?dos?(?: list)?|tasks|decisions|context|memory)|checkpoint",
    re.IGNORECASE,
)
_LABEL_CHARS = 80


@dataclass(frozen=True)
class Note:
    """One note, todo or decision, and where it stands in its file."""

    text: str
    """The words alone: no bullet, checkbox, comment or, unless all is struck, struck part."""
    path: str
    line: int
    last_line: int
    kind: Literal["note", "todo", "done"] = "note"
    struck: bool = False
    context: tuple[str, ...] = ()
    """The headings and list items that it lies under."""
    date: datetime.date | None = None
    source: str | None = None
    """`<session>/<message id>` of the words that the agent drew it from."""
    bullet: str = ""
    """Its list marker, such as `-` or `3.`, if it has one."""
    form: Literal["text", "row", "code"] = "text"
    column: int = field(default=0, compare=False)
    """Where it starts in its first line, after any bullets and quote marks."""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def category(self) -> NoteKind:
        """Whatever has a checkbox is a todo. Anything else goes by its file."""
        if self.kind != "note" or self.path.lower() == TODO.lower():
            return "todo"
        return "decision" if self.path.lower() == DECISIONS.lower() else "note"


class Outline(NamedTuple):
    notes: tuple[Note, ...]
    problems: tuple[Finding, ...]
    ends_in_section: bool
    """Whether a note added at the end would fall under a heading that does not describe it."""


def parse_notes(text: str, path: str) -> tuple[Note, ...]:
    """Every note in a file, struck ones too. Raises LimitError for a file past a limit."""
    outline = read_outline(text, path)
    for problem in outline.problems:
        warn(problem)
    return outline.notes


@lru_cache(maxsize=16)
def read_outline(text: str, path: str) -> Outline:
    limits.check(path, len(text), limits.NOTE_FILE_CHARS, "characters")
    problems = []
    matter = read_front_matter(text)
    if matter.problem:
        problem = f"{matter.problem}. The rest is read; fix or delete the header."
        problems.append(Finding(path, 1, problem))
    plain = "\n" * matter.lines + matter.body.replace("\xa0", " ")  # as pasted from a web page
    plain = plain.replace("\n\ufeff", "\n ")  # files that are joined keep their BOMs
    source = _prepare(plain)
    tokens = _markdown().parse(source)
    if (line := _unclosed_fence(tokens)) is not None:
        problem = "this code fence is never closed. Close or delete it."
        problems.append(Finding(path, line + 1, problem))
        *before, rest = source.split("\n", line)
        source = "\n".join([*before, re.sub(r"(?m)^[ \t]*(?:```|~~~).*", "", rest)])
        tokens = _markdown().parse(source)
    reader = _Reader(path, plain.split("\n"), tokens)
    return Outline(tuple(reader.read()), tuple(problems), reader.is_in_section)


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

    def __init__(self, path: str, lines: list[str], tokens: Sequence["Token"]) -> None:
        self.path, self.lines, self.tokens = path, lines, tokens
        self.headings: dict[int, _Heading] = {}
        self.items: list[str] = []
        self.bullet = ""
        self.columns: list[str] = []
        self.is_in_section = False

    def read(self) -> Iterator[Note]:
        for n, token in enumerate(self.tokens):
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
                case "list_item_close":
                    self.items.pop()
                    self.bullet = ""
                case "heading_open":
                    yield from self._heading(n, line)
                case "paragraph_open":
                    yield from self._paragraph(self.tokens[n + 1].content, line)
                case "fence" if token.map and token.content.strip():
                    code = unicodedata.normalize("NFC", token.content.strip("\n"))
                    note = Note(code, self.path, line, token.map[1], context=self._context())
                    yield replace(note, form="code", struck=is_marked_replaced(token.info))
                case "tr_open":
                    yield from self._row(n, line)

    def _heading(self, n: int, line: int) -> Iterator[Note]:
        opening, content = self.tokens[n], self.tokens[n + 1].content
        title = unicodedata.normalize("NFC", COMMENT.sub("", content)).strip()
        if not title.strip("# "):
            return
        date = date_in(title)
        is_generic = _is_generic_title(title, self.path)
        is_sentence = not is_generic and len(title.split()) > 2
        if self.items or CHECKBOX.match(title) or (is_sentence and self._is_really_a_note(n)):
            self.is_in_section |= not self.items and opening.markup != "-"
            yield from self._paragraph(content, line)
            return
        level = int(opening.tag[1])
        above = () if title == AGENT_HEADING else self.headings.items()
        self.headings = {higher: each for higher, each in above if higher < level}
        label = "" if is_generic else without_struck(title) or title
        self.headings[level] = _Heading(label[:_LABEL_CHARS], date)
        self.is_in_section = any(map(any, self.headings.values()))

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
                    self.items[-1] = "" if note.struck else note.text[:_LABEL_CHARS]
            if is_child:
                self.items.pop()
            line += part.count("\n") + 1
            self.bullet = ""

    def _row(self, start: int, line: int) -> Iterator[Note]:
        tokens = self.tokens
        end = next(n for n in range(start, len(tokens)) if tokens[n].type == "tr_close")
        cells = [token.content for token in tokens[start:end] if token.type == "inline"]
        if tokens[start - 1].type == "thead_open":
            self.columns = [CHECKBOX.sub("", cell[:_LABEL_CHARS]) for cell in cells]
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
        date, source = read_comments(content)
        dates = [date, *(each.date for each in reversed(self.headings.values()))]
        return Note(
            unicodedata.normalize("NFC", _ESCAPE.sub(lambda match: match[0][:-1], words)),
            self.path,
            line,
            line + content.count("\n"),
            kind="note" if not box else "done" if box[1].strip() else "todo",
            struck=struck,
            context=self._context(),
            date=next(filter(None, dates), None),
            source=source,
            bullet=self.bullet,
            column=column,
        )

    def _context(self) -> tuple[str, ...]:
        parents = self.items[:-1] if self.bullet else self.items
        return tuple(filter(None, (*(each.label for each in self.headings.values()), *parents)))


def without_struck(text: str) -> str:
    """The text without what is `~~struck~~`, and so no longer true."""
    return STRUCK.sub(lambda match: match[1] or "", text).strip() if "~~" in text else text


def _is_generic_title(title: str, path: str) -> bool:
    if title.lower().startswith("session "):
        return bool(session_folder_of(path))
    return bool(title == AGENT_HEADING or _TITLE.fullmatch(title) or _TIME_HEADING.fullmatch(title))
