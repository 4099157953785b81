"""What a question asks for: its terms, the days and people it names, and what it refers back to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from context_agent.messages import Message
from context_agent.recall import weights
from context_agent.text.dates.questions import find_periods
from context_agent.text.follow_ups import Sign, is_follow_up
from context_agent.text.terms import is_vague, terms

_END_CHARS = 1_000
"""A long message has its question at one end or the other, and only those are read."""
_FOLLOW_UP_TERMS = 4
"""A question with more terms than this stands by itself, whatever its pronouns."""

_I = re.compile(r"\b(?:I|my|mine|myself)\b", re.IGNORECASE)
_WE = re.compile(r"\b(?:we|our|you)\b", re.IGNORECASE)
_YOU_SAID = re.compile(
    r"\b(?:(?:did|had|have) you|you(?:'ve| had)? (?:\w+ed|said|told|gave|wrote|made|sent)|your)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Query:
    """A question, parsed for ranking."""

    terms: dict[str, float]
    """Each term's weight."""
    content_terms: frozenset[str]
    """The terms that are each enough for a match. Without any, a match must hold all the others."""
    periods: list[tuple[float, float]]
    """From when until when, in seconds since 1970."""
    utc_offset: int
    """How many seconds the asker's clock is ahead of UTC."""
    about_user: bool
    about_the_past: bool
    """Whether it has a word such as "I" or "we", and names a day before today."""


def parse_query(text: str, earlier: Sequence[Message], now: datetime) -> Query:
    text = _ends(text)
    days, undated = find_periods(text, now.date())
    content_terms = {term for term in terms(undated) if not is_vague(term)}
    weighted = {term: 1.0 if term in content_terms else weights.VAGUE for term in terms(text)}
    is_short = len(content_terms) <= _FOLLOW_UP_TERMS
    if is_short and is_follow_up(undated, Sign.PRONOUN, Sign.FRAGMENT):
        borrowed = borrow_terms(earlier)
        content_terms |= borrowed.keys()
        weighted = borrowed | weighted
    midnights = [
        [datetime.combine(day, time(), now.tzinfo) for day in (first, last + timedelta(1))]
        for first, last in days
    ]
    return Query(
        weighted,
        frozenset(content_terms),
        [(start.timestamp(), end.timestamp()) for start, end in midnights],
        utc_offset=int((now.utcoffset() or timedelta()).total_seconds()),
        about_user=bool(_I.search(text)) and not _YOU_SAID.search(text),
        about_the_past=bool(_I.search(text) or _WE.search(text))
        and any(last < now.date() for _, last in days),
    )


def borrow_terms(earlier: Sequence[Message]) -> dict[str, float]:
    """The terms of the last two exchanges. A reply, an older message or a wordy one counts less."""
    borrowed: dict[str, float] = {}
    spoken = [each for each in earlier if each.role in ("user", "assistant") and each.content]
    for age, message in enumerate(reversed(spoken[-4:])):
        found = dict.fromkeys(term for term in terms(_ends(message.content)) if not is_vague(term))
        halvings = age // 2 + (message.role != "user")
        weight = weights.EARLIER / 2**halvings / max(1, len(found) / (2 * _FOLLOW_UP_TERMS))
        borrowed |= {term: weight for term in found if weight > borrowed.get(term, 0)}
    return borrowed


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]} {text[-_END_CHARS:]}"
