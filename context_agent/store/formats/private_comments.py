"""Comments, which are for their writer alone and are no part of the memory.

Obsidian's `%% comments %%` and HTML's `<!-- comments -->` count anywhere outside code. One that
starts a line and is never closed runs to the end of the file.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from context_agent.patterns import lazy_pattern
from context_agent.store import layout

MARK = "%%"
MULTI_LINE = "lines"
_DAY = r"\d{4}-\d\d-\d\d"
_PART = (
    rf"(?:(?:{_DAY} )?source=[^;<>\n]{{1,500}}|(?:replaced |removed )?{_DAY}"
    rf"|replaces=[a-z\d,]+|{MULTI_LINE})"
)
AGENT_COMMENT = rf"<!-- {_PART}(?:; {_PART})* -->"
"""The pattern of a comment as the agent writes it, which holds none of the user's words."""

_CODE_OR_MARK = lazy_pattern(
    rf"""^[ \t>]*+(?:[-*+][ ])?(?P<fence>`{{3,}}+(?![^\n]*`)|~{{3,}}+)
         (?s:.*?)\n[ \t>]*+(?P=fence)                             # a code block
      | (?P<ticks>`++)[^`\n]++(?P=ticks)
      | <!--(?:[^<>\n]*;)?[ ]{MULTI_LINE}(?:;[^<>\n]*|[ ])-->[ \t]*+(?:\n++[ \t].*)*  # verbatim
      | (?-x:{AGENT_COMMENT})
      | (?P<margin>^[ \t]*+)?(?P<mark>%%|<!--)
    """,
    re.MULTILINE | re.VERBOSE,
)
_BEYOND_ITS_NOTE = lazy_pattern(r"<!--(?![^\n<>]*+(?<=--)>)")
"""Opens any HTML comment but a plain one within its line, which may hold a note's date."""
_AGENT_COMMENT = lazy_pattern(AGENT_COMMENT)
_BLANK_LINE = lazy_pattern(r"\n[ \t]*\n")


class PrivateComment(NamedTuple):
    """Where a comment lies."""

    start: int
    end: int
    is_closed: bool


def has_private_comments(path: str) -> bool:
    """Whether this file can have any: it is Markdown, and no record of what was said."""
    is_record = layout.kind_of(path) in ("transcript", "checkpoint")
    return not is_record and not path.lower().endswith(".txt")


def private_comments(text: str) -> Iterator[PrivateComment]:
    """The comments but for those that the reader of notes takes out of a note by itself."""
    for each in _all_comments(text) if MARK in text or _BEYOND_ITS_NOTE.search(text) else ():
        if text.startswith(MARK, each.start) or _BEYOND_ITS_NOTE.match(text, each.start):
            yield each


def _all_comments(text: str) -> Iterator[PrivateComment]:
    """All but the agent's own."""
    found = _CODE_OR_MARK.finditer(text) if MARK in text or "<!--" in text else ()
    openers = [each for each in found if each["mark"]]
    marks = [each.start("mark") for each in reversed(openers) if each["mark"] == MARK]
    # The agent's comments close none of the user's, who may have put one round several notes.
    own = _AGENT_COMMENT.sub(lambda each: " " * len(each[0]), text) if openers else ""
    closers = [each.end() for each in re.finditer("-->", own)]
    end, last_arrow = 0, text.rfind("-->")
    for opener in openers:
        start, is_block = opener.start("mark"), opener["margin"] is not None
        if opener["mark"] == MARK:
            marks.pop()
        if start < end:
            continue
        if opener["mark"] == MARK:
            close = marks[-1] + len(MARK) if marks else 0
            is_stray = len(marks) % 2 == 0 and bool(_BLANK_LINE.search(text, start, close))
        else:
            n = bisect_left(closers, start + len("<!-->"))
            close = closers[n] if n < len(closers) else 0
            is_stray = own.find("<!--", start + 1, close) >= 0
        # A stray mark within a line must not pair up with a later comment's.
        if close and (is_block or not (is_stray or _AGENT_COMMENT.search(text, start, close))):
            end = close
            yield PrivateComment(start, end, is_closed=True)
        elif is_block and (opener["mark"] == MARK or last_arrow < start):
            yield PrivateComment(start, len(text), is_closed=False)
            return


def without_private(text: str, path: str | None = None) -> str:
    """The text without its writer's comments, and with every other line where it was."""
    return text if path and not has_private_comments(path) else blanked(text, _all_comments(text))


def blanked(text: str, comments: Iterable[PrivateComment]) -> str:
    kept, place = [], 0
    for start, end, _ in comments:
        kept += [text[place:start], "\n" * text.count("\n", start, end)]
        is_between_spaces = (
            text[start - 1 : start] in ("", " ", "\n") and text[end : end + 1] == " "
        )
        place = end + 1 if is_between_spaces else end
    return "".join(kept) + text[place:]


def split_unclosed(text: str) -> tuple[str, str]:
    """The text before the line of a comment that is never closed, and the rest."""
    starts = (each.start for each in private_comments(text) if not each.is_closed)
    place = next((text.rfind("\n", 0, start) + 1 for start in starts), len(text))
    return text[:place], text[place:]


def with_comments_kept(before: str, after: str, elsewhere: str = "") -> str:
    """A file's new text, ending in each comment that went with its note and is not `elsewhere`."""
    gone = _AGENT_COMMENT.sub("", "\n".join({*before.split("\n")} - {*after.split("\n")}))
    if MARK not in gone and "<!--" not in gone:
        return after
    # A note may have moved to another depth, and the agent adds parts to a note's comment.
    left, lost = " ".join(f"{after} {elsewhere}".split()), []
    for start, end, _ in _all_comments(before):
        comment = before[start:end]
        parts = " ".join(comment.removeprefix("<!--").removesuffix("-->").split()).split("; ")
        if comment.partition("\n")[0] in gone and not all(part in left for part in parts):
            lost.append(comment)
    return "\n\n".join([after.rstrip("\n"), *lost]).lstrip("\n") + "\n" if lost else after


def split_private(text: str) -> tuple[str, str]:
    """A note's own lines without their comments, and those, to go after the agent's comment."""
    comments = "".join(f" {text[start:end]}" for start, end, _ in private_comments(text))
    for start, end, _ in reversed(list(private_comments(text))):
        text = text[:start].removesuffix(" ") + text[end:]
    return text, comments


def comment_lines(text: str, comments: Iterable[PrivateComment]) -> dict[int, int]:
    """For each closed comment of several lines, its last line by its first."""
    lines, line, place = {}, 1, 0
    for start, end, is_closed in comments:
        line, place = line + text.count("\n", place, start), start
        if is_closed and (more := text.count("\n", start, end)):
            lines[line] = line + more
    return lines
