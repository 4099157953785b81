"""Reading a sentence as clauses: the words of substance in each, and how they are meant.

A note and the words that it came from are read the same way, so that "I can't stand dill" and
"User dislikes dill" come out alike. English gets the most help. For other languages the lists hold
little more than denials, the commonest verbs and the word for "user".
"""

import re
from dataclasses import dataclass
from itertools import pairwise

from context_agent.memory.notes import normalize
from context_agent.text.follow_ups import Sign, is_follow_up
from context_agent.text.languages import others
from context_agent.text.languages.english import LIGHT_WORDS, MONTHS, NUMBERS, WEEKDAYS
from context_agent.text.terms import terms

_A_TIME = "|".join([r"\d", "next", "tomorrow", *f"{WEEKDAYS} {MONTHS}".split()])

_SAME = [
    (re.compile(rf"\b(?:{pattern})\b"), plain)
    for pattern, plain in (
        (r"can(?:'|no)t (?:stand|bear)|(?:hate|dislike|detest)s?", "not like"),
        (r"(?:love|enjoy|adore|prefer)s?|preferred|preference|fan of|fond of", "like"),
        (r"(?:would|d) (?:rather|like)|wants?(?! to)", "like"),
        (r"favou?rite", "like best"),
        (r"quit|stopped|g[ai]ven? up|no longer|avoids?", "not"),
        (r"(?:switched|changed|(moved)) from \w+(?: \w+)? to", r"\1 to"),
        (rf"(?:moved|pushed|rescheduled|postponed)(?= to (?:{_A_TIME}))", ""),
        (r"(?:moved|relocated)(?: back| house)? to|based in|resides?|home is", "live"),
        (r"(?:work(?:s|ing)?|job|employed) as", ""),
        (r"job|joined|employer|employed|hired", "work"),
        (r"(?<!just )(?<!i )called|call me|go(?:es)? by|known as|named", "name"),
        (r"(?:go(?:ing)?|went) with|settled on|chose(?:n)?|picked", ""),
        (r"years? old|aged?|by the way|these days|from now on|as well|any ?more", ""),
        (r"last (?:week|month|year|night)|this (?:morning|afternoon|evening|week)", ""),
        (r"you know|i told you|(?:^|(?<=to ))keep(?= (?:your |the )?(?:answers|replies))", ""),
        (r"e-?mail address", "email"),
        (r"allergy", "allergic"),
        (r"mum|mom", "mother"),
        (r"dad", "father"),
        (r"kids?", "children"),
        (r"before", "prior"),  # these three would be lost as stop words
        (r"from", "origin"),
        (r"after", "following"),
        *((word, str(n)) for n, word in enumerate(NUMBERS.split())),
    )
]
_LIGHT = frozenset(terms(" ".join([LIGHT_WORDS, *others.LIGHT_WORDS.values()])))
_LIGHT_UNLESS_ENGLISH = re.compile(r"\b(?:hat|die|soy|ai|eu|io|non|ben)\b(?= )")
_UNSPACED_LIGHT = re.compile("用户|用戶|我|现在|現在|ユーザー[はの]?|私[はの]?")
_BREAK = re.compile(
    r"(?:[,;.!?] |[\n，。；—–]| - |\b(?:and|but|while|whereas|because|since(?= i| we| my)|so"
    r"|although|und|aber|y|pero|et|mais|и|но)\b ?"
    r"|(?=\b(?:without|instead of|rather than|over(?! \d))\b))+"
)
_DENIES = re.compile(
    r"^(?:over|instead of|rather than)\b|n't\b|\bn'|[不没沒]|ない|ません"
    r"|\b(?:not|no|never|neither|nor|without|cannot|(?:do|does|did|is|ca|wo|have|has)nt"
    r"|nicht|kein\w*|nie|nunca|pas|jamais|não|non|niet|geen|не|нет)\b"
)
_MOODS = {
    "doubt": r"\b(?:maybe|perhaps|might|probably|possibly|if|unless|whether|almost|nearly|when"
    r"|rarely|seldom|hardly|sometimes|once(?! a ))\b"
    r"|(?:\b[cw]ould|'d)\b(?! (?:like|rather|prefer|you))",
    "past": r"\b(?:used to|until|former(?:ly)?|previously|died|(?:was|were)(?! \w+(?:ed|[nt])\b)"
    r"|(?<!ve )(?<!has )(?:lived|worked|liked|loved|owned|had(?= an? )))\b",
    "future": r"\b(?:will|going to|moving|should|must|ha(?:ve|s) to|plan(?:s|ning)?|tomorrow"
    r"|next (?:week|month|year))\b|'ll\b",
}
_ENGLISH = re.compile(r"\b(?:i|my|we|our|the|to|is|are|it|user|and|of|for|with|has)\b")
_HAS_SUBJECT = re.compile(r"(?:\w+ )?(?:i|we|my|our|the)\b|\w+ (?:is|are|has|have)\b")
_SOMEONE_ELSE = re.compile(r"(?:my|our|the) |\w+ (?:is|has|\w+s)\b")
_IS_THE_USER = re.compile(r"(?:\w+ )?(?:i|we)\b")


@dataclass(frozen=True)
class Clause:
    text: str
    words: tuple[str, ...]
    """Its terms of substance, in order. The first is what it is about."""
    denies: bool
    moods: frozenset[str]
    points_back: bool
    """Whether it starts with a word such as "she" or "it"."""
    subject: frozenset[str]
    """If an earlier clause says whom it is about, the words that may name them."""
    plain: str
    """The text that its words were taken from."""

    def joins(self, word: str, following: str) -> bool:
        """Whether nothing stands between these two of its words, as in "dog walker"."""
        pairs = pairwise(map(terms, re.split(r"[ -]|\b(?:prior|origin|following)\b", self.plain)))
        return any(word in one and following in other for one, other in pairs)


def clauses(*sentences: str) -> list[Clause]:
    """The clauses that have any substance."""
    found: list[Clause] = []
    for sentence in sentences:
        subject: frozenset[str] = frozenset()
        english = is_english(sentence)
        plain = "\n".join(map(normalize, sentence.split("\n")))
        for text in filter(None, map(str.strip, _BREAK.split(plain))):
            same = _in_plain_words(text)
            denies = bool(_DENIES.search(same))
            same = same if english else _LIGHT_UNLESS_ENGLISH.sub("", same)
            if not (words := tuple(t for t in terms(same) if t not in _LIGHT)):
                continue
            if points_back := is_follow_up(text, Sign.PRONOUN_SUBJECT):
                subject = frozenset(found[-1].subject or found[-1].words if found else ["?"])
            elif re.match(r"your |you(?:'re| are| have)\b", text):
                subject = frozenset(terms("assistant"))
            elif _HAS_SUBJECT.match(text):
                subject = frozenset()
            moods = frozenset(mood for mood, sign in _MOODS.items() if re.search(sign, text))
            found.append(Clause(text, words, denies, moods, points_back, subject, same))
            if not subject and not _IS_THE_USER.match(text) and _SOMEONE_ELSE.match(text):
                subject = frozenset(words[:1])
    return found


def substance(text: str) -> set[str]:
    return {word for clause in clauses(text) for word in clause.words}


def is_english(text: str) -> bool:
    return bool(_ENGLISH.search(text.lower()))


def _in_plain_words(text: str) -> str:
    for pattern, plain in _SAME:
        text = pattern.sub(f" {plain}", text).replace("  ", " ")
    return _UNSPACED_LIGHT.sub(" ", text).strip()
