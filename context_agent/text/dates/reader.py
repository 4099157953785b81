"""The days that a text names, for statements and questions alike."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal, NamedTuple

from context_agent.text.dates.context import Surroundings, Tense, compile_words
from context_agent.text.dates.grammar import LANGUAGES, Phrase, find_phrases, fold
from context_agent.text.dates.periods import MONTH, WEEK, YEAR, Fields, Period, resolve

Preference = Literal["future", "past"] | None

_LONGEST_LINK = 10
_NEAR_DAYS = 31
_HALF_YEAR = 183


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
    lead_start: int
    """Where the "on" of "on Friday" or the "na" of "na sexta" starts. Without one, `start`."""


class Reading(NamedTuple):
    """Words that name a day, with every meaning that they may have."""

    phrase: Phrase
    periods: list[Period]
    is_certain: bool
    is_past: bool | None
    """The sentence's tense, where that shows and matters."""

    @property
    def start(self) -> int:
        return self.phrase.start

    @property
    def end(self) -> int:
        return self.phrase.end

    @property
    def fields(self) -> Fields:
        return self.phrase.fields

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
    folded = fold(text)
    mentions: list[DateMention] = []
    previous = None
    for each in read_dates(text, today, prefer=prefer):
        if each.is_certain:
            lead_start = Surroundings(text, folded, each.phrase).lead_start()
            days = each.periods[0]
            mention = DateMention(each.start, each.end, *days, each.is_explicit, lead_start)
            if previous and _is_range(folded, previous, each):
                first = mentions.pop()
                is_explicit = first.is_explicit or each.is_explicit
                mention = replace(first, end=each.end, last=days.last, is_explicit=is_explicit)
            mentions.append(mention)
        previous = each
    return mentions


def read_dates(text: str, today: date, *, prefer: Preference = None) -> list[Reading]:
    """As `find_dates`, with the ambiguous ones too: a search can try each meaning."""
    folded = fold(text)
    if not (phrases := find_phrases(folded)):
        return []
    readings: list[Reading] = []
    recurring_end: int | None = None
    for phrase in _joined(folded, _distinct(text, folded, phrases)):
        fields, around = phrase.fields, Surroundings(text, folded, phrase)
        if "part" in fields and len(fields) == 2:  # "Sat" names a day only as a part of a date
            continue
        if around.is_name():
            continue
        in_list = recurring_end is not None and around.continues_list(recurring_end)
        if _is_open(fields) and (in_list or around.recurs()):
            recurring_end = phrase.end
            continue
        if not (reading := _read(phrase, around, today, prefer)):
            continue
        if recurring_end is not None and around.closely_follows(recurring_end):
            # In "every Monday starting next week", nothing ends with that week.
            reading = reading._replace(is_certain=reading.is_certain and reading.is_explicit)
        if readings and _blur_each_other(folded, readings[-1].phrase, phrase, around):
            readings[-1] = readings[-1]._replace(is_certain=False)
            reading = reading._replace(is_certain=False)
        readings.append(reading)
    return readings


def _is_open(fields: Fields) -> bool:
    """Whether the words fit many weeks or years."""
    return not fields.keys() & {"year", "offset", "which", "ago"}


def _read(phrase: Phrase, around: Surroundings, today: date, prefer: Preference) -> Reading | None:
    fields = phrase.fields
    tense = _tense(fields, around, prefer)
    is_past = tense in (Tense.PAST, Tense.DOUBTFUL)
    if not (periods := resolve(fields, today, is_past)):
        return None
    if tense is Tense.DOUBTFUL or (not is_past and "month" in fields and around.may_date_a_thing()):
        periods += _on_the_other_side(fields, today, periods, is_past, _HALF_YEAR)
    elif fields.keys() >= {"month", "day"} and "year" not in fields and prefer != "past":
        # The tense is too weak a sign to put a date a year away when it is also just days away.
        periods += _on_the_other_side(fields, today, periods, is_past, _NEAR_DAYS)
    is_certain = len(periods) == 1 and not around.is_unsure()
    if is_certain and _is_open(fields) and fields.keys() & {"month", "either"}:
        is_certain = not around.is_birthday()
    return Reading(phrase, periods, is_certain, None if tense is Tense.UNKNOWN else is_past)


def _tense(fields: Fields, around: Surroundings, prefer: Preference) -> Tense:
    if prefer == "future":
        return Tense.PAST if around.is_since() else Tense.NOT_PAST
    if fields.keys() & {"year", "offset", "ago"}:
        return Tense.UNKNOWN
    return Tense.PAST if prefer and "ahead" not in fields else around.tense()


def _on_the_other_side(
    fields: Fields, today: date, chosen: list[Period], is_past: bool, within_days: int
) -> list[Period]:
    return [
        period
        for period in resolve(fields, today, not is_past)
        if period not in chosen and abs((period.first - today).days) <= within_days
    ]


def _blur_each_other(folded: str, first: Phrase, second: Phrase, around: Surroundings) -> bool:
    """As in "Monday to Friday", which may be a habit, or "Friday in a week", which is one day."""
    if first.fields.keys() == second.fields.keys() == {"weekday"}:
        return around.continues_list(first.end)
    kinds = first.fields.keys() | second.fields.keys()
    is_counted = bool(kinds & {"ahead", "ago"}) and bool(kinds & {"weekday", "offset"})
    return is_counted and _are_linked(folded, first, second)


def _is_range(folded: str, first: Reading, second: Reading) -> bool:
    """Whether two dates are the ends of one period: 28 December to 3 January."""
    if not first.is_certain or not all(
        each.fields.keys() >= {"day", "month"} for each in (first, second)
    ):
        return False
    between = folded[first.end : second.start].strip()
    is_linked = between == "-" or any(
        compile_words(each.range_link, each).fullmatch(between) for each in LANGUAGES
    )
    return is_linked and 0 < (second.periods[0].last - first.periods[0].first).days <= _HALF_YEAR


def _distinct(text: str, folded: str, phrases: list[Phrase]) -> Iterator[Phrase]:
    """Of phrases that overlap, the first and longest, unless its words mean something else here."""
    end = 0
    for phrase in _best_of_each_span(text, folded, phrases):
        if phrase.start >= end:
            end = phrase.end
            yield phrase


def _best_of_each_span(text: str, folded: str, phrases: list[Phrase]) -> Iterator[Phrase]:
    """Languages share words, so the same words may match in several. An idiom in any counts."""
    by_span: dict[tuple[int, int], list[Phrase]] = {}
    for phrase in phrases:
        by_span.setdefault((phrase.start, phrase.end), []).append(phrase)
    idiom_end = 0
    for (_, end), same in by_span.items():
        around = [Surroundings(text, folded, phrase) for phrase in same]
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
