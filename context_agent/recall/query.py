"""What a question asks for: its terms, the days and people it names, and what it refers back to."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from datetime import date, tzinfo

from context_agent.messages import Message
from context_agent.patterns import lazy_pattern
from context_agent.recall import weights
from context_agent.text.dates import Period
from context_agent.text.dates.questions import find_periods
from context_agent.text.follow_ups import Sign, is_follow_up
from context_agent.text.languages.determiners import DEFINITE
from context_agent.text.sentences import split_sentences
from context_agent.text.terms import is_vague, terms

_END_CHARS = 1_000
"""A long message has its question at one end or the other, and only those are read."""
_FOLLOW_UP_TERMS = 4
"""A question with more terms than this stands by itself, whatever its pronouns."""
_NEW_SUBJECT_WORDS = 2
"""One new word may ask for a detail, as in "And its warranty?". This many are a subject."""

_DEFINITE = "|".join(" ".join(DEFINITE.values()).split())
_KNOWN = lazy_pattern(rf"\b(?:{_DEFINITE}) (?=([\w-]+(?: [\w-]+)?))", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;:] | [-–—] |[，；：،]")
_I = re.compile(r"\b(?:I|my|mine|myself)\b", re.IGNORECASE)
_WE = re.compile(r"\b(?:we|our|you)\b", re.IGNORECASE)
_YOU_SAID = re.compile(
    r"\b(?:(?:did|had|have) you|you(?:'ve| had)? (?:\w+ed|said|told|gave|wrote|made|sent)|your)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Query:
    """A question, parsed for ranking."""

    text: str
    antecedent: str
    """For a follow-up, the request that it follows up."""
    terms: dict[str, float]
    """Each term's weight."""
    content_terms: frozenset[str]
    """The terms that are each enough for a match. Without any, a match must hold all the others."""
    own_terms: frozenset[str]
    """Those of them that are not borrowed."""
    opening_terms: frozenset[str]
    """Those of the first clause, if it opens with a question."""
    known_terms: frozenset[str]
    """Those that follow a word such as "the" or "my"."""
    periods: list[Period]
    """The days that it names."""
    zone: tzinfo | None
    """Where those are days. None: in the system's time zone."""
    date_terms: frozenset[str]
    """The terms that name them and mean something on any day: "Monday", but not "tomorrow"."""
    about_user: bool
    about_the_past: bool
    """Whether it has a word such as "I" or "we", and names a day before today."""


def parse_query(text: str, earlier: Sequence[Message], today: date, zone: tzinfo | None) -> Query:
    text = ends_of(text)
    days, undated, date_words = find_periods(text, today)
    content_terms = content_terms_of(undated)
    weighted = dict.fromkeys(terms(f"{undated} {date_words}"), 1.0)
    own_terms, antecedent = frozenset(content_terms), ""
    if _leans_on_earlier(undated):
        antecedent = _antecedent(earlier)
        borrowed = borrow_terms(earlier)
        content_terms |= borrowed.keys()
        weighted = borrowed | weighted
    return Query(
        text,
        antecedent,
        weighted,
        frozenset(content_terms),
        own_terms,
        own_terms.intersection(terms(_opening_question(text))),
        own_terms.intersection(known_terms_of(undated)),
        days,
        zone,
        frozenset(terms(date_words)),
        about_user=bool(_I.search(text)) and not _YOU_SAID.search(text),
        about_the_past=bool(_I.search(text) or _WE.search(text))
        and any(last < today for _, last in days),
    )


def borrow_terms(earlier: Sequence[Message]) -> dict[str, float]:
    """The terms of the last two exchanges. A reply, an older message or a wordy one counts less."""
    borrowed: dict[str, float] = {}
    spoken = [each for each in earlier if each.role in ("user", "assistant") and each.content]
    for age, message in enumerate(reversed(spoken[-4:])):
        found = dict.fromkeys(
            term for term in terms(ends_of(message.content)) if not is_vague(term)
        )
        halvings = age // 2 + (message.role != "user")
        weight = weights.EARLIER / 2**halvings / max(1, len(found) / (2 * _FOLLOW_UP_TERMS))
        borrowed |= {term: weight for term in found if weight > borrowed.get(term, 0)}
    return borrowed


def has_new_subject(query: Query, unknown_terms: Set[str]) -> bool:
    """Whether a seeming follow-up, such as "Is it safe to freeze rice?", is about something else.

    Words are counted, as one such as `QX-4471` has several terms.
    """
    words = {query.own_terms.intersection(terms(word)) for word in query.text.split()}
    return sum(word <= unknown_terms for word in words if word) >= _NEW_SUBJECT_WORDS


def content_terms_of(text: str) -> set[str]:
    return {term for term in terms(text) if not is_vague(term)}


def known_terms_of(text: str) -> set[str]:
    return content_terms_of(" ".join(_KNOWN.findall(text)))


def _opening_question(text: str) -> str:
    """Not a closing one, which is mostly "Any tips?" or the like, and matches any store."""
    first, *_ = split_sentences(text) or [""]
    clause = _CLAUSE_END.split(first)[0]
    return clause if first.endswith(("?", "？", "؟")) and clause != text.strip() else ""


def _leans_on_earlier(text: str) -> bool:
    is_short = len(content_terms_of(text)) <= _FOLLOW_UP_TERMS
    return is_short and is_follow_up(text, Sign.PRONOUN, Sign.FRAGMENT)


def _antecedent(earlier: Sequence[Message]) -> str:
    """The last request, or the one before if that has nothing but a "why?" or the like."""
    requests = [ends_of(each.content) for each in earlier if each.role == "user"][-2:]
    return next((text for text in reversed(requests) if content_terms_of(text)), "")


def ends_of(text: str) -> str:
    return text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]} {text[-_END_CHARS:]}"
