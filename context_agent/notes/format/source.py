"""From a note file's text to Markdown's block tokens, with every line staying where it is."""

import datetime
import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from context_agent import limits
from context_agent.errors import Finding
from context_agent.patterns import lazy_pattern
from context_agent.store.formats.document import ANY_MERGE_LINE, conflict_line
from context_agent.store.formats.file_dates import file_date
from context_agent.store.formats.front_matter import read_front_matter
from context_agent.store.formats.merge import split_lines
from context_agent.store.formats.private_comments import (
    blanked,
    comment_lines,
    has_private_comments,
    private_comments,
)
from context_agent.store.layout import is_owners_document, session_folder_of

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

OTHER_BULLET = r"[•◦▪–]"
AGENT_HEADING = "Added by the agent"

_GENERIC_TITLE = lazy_pattern(
    r"(?i:(?:my )?(?:notes|to[- ]?dos?(?: list)?|tasks|decisions|context|memory)|checkpoint)"
    rf"|{AGENT_HEADING}|\d{{4}}-\d\d-\d\d[\dTZ:.+ -]*(?:UTC)?"
)
# It starts with the line end before it, which is far quicker to search for than `^`.
_OWN_LINE_COMMENT = lazy_pattern(r"\n[ \t]*+<!--(?:(?!<!--|-->).)*-->[ \t]*(?![^\n])", re.DOTALL)
_CONFLICT = lazy_pattern(r"^<{7}(?: .*)?$(?s:.*?)(?:^>{7}(?: .*)?$|\Z)", re.MULTILINE)
_COMMON_ANCESTOR = lazy_pattern(r"^\|{7}(?: .*)?\n(?:(?![<=>|]{7}).*\n)*+(?=={7}$)", re.MULTILINE)
"""What git's `diff3` style shows of the text that both sides have changed."""


class NoteSource(NamedTuple):
    """A file without what hides lines from afar: front matter, comments and conflict markers."""

    path: str
    plain: str
    """The text without its front matter and its private comments."""
    markdown: str
    """`plain`, also without the comments on lines of their own and the conflict markers."""
    date: datetime.date | None
    comment_ends: dict[int, int]
    """For each private comment of several lines, its last line by its first."""
    conflicts: list[range]
    problems: tuple[Finding, ...]


class Section(NamedTuple):
    """A heading, and the lines that it stands on."""

    title: str
    level: int
    line: int
    last_line: int
    is_note: bool
    """Whether it is read as a note, being a sentence that heads nothing."""


def is_generic_title(title: str, path: str) -> bool:
    """Whether a heading says nothing about the notes under it."""
    if title.lower().startswith("session "):
        return bool(session_folder_of(path))
    return bool(_GENERIC_TITLE.fullmatch(title))


def read_source(text: str, path: str) -> NoteSource:
    limits.check(path, len(text), limits.NOTE_FILE_CHARS, "characters")
    problems = []
    matter = read_front_matter(text)
    if matter.problem:
        problem = f"{matter.problem}. The rest is read; fix or delete the header."
        problems.append(Finding(path, 1, problem))
    plain = "\n" * matter.lines + matter.body.replace("\xa0", " ")  # as pasted from a web page
    if "\ufeff" in plain:  # files that are joined keep their BOMs
        plain = plain.replace("\n\ufeff", "\n ")
    comments = list(private_comments(plain)) if has_private_comments(path) else []
    if comments and not comments[-1].is_closed:
        problem = "this comment is never closed, so nothing below it is read. Close it."
        problems.append(Finding(path, plain.count("\n", 0, comments[-1].start) + 1, problem))
    comment_ends, plain = comment_lines(plain, comments), blanked(plain, comments)
    markdown = _OWN_LINE_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), f"\n{plain}")[1:]
    if conflicts := _conflicts(markdown):
        markdown = _COMMON_ANCESTOR.sub(lambda found: "\n" * found[0].count("\n"), markdown)
        markdown = re.sub(rf"(?m)^{ANY_MERGE_LINE}", "", markdown)
    if markdown == plain:
        markdown = plain  # one copy is kept in memory
    date = file_date(path, matter.fields) if is_owners_document(path) else None
    return NoteSource(path, plain, markdown, date, comment_ends, conflicts, tuple(problems))


def _conflicts(text: str) -> list[range]:
    """For each merge conflict, its lines from the first marker up to the last."""
    conflicts, line, place = [], 1, 0
    for found in _CONFLICT.finditer(text) if conflict_line(text) else ():
        line, place = line + text.count("\n", place, found.start()), found.start()
        conflicts.append(range(line, line + found[0].count("\n")))
    return conflicts


def tokenize(markdown: str) -> list["Token"]:
    """The block tokens of `NoteSource.markdown`, or of some of its lines."""
    # The parser would take a line of wide spaces for text, and then drop it from its count.
    text = re.sub(r"(?m)(?<![^\S\n])[^\S\n]++$", "", markdown)
    bullet = rf"(?m)^([ \t]*)(?:{OTHER_BULLET}[ \t]|([-*+])(?=\[[ xX]\] ))"
    return _parser().parse(re.sub(bullet, lambda found: f"{found[1]}{found[2] or '-'} ", text))


def unclosed_fence(tokens: Sequence["Token"]) -> int | None:
    """The line of a fence that swallows the rest of the file. One in a list ends with its item."""
    if not tokens or (last := tokens[-1]).type != "fence" or not last.map:
        return None
    is_closed = last.map[1] - last.map[0] - 1 > len(split_lines(last.content))
    return None if is_closed else last.map[0]


def without_fences(markdown: str, start: int) -> str:
    """The text with each fence blanked out, from the line with this index on."""
    *before, rest = markdown.split("\n", start)
    return "\n".join([*before, re.sub(r"(?m)^[ \t]*(?:```|~~~).*", "", rest)])


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Indented code, HTML and link definitions would each hide lines that people mean as notes.
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * limits.LIST_DEPTH + 10})
    return parser.enable("table").disable(["inline", "code", "html_block", "reference"])
