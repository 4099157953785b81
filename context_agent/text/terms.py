"""From text to the terms by which it is found.

Text and queries go the same way. Apart from numbers with spaces in them, no term depends on what
lies beyond the nearest white space. That makes the work linear in the input, and lets each distinct
word be analysed just once.
"""

import threading
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

import Stemmer

from context_agent.caches import text_cache
from context_agent.patterns import lazy_regex
from context_agent.text.languages import english, others
from context_agent.text.numbers import number_forms, spaced_number_forms

LONGEST_TERM = 64

_STOP_WORDS = frozenset(" ".join([english.STOP_WORDS, *others.STOP_WORDS.values()]).split())
_STOP_CHARACTERS = frozenset("".join(others.STOP_CHARACTERS.values()))
_NAMES = frozenset(english.NAMES.split())
_BASE_FORMS = {
    form: base
    for base, *forms in map(str.split, english.IRREGULAR_FORMS.split(","))
    for form in forms
}

# Korean has spaces, but glues its particles to the words, so it is cut like the others.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_TOKEN = lazy_regex(
    rf"(?V1)(?P<run>[[{_UNSPACED}]&&[\p{{L}}\p{{N}}\p{{M}}]]++)"
    rf"|(?=[\p{{L}}\p{{N}}]){_LETTER}++(?:(?:[-.'’]|_++){_LETTER}++)*+(?:(?:\+\+|\#)(?!\w))?"
    r"|(?P<emoji>\p{Emoji_Presentation})",
)
_UNICODE_ESCAPES = lazy_regex(r"(?:\\{1,4}u[\da-fA-F]{4})+")
_ESCAPED_SPACE = lazy_regex(r"\\[nrt]")
_CLITIC = lazy_regex(r"(?i)^\w+n't$|'(?:s|d|m|ll|re|ve)$|^(?:[cdjlmnst]|qu)'")
_SEPARATOR = lazy_regex(r"[-._]+")
_SEPARATOR_OF_WORDS = lazy_regex(r"(?<!\d)[-._]+|[-._]+(?!\d)")
_EXCESS_MARKS = lazy_regex(r"(?<=\p{M}{8})\p{M}+")
_CAMEL_CASE = lazy_regex(r"(?<=\p{Ll}{2})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_DIGIT = lazy_regex(r"\d")
_CHARACTER = lazy_regex(r"\P{M}\p{M}*")
_STANDS_ALONE = lazy_regex(r"\p{Han}")
_INVISIBLE = lazy_regex(r"[\p{Cf}\p{Variation_Selector}\u0640]")
# In these scripts a writer may leave marks out. In others, such as Devanagari, they are the vowels.
_OPTIONAL_MARKS = lazy_regex(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}е])\p{M}+")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_LANGUAGES = {
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "CYRILLIC": "russian",
    "DEVANAGARI": "hindi",
    "GREEK": "greek",
    "LATIN": "english",
    "TAMIL": "tamil",
}


class _Stemmers(threading.local):
    """Each thread has its own, as a stemmer keeps state while it works."""

    def __init__(self) -> None:
        self.by_script = {script: Stemmer.Stemmer(name, 0) for script, name in _LANGUAGES.items()}


_stemmers = _Stemmers()


def terms(text: str) -> list[str]:
    """The text's terms in order: folded, stemmed, and without stop words."""
    found: list[str] = []
    for word in text.split():
        found += _analyse_cached(word) if len(word) <= LONGEST_TERM else _analyse(word)
    found += (form[:LONGEST_TERM] for form in spaced_number_forms(text))
    return found


def is_vague(term: str) -> bool:
    """Whether a text that shares only this term with a question has nothing to do with it."""
    return term in _VAGUE_TERMS or (len(term) <= 2 and term.isdecimal())


def fold(word: str) -> str:
    """The word without case and accents."""
    if word.isascii():
        return word.lower()
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def _analyse(word: str) -> tuple[str, ...]:
    if "\\" in word:
        return _analyse_escaped(word)
    if not word.isascii():
        word = _normalise(_INVISIBLE.sub("", word))
    found: list[str] = []
    for token in _TOKEN.finditer(word):
        if token["run"]:
            found += _pairs(token[0])
        elif token["emoji"]:
            found.append(token[0])
        else:
            found += _whole_and_parts(token[0])
    if _DIGIT.search(word):
        # Stemmed like any token, so that a hash's start is the term that the short hash gives.
        forms = dict.fromkeys(map(stem, number_forms(word)))
        known = set(found)
        found += [form for form in forms if form not in known]
    return tuple(found)


def _analyse_escaped(word: str) -> tuple[str, ...]:
    r"""Both readings count: `a\nb` is two lines in JSON, but `C:\notes` is a path."""
    word = _UNICODE_ESCAPES.sub(lambda run: _from_utf16(run[0]), word)
    readings = (each.replace("\\", " ") for each in (_ESCAPED_SPACE.sub(" ", word), word))
    return tuple(dict.fromkeys(term for reading in readings for term in terms(reading)))


def _from_utf16(escapes: str) -> str:
    return bytes.fromhex(escapes.replace("\\", "").replace("u", "")).decode("utf-16-be", "replace")


_analyse_cached = text_cache(maxsize=50_000)(_analyse)


def _normalise(word: str) -> str:
    # Normalising sorts each run of marks in quadratic time, and no script stacks this many.
    word = unicodedata.normalize("NFKC", _EXCESS_MARKS.sub("", word))
    return _DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], digit[0])), word)


def _pairs(run: str) -> Iterator[str]:
    """Where no space shows the words, each two neighbouring characters stand for one."""
    characters = _CHARACTER.findall(run)
    for character in characters:
        is_word = len(characters) == 1 or _STANDS_ALONE.match(character)
        if is_word and character not in _STOP_CHARACTERS:
            yield character
    for pair in pairwise(characters):
        if not _STOP_CHARACTERS.issuperset(pair):
            yield "".join(pair)


def _whole_and_parts(token: str) -> Iterator[str]:
    """`order_id`, `orderId` and `order-id` all give `orderid`, `order` and `id`."""
    if "'" in token or "’" in token:
        token = _CLITIC.sub("", token.replace("’", "'")).replace("'", "")
    parts = [part for piece in _SEPARATOR.split(token) for part in _CAMEL_CASE.split(piece) if part]
    if len(parts) > 1:
        # Between digits the separator matters: 2.1 is not 21.
        yield stem(fold(_SEPARATOR_OF_WORDS.sub("", token[: 2 * LONGEST_TERM])))
    for part in parts:
        if (folded := fold(part)) not in _STOP_WORDS or part in _NAMES:
            yield stem(folded)


def stem(word: str) -> str:
    """The term of a folded word."""
    word = _BASE_FORMS.get(word, word)[:LONGEST_TERM]
    stemmer = _stemmers.by_script.get(unicodedata.name(word[0], "").partition(" ")[0])
    return (stemmer.stemWord(word) or word) if stemmer else word


def stems(words: Sequence[str]) -> list[str]:
    """The `stem` of each, which for many words of the Latin script is several times quicker."""
    letters = "".join(words)
    if not (letters.isascii() and letters.isalpha()) or max(map(len, words)) > LONGEST_TERM:
        return list(map(stem, words))
    stemmed: list[str] = _stemmers.by_script["LATIN"].stemWords(map(_BASE_FORMS.get, words, words))
    return stemmed


_VAGUE_TERMS = frozenset(terms(english.VAGUE_WORDS))
