"""Finding the phrases that may name a day, and what each says.

Every phrase holds a key word: a weekday, a month, a unit, a year or the like. A text is first
looked through for those, and a phrase's pattern is compiled and tried only where one stands. So a
text without any costs one pass, and the work is linear in any text.

`dateparser` 1.5 is not used: it missed half of 20 everyday phrases in these languages, among them
"this weekend" and "下周二", and its first call took half a second.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from context_agent.caches import cached_property
from context_agent.patterns import lazy_pattern
from context_agent.text.dates.periods import LAST, NEXT, THIS
from context_agent.text.languages.dates import east_asian, germanic, romance, slavic
from context_agent.text.languages.dates.words import DateWords

LANGUAGES = (
    germanic.ENGLISH,
    germanic.GERMAN,
    germanic.DUTCH,
    romance.SPANISH,
    romance.FRENCH,
    romance.ITALIAN,
    romance.PORTUGUESE,
    slavic.POLISH,
    slavic.RUSSIAN,
    east_asian.CHINESE,
    east_asian.JAPANESE,
)
_WORD = lazy_pattern(r"[a-zа-я]+")

_COMMON_PHRASES = "{offset}", "(?:{which} )?{weekday}", "{month} {year}"
"""Those of every language that has spaces."""
_NUMERIC_PHRASES = (
    r"{year}(?P<mark>[-/.]){month_number}(?P=mark){day}(?:t[0-9:.]{5,15}z?)?",
    r"{year}-(?=\d\d(?!-)){month_number}",
    r"{day}\. ?{month_number}\. ?{year}",
    r"{either}(?P<mark>[-/]){other}(?P=mark){year}",
    r"{either}/{other}/{short_year}",
)
_DAY, _MONTH = "[0-3]?[0-9]", "[01]?[0-9]"
_WHICH_FLAGS = {"previous": LAST, "current": THIS, "following": NEXT}
_KEY_FIELDS = ("offset", "weekday", "month", "season", "unit")
_SLOT = lazy_pattern(r"\{([a-z_]+)\}")
_DIGITS_KEY, _YEAR_KEY = "0/0", "2000"
_NOT_ASCII = lazy_pattern(r"[^\x00-\x7f]+")
_OTHER_KEYS = lazy_pattern(
    r"[0-9\u3041-\u9fff](?:(?<![0-9])|[-./](?=[0-9])|(?<=[12])[09][0-9][0-9])"
)
_REACH = 60
"""No phrase goes further from its key word than so many characters."""

# A date is no part of a longer word, number, path, address or name in code.
_START = r"(?:(?<![\w@#$€£\\/])(?<!\w\.)(?<![0-9][,:](?=[0-9]))|(?= ))"
_END = r"(?![\w%=]|\(\)|[./]\w|(?<=[0-9])[:,-][0-9]{1,3}(?![0-9]))"
_OTHER_SCRIPTS = lazy_pattern(r"[^\W\x00-\u052f]")
"""Letters beyond Latin, Greek and Cyrillic, which may stand right beside a date."""


class Phrase(NamedTuple):
    """Words that may name a day, and what they say."""

    start: int
    end: int
    fields: dict[str, int]
    language: DateWords


def fold(text: str) -> str:
    """The text without case and accents, and with each character in its place."""
    if not text.isascii():  # `translate` is slow, so it gets only the characters that need it
        text = _NOT_ASCII.sub(lambda found: found[0].translate(_plain_characters()), text)
    return text.lower()


def find_phrases(folded: str) -> list[Phrase]:
    """Every match of every phrase, by position and the longest first. They may overlap."""
    rules_by_key, keys = _rules_by_key(), defaultdict(list)
    for found in _OTHER_KEYS.finditer(folded):
        number = _YEAR_KEY if found[0].isdecimal() else _DIGITS_KEY
        keys[number if found[0].isascii() else found[0]].append(found.start())
    for word in rules_by_key.keys() & set(_WORD.findall(folded)):
        keys[word] = [found.start() for found in _key_pattern(word).finditer(folded)]
    places: dict[_Rule, list[int]] = defaultdict(list)
    for key in sorted(keys):
        for rule in rules_by_key.get(key, ()):
            places[rule] += keys[key]
    spaced = _OTHER_SCRIPTS.sub("\0", folded) if places and not folded.isascii() else folded
    phrases: list[Phrase] = []
    for rule, near in places.items():
        phrases += rule.find(spaced if rule.language.is_spaced else folded, sorted(near))
    return sorted(phrases, key=lambda each: (each.start, -each.end, -len(each.fields)))


@cache
def _key_pattern(word: str) -> re.Pattern[str]:
    return re.compile(f"{word}(?<![a-zа-я]{word})(?![a-zа-я])")


class _Slot(NamedTuple):
    field: str
    words: dict[str, int]
    digits: str = ""

    @property
    def pattern(self) -> str:
        words = map(re.escape, sorted(self.words, key=len, reverse=True))
        return "|".join(filter(None, [*words, self.digits])) or "(?!)"


class _Rule:
    """One phrase of one language."""

    def __init__(self, phrase: str, language: DateWords) -> None:
        self._phrase, self.language = phrase, language
        self._slots = [_slots(language)[name] for name in _SLOT.findall(phrase)]

    def key_words(self) -> set[str]:
        """Every match holds one of these."""
        words = [word for slot in self._slots if slot.field in _KEY_FIELDS for word in slot.words]
        if not self.language.is_spaced:
            return {"月"} if "{month_count}" in self._phrase else {word[-1] for word in words}
        if words:
            return {max(_WORD.findall(word), key=len) for word in words}
        if "{year}" in self._phrase:
            return {_YEAR_KEY}
        return {_DIGITS_KEY} if len(self._slots) > 1 else {"st", "nd", "rd", "th"}

    def find(self, text: str, places: list[int]) -> Iterator[Phrase]:
        for start, end in _stretches_around(places):
            for found in self._pattern.finditer(text, start, end):
                if found.end() < end:  # otherwise it may be a word that the stretch has cut short
                    first, last = found.span("words" if "words" in found.re.groupindex else 0)
                    first += text[first] == " "
                    yield Phrase(first, last, self._fields(found), self.language)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        slots = (f"(?P<_{n}>{slot.pattern})" for n, slot in enumerate(self._slots))
        body = _SLOT.sub(lambda _: next(slots), self._phrase)
        start, end = (_START, _END) if self.language.is_spaced else ("(?<![0-9])", "")
        return re.compile(f"{start}(?:{body}){end}")

    def _fields(self, found: re.Match[str]) -> dict[str, int]:
        fields = {}
        for name, words in found.groupdict().items():
            if words is None or name in ("words", "mark"):
                continue
            if name.startswith("_"):
                slot = self._slots[int(name[1:])]
                fields[slot.field] = slot.words[words] if words in slot.words else int(words)
            elif name in _WHICH_FLAGS:
                fields["which"] = _WHICH_FLAGS[name]
            else:
                fields[name] = 0
        if "short_year" in fields:
            fields["year"] = 2000 + fields.pop("short_year")
        return fields


def _stretches_around(places: list[int]) -> Iterator[tuple[int, int]]:
    start = last = places[0]
    for place in places:
        if place - last > 2 * _REACH:
            yield max(0, start - _REACH), last + _REACH
            start = place
        last = place
    yield max(0, start - _REACH), last + _REACH


@cache
def _rules_by_key() -> dict[str, list[_Rule]]:
    rules: dict[str, list[_Rule]] = {}
    for language in LANGUAGES:
        common = _COMMON_PHRASES if language.is_spaced else ()
        numeric = _NUMERIC_PHRASES if language is germanic.ENGLISH else ()
        for phrase in (*common, *language.phrases, *numeric):
            rule = _Rule(phrase, language)
            for key in rule.key_words():
                rules.setdefault(key, []).append(rule)
    return rules


def with_tables(pattern: str, language: DateWords) -> str:
    """The pattern with each `{name}` spelled out."""
    return _SLOT.sub(lambda name: f"(?:{_slots(language)[name[1]].pattern})", pattern)


@cache
def _slots(language: DateWords) -> dict[str, _Slot]:
    """What each `{name}` in the language's phrases stands for."""
    months, units = _table(language.months, 1), _table(language.units)
    numbers = _table(language.numbers, 1)
    return {
        "offset": _Slot("offset", _table(language.offsets, -2)),
        "weekday": _Slot("weekday", _table(language.weekdays)),
        "short_weekday": _Slot("weekday", _table(language.short_weekdays)),
        "month": _Slot("month", months),
        "any_month": _Slot("month", months | _table(language.short_months, 1)),
        "season": _Slot("season", _table(language.seasons)),
        "unit": _Slot("unit", units),
        "units": _Slot("unit", units | _table(language.plural_units)),
        "which": _Slot("which", _table(language.which, LAST)),
        "amount": _Slot("amount", numbers, "[0-9]{1,3}"),
        "month_count": _Slot("month", numbers, _MONTH),
        "day_count": _Slot("day", numbers, _DAY),
        "month_number": _Slot("month", {}, _MONTH),
        "year": _Slot("year", {}, "(?:19|20)[0-9][0-9]"),
        "short_year": _Slot("short_year", {}, "[0-9][0-9]"),
        **{name: _Slot(name, {}, _DAY) for name in ("day", "last_day", "either", "other")},
    }


def _table(table: str, first: int = 0) -> dict[str, int]:
    return {
        word.replace("_", " "): value
        for value, words in enumerate(fold(table).split(","), first)
        for word in words.split()
    }


@cache
def _plain_characters() -> dict[int, str]:
    accented = {code: unicodedata.normalize("NFD", chr(code))[0] for code in range(0xC0, 0x180)}
    full_width = {code: chr(code - 0xFF10 + ord("0")) for code in range(0xFF10, 0xFF1A)}
    others = dict(zip(map(ord, "łŁёЁ’–／\xa0\u202f"), "lLеЕ'-/  ", strict=True))
    return accented | full_width | others
