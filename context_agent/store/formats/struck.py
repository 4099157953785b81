"""Text that is `~~struck~~`, and so no longer true."""

import re

from context_agent.store.formats.private_comments import without_private

STRUCK = re.compile(r"(`[^`\n]+`)|(?<![\\~])~~(?![\s~])(?:(?!~~|\n\n).)+~~+ ?", re.DOTALL)
"""A struck span, or in group 1 a code span, within which tildes mean nothing."""


def without_struck(text: str) -> str:
    """The text without what is `~~struck~~`, and so no longer true."""
    return STRUCK.sub(lambda match: match[1] or "", text).strip() if "~~" in text else text


def as_memory(text: str) -> str:
    """A text that goes into a prompt whole, without what is struck or in a private comment."""
    return without_struck(without_private(text))
