"""What the words around a phrase say of it. They can rule a day out, but never choose one."""

import re
from functools import cache

from context_agent.text.dates.grammar import Phrase, fold, with_tables
from context_agent.text.languages.dates.words import DateWords

_REACH = 60
"""How much of a sentence is read on each side of a phrase, in characters."""

_SENTENCE_END = r"(?<![0-9])\.\s|[!?;\n。！？]"
_WITH_NUMBER = (
    r"WEEKDAY,? (?:the |den |dia )?\d\d?(?:st|nd|rd|th)?(?![:.]\d| ?(?:[ap]m|h|uhr|uur|o')\b)"
)
""""Friday the 30th" need not be the next Friday."""


class Surroundings:
    """A phrase within its sentence."""

    def __init__(self, text: str, folded: str, phrase: Phrase) -> None:
        self._text, self._folded, self.phrase = text, folded, phrase
        self._language, start, end = phrase.language, phrase.start, phrase.end
        self._before = re.split(_SENTENCE_END, folded[max(0, start - _REACH) : start])[-1]
        self._after = re.split(_SENTENCE_END, folded[end : end + _REACH], maxsplit=1)[0]
        placeholder = "WEEKDAY" if phrase.fields.keys() == {"weekday"} else "DATE"
        self._marked = self._before + placeholder + self._after

    def is_idiom(self) -> bool:
        start, end = self.phrase.start, self.phrase.end
        near = self._folded, max(0, start - _REACH), end + _REACH
        idioms = self._pattern(self._language.idioms).finditer(*near)
        return any(found.start() < end <= found.end() for found in idioms)

    def is_in_another_language(self) -> bool:
        """German "hier" is not French for yesterday."""
        words = self._folded[self.phrase.start : self.phrase.end]
        is_shared = self._pattern(self._language.shared).fullmatch(words)
        return bool(is_shared) and not self._has(self._language.common)

    def may_name_a_day(self) -> bool:
        """Not so a lone "Sat", nor "every Monday"."""
        fields = self.phrase.fields.keys()
        if fields == {"weekday"}:
            return not self.follows(self._language.every)
        return not self._is_title() if fields == {"offset"} else fields != {"part", "weekday"}

    def _is_title(self) -> bool:
        """Whether its capitals make it one: the song Yesterday."""
        words = self._text[self.phrase.start : self.phrase.end].removeprefix("the ")
        if not words.istitle() or self.follows(f"{self._language.lead}|until|till"):
            return False
        return words.count(" ") > 1 or bool(re.search(r"""[^\W\d] ["'“„«*_]{0,2}$""", self._before))

    def is_counted_from(self) -> bool:
        """Whether the day meant is another, as in "the day before 5 November"."""
        return self._has(f"{self._language.counted}|{_WITH_NUMBER}")

    def lead_start(self) -> int:
        """Where the preposition that brings in the phrase starts, or else the phrase."""
        found = self._pattern(self._language.lead, " $").search(self._before)
        return self.phrase.start - (len(found[0]) if found else 0)

    def follows(self, words: str) -> bool:
        return bool(self._pattern(words, " ?$").search(self._before))

    def _has(self, words: str) -> bool:
        return bool(self._pattern(words).search(self._marked))

    def _pattern(self, words: str, then: str = "") -> re.Pattern[str]:
        return _compiled(words, self._language, then)


@cache
def _compiled(words: str, language: DateWords, then: str = "") -> re.Pattern[str]:
    """A language's pattern, as whole words. Line breaks in it are only layout."""
    words = with_tables(re.sub(r"\n\s*", "", words), language)
    words = re.sub(r"[^\x00-\x7f]", lambda letter: fold(letter[0]), words)
    return re.compile(rf"\b(?:{words})\b{then}" if language.is_spaced else f"(?:{words}){then}")
