"""Merging what two clones have made of a file of notes.

Notes are never cut. What each side added is kept, ours first, and a note stays under
the heading that it was added to. What both sides changed, each in its own way, is a conflict.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from context_agent.notes.format.note import Note
from context_agent.notes.format.outline import read_outline
from context_agent.store import layout
from context_agent.store.formats.merge import (
    common_ends,
    conflict,
    matching_lines,
    weave,
    whole_lines,
)

_Titles = tuple[str, ...]
"""Names a section, by its heading and those above it."""


class _Section(NamedTuple):
    heading: str
    """With the blank lines below it. The first section of a file has none."""
    pieces: list[str]
    """Whole notes, and single other lines."""
    gap: str
    """The blank lines at its end."""


_NO_SECTION = _Section("", [], "")


class _Version(NamedTuple):
    sections: dict[_Titles, _Section]
    notes: dict[str, Note]
    """By their pieces."""


class _Place(NamedTuple):
    """Where a note stands that is in only one of two versions."""

    titles: _Titles
    number: int
    note: Note
    below: str
    """The nearest note above it that both versions have."""


def merge_notes(base: str, ours: str, theirs: str) -> str:
    old = _read(base)
    versions = old, _under_old_names(old, _read(ours)), _under_old_names(old, _read(theirs))
    _mark_conflicts(*versions)
    merged = (
        _merge_section(*(each.sections.get(titles, _NO_SECTION) for each in versions))
        for titles in _order(*(list(each.sections) for each in versions))
    )
    return re.sub(r"\n+\Z", "\n", "".join(merged))


def _read(text: str) -> _Version:
    outline, lines = read_outline(text, layout.NOTES), whole_lines(text)
    notes, version = {note.line: note for note in outline.notes}, _Version({}, {})
    above: dict[int, str] = {}
    starts: list[tuple[_Titles, int, int]] = [((), 0, 0)]
    for title, level, line, last_line, _ in (each for each in outline.sections if each.level):
        above = {n: each for n, each in above.items() if n < level} | {level: title.casefold()}
        starts.append((tuple(above.values()), line - 1, last_line))
    for (titles, first, body), (_, end, _) in pairwise([*starts, ((), len(lines), 0)]):
        filled = [n for n in range(body, end) if lines[n].strip()]
        body, last = (filled[0], filled[-1] + 1) if filled else (end, end)
        pieces, line = [], body
        while line < last:
            note = notes.get(line + 1)
            start, line = line, note.last_line if note else line + 1
            pieces.append("".join(lines[start:line]))
            if note:
                version.notes[pieces[-1]] = note
        while titles in version.sections:  # a heading that stands twice
            titles += ("",)
        gap = "".join(lines[line:end]) or ("\n" if end == len(lines) else "")
        version.sections[titles] = _Section("".join(lines[first:body]), pieces, gap)
    return version


def _under_old_names(base: _Version, version: _Version) -> _Version:
    """A new section that has most of the notes of one that is gone is that one, renamed."""
    gone = {
        titles: base.notes.keys() & section.pieces
        for titles, section in base.sections.items()
        if titles not in version.sections
    }
    sections = {}
    for titles, section in version.sections.items():
        own = set() if titles in base.sections else set(section.pieces)
        name = next((old for old, had in gone.items() if 2 * len(had & own) > len(had)), titles)
        gone.pop(name, None)
        sections[name] = section
    return version._replace(sections=sections)


def _only_in(version: _Version, other: _Version, *, is_base: bool = False) -> Iterator[_Place]:
    """A note that has moved within its section counts too, as it does for `weave`."""
    for titles, section in version.sections.items():
        own, others, below = section.pieces, other.sections.get(titles, _NO_SECTION).pieces, ""
        kept = set(matching_lines(own, others).values()) if is_base else matching_lines(others, own)
        for n, piece in enumerate(own):
            if piece in version.notes and n in kept:
                below = piece
            elif piece in version.notes:
                yield _Place(titles, n, version.notes[piece], below)


def _mark_conflicts(base: _Version, ours: _Version, theirs: _Version) -> None:
    """Where both sides have changed a note differently, put one conflict for the two results."""
    our_new, their_new = list(_only_in(ours, base)), list(_only_in(theirs, base))
    gone_there = {(each.titles, each.number): each for each in _only_in(base, theirs, is_base=True)}
    for here in _only_in(base, ours, is_base=True):
        if there := gone_there.get((here.titles, here.number)):
            own, their = _claim_successors(here, our_new), _claim_successors(there, their_new)
            mine, other = _texts(ours, own), _texts(theirs, their)
            if mine != other:
                block = conflict(*("".join(text for _, text in each) for each in (mine, other)))
                _put(ours, own, block)
                _put(theirs, their, "" if own else block)


def _claim_successors(old: _Place, new: list[_Place]) -> list[_Place]:
    """Take from `new` the note that stands for this one, and if it is struck its replacement."""

    def signs(place: _Place) -> tuple[float, ...]:  # the surest first
        was, now = old.note, place.note
        shared = len(was.terms & now.terms) / max(len(was.terms | now.terms), 1)
        has_source = not set(was.sources).isdisjoint(now.sources)
        is_in_place = (place.titles, place.below) == (old.titles, old.below)
        return was.text == now.text, has_source, shared if shared >= 1 / 3 else 0, is_in_place

    if not new or not any(signs(best := max(new, key=signs))):
        return []
    start = end = new.index(best)
    for place, following in pairwise(new[start:]):
        is_replaced = place.note.struck and not place.note.comment.is_removed
        if not is_replaced or following[:2] != (place.titles, place.number + 1):
            break
        end += 1
    claimed, new[start : end + 1] = new[start : end + 1], []
    return claimed


def _texts(version: _Version, places: Sequence[_Place]) -> list[tuple[_Titles, str]]:
    return [(each.titles, version.sections[each.titles].pieces[each.number]) for each in places]


def _put(version: _Version, places: Sequence[_Place], text: str) -> None:
    for place in places:
        version.sections[place.titles].pieces[place.number], text = text, ""


def _order(base: list[_Titles], ours: list[_Titles], theirs: list[_Titles]) -> list[_Titles]:
    """All sections of either side: ours as they stand, and each other one after its forerunner."""
    if [each for each in ours if each in base] == [each for each in base if each in ours]:
        ours, theirs = theirs, ours  # only they can have changed the order
    order, place = list(ours), 0
    for titles in theirs:
        if titles not in ours:
            # A section that goes in above another's subsections would take them over.
            while order[place:] and len(order[place]) > len(titles):
                place += 1
            order.insert(place, titles)
        place = order.index(titles) + 1
    return order


def _merge_section(base: _Section, ours: _Section, theirs: _Section) -> str:
    body = "".join(_merge_body(base.pieces, ours.pieces, theirs.pieces))
    if ours is _NO_SECTION or theirs is _NO_SECTION:
        heading, _, gap = theirs if ours is _NO_SECTION else ours
        return heading + body + gap if base is _NO_SECTION or body.strip() else ""
    old, mine, other = (each.heading.strip() for each in (base, ours, theirs))
    heading = theirs.heading if mine == old != other else ours.heading
    if old and len({old, mine, other}) == 3:
        heading = conflict(ours.heading, theirs.heading)
    return heading + body + ((ours.gap or theirs.gap) if body else "")


def _merge_body(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    """Both sides' changes, in an order in which every note still reads as on its own side.

    In the wrong one, a nested item would get another parent, or a paragraph run into the one above.
    """
    if base in (ours, theirs):
        return theirs if base == ours else ours
    readings = _readings(ours) | _readings(theirs)
    for first, second in ((ours, theirs), (theirs, ours)):
        if _readings(merged := weave(base, first, second)) <= readings:
            return merged
    head, tail = common_ends(ours, theirs)
    differing = ("".join(each[head : len(each) - tail]) for each in (ours, theirs))
    return [*ours[:head], conflict(*differing), *ours[len(ours) - tail :]]


def _readings(pieces: list[str]) -> set[tuple[str, tuple[str, ...]]]:
    notes = read_outline("\n" + "".join(pieces), layout.NOTES).notes
    return {(note.text, note.context) for note in notes}
