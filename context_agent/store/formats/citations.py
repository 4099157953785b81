"""How a note names the words that it was drawn from: `main/m12#kqzm`, or `main/m12#kqzm-bcdf`.

Before the `#` stands the message. After it stands a mark of one sentence, or of the first and last
of several. A mark is a short hash of the sentence's words. So it copies none of them, and still
finds its sentence when others in the message have been edited or erased. Older notes have no mark.
"""

import re
import zlib
from bisect import bisect_right
from itertools import accumulate

from context_agent.text.sentences import Span, sentence_spans
from context_agent.text.wording import bare_words

_LETTERS = "bcdfghjklmnpqrstvwxz"
"""With no vowel or digit, they spell nothing that someone may search for or erase."""
_MARKS = re.compile(rf"#([{_LETTERS}]{{4}})(?:-([{_LETTERS}]{{4}}))?\Z")


def cite(source: str, message: str, quote: str) -> str:
    """`source` with the marks of the sentences of its message that hold the quote, if any do.

    Case and punctuation do not count, and the quote may leave out its middle with "…".
    """
    sentences = [bare_words(message[start:end]) for start, end in sentence_spans(message)]
    sentences = list(filter(None, sentences))
    text = f" {' '.join(sentences)} "
    starts = list(accumulate((len(each) + 1 for each in sentences), initial=1))
    places: list[int] = []
    for piece in filter(None, map(bare_words, reversed(re.split(r"\.\.\.+|…", quote)))):
        before = min(places, default=len(text))
        # Whole words first. Scripts without spaces have none.
        place = text.rfind(f" {piece} ", 0, before) + 1 or text.rfind(piece, 0, before)
        if place < 0:
            return source
        places += [place + len(piece) - 1, place]
    if not places:
        return source
    ends = (sentences[bisect_right(starts, place) - 1] for place in (places[-1], places[0]))
    return f"{source}#{'-'.join(dict.fromkeys(map(_mark, ends)))}"


def cited_source(citation: str) -> str:
    """`<session>/<message id>`."""
    return _MARKS.sub("", citation)


def cited_span(citation: str, message: str) -> Span | None:
    """Where the cited sentences stand. None without marks, or if the sentences have changed."""
    if not (found := _MARKS.search(citation)):
        return None
    first, last, start = found[1], found[2] or found[1], None
    for span in sentence_spans(message):
        mark = _mark(bare_words(message[slice(*span)]))
        if mark == first:
            start = span[0]
        if mark == last and start is not None:
            return start, span[1]
    return None


def _mark(words: str) -> str:
    number = zlib.crc32(words.encode(errors="replace"))
    return "".join(_LETTERS[number // len(_LETTERS) ** n % len(_LETTERS)] for n in range(4))
