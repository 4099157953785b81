"""What the words around a phrase say of it. They can rule a day out, but never choose one."""

import re
from functools import cache

from context_agent.text.dates.grammar import Phrase, fold, with_tables
from context_agent.text.languages.dates.words import DateWords

_REACH = 60
"""How much of a sentence is read on each side of a phrase, in characters."""

_SENTENCE_END = r"(?<![0-9])\.\s|[!?;\n。！？]"
_RECURRING = r"""(?:EVERY)(?>,? ?(?:{weekday}|{unit}|[/&、和と]|\b\w\w?\w?\b))*?,? ?(?:WEEKDAY|DATE)
    |(?:WEEKDAY|DATE),? (?:\w+ )?(?:EVERY) {unit}"""
""""Every Monday and Thursday", "every year on 5 March", "the 3rd of every month"."""
_WITH_NUMBER = (
    r"WEEKDAY,? (?:the |den |dia )?\d\d?(?:st|nd|rd|th)?(?![:.]\d| ?(?:[ap]m|h|uhr|uur|o')\b)"
)
""""Friday the 30th" need not be the next Friday."""


class Surroundings:
    """A phrase within its sentence."""

    def __init__(self, text: str, folded: str, phrase: Phrase) -> None:
        self._text, self._folded, self._phrase = text, folded, phrase
        self._language, start, end = phrase.language, phrase.start, phrase.end
        self._before = re.split(_SENTENCE_END, folded[max(0, start - _REACH) : start])[-1]
        self._after = re.split(_SENTENCE_END, folded[end : end + _REACH], maxsplit=1)[0]
        placeholder = "WEEKDAY" if phrase.fields.keys() == {"weekday"} else "DATE"
        self._marked = self._before + placeholder + self._after

    def is_idiom(self) -> bool:
        start, end = self._phrase.start, self._phrase.end
        near = self._folded, max(0, start - _REACH), end + _REACH
        idioms = self._pattern(self._language.idioms).finditer(*near)
        return any(found.start() < end <= found.end() for found in idioms)

    def is_in_another_language(self) -> bool:
        """German "hier" is not French for yesterday."""
        words = self._folded[self._phrase.start : self._phrase.end]
        is_shared = self._pattern(self._language.shared).fullmatch(words)
        return bool(is_shared) and not self._has(self._language.common)

    def is_name(self) -> bool:
        """Whether its capitals make it a name or a title: the song Yesterday, the Sunday Times."""
        phrase, language = self._phrase, self._language
        words = self._text[phrase.start : phrase.end].removeprefix("the ")
        if phrase.fields.keys() not in ({"offset"}, {"weekday"}) or not words.istitle():
            return False
        if self.follows(f"{language.lead}|until|till"):
            return False
        if "weekday" in phrase.fields and language.name_after_weekday:
            return bool(re.compile(language.name_after_weekday).match(self._text, phrase.end))
        return words.count(" ") > 1 or bool(re.search(r"""[^\W\d] ["'“„«*_]{0,2}$""", self._before))

    def recurs(self) -> bool:
        return self._has(_RECURRING.replace("EVERY", self._language.every))

    def is_birthday(self) -> bool:
        return self._has(self._language.birthday)

    def is_counted_from(self) -> bool:
        """Whether the day meant is another, as in "the day before 5 November"."""
        return self._has(f"{self._language.counted}|{_WITH_NUMBER}")

    def is_deadline(self) -> bool:
        """Whether it follows "by" or the like, or is all that a "when" says."""
        return len(self._before.split()) < 2 or self.follows("by|until|due|due on")

    def lead_start(self) -> int:
        """Where the preposition that brings in the phrase starts, or else the phrase."""
        found = self._pattern(self._language.lead, " $").search(self._before)
        return self._phrase.start - (len(found[0]) if found else 0)

    def follows(self, words: str) -> bool:
        return bool(self._pattern(words, " ?$").search(self._before))

    def _has(self, words: str) -> bool:
        return bool(self._pattern(words).search(self._marked))

    def _pattern(self, words: str, then: str = "") -> re.Pattern[str]:
        return compile_words(words, self._language, then)


@cache
def compile_words(words: str, language: DateWords, then: str = "") -> re.Pattern[str]:
    """A language's pattern, as whole words. Line breaks in it are only layout."""
    words = with_tables(re.sub(r"\n\s*", "", words), language)
    words = re.sub(r"[^\x00-\x7f]", lambda letter: fold(letter[0]), words)
    return re.compile(rf"\b(?:{words})\b{then}" if language.is_spaced else f"(?:{words}){then}")
