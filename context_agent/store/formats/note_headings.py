"""The headings of a note file, and which of them say nothing about the notes under them."""

import re
from typing import NamedTuple

from context_agent.store.layout import session_folder_of

AGENT_HEADING = "Added by the agent"

_TIME_HEADING = re.compile(r"\d{4}-\d\d-\d\d[\dTZ:.+ -]*(?:UTC)?")
_TITLE = re.compile(
    r"(?:my )?(?:notes|to[- ]?dos?(?: list)?|tasks|decisions|context|memory)|checkpoint",
    re.IGNORECASE,
)


class Section(NamedTuple):
    """A heading, and the lines that it stands on."""

    title: str
    level: int
    line: int
    last_line: int
    is_note: bool
    """Whether it is read as a note, being a sentence that heads nothing."""


def is_generic_title(title: str, path: str) -> bool:
    if title.lower().startswith("session "):
        return bool(session_folder_of(path))
    return bool(title == AGENT_HEADING or _TITLE.fullmatch(title) or _TIME_HEADING.fullmatch(title))
