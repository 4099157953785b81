"""What the words around a phrase say of it: whether it names a day at all, and in which tense."""

import re
from enum import Enum, auto
from functools import cache

from context_agent.text.dates.grammar import LANGUAGES, WORD, Phrase, fold, with_tables
from context_agent.text.languages.dates.germanic import ENGLISH
from context_agent.text.languages.dates.words import DateWords

_REACH = 120
"""How much of a sentence is read on each side of a phrase, in characters."""
_NEAR = 30

_SENTENCE_END = re.compile(r"(?<![0-9])\.\s|[!?;\n。！？]")
_WORDS_BETWEEN = r"(?: ?[^\s,.:]+){0,2}?"
_LIST_MARK = re.compile(r" ?(?:[,/&、和と-]|,? ?[^\W\d]{1,3}|through) ?(?:\w{1,3} )?")
_WORD_BEFORE = re.compile(r"""[^\W\d] ["'“„«*_]{0,2}$""")
_NEW_CLAUSE = re.compile(r", \w+ \w")
_NAME_AFTER = re.compile(r" (?!Morning|Afternoon|Evening|Night(?! [A-Z][a-z]))[A-Z][a-z]")


class Tense(Enum):
    """What a sentence's verbs say of a date in it."""

    UNKNOWN = auto()
    PAST = auto()
    NOT_PAST = auto()
    DOUBTFUL = auto()
    """A past verb that may not be the event's: "I got tickets for the show on Saturday"."""


class Surroundings:
    """A phrase within its sentence."""

    def __init__(self, text: str, folded: str, phrase: Phrase) -> None:
        self._text = text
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

    def closely_follows(self, previous_end: int) -> bool:
        """Whether only a few words of this sentence stand between an earlier phrase and this."""
        between = self._folded[max(previous_end, self._phrase.start - _REACH) : self._phrase.start]
        return len(between) <= min(_NEAR, len(self._before)) and len(between.split()) <= 4

    def is_birthday(self) -> bool:
        return bool(self._pattern(self._language.birthday).search(f"{self._before} {self._after}"))

    def is_name(self) -> bool:
        """Whether its capitals make it a name or a title: the song Yesterday, the Sunday Times."""
        phrase, fields = self._phrase, self._phrase.fields.keys()
        words = self._text[phrase.start : phrase.end].removeprefix("the ")
        if fields not in ({"offset"}, {"weekday"}) or not words.istitle():
            return False
        is_inside = words.count(" ") > 1 or bool(_WORD_BEFORE.search(self._before[-_NEAR:]))
        if "offset" in fields:
            return is_inside and not self._follows(self._language.lead)
        if not self._language.capitalises_weekdays:
            return is_inside and not self._follows(f"{self._language.lead}|{self._language.links}")
        # In "on Friday Anna comes", the next capital starts something else.
        return (
            self._language is ENGLISH
            and bool(_NAME_AFTER.match(self._text, phrase.end))
            and not self._follows(f"{self._language.lead}|until|till")
        )

    def is_unsure(self) -> bool:
        """Whether it is a routine's day, or the day meant is counted from it or from elsewhere."""
        near = self._before[-_NEAR:] + self._placeholder() + self._after[:_NEAR]
        return bool(self._pattern(self._language.unsure).search(near))

    def may_date_a_thing(self) -> bool:
        return self._follows(self._language.dated)

    def is_since(self) -> bool:
        return self._follows(self._language.since)

    def lead_start(self) -> int:
        """Where the preposition that brings in the phrase starts, or else the phrase."""
        found = self._pattern(self._language.lead, " $").search(self._before)
        return self._phrase.start - (len(found[0]) if found else 0)

    def tense(self) -> Tense:
        """By the word before the phrase, else by the nearest verb before it, else after it."""
        language = self._language
        if self._follows(language.until):
            return Tense.NOT_PAST
        if self.is_since():
            return Tense.PAST
        after = self._pattern(language.clause_break).split(self._after, maxsplit=1)[0]
        sentence = self._before + self._folded[self._phrase.start : self._phrase.end] + after
        start, end = len(self._before), len(sentence) - len(after)
        verbs = self._verbs(sentence)
        earlier = [verb for verb in verbs if verb.start() < start]
        later = [verb for verb in verbs if verb.start() >= end]
        if not earlier and not later:
            return Tense.UNKNOWN
        verb = earlier[-1] if earlier else later[0]
        if verb["present"] is not None:
            return Tense.NOT_PAST
        marked = self._before + self._placeholder()
        if not language.is_spaced:
            is_doubtful = self._looks_ahead(marked + after, 0)
        elif earlier:
            is_doubtful = self._is_cut_off(earlier) or self._looks_ahead(marked, verb.start())
        elif len(self._before.split()) < 2 and after[:1] != "'":
            is_doubtful = False  # "On Monday I booked it": a date that opens is the verb's own
        else:
            is_doubtful = self._looks_ahead(marked + after, 0)
        return Tense.DOUBTFUL if is_doubtful or self._lacks_accent(verb) else Tense.PAST

    def _verbs(self, sentence: str) -> list[re.Match[str]]:
        """Without the names and nouns that end as verbs do: Alfred, Gericht."""
        language, offset = self._language, self._phrase.start - len(self._before)
        pattern = self._pattern(f"(?P<present>{language.not_past})|{language.past}")
        return [
            verb
            for verb in pattern.finditer(sentence)
            if not self._text[offset + verb.start() : offset + verb.end()].istitle()
            or not _WORD_BEFORE.search(sentence[: verb.start()])
        ]

    def _is_cut_off(self, verbs: list[re.Match[str]]) -> bool:
        """Whether the last verb is in another clause, or may be a participle: I need it fixed."""
        breaks = self._pattern(self._language.clause_break)
        since = self._before[verbs[-1].end() :]
        if _NEW_CLAUSE.search(since) or breaks.search(since):
            return True
        if len(verbs) < 2 or verbs[-2]["present"] is None:
            return False
        between = self._before[verbs[-2].end() : verbs[-1].start()]
        return "," not in between and not breaks.search(between)

    def _looks_ahead(self, marked: str, start: int) -> bool:
        return bool(self._pattern(self._language.looks_ahead).search(marked, start))

    def _lacks_accent(self, verb: re.Match[str]) -> bool:
        """Folded, "j'ai dansé" and "j'ai danse" are the same."""
        if not verb.groupdict().get("accented"):
            return False
        return self._text[self._phrase.start - len(self._before) + verb.start("accented")].isascii()

    def _placeholder(self) -> str:
        fields = self._phrase.fields.keys()
        if fields == {"weekday"}:
            return "WEEKDAY"
        return "DAY" if fields == {"day"} else "DATE"

    def _follows(self, words: str) -> bool:
        return bool(self._pattern(words, " ?$").search(self._before[-_NEAR:]))

    def _pattern(self, words: str, then: str = "") -> re.Pattern[str]:
        return compile_words(words, self._language, then)


@cache
def compile_words(words: str, language: DateWords, then: str = "") -> re.Pattern[str]:
    """A language's pattern, as whole words. Line breaks in it are only layout."""
    words = with_tables(re.sub(r"\n\s*", "", words), language)
    words = re.sub(r"[^\x00-\x7f]", lambda letter: fold(letter[0]), words)
    return re.compile(rf"\b(?:{words})\b{then}" if language.is_spaced else f"(?:{words}){then}")
