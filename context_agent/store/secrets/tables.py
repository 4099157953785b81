"""Secrets in a table or in CSV, whose name stands at the head of their column."""

import re
from collections.abc import Generator, Iterator

from context_agent.patterns import lazy_pattern
from context_agent.store.secrets.names import Secrecy, nouns_in, secrecy_of
from context_agent.store.secrets.values import is_remark, is_secret
from context_agent.text.sentences import Span

_LONGEST_HEADING = 1000
_LINE_BREAKS = "\n", "\\n"
"""The second is that of a table within a JSON string."""
_CELLS = {
    mark: lazy_pattern(
        rf"""[ ]*+(?:"((?:[^"]|"")*+)" | \\"(.{{0,200}}?)\\" | ((?:\\\||[^{mark}])*+))
             [ \r]*+(?:[{mark}]|\Z)""",
        re.VERBOSE,
    )
    for mark in "|│\t,;"
}
_VALUE = lazy_pattern(r"(`|\*\*|)(.*?)\1(?:\\r)?")
_LABEL = lazy_pattern(r"(?:[\w.()/#-]{1,40}+ ?){0,3}")
_RULE = lazy_pattern(r"[ |:+│├┼┤]*+[-=─][-=─ |:+│├┼┤\r]*+")


def column_secrets(text: str) -> Iterator[Span]:
    for line_break in (each for each in _LINE_BREAKS if each in text):
        place = 0
        for noun in nouns_in(text):
            if noun < place:
                continue
            before = text.rfind(line_break, 0, noun)
            start = before + len(line_break) if before >= 0 else 0
            place = _line_end(text, start, line_break)
            if place - start <= _LONGEST_HEADING:
                place = yield from _below(text, (start, place), line_break)


def _below(text: str, heading: Span, line_break: str) -> Generator[Span, None, int]:
    """The secrets under a line, if that heads a table. Returns how far it has read."""
    start, end = heading
    line = text[start:end].strip()
    if (mark := max(_CELLS, key=line.count)) not in line:
        return end
    names = [text[a:b] for a, b in _cells(text, heading, mark)]
    columns = {n: secrecy_of(name) for n, name in enumerate(names) if _LABEL.fullmatch(name)}
    telling = {n: own for n, own in columns.items() if own not in (Secrecy.NOT, Secrecy.WEAK)}
    has_only_labels = len(columns.keys() | {0}) == len(names)  # some words may lead into the first
    # Prose and code set a space after a comma, or end a line in one.
    is_plain = f"{mark} " not in line and not line.endswith(mark)
    first = end + len(line_break)
    is_ruled = _RULE.fullmatch(text, first, _line_end(text, first, line_break))
    if not telling or not has_only_labels or not (is_plain or is_ruled):
        return end
    while (start := end + len(line_break)) < len(text):
        row = start, _line_end(text, start, line_break)
        if not _RULE.fullmatch(text, *row):
            if len(cells := _cells(text, row, mark)) <= max(*telling, 1):
                break
            yield from (cells[n] for n, own in telling.items() if _is_one(text, cells[n], own))
        end = row[1]
    return end


def _line_end(text: str, start: int, line_break: str) -> int:
    return end if (end := text.find(line_break, start)) >= 0 else len(text)


def _cells(text: str, line: Span, mark: str) -> list[Span]:
    """Where the text of each cell stands, without its padding, quotes and emphasis."""
    cells = []
    for cell in _CELLS[mark].finditer(text, *line):
        start, end = cell.span(cell.lastindex or 0)
        value = _VALUE.fullmatch(text, start, start + len(text[start:end].rstrip()))
        cells.append(value.span(2) if value else (start, end))
        if not cell[0].endswith(mark):
            break
    return cells


def _is_one(text: str, cell: Span, column: Secrecy) -> bool:
    value = text[cell[0] : cell[1]]
    strength = column if column is Secrecy.PASSWORD else Secrecy.LIKELY
    return is_secret(value, strength) and not is_remark(value)
