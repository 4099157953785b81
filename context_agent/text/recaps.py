"""Telling a question that may ask for whole conversations: "Where did we leave off?".

Such a question is searched for as well, so a wrong guess costs only ranks.
"""

import re
from collections.abc import Mapping
from datetime import date

from context_agent.patterns import lazy_pattern
from context_agent.text.dates import Period, read_dates
from context_agent.text.dates.grammar import fold
from context_agent.text.follow_ups import Sign, is_follow_up
from context_agent.text.languages import recaps
from context_agent.text.languages.note_words import any_language
from context_agent.text.terms import is_vague, terms

_LONGEST, _LONGEST_WITH_DAYS = 200, 80
"""A longer message is about something of its own, for which a search needs the room."""


def _pattern(by_language: Mapping[str, str]) -> re.Pattern[str]:
    return lazy_pattern(re.sub(r"\n\s*", "", any_language(by_language)))


_RESUME, _LAST_TIME = _pattern(recaps.RESUME), _pattern(recaps.LAST_TIME)
_TALK, _EVER = _pattern(recaps.TALK), _pattern(recaps.EVER)
_LONG_AGO = date(1971, 1, 1)


def days_to_recap(text: str, today: date) -> list[Period] | None:
    """The days whose conversations are asked for: none for the last one, and None for no recap."""
    if len(text) > _LONGEST:
        return None
    folded = fold(text.strip())
    if not (resumes := _RESUME.search(folded)) and not _TALK.search(folded):
        return None
    if readings := read_dates(text, today):
        periods = [days for each in readings for days in each.periods if days.first <= today]
        return periods if periods and len(text) <= _LONGEST_WITH_DAYS else None
    if resumes or _LAST_TIME.search(folded):
        return []
    is_of_all = _EVER.search(folded) and all(map(is_vague, terms(beyond_the_recap(text))))
    # "Summarise all this" is about what is at hand.
    return (
        [Period(_LONG_AGO, today)] if is_of_all and not is_follow_up(text, Sign.PRONOUN) else None
    )


def beyond_the_recap(text: str) -> str:
    """What is left of a request without the words that ask for a recap."""
    rest = fold(text)
    for pattern in _RESUME, _TALK, _LAST_TIME, _EVER:
        rest = pattern.sub(" ", rest)
    return rest
