"""Splitting text into sentences, in any script and in linear time.

A sentence ends at a line break, or at a mark that Unicode calls a sentence terminal. The ASCII
marks have other uses (`v2.1`, `a?b=1`), so white space must follow them.
"""

from collections.abc import Iterator

import regex

from context_agent.text.languages import english

Span = tuple[int, int]

# Unicode's list lacks the Tibetan shad, and the Greek question mark, which is typed as a semicolon.
_TERMINAL = r"\p{Sentence_Terminal}།;\u037e"
_GREEK_QUESTION = r"(?:\p{Greek}\p{M}?|\p{Greek}{2}\p{M}? [^\s;]{1,40});"  # may end in a number
# Before a small letter, a mark within brackets or quotes ends only what they hold.
_CLOSERS = r"""(?:["'”’»)」』）]++(?! \p{Ll}))?"""
_END = regex.compile(
    rf"[\n{_TERMINAL}](?:(?<=\n)"
    rf"|(?<=[.!?]|{_GREEK_QUESTION}){_CLOSERS}(?=\s)"
    rf"|(?<![.!?;])(?!(?<=\d．)\d)[\p{{Sentence_Terminal}}]*+[”’»)」』）]*+)\s*+"
)
_AFTER_ABBREVIATION = regex.compile(
    r"(?<=\b\L<never>\.)"
    r"|(?<=\b(?:\L<before_name>|\p{Lu})\.)(?! \L<openers>\b)"
    r"|(?<=\b\L<may_end>\.) [a-z\d]"
    r"|(?<=\b\L<before_number>\.) \d",
    never=english.ABBREVIATIONS_NEVER_LAST.split(),
    before_name=english.ABBREVIATIONS_BEFORE_NAME.split(),
    may_end=english.ABBREVIATIONS_MAYBE_LAST.split(),
    before_number=english.ABBREVIATIONS_BEFORE_NUMBER.split(),
    openers=english.SENTENCE_OPENERS.split(),
)


def sentence_spans(text: str) -> Iterator[Span]:
    """Cover the text with its sentences. Each includes the white space that follows it."""
    start = 0
    for found in _END.finditer(text):
        mark = found[0]
        if mark[0] != "." or "\n" in mark or not _AFTER_ABBREVIATION.match(text, found.start() + 1):
            yield start, found.end()
            start = found.end()
    if start < len(text):
        yield start, len(text)


def split_sentences(text: str) -> list[str]:
    """The text's sentences, without the white space around them."""
    return [each for start, end in sentence_spans(text) if (each := text[start:end].strip())]
