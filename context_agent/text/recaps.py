"""Telling a question that asks for whole conversations: "Where did we leave off?"."""

import re
from datetime import date
from functools import cache
from typing import NamedTuple

from context_agent.patterns import lazy_pattern
from context_agent.text.dates import Period
from context_agent.text.dates.grammar import fold
from context_agent.text.dates.reader import read_dates
from context_agent.text.languages import english, recaps
from context_agent.text.terms import is_vague, terms

_LONGEST = 200
"""A longer message is about something of its own."""
_MOST_TOPIC_WORDS = 4
_UNSPACED = ("chinese", "japanese")
_WORD = lazy_pattern(r"[^\W\u3041-\u9fff]+|[\u30a1-\u9fff]+")
_POINTER = lazy_pattern(r"\b(?:this|that|it|these|above|so far|let'?s|we)\b")
"""With these, a recap is of something in the present conversation."""
_NO_FILLER = dict.fromkeys(map(ord, recaps.FILLER_CHARACTERS), " ")


class RecapRequest(NamedTuple):
    """A request to be told what was talked about."""

    periods: list[Period]
    """On which days. Without any, the last time."""
    topic: str
    """The words of the question that say about what, if it has any."""


def read_recap_request(text: str, today: date) -> RecapRequest | None:
    if len(text) > _LONGEST:
        return None
    folded = fold(text.strip())
    resume, last_time, earlier, talk, recap = patterns = _patterns()
    resumes, talks, is_last = (each.search(folded) for each in (resume, talk, last_time))
    is_bare = recap.search(folded) and not _POINTER.search(folded)
    if not (resumes or talks or is_last or is_bare):
        return None
    readings = read_dates(text.strip(), today, prefer="past")
    if not (resumes or readings or is_last or is_bare or earlier.search(folded)):
        return None
    periods = [period for each in readings for period in each.periods if period.first <= today]
    if readings and not periods:
        return None
    spans = [(each.start, each.end) for each in readings]
    spans += [found.span() for each in patterns for found in each.finditer(folded)]
    topic = _topic(text.strip(), spans)
    # With days and a topic, as in "Summarise Monday's sales report", a search does better.
    asks_of_then = talks and (is_last or earlier.search(folded)) and folded.endswith(("?", "？"))
    may_have_topic = not periods and (resumes or asks_of_then)
    if len(topic) > (_MOST_TOPIC_WORDS if may_have_topic else 0):
        return None
    return RecapRequest(periods, " ".join(topic))


def is_about_nothing(text: str, today: date) -> bool:
    """Whether a message only greets, thanks, or asks what was talked about."""
    if len(text) > _LONGEST:
        return False
    if asked := read_recap_request(text, today):
        return set(terms(asked.topic)) <= _small_talk()
    return set(terms(text)) <= _small_talk()


@cache
def _small_talk() -> frozenset[str]:
    return frozenset(terms(f"{english.SMALL_TALK} {recaps.GREETINGS}"))


def _topic(text: str, cues: list[tuple[int, int]]) -> list[str]:
    for start, end in cues:
        text = text[:start] + " " * (end - start) + text[end:]
    return [
        word
        for word in _WORD.findall(text.translate(_NO_FILLER))
        if len(word) > 1 and fold(word) not in _filler() and not all(map(is_vague, terms(word)))
    ]


@cache
def _filler() -> frozenset[str]:
    return frozenset(" ".join(recaps.FILLER.values()).split())


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    def joined(by_language: dict[str, str]) -> re.Pattern[str]:
        spaced = "|".join(words for name, words in by_language.items() if name not in _UNSPACED)
        unspaced = "|".join(by_language[name] for name in _UNSPACED)
        return re.compile(re.sub(r"\n\s*", "", rf"\b(?:{spaced})\b|{unspaced}"))

    return tuple(
        map(joined, (recaps.RESUME, recaps.LAST_TIME, recaps.EARLIER, recaps.TALK, recaps.RECAP))
    )
