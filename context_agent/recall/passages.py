"""Cutting a long text into passages, and finding the one that best answers a query."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from context_agent.text.sentences import Span, sentence_spans
from context_agent.text.terms import terms

PASSAGE_CHARS = 400
FENCE = "```"

_LONGEST_WHOLE = 600
_BULLET = r"(?:[-*+•]|\d{1,3}[.)]) "
_WRAPPED = rf"(?<!\n)\n(?!{_BULLET}|[#|`]|.*[:：][*_]*$)"
_ITEM = re.compile(rf"(?m){_BULLET}(?:.|\n(?!\S)|{_WRAPPED})*+\n?|(?:.|\n(?!\S))*+\n?")
"""A list's item with the lines that it wraps on to, or any line with those indented under it."""
_LINE = re.compile(r"[^\n]*+\n*+")
_IN_A_LIST = re.compile(rf"{_BULLET}|\||[ \t]")
_LEADS_IN = re.compile(r"(?=.{1,120}$)(?:[#|].*|.*[:：][*_]*)")
_LAST_SPACE = re.compile(r".* ")
_LAST_MARK = re.compile(r".*(?:[^\w\\]|(?=\\))")
"""A backslash stays with what it escapes."""
_REPEAT = 0.2
"""What a term's further uses in a passage add, as a share of its first."""


def cut(text: str) -> Iterator[Span]:
    """Cover the text with passages of about the same length, cut where it does the least harm."""
    start = 0
    if len(text) > _LONGEST_WHOLE:
        size = len(text) / round(len(text) / PASSAGE_CHARS)
        for first, end in _whole_parts(text, 0, len(text), _ITEM, _LINE):
            if (first + end) / 2 - start > size and len(text) - first > size / 2:
                yield start, first
                start = first
    yield start, len(text)


def lead_ins(parts: Iterable[str]) -> Iterator[str]:
    """For each part of a text that starts within a list, a table or code, what introduced that.

    Without "Never give these:" or a table's head, the rest may read as its opposite.
    """
    lead, in_code = "", False
    for part in parts:
        intro = [lead] if _LEADS_IN.fullmatch(lead) else []
        words = [*intro, FENCE] if in_code else intro if _IN_A_LIST.match(part) else []
        yield f"…{' '.join(words)} " if words else ""
        for item in _ITEM.findall(part):
            line = item.partition("\n")[0].rstrip()
            is_head = line.startswith("|") and not lead.startswith("|")
            in_code ^= item.count(FENCE) % 2 == 1
            if line and not in_code and (is_head or not _IN_A_LIST.match(line)):
                lead = line.replace("…", "...")  # as that mark tells where a lead-in ends


def best_passage(text: str, query: str, length: int) -> str:
    """At most `length` characters of the text, with `…` where it was cut."""
    if len(text) <= length:
        return text
    if length < 3:
        return "…"[: max(length, 0)]
    return excerpt(text, _best_span(text, set(terms(query)), length - 2))


def excerpt(text: str, span: Span) -> str:
    start, end = span
    before, after = "…" if start > 0 else "", "…" if end < len(text) else ""
    return before + text[start:end].strip() + after


def _best_span(text: str, wanted: set[str], length: int) -> Span:
    """The run of sentences, at most `length` long, with the most terms. The first wins a tie."""
    spans = list(_pieces(text, max(1, length // 2)))
    found = [[term for term in terms(text[a:b]) if term in wanted] for a, b in spans]
    best, best_score = (0, 0), -1.0
    held: Counter[str] = Counter()
    stop = 0
    for first, (start, _) in enumerate(spans):
        while stop < len(spans) and spans[stop][1] - start <= length:
            held.update(found[stop])
            stop += 1
        if found[first] or not first:
            score = sum(1 + _REPEAT - _REPEAT / n for n in held.values() if n)
            if score > best_score:
                best, best_score = (start, spans[stop - 1][1]), score
        held.subtract(found[first])
    return best


def _whole_parts(text: str, start: int, end: int, *units: re.Pattern[str]) -> Iterator[Span]:
    """Cover a span with the first of these units, and one that is too long with smaller ones."""
    if end - start <= _LONGEST_WHOLE:
        yield start, end
    elif units:
        for part in units[0].finditer(text, start, end):
            yield from _whole_parts(text, *part.span(), *units[1:])
    else:
        yield from ((start + a, start + b) for a, b in _pieces(text[start:end], PASSAGE_CHARS // 2))


def _pieces(text: str, longest: int) -> Iterator[Span]:
    """Cover the text with its sentences and lines, cutting long ones between words if possible."""
    for start, end in sentence_spans(text):
        while end - start > longest:
            window = text, start + longest // 2, start + longest
            gap = _LAST_SPACE.match(*window) or _LAST_MARK.match(*window)
            stop = gap.end() if gap else start + longest
            yield start, stop
            start = stop
        yield start, end
