"""Obsidian's `%% comments %%`, which are for their writer alone and are no part of the memory."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from context_agent.store.formats.note_comment import AGENT_COMMENT, MULTI_LINE

MARK = "%%"

_CODE_OR_COMMENT = re.compile(
    rf"""^[ \t>]*+(?:[-*+][ ])?(?P<fence>`{{3,}}+(?![^\n]*`)|~{{3,}}+)
         (?s:.*?)\n[ \t>]*+(?P=fence)                             # a code block
      | (?P<ticks>`++)[^`\n]++(?P=ticks)
      | [;-][ ]{MULTI_LINE}(?:;[^<>\n]*|[ ])-->(?:\n++[ \t].*)*   # a note's verbatim lines
      | (?P<comment>%%(?:.*?|(?!.*(?-x:{AGENT_COMMENT}))(?s:.*?))%%)
      | ^(?P<unclosed>%%(?s:.*))
    """,
    re.MULTILINE | re.VERBOSE,
)


class PrivateComment(NamedTuple):
    """Where a comment lies. One that starts a line and is never closed runs to the file's end."""

    start: int
    end: int
    is_closed: bool


def private_comments(text: str) -> Iterator[PrivateComment]:
    for found in _CODE_OR_COMMENT.finditer(text) if MARK in text else ():
        if found["comment"] or found["unclosed"]:
            yield PrivateComment(*found.span(), is_closed=bool(found["comment"]))


def without_private(text: str) -> str:
    """The text without its comments, and with every other line where it was."""
    kept, place = [], 0
    for start, end, _ in private_comments(text):
        kept += [text[place:start], "\n" * text.count("\n", start, end)]
        is_between_spaces = (
            text[start - 1 : start] in ("", " ", "\n") and text[end : end + 1] == " "
        )
        place = end + 1 if is_between_spaces else end
    return "".join(kept) + text[place:]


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
