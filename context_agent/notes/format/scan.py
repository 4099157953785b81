"""Scanning a note file's lines: all of them, or after an edit just those around it.

With 2,000 notes, scanning them all would more than double what a saved note and the next turn cost.

A *restart* is an item of a top-level list, in the first column. It ends every block above it, so
nothing above it depends on the lines below it, and those depend only on the `ReaderState` there.
After an edit, the lines from the restart before it to the restart after it are scanned. If that
one is still a restart, in the same state, the rest of the old scan holds too.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from context_agent.notes.format.note import Note
from context_agent.notes.format.reader import NoteReader, ReaderState, is_restart
from context_agent.notes.format.source import (
    NoteSource,
    Section,
    tokenize,
    unclosed_fence,
    without_fences,
)

if TYPE_CHECKING:
    from markdown_it.token import Token


class Scan(NamedTuple):
    """What some lines of a file hold, each note taken by itself. Lines count from 1."""

    source: NoteSource
    notes: Sequence[Note]
    sections: list[Section]
    labels: list[int]
    top_headings: list[int]
    """The lines of the headings of the first level."""
    restarts: list[int]
    states: list[ReaderState]
    """The state at each of `restarts`."""
    last_state: ReaderState
    open_fence: int | None = None
    """The line of a fence that is never closed."""

    @property
    def title_level(self) -> int:
        return _title_level(self.top_headings)


def scan(source: NoteSource) -> Scan:
    tokens = tokenize(source.markdown)
    if (fence := unclosed_fence(tokens)) is not None:
        tokens = tokenize(without_fences(source.markdown, fence))
    title_level = _title_level(_top_headings(tokens, 0))
    reader = NoteReader(source, source.plain.split("\n"), tokens, title_level, 0, ReaderState())
    return _read(source, reader)._replace(open_fence=None if fence is None else fence + 1)


def rescan(old: Scan, source: NoteSource) -> Scan:
    """The same as `scan`, made from the scan of another text of this file as far as that holds."""
    was = old.source
    # The parser also ends a line at a carriage return, and would count differently.
    has_returns = "\r" in was.plain or "\r" in source.plain
    if (was.path, was.date) != (source.path, source.date) or old.open_fence or has_returns:
        return scan(source)
    head, tail = _common_lines(was.plain, source.plain)
    if was.markdown is not was.plain or source.markdown is not source.plain:
        head, tail = map(min, (head, tail), _common_lines(was.markdown, source.markdown))
    lines, old_count = source.plain.split("\n"), was.plain.count("\n") + 1
    first = bisect_left(old.restarts, head + 1) - 1
    start, state = (old.restarts[first], old.states[first]) if first >= 0 else (1, ReaderState())
    shift = len(lines) - old_count
    last = bisect_left(old.restarts, old_count - tail + 1)
    if last < len(old.restarts):
        end = old.restarts[last]
        part = _scan_part(old, source, lines, state, start, end + shift)
        if part and part.last_state == old.states[last]:
            return _joined(old, part, start, end, shift) or scan(source)
    part = _scan_part(old, source, lines, state, start, None)
    return (part and _joined(old, part, start, old_count + 1, shift)) or scan(source)


def _scan_part(
    old: Scan, source: NoteSource, lines: list[str], state: ReaderState, start: int, end: int | None
) -> Scan | None:
    """The lines from `start` up to the restart `end`, or to the file's end. None in any doubt."""
    markdown = lines if source.markdown is source.plain else source.markdown.split("\n")
    tokens = tokenize("\n".join(markdown[start - 1 : end]))
    if unclosed_fence(tokens) is not None:
        return None
    if end:
        on_last_line = (n for n, each in enumerate(tokens) if _starts_on(each, end - start))
        item = next((n for n in on_last_line if is_restart(tokens[n], lines[end - 1])), None)
        if item is None:
            return None
        tokens = tokens[:item]
    return _read(source, NoteReader(source, lines, tokens, old.title_level, start - 1, state))


def _read(source: NoteSource, reader: NoteReader) -> Scan:
    notes = list(reader.read())
    layout = reader.sections, reader.labels
    restarts = list(reader.restarts), list(reader.restarts.values())
    top_headings = _top_headings(reader.tokens, reader.start)
    return Scan(source, notes, *layout, top_headings, *restarts, reader.state())


def _joined(old: Scan, part: Scan, start: int, end: int, shift: int) -> Scan | None:
    """`old`, with `part` for its lines from `start` up to `end`. None if the title has changed."""

    def spliced(lines: list[int], new: list[int]) -> list[int]:
        below = [line + shift for line in lines[bisect_left(lines, end) :]]
        return lines[: bisect_left(lines, start)] + new + below

    top_headings = spliced(old.top_headings, part.top_headings)
    if _title_level(top_headings) != old.title_level:
        return None
    above, below = (bisect_left(old.notes, n, key=lambda note: note.line) for n in (start, end))
    moved = [note.shifted(shift) for note in old.notes[below:]] if shift else old.notes[below:]
    first, last = (bisect_left(old.restarts, line) for line in (start, end))
    sections = [each for each in old.sections if each.line < start] + part.sections
    sections += (
        each._replace(line=each.line + shift, last_line=each.last_line + shift)
        for each in old.sections
        if each.line >= end
    )
    return Scan(
        part.source,
        [*old.notes[:above], *part.notes, *moved],
        sections,
        spliced(old.labels, part.labels),
        top_headings,
        spliced(old.restarts, part.restarts),
        old.states[:first] + part.states + old.states[last:],
        old.last_state if last < len(old.restarts) else part.last_state,
    )


def _starts_on(token: "Token", index: int) -> bool:
    return token.map is not None and token.map[0] == index


def _top_headings(tokens: Sequence["Token"], start: int) -> list[int]:
    headings = (each for each in tokens if each.type == "heading_open" and each.tag == "h1")
    return [start + each.map[0] + 1 for each in headings if each.map]


def _title_level(top_headings: list[int]) -> int:
    """A lone heading of the first level is the file's title, and no topic."""
    return 1 if len(top_headings) == 1 else 0


def _common_lines(old: str, new: str) -> tuple[int, int]:
    """How many whole lines the two share at the start, and how many more at the end."""
    shorter = min(len(old), len(new))
    head = _common_length(shorter, lambda a, b: new.startswith(old[a:b], a))
    head = old.rfind("\n", 0, head) + 1
    # The line end before the first line of the tail may be the one that ends the head.
    tail = _common_length(
        shorter - max(head - 1, 0),
        lambda a, b: new.endswith(old[len(old) - b : len(old) - a], 0, len(new) - a),
    )
    return old.count("\n", 0, head), old.count("\n", len(old) - tail)


def _common_length(most: int, is_shared: Callable[[int, int], bool]) -> int:
    """How far two texts agree, by halving. `is_shared` compares a range of their characters."""
    low, high = 0, most
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if is_shared(low, middle) else (low, middle - 1)
    return low
