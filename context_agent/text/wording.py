"""Telling whether two statements plainly say the same, and whether one stands by itself.

The comparison is strict: the same words in the same order, but for a few that say nothing and for
the step from "I live" to "Lives". So on and off, for and against, and swapped roles all differ.
"""

import re
import unicodedata

from context_agent.text.languages import english, note_words
from context_agent.text.languages.note_words import any_language
from context_agent.text.terms import terms

_OPENERS = re.compile(rf"(?:{any_language(note_words.OPENERS)}(?:[,:!]+ *| +(?:[-–—] +)?))*+", re.I)
_FILLERS = re.compile(rf",? *{any_language(note_words.FILLERS)},?")
_SELF = re.compile(rf"{any_language(note_words.SELF)}|(?:please|always|never)\b", re.I)
_WORD = re.compile(r"\w+(?:['.]\w+)*|\S")
_CONTRACTIONS = [
    (re.compile(short), full)
    for short, full in (
        (r"\bi'?m\b", "i am"),
        (r"\bi've\b", "i have"),
        (r"\bcan't\b", "cannot"),
        (r"\b(do|does|did|is|are|was|have|has)n't\b", r"\1 not"),
        (r"\b(?:the )?user's\b", "my"),
    )
]
_INTENT = re.compile(rf"^(?:{note_words.INTENT}) ")
_SUBJECT = re.compile(r"^(?:(?:the )?user|my|ich|ik|je|yo|я) ")
_NO_THIRD_PERSON = {
    *note_words.UNINFLECTED.split(),
    *(form for forms in english.IRREGULAR_FORMS.split(",") for form in forms.split()[1:]),
}
_PERSONAL = re.compile(any_language(note_words.PERSONAL_PRONOUNS), re.I)
_PRONOUN = re.compile(f"{_PERSONAL.pattern}|{any_language(note_words.OTHER_PRONOUNS)}", re.I)
_FOR_A_WHILE = re.compile(any_language(note_words.FOR_A_WHILE), re.I)
_THIS_PERIOD = re.compile(any_language(note_words.THIS_PERIOD), re.I)
_LASTING_CHANGE = re.compile(any_language(note_words.LASTING_CHANGE), re.I)
_HABIT = re.compile(any_language(note_words.HABIT), re.I)
_CLAUSE_END = re.compile(
    rf"[,;.!?] |[，。、—]| [-–] | (?={any_language(note_words.CLAUSE_JOINS)})", re.I
)
_LOOKED_AT = 2000


def normalize(text: str) -> str:
    """The text without what does not change its meaning: case, spacing and a final stop."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return re.sub(r"\s+", " ", folded).strip().rstrip(".!。")


def bare_words(text: str) -> str:
    """The text's words alone, without case and punctuation."""
    return re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", text).casefold()).strip()


def speaks_of_self(sentence: str) -> bool:
    """Whether it starts with "I" or "my", or as a standing instruction does."""
    return any(map(_SELF.match, (sentence, without_openers(sentence))))


def without_openers(sentence: str) -> str:
    """The sentence without an "Oh, and" or "Update:" at its start, unless that is all of it."""
    rest = _OPENERS.sub("", sentence, count=1)
    return rest if terms(rest[:_LOOKED_AT]) else sentence


def repeat_key(text: str, *, todo: bool = False) -> tuple[str, ...]:
    """A value that is equal for two statements only if one merely repeats the other."""
    if "\n    " in text or ("\n" in text and "```" in text):
        return (text,)  # in code, case and indentation count
    plain = _FILLERS.sub(" ", normalize(without_openers(text))).strip()
    for short, full in _CONTRACTIONS:
        plain = short.sub(full, plain)
    words = _WORD.findall(_SUBJECT.sub("", _INTENT.sub("", plain) if todo else plain))
    if words[:1] == ["i"]:
        words = _in_third_person(words[1:])
    return tuple(words[1:] if words[:1] == ["is"] else words) or (normalize(text),)


def says_the_same(note: str, sentence: str, *, todo: bool = False) -> bool:
    """Whether a note plainly says no more and no less than the user's sentence."""
    versions = [note] if "their" in sentence.lower() else [note, re.sub(r"\btheir\b", "my", note)]
    return repeat_key(sentence, todo=todo) in {repeat_key(each, todo=todo) for each in versions}


def leans_on_previous(sentence: str) -> bool:
    """Whether it has a pronoun so early that its noun must lie in an earlier sentence."""
    pronoun = _PRONOUN.search(sentence[:_LOOKED_AT])
    return bool(pronoun) and len(terms(sentence[: pronoun.start() if pronoun else 0])) <= 2


def needs_antecedent(sentence: str) -> bool:
    """Whether it cannot be understood at all without what its pronoun stands for."""
    is_short = len(terms(sentence[:_LOOKED_AT])) <= 1
    return leans_on_previous(sentence) and (is_short or bool(_PERSONAL.search(sentence)))


def clauses(text: str) -> list[str]:
    """The text in parts that can each be about a time of their own. A mere phrase is no part."""
    found = [""]
    for part in _CLAUSE_END.split(text[:_LOOKED_AT]):
        if len(found[-1].split()) > 3 and len(part.split()) > 3:
            found.append("")
        found[-1] = f"{found[-1]}, {part}" if found[-1] else part
    return found


def outlasts_its_day(sentence: str) -> bool:
    """Whether it outlasts the day that it names, as "I moved today" and a habit do."""
    start = sentence[:_LOOKED_AT]
    return bool(_LASTING_CHANGE.search(start) or _HABIT.search(start))


def is_temporary(sentence: str) -> bool:
    """Whether it says that it holds only for a time, as in "No coffee for me today"."""
    start = sentence[:_LOOKED_AT]
    limited = _FOR_A_WHILE.search(start)
    return bool(limited or (_THIS_PERIOD.search(start) and not outlasts_its_day(start)))


def _in_third_person(words: list[str]) -> list[str]:
    adverbs = note_words.ADVERBS.split()
    n = next((n for n, word in enumerate(words) if word not in adverbs), None)
    if n is None or words[n] in _NO_THIRD_PERSON or re.search("[^e]ed$", words[n]):
        return words
    regular = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|sh|ch|x|z|o)$", r"\1e", words[n])) + "s"
    return [*words[:n], {"am": "is", "have": "has"}.get(words[n], regular), *words[n + 1 :]]
