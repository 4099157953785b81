"""Detecting a follow-up: a text that cannot be understood without what was said before it.

The signs differ in strength, so a caller names those that it trusts. A search loses little by a
false alarm, whereas a skill that stays on takes room in the prompt.
"""

import re
from enum import Enum

from context_agent.text.languages import english, others


def _any_of(*lists: str) -> str:
    return f"(?:{'|'.join(' '.join(lists).split())})"


_ORDINAL = _any_of(english.ORDINALS)


class Sign(Enum):
    """A sign of a follow-up, and the pattern that finds it."""

    PRONOUN = rf"\b{_any_of(english.PRONOUNS)}\b|(?<!is )(?<!are )\bthere\b|[它呢]"
    """As in "Who wrote it?"."""
    FRAGMENT = (
        rf"^\W*(?:{_any_of(english.CONJUNCTIONS, *others.CONJUNCTIONS.values())}"
        r"|(?:what|how) about)\b|^那"
        r"|^\W*(?:wh(?:y|en|ere|o|ich)|how(?: \w+)?)\W*$|\b(?:more|else)\W*$"
    )
    """As in "And in Ghent?" or "How long?"."""
    SELECTION = (
        rf"\b(?:(?:that|this|other|{_ORDINAL}) ones?"
        rf"|the {_ORDINAL}(?= (?:to|for|with|is|and|by)\b|$)|(?:step|option|item|point|number) \d+"
        r"|(?:of|make|do|did|tried) (?:it|that|them|those)|instead)\b"
    )
    """As in "Take the second one"."""
    REPLY = rf"^(?:{_any_of(english.REPLY_OPENERS)}|how so)\b|\bmore\b"
    """As in "Yes, do"."""


def is_follow_up(text: str, *signs: Sign) -> bool:
    """Whether the text shows any of these signs."""
    return any(re.search(sign.value, text, re.IGNORECASE) for sign in signs)
