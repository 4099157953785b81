"""The days that a text names, for statements and questions alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from context_agent.text.dates.context import Surroundings, compile_words
from context_agent.text.dates.grammar import Phrase, find_phrases, fold
from context_agent.text.dates.periods import MONTH, WEEK, YEAR, Fields, Period, resolve

Preference = Literal["future", "past"] | None

_LONGEST_LINK = 10
_NEAR_DAYS = 31


@dataclass(frozen=True)
class DateMention:
    """Words that name a day or a run of days, and which days those are."""

    start: int
    end: int
    """The words are `text[start:end]`."""
    first: date
    last: date
    """The same as `first`, unless the words name a week, a month or the like."""
    is_explicit: bool
    """Whether the words give the year too, and so mean the same whenever they are read."""


class Reading(NamedTuple):
    """Words that name a day, with every meaning that they may have."""

    start: int
    end: int
    periods: list[Period]
    fields: Fields
    is_certain: bool
    is_past: bool | None
    """The sentence's tense, where that shows and matters."""

    @property
    def is_explicit(self) -> bool:
        return "year" in self.fields

    @property
    def is_relative(self) -> bool:
        """Whether the words say nothing without the day on which they were said."""
        return not self.fields.keys() & {"year", "month", "season", "either"}


def find_dates(text: str, today: date, *, prefer: Preference = None) -> list[DateMention]:
    """The days that the text names beyond doubt, in order. It was said on `today`.

    A bare weekday, or a date without a year, lies on the side that `prefer` gives. Without that it
    is past if the sentence's tense is, and otherwise to come.
    """
    return [
        DateMention(each.start, each.end, *each.periods[0], each.is_explicit)
        for each in read_dates(text, today, prefer=prefer)
        if each.is_certain
    ]


def read_dates(text: str, today: date, *, prefer: Preference = None) -> list[Reading]:
    """As `find_dates`, with the ambiguous ones too: a search can try each meaning."""
    folded = fold(text)
    if not (phrases := find_phrases(folded)):
        return []
    readings: list[Reading] = []
    recurring_end: int | None = None
    for phrase in _joined(folded, _distinct(folded, phrases)):
        fields, around = phrase.fields, Surroundings(folded, phrase)
        if "part" in fields and len(fields) == 2:  # "Sat" names a day only as a part of a date
            continue
        is_open = not fields.keys() & {"year", "offset", "which", "ago"}
        in_list = recurring_end is not None and around.continues_list(recurring_end)
        if is_open and (in_list or around.recurs()):
            recurring_end = phrase.end
            continue
        if fields.keys() & {"year", "offset", "ago"}:
            is_past = None
        else:
            is_past = prefer == "past" if prefer and "ahead" not in fields else around.is_past()
        if prefer == "future":
            is_past = False
        if periods := resolve(fields, today, bool(is_past)):
            if "month" in fields and prefer is None:
                periods += _near_on_the_other_side(fields, today, periods[0], bool(is_past))
            is_yearly = (
                is_open and bool(fields.keys() & {"month", "either"}) and around.is_birthday()
            )
            is_certain = len(periods) == 1 and not is_yearly
            if readings and _lists_weekdays(readings[-1], fields, around):
                readings[-1], is_certain = readings[-1]._replace(is_certain=False), False
            readings.append(Reading(phrase.start, phrase.end, periods, fields, is_certain, is_past))
    return readings


def _near_on_the_other_side(
    fields: Fields, today: date, chosen: Period, is_past: bool
) -> list[Period]:
    """The tense is too weak a sign to put a date a year away when it is also just days away."""
    return [
        period
        for period in resolve(fields, today, not is_past)
        if period != chosen and "day" in fields and abs((period.first - today).days) <= _NEAR_DAYS
    ]


def _lists_weekdays(previous: Reading, fields: Fields, around: Surroundings) -> bool:
    """Whether this is like "Monday to Friday", which is as often a habit as a plan."""
    are_bare = previous.fields.keys() == fields.keys() == {"weekday"}
    return are_bare and around.continues_list(previous.end)


def _distinct(folded: str, phrases: list[Phrase]) -> Iterator[Phrase]:
    """Of phrases that overlap, the first and longest, unless its words mean something else here."""
    end = 0
    for phrase in _best_of_each_span(folded, phrases):
        if phrase.start >= end:
            end = phrase.end
            yield phrase


def _best_of_each_span(folded: str, phrases: list[Phrase]) -> Iterator[Phrase]:
    """Languages share words, so the same words may match in several. An idiom in any counts."""
    by_span: dict[tuple[int, int], list[Phrase]] = {}
    for phrase in phrases:
        by_span.setdefault((phrase.start, phrase.end), []).append(phrase)
    idiom_end = 0
    for (_, end), same in by_span.items():
        around = [Surroundings(folded, phrase) for phrase in same]
        if end <= idiom_end or any(each.is_idiom() for each in around):
            idiom_end = max(idiom_end, end)
            continue
        fitting = [n for n, each in enumerate(around) if not each.is_in_another_language()]
        if len(fitting) > 1:
            fitting.sort(key=lambda n: -around[n].count_common_words())
        yield from (same[n] for n in fitting[:1])


def _joined(folded: str, phrases: Iterator[Phrase]) -> list[Phrase]:
    """With the parts of one date as one phrase: "Tuesday next week", "Friday, 8 May"."""
    joined: list[Phrase] = []
    for phrase in phrases:
        if joined and _are_linked(folded, joined[-1], phrase):
            one, other = joined[-1].fields, phrase.fields
            if fields := _combine(one, other) or _combine(other, one):
                joined[-1] = phrase._replace(start=joined[-1].start, fields=fields)
                continue
        joined.append(phrase)
    return joined


def _are_linked(folded: str, first: Phrase, second: Phrase) -> bool:
    if second.start - first.end > _LONGEST_LINK:
        return False
    between = folded[first.end : second.start].removeprefix(".,").strip(" ,")
    if "part" in first.fields:
        between = between.strip(".")
    return not between or any(
        compile_words(each.links, is_spaced=False).fullmatch(between)
        for each in (first.language, second.language)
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
