"""Reading notes out of Markdown: each list item, paragraph, table row and code block is one."""

import datetime
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

from context_agent import limits
from context_agent.errors import warn
from context_agent.store.document import MERGE_MARKER
from context_agent.store.front_matter import read_front_matter
from context_agent.store.transcript_format import open_fence

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

AGENT_HEADING = "Added by the agent"
CHECKBOX = re.compile(r"\[([ xX✓✔-]?)\](?:\s+|$)")
COMMENT = re.compile(r"[ \t]?<!--((?:(?!<!--|-->).)*)-->", re.DOTALL)

_OWN_LINE_COMMENT = re.compile(r"^[ \t]*<!--(?:(?!<!--|-->).)*-->[ \t]*$", re.DOTALL | re.MULTILINE)
_STRUCK = re.compile(r"(`[^`\n]+`)|(?<![\\~])~~(?![\s~])(?:(?!~~|\n\n).)+~~+ ?", re.DOTALL)
_ESCAPE = re.compile(r"\\(?=~)|(?<=<)\\(?=!--)|(?<=--)\\(?=>)|^\\(?=\W|_)|(?:^\d+)\\(?=[.)])")
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d")
_TIME_HEADING = re.compile(r"\d{4}-\d\d-\d\d[\dTZ:.+ -]*(?:UTC)?")
_SOURCE = re.compile(r"\bsource=(.+/[^\s;]+)")
_TITLE = re.compile(r"notes|to-?do|decisions|context|session .*|checkpoint", re.IGNORECASE)


@dataclass(frozen=True)
class Note:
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

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


def parse_notes(text: str, path: str) -> tuple[Note, ...]:
    """Every note in a file, struck ones too. Raises LimitError for a file past a limit."""
    limits.check(path, len(text), limits.NOTE_FILE_CHARS, "characters")
    notes, problems = _parse(text, path)
    for problem in problems:
        warn(problem)
    return notes


def has_sections(text: str) -> bool:
    """Whether a note added at the end would fall under a heading of the user's."""
    tokens = _markdown().parse(_prepare(text))
    titles = [
        (token.tag, tokens[n + 1].content)
        for n, token in enumerate(tokens)
        if token.type == "heading_open"
    ]
    if not titles or titles[-1][1] == AGENT_HEADING:
        return False
    return len(titles) > 1 or titles[0][0] != "h1"


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Indented code, HTML and link definitions would each hide lines that people mean as notes.
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * limits.LIST_DEPTH + 10})
    return parser.enable("table").disable(["inline", "code", "html_block", "reference"])


@lru_cache(maxsize=16)
def _parse(text: str, path: str) -> tuple[tuple[Note, ...], tuple[str, ...]]:
    problems = []
    if problem := read_front_matter(text).problem:
        problems.append(f"{path}:1: {problem}. The rest is read; mend or delete the header.")
    source = _prepare(text)
    tokens = _markdown().parse(source)
    if (line := _unclosed_fence(tokens, source)) is not None:
        problems.append(f"{path}:{line + 1}: this code fence is never closed. Close or delete it.")
        *before, rest = source.split("\n", line)
        source = "\n".join([*before, re.sub(r"(?m)^ {0,3}(?:```+|~~~+).*", "", rest)])
        tokens = _markdown().parse(source)
    return tuple(_Reader(path).read(tokens)), tuple(problems)


def _prepare(text: str) -> str:
    """Blank what is no note, keeping every line where it is."""
    matter = read_front_matter(text)
    text = "\n" * matter.lines + matter.body
    text = _OWN_LINE_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    if "<<<<<<<" in text:
        text = re.sub(rf"(?m)^(?:{MERGE_MARKER}|={{7}}$)", "", text)
    return re.sub(r"(?m)^([ \t]*)(?:[•◦▪–][ \t\xa0]|[-*+]\xa0|-(?=\[[ xX]\]))", r"\1- ", text)


def _unclosed_fence(tokens: Sequence["Token"], source: str) -> int | None:
    last = tokens[-1] if tokens else None
    if last and last.type == "fence" and last.map:
        return last.map[0] if open_fence(source.split("\n", last.map[0])[-1]) else None
    return None


class _Reader:
    """Walks the block tokens, keeping track of the headings and items that it is under."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.headings: dict[int, str] = {}
        self.items: list[str] = []
        self.bullet = ""
        self.columns: list[str] = []

    def read(self, tokens: Sequence["Token"]) -> Iterator[Note]:
        for n, token in enumerate(tokens):
            line = token.map[0] + 1 if token.map else 0
            depth = token.level // 2
            limits.check(f"{self.path}:{line}", depth, limits.LIST_DEPTH, "levels of nesting")
            match token.type:
                case "list_item_open":
                    self.items.append("")
                    self.bullet = token.info + token.markup
                case "list_item_close":
                    self.items.pop()
                    self.bullet = ""
                case "heading_open":
                    yield from self._heading(tokens[n : n + 4], line)
                case "paragraph_open":
                    yield from self._paragraph(tokens[n + 1].content, line)
                case "fence" if token.map and token.content.strip():
                    code, under = token.content.strip("\n"), self._context()
                    yield Note(code, self.path, line, token.map[1], context=under)
                case "tr_open":
                    yield from self._row(tokens, n, line)

    def _heading(self, tokens: Sequence["Token"], line: int) -> Iterator[Note]:
        opening, title, _, *following = tokens
        level = int(opening.tag[1])
        heads_nothing = not following or (
            following[0].type == "heading_open" and following[0].tag <= opening.tag
        )
        # A sentence over a `---` rule is a heading to the parser, and a fact to its writer.
        is_sentence = len(title.content.split()) > 2 and (heads_nothing or opening.markup == "-")
        if self.items or (is_sentence and not _TITLE.fullmatch(title.content)):
            yield from self._paragraph(title.content, line)
        else:
            self.headings = {n: text for n, text in self.headings.items() if n < level}
            self.headings[level] = unicodedata.normalize("NFC", COMMENT.sub("", title.content))

    def _paragraph(self, content: str, line: int) -> Iterator[Note]:
        # A line typed right under one of the agent's notes is a note of its own.
        for part in re.split(r"(?<=-->)[ \t]*\n", content):
            if note := self._note(part, line):
                yield note
                if self.items and not self.items[-1] and not note.struck:
                    self.items[-1] = note.text
            line += part.count("\n") + 1
            self.bullet = ""

    def _row(self, tokens: Sequence["Token"], start: int, line: int) -> Iterator[Note]:
        end = next(n for n in range(start, len(tokens)) if tokens[n].type == "tr_close")
        cells = [token.content for token in tokens[start:end] if token.type == "inline"]
        if tokens[start - 1].type == "thead_open":
            self.columns = cells
            if tokens[end + 2].type == "tbody_open":
                return
            self.columns = [""] * len(cells)
        struck = all(not without_struck(cell) for cell in cells)
        box = next((cell + " " for cell in cells if CHECKBOX.fullmatch(cell)), "")
        named = [
            f"{name}: {cell}" if name and not struck else cell
            for name, cell in zip(self.columns, cells, strict=True)
            if cell and not CHECKBOX.fullmatch(cell)
        ]
        if note := self._note(box + (" " if struck else "; ").join(named), line):
            yield note

    def _note(self, content: str, line: int) -> Note | None:
        remarks = " ".join(COMMENT.findall(content))
        text = COMMENT.sub("", content).strip()
        true = without_struck(text)
        box = CHECKBOX.match(true)
        struck = not true[box.end() if box else 0 :].strip(" .")
        if struck:
            true = re.sub(r"(?<!\\)~~", "", text).strip()
            box = CHECKBOX.match(true)
        words = re.sub(r"\n[ \t]+", "\n", true[box.end() if box else 0 :])
        if not words:
            return None
        source = _SOURCE.search(remarks)
        return Note(
            unicodedata.normalize("NFC", _ESCAPE.sub(lambda match: match[0][:-1], words)),
            self.path,
            line,
            line + content.count("\n"),
            kind="note" if not box else "done" if box[1].strip() else "todo",
            struck=struck,
            context=self._context(),
            date=_first_date([remarks, *reversed(self.headings.values())]),
            source=source[1] if source else None,
            bullet=self.bullet,
        )

    def _context(self) -> tuple[str, ...]:
        headings = [
            text
            for text in self.headings.values()
            if not (
                text == AGENT_HEADING or _TITLE.fullmatch(text) or _TIME_HEADING.fullmatch(text)
            )
        ]
        parents = self.items[:-1] if self.bullet else self.items
        return tuple(text[:80] for text in (*headings, *parents) if text)


def without_struck(text: str) -> str:
    """The text without what is `~~struck~~`, and so no longer true."""
    return _STRUCK.sub(lambda match: match[1] or "", text).strip() if "~~" in text else text


def _first_date(texts: Sequence[str]) -> datetime.date | None:
    for text in texts:
        if found := _DATE.search(text):
            try:
                return datetime.date.fromisoformat(found[0])
            except ValueError:
                continue  # shaped like a date, such as a part number
    return None
