"""From a note file's text to Markdown's block tokens, with every line staying where it is."""

import datetime
import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from context_agent import limits
from context_agent.errors import Finding
from context_agent.patterns import lazy_pattern
from context_agent.store.formats.document import ANY_MERGE_LINE, conflict_line
from context_agent.store.formats.file_dates import file_date
from context_agent.store.formats.front_matter import read_front_matter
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
BULLET = rf"(?:[-*+]|{OTHER_BULLET}|[0-9]{{1,9}}[.)])"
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
_TRAILING_SPACE = lazy_pattern(r"(?m)(?<![^\S\n])[^\S\n]++$")
_ODD_BULLET = lazy_pattern(rf"(?m)^([ \t]*)(?:{OTHER_BULLET}[ \t]|([-*+])(?=\[[ xX]\] ))")
_LANDMARK = lazy_pattern(
    r"(?m)^(?P<title># |=+$)|^ {0,3}(`{3,}+(?!.*`)|~{3,}+)(?s:.*?)(?:^ {0,3}\2[`~]*[ \t]*$|\Z)"
    rf"|^{BULLET} .+\n(?:[ \t].*\n|\n)*+(?P<cut>(?={BULLET} \S))?"
)
"""A cut lies between two items of an outermost list."""
_PART_ITEMS = 8


class NoteSource(NamedTuple):
    """A file without what hides lines from afar: front matter, comments and conflict markers."""

    plain: str
    """The text without its front matter and its private comments."""
    markdown: str
    """`plain`, also without the comments on lines of their own and the conflict markers."""
    date: datetime.date | None
    comment_ends: dict[int, int]
    """For each private comment of several lines, its last line by its first."""
    conflicts: list[range]
    problems: tuple[Finding, ...]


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
    date = file_date(path, matter.fields) if is_owners_document(path) else None
    return NoteSource(plain, markdown, date, comment_ends, conflicts, tuple(problems))


def _conflicts(text: str) -> list[range]:
    """For each merge conflict, its lines from the first marker up to the last."""
    conflicts, line, place = [], 1, 0
    for found in _CONFLICT.finditer(text) if conflict_line(text) else ():
        line, place = line + text.count("\n", place, found.start()), found.start()
        conflicts.append(range(line, line + found[0].count("\n")))
    return conflicts


def find_parts(markdown: str) -> tuple[list[int], bool]:
    """The lines after which the text can be cut, so that each part reads the same by itself.

    Also whether it has a title, which is a lone heading of the first level.
    """
    cuts, place, titles = [0], 0, 0
    for found in _LANDMARK.finditer(markdown):
        titles += found.lastgroup == "title"
        # Chosen by the item's words, so that an edit elsewhere moves no cut.
        if found.lastgroup == "cut" and not crc32(found[0].encode(errors="replace")) % _PART_ITEMS:
            cuts.append(cuts[-1] + markdown.count("\n", place, found.end()))
            place = found.end()
    return [*cuts, markdown.count("\n") + 1], titles == 1


def tokenize(markdown: str) -> tuple[list["Token"], int | None]:
    """The block tokens, and the index of the line of a fence that would swallow the rest."""
    # The parser would take a line of wide spaces for text, and then drop it from its count.
    text = _TRAILING_SPACE.sub("", markdown.replace("\r", " "))
    text = _ODD_BULLET.sub(lambda found: f"{found[1]}{found[2] or '-'} ", text)
    tokens = _parser().parse(text)
    if not tokens or (last := tokens[-1]).type != "fence" or not last.map:
        return tokens, None
    start, end = last.map
    if end - start - 1 > len(re.findall(r".*\n|.+", last.content)):  # the last line closes it
        return tokens, None
    *before, rest = text.split("\n", start)
    unfenced = re.sub(r"(?m)^[ \t]*(?:```|~~~).*", "", rest)
    return _parser().parse("\n".join([*before, unfenced])), start


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Indented code, HTML and link definitions would each hide lines that people mean as notes.
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * limits.LIST_DEPTH + 10})
    return parser.enable("table").disable(["inline", "code", "html_block", "reference"])
