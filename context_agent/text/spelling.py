"""Words that a query may mean besides its own: other forms of them, and corrections of typos.

No dictionary is needed. Every spelling that is near a word is tried against the collection that is
searched, and those that it holds are kept.
"""

import string
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import permutations

from context_agent.caches import text_cache
from context_agent.patterns import lazy_regex
from context_agent.text.languages import english, others
from context_agent.text.terms import fold, is_vague, stems, terms

Examples = Callable[[Sequence[str]], Mapping[str, Iterable[str]]]
"""For each of some terms that a collection holds, a few of the texts that hold it."""

EXAMPLES = 3
"""How many texts of a term are enough to tell its language."""

_MOST_WORDS = 8
_CACHED_WORDS = 64
"""A turn tries the same words against the skills, the notes and the index."""
_WORD = lazy_regex(r"\b[\p{Latin}\p{Cyrillic}\p{Greek}\p{M}]{3,30}\b")
_ANY_WORD = lazy_regex(r"\w+")

# The shorter a word, the likelier that a near spelling is another word.
_LETTERS_FOR_A_SWAP, _LETTERS_FOR_AN_OMISSION, _LETTERS_FOR_ANY_TYPO = 5, 6, 7
_BASE_IF_FOREIGN, _BASE_IF_UNKNOWN, _BASE_IF_ENGLISH = 3, 5, 7
_LONG_STEM = 6

_ALPHABETS = (
    string.ascii_lowercase,
    "абвгдежзийклмнопрстуфхцчшщъыьэюяіїє",
    "αβγδεζηθικλμνξοπρστυφχψω",
)
_ENDINGS = [{"", *endings.split()} for endings in others.ENDINGS.values()]
_OTHER_ENDINGS = {
    ending: set().union(*(language for language in _ENDINGS if ending in language))
    for ending in set().union(*_ENDINGS)
}
"""For each ending, all those of the languages that have it."""
# The shortest, such as "in" and "to", are words of many languages.
_ENGLISH = frozenset(word for word in english.STOP_WORDS.split() if len(word) > 2)
_FOREIGN = frozenset(" ".join(others.STOP_WORDS.values()).split())


class _Language(Enum):
    ENGLISH = auto()
    FOREIGN = auto()
    UNKNOWN = auto()


def near_terms(query: str, examples: Examples) -> dict[str, list[str]]:
    """For each term of the query that has any, the terms of the collection that it may mean."""
    words = {
        found[0]: fold(word)
        for word in _WORD.findall(query)
        if len(found := terms(word)) == 1 and not is_vague(found[0])
    }
    held, language = examples(list(words)), _language(query)
    # The English stemmer has already joined the forms of an English word.
    doubtful = [term for term in words if term not in held or language is not _Language.ENGLISH]
    near = {}
    for term in sorted(doubtful, key=len, reverse=True)[:_MOST_WORDS]:
        found = list(_held_forms(words[term], language, term in held, examples))
        if term not in held and not set(found) - {term}:
            found = list(_held_corrections(words[term], examples))
        if new := sorted(set(found) - words.keys()):
            near[term] = new
    return near


def _held_forms(word: str, asked_in: _Language, is_held: bool, examples: Examples) -> Iterator[str]:
    """In English "plan" and "planet" are two words, so there a form needs a long base."""
    bases = _forms(word)
    for term, texts in examples(list(bases)).items():
        languages = set(map(_language, texts))
        if _Language.FOREIGN in languages or (
            asked_in is _Language.FOREIGN and _Language.UNKNOWN in languages
        ):
            yield term
        elif _Language.UNKNOWN in languages and asked_in is _Language.UNKNOWN:
            if bases[term] >= _BASE_IF_UNKNOWN:
                yield term
        elif bases[term] >= _BASE_IF_ENGLISH and not is_held:
            yield term


@text_cache(maxsize=_CACHED_WORDS)
def _forms(word: str) -> Mapping[str, int]:
    """The terms of the word with other endings, and for each the length of what stays."""
    found: dict[str, int] = {}
    # Once folded, only words of other scripts are not ASCII, and those have their stemmers.
    for length in range(_BASE_IF_FOREIGN, len(word) + 1) if word.isascii() else ():
        base, endings = word[:length], _OTHER_ENDINGS.get(word[length:], ())
        found |= dict.fromkeys(stems([base + ending for ending in endings]), length)
    return found


@text_cache(maxsize=_CACHED_WORDS)
def _corrections(word: str) -> Mapping[str, Sequence[str]]:
    """The terms of what the word may be a typo of, each with its spellings."""
    spellings: dict[str, list[str]] = {}
    near = list(set(_one_slip_away(word)))
    for spelling, term in zip(near, stems(near), strict=True):
        spellings.setdefault(term, []).append(spelling)
    return spellings


def _held_corrections(word: str, examples: Examples) -> Iterator[str]:
    spellings = _corrections(word)
    for term, texts in examples(list(spellings)).items():
        # A short stem is shared by accident: "planet" with a swap is "plante", which gives "plant".
        written = fold(" ".join(texts))
        if len(term) >= _LONG_STEM or any(spelling in written for spelling in spellings[term]):
            yield term


def _one_slip_away(word: str) -> Iterator[str]:
    """The first letter is seldom wrong, and changing it mostly gives another word."""
    letters = next((alphabet for alphabet in _ALPHABETS if word[0] in alphabet), "")
    if len(word) < _LETTERS_FOR_A_SWAP:
        return
    for n in range(1, len(word)):
        before, letter, after = word[:n], word[n], word[n + 1 :]
        yield before[:-1] + letter + before[-1] + after
        yield before + letter + letter + after
        if letter == before[-1] or len(word) >= _LETTERS_FOR_ANY_TYPO:
            yield before + after
        if len(word) >= _LETTERS_FOR_AN_OMISSION:
            yield from (before + missing + letter + after for missing in letters)
        if len(word) >= _LETTERS_FOR_ANY_TYPO:
            yield from (before + meant + after for meant in letters)
            yield from (before + "".join(three) + after[2:] for three in permutations(word[n:][:3]))
    if len(word) >= _LETTERS_FOR_AN_OMISSION:
        yield from (word + missing for missing in letters)


def _language(text: str) -> _Language:
    words = _ANY_WORD.findall(text.lower())
    for_english = sum(word in _ENGLISH for word in words)
    against = sum(word in _FOREIGN or not word.isascii() for word in words)
    if for_english == against:
        return _Language.UNKNOWN
    return _Language.ENGLISH if for_english > against else _Language.FOREIGN
