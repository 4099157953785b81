"""Terms that are the same for the different ways of writing one number."""

import re
from collections.abc import Iterator

from context_agent.patterns import lazy_pattern

_TAIL_DIGITS = 7
"""The end of a phone number, which is the same with and without a country or an area code."""
_SHORT_HASH = 7

_DOTTED = lazy_pattern(r"(?<![\d.])\d++(?:\.\d++)++")
_THOUSANDS = lazy_pattern(
    r"(?<![\d.,])[1-9]\d{0,2}(?:(?:,\d\d){0,4},\d{3}|[.'’]\d{3})(?:[,.'’]\d{3})*+(?!\d)"
)
_DECIMAL_COMMA = lazy_pattern(r"(?<![\d.,])(\d++),(\d\d?)(?![\d,])")
_BEFORE_UNIT = lazy_pattern(r"(?<![\w.,])\d++(?=[^\W\d_]{1,4}\b)")
_HASH = lazy_pattern(
    rf"\b(?=\d*+[a-f])(?=[a-f]*+\d)[\da-f]{{{_SHORT_HASH + 1},64}}\b|\b[\da-f]{{40}}\b"
)
_DIGIT_GROUPS = lazy_pattern(r"\d++(?:(?:[-./]|\)-?)\d++)*+")
_SPACED_GROUPS = lazy_pattern(r"\d(?:[-./ \u00a0\u202f()]{0,3}+\d){3,}+")
_SPACED_THOUSANDS = lazy_pattern(r"[1-9]\d{0,2}(?:\s\d{3})+")
_YEAR, _MONTH, _DAY = r"(?:1[89]|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = lazy_pattern(
    rf"{_YEAR}[-/]{_MONTH}[-/]{_DAY}\b"
    rf"|(?:{_DAY}[-./]{_MONTH}|{_MONTH}[-./]{_DAY})[-./]{_YEAR}\b"
    rf"|{_YEAR} ?- ?{_YEAR}$"
)
"""A likely date or span of years. Other digits in the same groups may be a phone number."""


def number_forms(word: str) -> Iterator[str]:
    """The plain forms of the numbers in one word: `v14.2.1` has `14.2.1`, and `1,250` `1250`."""
    yield from _DOTTED.findall(word)
    yield from map(_digits, _THOUSANDS.findall(word))
    yield from map(".".join, _DECIMAL_COMMA.findall(word))
    yield from _BEFORE_UNIT.findall(word)
    for commit in _HASH.findall(word.lower()):
        yield commit[:_SHORT_HASH]
    for groups in _DIGIT_GROUPS.findall(word):
        yield from _tail(groups)


def spaced_number_forms(text: str) -> Iterator[str]:
    """The same for numbers with spaces in them, such as `020 7946 0958` or `1 250`."""
    for groups in _SPACED_GROUPS.findall(text):
        if len(groups.split()) > 1:
            yield from _tail(groups)
            if _SPACED_THOUSANDS.fullmatch(groups):
                yield _digits(groups)


def _tail(groups: str) -> Iterator[str]:
    if len(digits := _digits(groups)) >= _TAIL_DIGITS and not _DATE.match(groups):
        yield f"…{digits[-_TAIL_DIGITS:]}"


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)
