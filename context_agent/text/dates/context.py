"""What the words around a phrase say of it: whether it names a day at all, and in which tense."""

import re
from functools import cache

from context_agent.text.dates.grammar import LANGUAGES, WORD, Phrase, fold
from context_agent.text.languages.dates.words import DateWords

_REACH = 120
"""How much of a sentence is read on each side of a phrase, in characters."""
_NEAR = 30

_SENTENCE_END = re.compile(r"(?<![0-9])\.\s|[!?;\n。！？]")
_WORDS_BETWEEN = r"(?: ?[^\s,.:]+){0,2}?"
_LIST_MARK = re.compile(r" ?(?:[,/&、和と-]|,? ?[^\W\d]{1,3}|through) ?(?:\w{1,3} )?")


class Surroundings:
    """A phrase within its sentence, in the folded text."""

    def __init__(self, folded: str, phrase: Phrase) -> None:
        self._folded, self._phrase, self._language = folded, phrase, phrase.language
        self._before = _SENTENCE_END.split(folded[max(0, phrase.start - _REACH) : phrase.start])[-1]
        self._after = _SENTENCE_END.split(folded[phrase.end : phrase.end + _REACH], maxsplit=1)[0]

    def is_idiom(self) -> bool:
        start, end = self._phrase.start, self._phrase.end
        near = self._folded, max(0, start - _NEAR), end + _NEAR
        return any(
            found.start() < end <= found.end()
            for found in self._pattern(self._language.idioms).finditer(*near)
        )

    def is_in_another_language(self) -> bool:
        """German "hier" is not French for yesterday."""
        words = self._folded[self._phrase.start : self._phrase.end]
        if not self._pattern(self._language.shared).fullmatch(words):
            return False
        own = self.count_common_words()
        return not own or any(self.count_common_words(other) > own for other in LANGUAGES)

    def count_common_words(self, language: DateWords | None = None) -> int:
        """How many of a language's frequent words the sentence has; by default the phrase's."""
        words = set(WORD.findall(f"{self._before} {self._after}"))
        return len(words.intersection((language or self._language).common.split()))

    def recurs(self) -> bool:
        between = _WORDS_BETWEEN if self._language.is_spaced else "[^，、,]{0,2}"
        return bool(
            self._pattern(self._language.every, f"{between} ?$").search(self._before[-_NEAR:])
        )

    def continues_list(self, previous_end: int) -> bool:
        """Whether only "and", a comma or the like stands between an earlier phrase and this."""
        return bool(_LIST_MARK.fullmatch(self._folded, previous_end, self._phrase.start))

    def is_birthday(self) -> bool:
        return bool(self._pattern(self._language.birthday).search(f"{self._before} {self._after}"))

    def is_past(self) -> bool | None:
        """By the word before the phrase, else by the nearest verb before it, else after it.

        None if the sentence shows no tense.
        """
        language = self._language
        if self._pattern(language.until, " ?$").search(self._before[-_NEAR:]):
            return False
        verbs = self._pattern(f"(?P<present>{language.not_past})|{language.past}")
        before = list(verbs.finditer(self._before))
        clause = self._pattern(language.clause_break).split(self._after, maxsplit=1)[0]
        verb = before[-1] if before else verbs.search(clause)
        if self._pattern(language.since, " ?$").search(self._before[-_NEAR:]):
            return True
        return None if verb is None else verb["present"] is None

    def _pattern(self, words: str, then: str = "") -> re.Pattern[str]:
        return compile_words(words, self._language.is_spaced, then)


@cache
def compile_words(words: str, is_spaced: bool, then: str = "") -> re.Pattern[str]:
    """A language's pattern, as whole words. Line breaks in it are only layout."""
    words = re.sub(r"\n\s*", "", words)
    words = re.sub(r"[^\x00-\x7f]", lambda letter: fold(letter[0]), words)
    return re.compile(rf"\b(?:{words})\b{then}" if is_spaced else f"(?:{words}){then}")
