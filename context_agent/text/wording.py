"""Telling whether one statement merely repeats another.

The comparison is strict: the same words in the same order, but for the step from "I live" to
"Lives". So on and off, for and against, and swapped roles all differ.
"""

import re
import unicodedata

from context_agent.patterns import lazy_pattern
from context_agent.text.languages import english, note_words
from context_agent.text.languages.note_words import any_language

_SELF = lazy_pattern(rf"{any_language(note_words.SELF)}|(?:please|always|never)\b", re.I)
_WORD = lazy_pattern(r"\w+(?:['.]\w+)*|\S")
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
_SUBJECT = lazy_pattern(r"^(?:(?:the )?user|my|ich|ik|je|yo|я) ")
_NO_THIRD_PERSON = {
    *note_words.UNINFLECTED.split(),
    *(form for forms in english.IRREGULAR_FORMS.split(",") for form in forms.split()[1:]),
}


def normalize(text: str) -> str:
    """The text without what does not change its meaning: case, spacing and a final stop."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return re.sub(r"\s+", " ", folded).strip().rstrip(".!。")


def bare_words(text: str) -> str:
    """The text's words alone, without case and punctuation."""
    return re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", text).casefold()).strip()


def speaks_of_self(sentence: str) -> bool:
    """Whether it starts with "I" or "my", or as a standing instruction does."""
    return bool(_SELF.match(sentence))


def repeat_key(text: str) -> tuple[str, ...]:
    """A value that is equal for two statements only if one merely repeats the other."""
    if "\n    " in text or ("\n" in text and "```" in text):
        return (text,)  # in code, case and indentation count
    plain = normalize(text)
    for short, full in _CONTRACTIONS:
        plain = short.sub(full, plain)
    words = _WORD.findall(_SUBJECT.sub("", plain))
    if words[:1] == ["i"]:
        words = _in_third_person(words[1:])
    return tuple(words[1:] if words[:1] == ["is"] else words) or (plain,)


def _in_third_person(words: list[str]) -> list[str]:
    adverbs = note_words.ADVERBS.split()
    n = next((n for n, word in enumerate(words) if word not in adverbs), None)
    if n is None or words[n] in _NO_THIRD_PERSON or re.search("[^e]ed$", words[n]):
        return words
    regular = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|sh|ch|x|z|o)$", r"\1e", words[n])) + "s"
    return [*words[:n], {"am": "is", "have": "has"}.get(words[n], regular), *words[n + 1 :]]
