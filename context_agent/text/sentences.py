"""Splitting text into sentences, in any script and in linear time.

A sentence ends at a line break, or at a mark that Unicode calls a sentence terminal. The ASCII
marks have other uses (`v2.1`, `a?b=1`), so white space must follow them.
"""

from collections.abc import Iterator

from context_agent.patterns import lazy_regex
from context_agent.text.languages import english, others
from context_agent.text.languages.dates import germanic, slavic

Span = tuple[int, int]

# Unicode's list lacks the Tibetan shad, and the Greek question mark, which is typed as a semicolon.
_TERMINAL = r"\p{Sentence_Terminal}།;\u037e"
_GREEK_QUESTION = r"(?:\p{Greek}\p{M}?|\p{Greek}{2}\p{M}? [^\s;]{1,40});"  # may end in a number
# Before a small letter, a mark within brackets or quotes ends only what they hold.
_CLOSERS = r"""(?:["'”’»)」』）]++(?! \p{Ll}))?"""
_END = lazy_regex(
    rf"[\n{_TERMINAL}](?:(?<=\n)"
    rf"|(?<=[.!?]|{_GREEK_QUESTION}){_CLOSERS}(?=\s)"
    rf"|(?<![.!?;])(?!(?<=\d．)\d)[\p{{Sentence_Terminal}}]*+[”’»)」』）]*+)\s*+"
)


def _words(in_english: str, by_language: dict[str, str]) -> list[str]:
    return " ".join([in_english, *by_language.values()]).split()


def _spellings(abbreviations: list[str]) -> list[str]:
    """Also with a capital, as at a sentence's start, and spaced: "z.B", "Z.B", "z. B"."""
    cased = {*abbreviations, *(each[0].upper() + each[1:] for each in abbreviations)}
    return sorted(cased | {each.replace(".", ". ") for each in cased})


_OPENERS = _words(english.SENTENCE_OPENERS, others.SENTENCE_OPENERS)
_MONTHS = f"{germanic.GERMAN.months} {germanic.GERMAN.short_months} {slavic.POLISH.months}"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])"
_AFTER_ORDINAL = lazy_regex(
    r"(?i)(?<!\bI(?: am|['’]m) \d+\.)(?! \L<openers>\b)(?:"
    rf"(?<=(?<![\w.,:]){_DAY}\.) (?:\L<months>\b(?! (?:\d\d?|is|was)\b)|\d\d?\. ?\d{{4}})"
    rf"|(?<=(?<![\w.,:]){_DAY}\. \d\d?\.) \d{{4}}"
    r"|(?<=\b\L<articles> \d{1,3}\.(?: ?\d\d?\.)?) \w"
    r"|(?<=\w,? \d\d?\.(?:\d\d?\.)?) (?-i:\p{Ll}))",
    openers=_OPENERS,
    months=_MONTHS.replace(",", " ").split(),
    articles=others.BEFORE_ORDINAL.split(),
)
_ABBREVIATIONS = {
    "never": english.ABBREVIATIONS_NEVER_LAST.split()
    + _spellings(_words("", others.ABBREVIATIONS_NEVER_LAST)),
    "before_name": _words(english.ABBREVIATIONS_BEFORE_NAME, others.ABBREVIATIONS_BEFORE_NAME),
    "may_end": _words(english.ABBREVIATIONS_MAYBE_LAST, others.ABBREVIATIONS_MAYBE_LAST),
    "before_number": english.ABBREVIATIONS_BEFORE_NUMBER.split(),
}
_LAST_WORDS = {each.rpartition(" ")[2] for listed in _ABBREVIATIONS.values() for each in listed}
_AFTER_ABBREVIATION = lazy_regex(
    r"(?<=\b\L<never>\.)"
    r"|(?<=\b(?:\L<before_name>|\p{Lu})\.)(?! \L<openers>\b)"
    r"|(?<=\b\L<may_end>\.) [\p{Ll}\d]"
    r"|(?<=(?<![^\s(])\p{L}\.) \p{L}\."
    r"|(?<=\b\L<before_number>\.) \d",
    openers=_OPENERS,
    **_ABBREVIATIONS,
)


def sentence_spans(text: str) -> Iterator[Span]:
    """Cover the text with its sentences. Each includes the white space that follows it."""
    start = 0
    for found in _END.finditer(text):
        mark = found[0]
        if mark[0] != "." or "\n" in mark or not _goes_on(text, found.start()):
            yield start, found.end()
            start = found.end()
    if start < len(text):
        yield start, len(text)


def _goes_on(text: str, stop: int) -> bool:
    """Whether the full stop at this place belongs to an ordinal or an abbreviation."""
    word = text[max(0, stop - 40) : stop].rpartition(" ")[2]
    if len(word) > 1 and word.isalpha() and word not in _LAST_WORDS:
        return False  # as mostly, and the pattern takes long to compile
    pattern = _AFTER_ORDINAL if text[stop - 1 : stop].isdecimal() else _AFTER_ABBREVIATION
    return bool(pattern.match(text, stop + 1))


def split_sentences(text: str) -> list[str]:
    """The text's sentences, without the white space around them."""
    return [each for start, end in sentence_spans(text) if (each := text[start:end].strip())]
