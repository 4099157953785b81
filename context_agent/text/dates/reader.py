"""The days that a text names: all that its words may mean, and those that have one reading.

No tense is read. So "Monday" is the last one or the next, unless the caller knows which.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from context_agent.text.dates.context import Surroundings, compile_words
from context_agent.text.dates.grammar import LANGUAGES, Phrase, find_phrases, fold
from context_agent.text.dates.periods import FEW, MONTH, WEEK, YEAR, Fields, Period, resolve

Preference = Literal["future", "past"] | None

_LONGEST_LINK = 10
_NEAR_DAYS = 60
"""A date without a year that lies so near is not meant for the year before or after."""
_JUST_GONE_DAYS = 31
"""Even a reminder may speak of a date that is so recent."""
_HALF_YEAR = 183
_ANCHORS = {"year", "offset", "which", "after_next", "ago", "ahead", "span_back", "span_ahead"}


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

    start: int
    end: int
    fields: Fields
    periods: list[Period]
    is_certain: bool

    @property
    def is_explicit(self) -> bool:
        return "year" in self.fields

    @property
    def is_relative(self) -> bool:
        """Whether the words say nothing without the day on which they were said."""
        return not self.fields.keys() & {"year", "month", "season", "either"}


class DateText:
    """A text whose phrases are found once, and can then be read as of any day."""

    def __init__(self, text: str) -> None:
        self._folded = folded = fold(text)
        self._phrases: list[tuple[Phrase, Surroundings]] = []
        for phrase in _joined(folded, _distinct(text, folded)):
            if "part" in phrase.fields and len(phrase.fields) == 2:
                continue  # "Sat" names a day only as a part of a date
            around = Surroundings(text, folded, phrase)
            if not around.is_name() and not (_is_open(phrase.fields) and around.recurs()):
                self._phrases.append((phrase, around))

    def __bool__(self) -> bool:
        return bool(self._phrases)

    def explicit_periods(self) -> Iterator[Period]:
        """What the phrases with a year may mean, on whatever day they were said."""
        for phrase, _ in self._phrases:
            if "year" in phrase.fields:
                yield from resolve(phrase.fields, date.min, is_past=False)

    def readings(self, today: date, prefer: Preference = None) -> list[Reading]:
        read = (self._read(n, today, prefer) for n in range(len(self._phrases)))
        return [each for each in read if each.periods]

    def mentions(self, today: date, prefer: Preference) -> list[DateMention]:
        found: list[DateMention] = []
        follows_date = False
        for n, (phrase, around) in enumerate(self._phrases):
            each, is_date = self._read(n, today, prefer), phrase.fields.keys() >= {"day", "month"}
            if follows_date and is_date and (whole := self._range(found[-1], each)):
                found[-1] = whole
            elif each.is_certain:
                where, days = (each.start, each.end), each.periods[0]
                found.append(DateMention(*where, *days, each.is_explicit, around.lead_start()))
            follows_date = is_date and each.is_certain
        return found

    def _read(self, n: int, today: date, prefer: Preference) -> Reading:
        phrase, around = self._phrases[n]
        fields = phrase.fields
        if _is_open(fields) and around.follows(phrase.language.since):
            prefer = "past"
        elif prefer == "future" and "month" in fields and around.follows(phrase.language.dated):
            prefer = None
        periods = _meanings(fields, today, prefer)
        is_certain = (
            len(periods) == 1
            and _names_one_day(fields, around, prefer)
            and not around.is_counted_from()
            and not self._is_blurred(n)
        )
        return Reading(phrase.start, phrase.end, fields, periods, is_certain)

    def _is_blurred(self, n: int) -> bool:
        near = [phrase for phrase, _ in self._phrases[max(n - 1, 0) : n + 2]]
        return any(_blur_each_other(self._folded, *pair) for pair in pairwise(near))

    def _range(self, start: DateMention, end: Reading) -> DateMention | None:
        """The period of which two dates are the ends, if they are: 28 December to 3 January."""
        between = self._folded[start.end : end.start].strip()
        links = (compile_words(each.range_link, each) for each in LANGUAGES)
        if between == "-" or any(link.fullmatch(between) for link in links):
            for _, last in resolve(end.fields, start.first, is_past=False):
                if 0 < (last - start.first).days <= _HALF_YEAR:
                    is_explicit = start.is_explicit or end.is_explicit
                    return replace(start, end=end.end, last=last, is_explicit=is_explicit)
        return None


def find_dates(text: str, today: date, *, prefer: Preference = None) -> list[DateMention]:
    """The words that have one reading, in order. The text was said on `today`.

    `prefer` says on which side of today a bare weekday or the like lies: in a reminder, ahead.
    """
    return DateText(text).mentions(today, prefer)


def read_dates(text: str, today: date, *, prefer: Preference = None) -> list[Reading]:
    """As `find_dates`, with the ambiguous words too: a search can try each meaning."""
    return DateText(text).readings(today, prefer)


def _is_open(fields: Fields) -> bool:
    """Whether the words fit many weeks, months or years."""
    return not fields.keys() & _ANCHORS


def _is_date(fields: Fields) -> bool:
    return fields.keys() >= {"day", "month"} or "either" in fields


def _meanings(fields: Fields, today: date, prefer: Preference) -> list[Period]:
    past, ahead = resolve(fields, today, is_past=True), resolve(fields, today, is_past=False)
    if past == ahead or prefer == "past":
        return past
    if _is_date(fields) and len(past) == len(ahead) == 1:
        ago, until = (today - past[0].last).days, (ahead[0].first - today).days
        if prefer:
            return past + ahead if ago <= _JUST_GONE_DAYS else ahead
        if min(ago, until) <= _NEAR_DAYS:
            return past if ago < until else ahead
    return ahead if prefer else list(dict.fromkeys(past + ahead))


def _names_one_day(fields: Fields, around: Surroundings, prefer: Preference) -> bool:
    """Whether words that resolve to one period also mean just that one."""
    if fields.get("amount") == FEW or "season" in fields:  # whose months depend on the hemisphere
        return False
    if "ahead" in fields and fields["unit"] in (MONTH, YEAR):  # as often, how long a thing takes
        return bool(prefer)
    if not _is_open(fields):
        return True
    if _is_date(fields):
        return not around.is_birthday()
    # "The 3rd" may as well be a floor.
    return bool(prefer) and (fields.keys() != {"day"} or around.is_deadline())


def _blur_each_other(folded: str, first: Phrase, second: Phrase) -> bool:
    """As in "Monday to Friday", which may be a habit, or "Friday in a week", which is one day."""
    if first.fields.keys() == second.fields.keys() == {"weekday"}:
        list_mark = r" ?(?:[,/&、和と-]|,? ?[^\W\d]{1,3}|through) ?(?:\w{1,3} )?"
        return bool(re.compile(list_mark).fullmatch(folded, first.end, second.start))
    kinds = first.fields.keys() | second.fields.keys()
    is_counted = bool(kinds & {"ahead", "ago"}) and bool(kinds & {"weekday", "offset"})
    return is_counted and _are_linked(folded, first, second)


def _distinct(text: str, folded: str) -> Iterator[Phrase]:
    """Of phrases that overlap, the first and longest, unless its words mean something else here.

    Languages share words, so the same words may match in several. An idiom in any counts.
    """
    taken_until = idiom_until = 0
    for (start, end), group in groupby(find_phrases(folded), lambda each: (each.start, each.end)):
        if end <= idiom_until or end <= taken_until:
            continue
        same = [(phrase, Surroundings(text, folded, phrase)) for phrase in group]
        if any(around.is_idiom() for _, around in same):
            idiom_until = end
            continue
        same = [each for each in same if not each[1].is_in_another_language()]
        if same and start >= taken_until:
            taken_until = end
            # The preposition tells the language: "el sábado", "no sábado".
            yield min(same, key=lambda each: each[1].lead_start() if same[1:] else 0)[0]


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
