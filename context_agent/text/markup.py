"""The tags that set stored text apart in a prompt. No stored text can open or close one."""

import re
from typing import Literal, get_args

from context_agent.text.blobs import without_blobs

Tag = Literal[
    "standing_brief",
    "shared_brief",
    "user_profile",
    "prior_summary",
    "work_log",
    "skill",
    "past",
    "saved_notes",
    "shared_notes",
    "conversation_log",
    "project_memory",
]

OWN_WINS = "Where they disagree, the user's own words, notes, profile and standing brief win:"
"""Ends the label of whatever comes from a shared source."""

_NAMES = "|".join(get_args(Tag))
_TAG = re.compile(rf"<(?=\s{{0,8}}(?:/\s{{0,8}}(?:{_NAMES})\b|(?:{_NAMES})\s{{0,8}}>))", re.I)


def defuse(text: str) -> str:
    """The text as a prompt may hold it: with none of our tags, and no base64."""
    return _TAG.sub("&lt;", without_blobs(text))


def block(tag: Tag, text: str, label: str = "") -> str:
    """`text` between tags, after a label that says what it is; nothing for no text."""
    if not text:
        return ""
    return (f"{label}\n" if label else "") + f"<{tag}>\n{defuse(text)}\n</{tag}>"
