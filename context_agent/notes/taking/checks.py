"""The three checks on a note that a model has worded. Each is exact, and none judges meaning.

1. Its quote is in the user's message, outside code blocks and block quotes.
2. Each number in it, a full date aside, is in the evidence.
3. A third of its terms are in the evidence.
"""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from context_agent.caches import text_cache
from context_agent.patterns import lazy_pattern, lazy_regex
from context_agent.text.dates import read_dates
from context_agent.text.sentences import Span
from context_agent.text.terms import fold, terms
from context_agent.text.wrappers import TAGGED_BLOCK

QUOTE_FAULT = "its quote is not in your own words"
_TERM_START = 5

BULLET = r"[ \t]{0,8}(?:[-*+•]|\d{1,3}[.)])[ \t]+"
_CODE_OR_QUOTE = lazy_pattern(
    r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1[`~]*|\Z)"
    rf"|^(?: {{0,3}}>|(?!\A|{BULLET})(?: {{4}}|\t))[^\n]*"
    rf"|{TAGGED_BLOCK}",
    re.MULTILINE | re.DOTALL,
)
_ALONE = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Line_Break=SA}\p{Extended_Pictographic}]"
_WORD = lazy_regex(rf"(?V1){_ALONE}\p{{M}}*|[\w--_--{_ALONE}]+")
"""Where no space shows the words, each character counts as one."""
_ELLIPSIS = lazy_pattern(r"\.\.\.+|…")
_NUMBER = lazy_pattern(r"\d+(?:\.\d+)*")
_ORDINAL = lazy_pattern(r"\b\d+(?:st|nd|rd|th)\b")
_THOUSANDS_COMMA = lazy_pattern(r"(?<=\d),(?=\d{3}(?!\d))")
_DECIMAL_COMMA = lazy_pattern(r"(?<![\d,])(\d+),(?=\d\d?(?![\d,]))")
_SPACED_NUMBER = lazy_pattern(r"\d+(?:[- ]\d+)+")
_HOURS_ZERO = lazy_pattern(r"\b0(?=\d:\d\d)")


class Evidence:
    """What the model was shown of the conversation and of the notes. `day` is the message's."""

    def __init__(self, texts: Iterable[str], day: datetime.date) -> None:
        text, self._day = _plain("\n".join(texts)), day
        self._terms = _starts(text)
        self._numbers = set(_NUMBER.findall(text))
        self._numbers |= {re.sub(r"\D", "", each) for each in _SPACED_NUMBER.findall(text)}

    def fault(self, note: str) -> str | None:
        """Which of the checks on numbers and terms a note's text fails, if it fails one."""
        note = _plain(_without_full_dates(note, self._day))
        for number in _NUMBER.findall(note):
            if number not in self._numbers:
                return f"the number {number} is not in the conversation or the notes"
        own = _starts(note)
        if 3 * len(own & self._terms) < len(own):
            return "less than a third of its terms are in the conversation or the notes"
        return None


def numbers_in(text: str) -> set[str]:
    """The numbers that a rewording must keep. "The 2nd one" may well become a name."""
    return set(_NUMBER.findall(_ORDINAL.sub("", _plain(text))))


def find_quote(quote: str, message: str) -> Span | None:
    """Where the user last wrote these words, whatever their case, accents and punctuation."""
    words, found = _words_of(message), list[Span]()
    # A model may leave out the middle, so the pieces are looked for from the last one back.
    for piece in reversed(_ELLIPSIS.split(quote)):
        if letters := "".join(map(_folded, _WORD.findall(piece))):
            if not (span := words.find(letters, found[-1][0] if found else len(words.letters))):
                return None
            found.append(span)
    return (words.starts[found[-1][0]], words.ends[found[0][1]]) if found else None


def own_words(message: str) -> str:
    """The message with a NUL for each character of its code, quoted and tagged blocks."""
    return _CODE_OR_QUOTE.sub(lambda found: "\0" * len(found[0]), message)


class _Words(NamedTuple):
    """A message's words run together, and where each starts and ends: there, and in the message."""

    letters: str
    starts: dict[int, int]
    ends: dict[int, int]

    def find(self, wanted: str, before: int) -> Span | None:
        while (start := self.letters.rfind(wanted, 0, before)) >= 0:
            end = start + len(wanted)
            if start in self.starts and end in self.ends:
                return start, end
            before = end - 1
        return None


@text_cache(maxsize=4)  # all the quotes of an answer are looked for in the same few messages
def _words_of(message: str) -> _Words:
    words, starts, ends, length = [], {}, {}, 0
    for found in _WORD.finditer(own_words(message)):
        words.append(_folded(found[0]))
        starts[length] = found.start()
        length += len(words[-1])
        ends[length] = found.end()
    return _Words("".join(words), starts, ends)


def _folded(word: str) -> str:
    return fold(unicodedata.normalize("NFKC", word))


def _plain(text: str) -> str:
    """With the digits of any script as ASCII ones, 09:15 as 9:15, 1,250 as 1250, 2,5 as 2.5."""
    text = unicodedata.normalize("NFKC", text)
    text = _HOURS_ZERO.sub("", re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text))
    return _DECIMAL_COMMA.sub(r"\1.", _THOUSANDS_COMMA.sub("", text))


def _starts(text: str) -> set[str]:
    """Terms count by their first letters, as a note mends typos and may inflect a word anew."""
    return {term[:_TERM_START] for term in terms(text)}


def _without_full_dates(text: str, day: datetime.date) -> str:
    """The model works these out from "tomorrow" and the like."""
    text = re.sub(r"\b\d{4}-\d\d-\d\d\b", " ", text)
    for mention in reversed(read_dates(text, day)):
        if mention.is_explicit and (days := mention.certain) and days.first == days.last:
            text = f"{text[: mention.start]} {text[mention.end :]}"
    return text
