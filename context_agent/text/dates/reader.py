"""The days that a text names: all that its words may mean, and those that have one reading.

No tense is read. So "Monday" is the last one or the next, unless the caller knows which.
"""

import re
from collections.abc import Iterator
from datetime import date
from itertools import groupby, pairwise
from typing import NamedTuple

from context_agent.text.dates.context import Surroundings
from context_agent.text.dates.grammar import Phrase, find_phrases, fold
from context_agent.text.dates.periods import MONTH, WEEK, YEAR, Fields, Period, resolve

_LONGEST_LINK = 10
_ANCHORS = {"year", "offset", "which", "after_next", "ago", "ahead", "span_back", "span_ahead"}


class Reading(NamedTuple):
    """The words `text[start:end]`, which may name a day, with every meaning that they may have."""

    start: int
    end: int
    fields: Fields
    periods: list[Period]
    ahead: list[Period]
    """The meanings that are left if the words are about what is to come."""
    around: Surroundings
    is_blurred: bool

    @property
    def is_explicit(self) -> bool:
        """Whether the words give the year too, and so mean the same whenever they are read."""
        return "year" in self.fields

    @property
    def is_relative(self) -> bool:
        """Whether the words say nothing without the day on which they were said."""
        return not self.fields.keys() & {"year", "month", "season", "either"}

    @property
    def is_open(self) -> bool:
        """Whether the words fit many weeks, months or years."""
        return not self.fields.keys() & _ANCHORS

    @property
    def in_reminder(self) -> Period | None:
        """Their one meaning in a plan, if they have one. A season's depends on the hemisphere."""
        is_plain = len(self.ahead) == 1 and "season" not in self.fields and not self.is_blurred
        return self.ahead[0] if is_plain and not self.around.is_counted_from() else None

    @property
    def certain(self) -> Period | None:
        """Their one meaning in any sentence. "In three days" may say how long something took."""
        is_fixed = len(self.periods) == 1 and not self.is_open and "ahead" not in self.fields
        return self.in_reminder if is_fixed else None


class DateText:
    """A text whose phrases are found once, and can then be read as of any day."""

    def __init__(self, text: str) -> None:
        folded = fold(text)
        found = _joined(text, folded)
        pairs = pairwise(around.phrase for around in found)
        self._blurred = {p.start for pair in pairs if _blur_each_other(folded, *pair) for p in pair}
        self._found = [around for around in found if around.may_name_a_day()]

    def __bool__(self) -> bool:
        return bool(self._found)

    def explicit_periods(self) -> Iterator[Period]:
        """What the phrases with a year may mean, on whatever day they were said."""
        for around in self._found:
            if "year" in around.phrase.fields:
                yield from resolve(around.phrase.fields, date.min, is_past=False)

    def readings(self, today: date) -> Iterator[Reading]:
        for around in self._found:
            start, end, fields, _ = around.phrase
            ahead = resolve(fields, today, is_past=False)
            if periods := list(dict.fromkeys(resolve(fields, today, is_past=True) + ahead)):
                yield Reading(start, end, fields, periods, ahead, around, start in self._blurred)


def read_dates(text: str, today: date) -> list[Reading]:
    """The words that may name days, in order. The text was said on `today`."""
    return list(DateText(text).readings(today))


def _blur_each_other(folded: str, first: Phrase, second: Phrase) -> bool:
    """As in "Monday to Friday", which may be a habit, or "Friday in a week", which is one day."""
    if first.fields.keys() == second.fields.keys() == {"weekday"}:
        list_mark = r" ?(?:[,/&、和と-]|,? ?[^\W\d]{1,3}|through) ?(?:\w{1,3} )?"
        return bool(re.compile(list_mark).fullmatch(folded, first.end, second.start))
    kinds = first.fields.keys() | second.fields.keys()
    is_counted = bool(kinds & {"ahead", "ago"}) and bool(kinds & {"weekday", "offset"})
    return is_counted and _are_linked(folded, first, second)


def _distinct(text: str, folded: str) -> Iterator[Surroundings]:
    """Of phrases that overlap, the first and longest, unless its words mean something else here.

    Languages share words, so the same words may match in several. An idiom in any counts.
    """
    taken_until = idiom_until = 0
    for (start, end), group in groupby(find_phrases(folded), lambda each: (each.start, each.end)):
        if end <= idiom_until or end <= taken_until:
            continue
        same = [Surroundings(text, folded, phrase) for phrase in group]
        if any(around.is_idiom() for around in same):
            idiom_until = end
            continue
        same = [around for around in same if not around.is_in_another_language()]
        if same and start >= taken_until:
            taken_until = end
            # The preposition tells the language: "el sábado", "no sábado".
            yield min(same, key=lambda around: around.lead_start() if same[1:] else 0)


def _joined(text: str, folded: str) -> list[Surroundings]:
    """With the parts of one date as one phrase: "Tuesday next week", "Friday, 8 May"."""
    joined: list[Surroundings] = []
    for around in _distinct(text, folded):
        if joined and _are_linked(folded, joined[-1].phrase, around.phrase):
            one, other = joined[-1].phrase, around.phrase
            if fields := _combine(one.fields, other.fields) or _combine(other.fields, one.fields):
                whole = other._replace(start=one.start, fields=fields)
                joined[-1] = Surroundings(text, folded, whole)
                continue
        joined.append(around)
    return joined


def _are_linked(folded: str, first: Phrase, second: Phrase) -> bool:
    if second.start - first.end > _LONGEST_LINK:
        return False
    between = folded[first.end : second.start].removeprefix(".,").strip(" ,")
    if "part" in first.fields:
        between = between.strip(".")
    return not between or any(
        re.fullmatch(each.links, between) for each in (first.language, second.language)
    )


def _combine(part: dict[str, int], whole: dict[str, int]) -> dict[str, int] | None:
    is_named_unit = "unit" in whole and whole.keys() <= {"unit", "which", "further", "after_next"}
    unit = whole["unit"] if is_named_unit else None
    if "weekday" in part and "unit" not in part and whole.keys() & {"day", "either", "offset"}:
        return {"weekday": part["weekday"], **whole}
    if part.keys() == {"offset"} and whole.keys() >= {"day", "month", "year"}:
        return whole
    fits = (
        (unit == WEEK and part.keys() == {"weekday"})
        or (unit == MONTH and part.keys() == {"day"})
        or (unit == YEAR and "month" in part and "year" not in part)
    )
    return part | whole if fits else None
