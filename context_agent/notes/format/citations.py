"""How a note names the words that it was drawn from: `main/m12#kqzm.bcd`.

    main/m12   the message. Older notes have only this
    #kqzm      the mark of one sentence, or `#kqzm-wxdf` for the first and last of several
    .bcd       the seal: a mark of the note's own words, which an edit breaks

A mark is a short hash of words. So it copies none of them, and still finds its sentence when others
in the message have been edited or erased.
"""

import re
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from context_agent.caches import text_cache
from context_agent.store.formats.transcript import FORGOTTEN
from context_agent.text.sentences import Span, sentence_spans
from context_agent.text.terms import terms
from context_agent.text.wording import bare_words

_LETTERS = "bcdfghjklmnpqrstvwxz"
"""With no vowel or digit, they spell nothing that someone may search for or erase."""
_MARK = f"[{_LETTERS}]{{4}}"
_MARKS = re.compile(rf"#(?P<first>{_MARK})(?:-(?P<last>{_MARK}))?(?P<seal>\.[{_LETTERS}]{{3}})?\Z")


def cite(source: str, message: str, start: int, end: int) -> str:
    """`source` with the marks of the sentences of its message that this range of it touches."""
    starts = _sentence_starts(message)
    around = starts[bisect_right(starts, start) - 1 : bisect_left(starts, end) + 1]
    touched = (message[a:b] for a, b in pairwise(around))
    if not (marks := [_mark(sentence) for sentence in touched if bare_words(sentence)]):
        return source
    return f"{source}#{'-'.join(dict.fromkeys([marks[0], marks[-1]]))}"


def cited_source(citation: str) -> str:
    """`<session>/<message id>`."""
    return _MARKS.sub("", citation)


def cited_span(citation: str, message: str) -> Span | None:
    """Where the cited sentences stand. None without marks, or if the sentences have changed."""
    if not (found := _MARKS.search(citation)):
        return None
    first, last, start = found["first"], found["last"] or found["first"], None
    for span in sentence_spans(message):
        mark = _mark(message[slice(*span)])
        if mark == first:
            start = span[0]
        if mark == last and start is not None:
            return start, span[1]
    return None


def likeliest_sentences(words: frozenset[str], texts: Sequence[str]) -> list[tuple[int, Span]]:
    """Those with most of a note's terms, if any has one: the number of its text, and its place."""
    places = [(n, span) for n, text in enumerate(texts) for span in sentence_spans(text)]
    shared = [len(words.intersection(terms(texts[n][slice(*span)]))) for n, span in places]
    most = max([1, *shared])
    return [place for place, count in zip(places, shared, strict=True) if count == most]


def sealed(citation: str, note_text: str) -> str:
    """The citation as it is stored with a note in these words."""
    has_marks = _MARKS.search(citation)
    return f"{unsealed(citation)}.{_mark(note_text)[:3]}" if has_marks else citation


def unsealed(citation: str) -> str:
    """Equal for notes that cite the same sentences."""
    found = _MARKS.search(citation)
    return citation[: found.start("seal")] if found and found["seal"] else citation


def was_reworded(note_text: str, citations: Sequence[str]) -> bool:
    """Whether the note has seals, and none of them is of its present words."""
    seals = [each for each in citations if unsealed(each) != each]
    return bool(seals) and all(sealed(each, note_text) != each for each in seals)


@text_cache(maxsize=4)  # a message with many cues is split only once
def _sentence_starts(text: str) -> list[int]:
    return [0, *(end for _, end in sentence_spans(text))]


def _mark(text: str) -> str:
    number = zlib.crc32(bare_words(text.replace(FORGOTTEN, "")).encode(errors="replace"))
    return "".join(_LETTERS[number // len(_LETTERS) ** n % len(_LETTERS)] for n in range(4))
