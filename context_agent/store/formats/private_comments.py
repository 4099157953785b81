"""Obsidian's `%% comments %%`, which are for their writer alone and are no part of the memory.

`%%` is also a notebook's magic, a batch file's variable and a format string's percent sign. So two
marks make a comment only if they are placed as brackets are.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from context_agent.patterns import lazy_pattern
from context_agent.store import layout
from context_agent.store.formats.note_comment import AGENT_COMMENT, MULTI_LINE

MARK = "%%"

_PLAIN_OR_MARK = lazy_pattern(
    rf"""^[ \t>]*+(?:[-*+][ ])?(?P<fence>`{{3,}}+(?![^\n]*`)|~{{3,}}+)
         (?s:.*?)\n[ \t>]*+(?P=fence)                             # a code block
      | (?P<ticks>`++)[^`\n]++(?P=ticks)
      | ^[ \t>]*+(?:[-*+•◦▪–]|\d+[.)])[ ].*?(?=<!--[ ]\d)(?=(?-x:{AGENT_COMMENT}))  # the agent's
      | [;-][ ]{MULTI_LINE}(?:;[^<>\n]*|[ ])-->[ \t]*+(?:\n++[ \t].*)*  # a note's verbatim lines
      | (?P<margin>^[ \t]*+)?(?P<mark>%%)
    """,
    re.MULTILINE | re.VERBOSE,
)
_STARTS_A_WORD = lazy_pattern(r"""(?<![^\s(\[{"'“‘=/\\])%%~?\w""")
_ENDS_A_WORD = lazy_pattern(r"""(?<=\S)%%(?![^\s.,;:!?)\]}"'”’\\])""")
_ENDS_A_LINE = lazy_pattern(r"(?<!\d)%%[ \t]*$", re.MULTILINE)
_PARAGRAPH_END = lazy_pattern(rf"\n[ \t]*\n|{AGENT_COMMENT}")
_NEXT_BLOCK = lazy_pattern(r"\n(?:[ \t]*\n|[ \t]*(?:[-*+]|#+|\d+[.)]) )")


class PrivateComment(NamedTuple):
    """Where a comment lies. One that is never closed runs to the file's end."""

    start: int
    end: int
    is_closed: bool


def has_private_comments(path: str) -> bool:
    """Whether `%%` can open one in this file: it is Markdown, and no record of what was said."""
    is_record = layout.kind_of(path) in ("transcript", "checkpoint")
    return not is_record and not path.lower().endswith(".txt")


def private_comments(text: str) -> Iterator[PrivateComment]:
    found = _PLAIN_OR_MARK.finditer(text) if MARK in text else ()
    marks = [(each.start("mark"), each["margin"] is not None) for each in found if each["mark"]]
    end = 0
    for n, (start, starts_line) in enumerate(marks, 1):
        if start < end:
            continue
        is_block = starts_line and not text[start + 2 : start + 3].strip("% \t\n")
        if n == len(marks):
            if is_block:
                yield PrivateComment(start, len(text), is_closed=False)
        elif is_block or _are_brackets(text, start, marks[n][0], starts_line=starts_line):
            end = marks[n][0] + len(MARK)
            yield PrivateComment(start, end, is_closed=True)


def _are_brackets(text: str, opener: int, closer: int, *, starts_line: bool) -> bool:
    before, after = text[opener - 1 : opener], text[closer + 2 : closer + 3]
    if _STARTS_A_WORD.match(text, closer):  # %%time and %%capture
        return False
    if _ENDS_A_WORD.match(text, opener) and not text[closer - 1].isspace():  # 5%% or 10%%
        return False
    if before == after and before in ("'", '"'):  # LIKE '%%word%%'
        return False
    if not starts_line and _PARAGRAPH_END.search(text, opener, closer):
        return False
    return not _NEXT_BLOCK.search(text, opener, closer) or bool(_ENDS_A_LINE.match(text, closer))


def without_private(text: str, path: str | None = None) -> str:
    """The text without its comments, and with every other line where it was."""
    if path and not has_private_comments(path):
        return text
    kept, place = [], 0
    for start, end, _ in private_comments(text):
        kept += [text[place:start], "\n" * text.count("\n", start, end)]
        is_between_spaces = (
            text[start - 1 : start] in ("", " ", "\n") and text[end : end + 1] == " "
        )
        place = end + 1 if is_between_spaces else end
    return "".join(kept) + text[place:]


def split_private(text: str) -> tuple[str, str]:
    """A note's own lines without their comments, and those, to go after the agent's comment."""
    comments = "".join(f" {text[start:end]}" for start, end, _ in private_comments(text))
    for start, end, _ in reversed(list(private_comments(text))):
        text = text[:start].removesuffix(" ") + text[end:]
    return text, comments


def unclosed_comment_line(text: str) -> int | None:
    starts = (comment.start for comment in private_comments(text) if not comment.is_closed)
    return next((text.count("\n", 0, start) + 1 for start in starts), None)


def comment_lines(text: str) -> dict[int, int]:
    """For each closed comment of several lines, its last line by its first."""
    lines, line, place = {}, 1, 0
    for start, end, is_closed in private_comments(text):
        line, place = line + text.count("\n", place, start), start
        if is_closed and (more := text.count("\n", start, end)):
            lines[line] = line + more
    return lines
