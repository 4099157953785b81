"""The comment after a note: `<!-- 2026-01-05 source=main/m12; replaced 2026-02-01 -->`.

Each part is optional. People add words of their own, so the parts are found wherever they stand.
"""

import datetime
import re

COMMENT = re.compile(r"[ \t]?(?!(?<=`)<!--[^`\n]*-->`)<!--((?:(?!<!--|-->).)*)-->", re.DOTALL)
"""Any HTML comment that is not a code span. Group 1 is its text."""
AGENT_COMMENT = (
    r"<!-- (?:replaced )?\d{4}-\d\d-\d\d(?: source=[^;<>\n]{1,500})?(?:; replaced [\d-]+)? -->"
)
"""The pattern of a comment as the agent writes it, which holds none of the user's words."""

_DATE = re.compile(r"\b\d{4}-\d\d-\d\d")
_SOURCE = re.compile(r"\bsource=([^/\n]{1,128}/(?:agents/[^/\n]{1,128}/)*+[^\s;]+)")


def added_comment(date: datetime.date, source: str | None) -> str:
    return f"<!-- {date} source={source} -->" if source else f"<!-- {date} -->"


def replaced_comment(date: datetime.date, note: str = "") -> str:
    """The comment for a struck note. It keeps what the comments in `note` said."""
    earlier = [text.strip() for text in COMMENT.findall(note)]
    return f"<!-- {'; '.join([*earlier, f'replaced {date}'])} -->"


def is_marked_replaced(fence: str) -> bool:
    return "<!-- replaced " in fence


def read_comments(note: str) -> tuple[datetime.date | None, str | None]:
    """The date and the source that the comments in a note give."""
    text = "\n".join(COMMENT.findall(note))
    source = _SOURCE.search(text)
    return date_in(text), source[1] if source else None


def date_in(text: str) -> datetime.date | None:
    found = _DATE.search(text)
    try:
        return datetime.date.fromisoformat(found[0]) if found else None
    except ValueError:
        return None  # shaped like a date, such as a part number
