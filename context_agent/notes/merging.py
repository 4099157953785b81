"""Merging what two clones have made of a file of notes.

Notes are never cut. What each side added is kept, ours first, and a note stays under
the heading that it was added to. What both sides changed, each in its own way, is a conflict.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from context_agent.notes.format.note import Note
from context_agent.notes.format.outline import read_outline
from context_agent.notes.format.reader import Section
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


class _Place(NamedTuple):
    section: _Titles
    number: int


@dataclass
class _Version:
    sections: dict[_Titles, _Section]
    notes: dict[str, Note]
    """By their pieces."""


def merge_notes(base: str, ours: str, theirs: str) -> str:
    old, mine, other = map(_read, (base, ours, theirs))
    sides = _Side(old, mine), _Side(old, other)
    _mark_conflicts(old, *sides)
    versions = old.sections, sides[0].sections, sides[1].sections
    merged = ""
    for titles in _order(*versions):
        heading, body, gap = _merge_section(*(each.get(titles) for each in versions))
        merged += heading + "".join(body) + gap
    return re.sub(r"\n+\Z", "\n", merged)


def _read(text: str) -> _Version:
    outline, lines = read_outline(text, layout.NOTES), whole_lines(text)
    notes = {note.line: note for note in outline.notes}
    version = _Version({}, {})
    for titles, first, body, end in _spans(
        [each for each in outline.sections if each.level], len(lines)
    ):
        while body < end and not lines[body].strip():
            body += 1
        last = end
        while last > body and not lines[last - 1].strip():
            last -= 1
        pieces, line = [], body
        while line < last:
            note = notes.get(line + 1)
            start, line = line, note.last_line if note else line + 1
            pieces.append("".join(lines[start:line]))
            if note:
                version.notes[pieces[-1]] = note
        while titles in version.sections:  # a heading that stands twice
            titles += ("",)
        gap = "".join(lines[max(line, last) : end]) or ("\n" if end == len(lines) else "")
        version.sections[titles] = _Section("".join(lines[first:body]), pieces, gap)
    return version


def _spans(headings: Sequence[Section], total: int) -> Iterator[tuple[_Titles, int, int, int]]:
    """Each section's name, and the indexes of its first line, of its body and of its end."""
    above: dict[int, str] = {}
    starts: list[tuple[_Titles, int, int]] = [((), 0, 0)]
    for each in headings:
        above = {n: title for n, title in above.items() if n < each.level}
        above[each.level] = each.title.casefold()
        starts.append((tuple(above.values()), each.line - 1, each.last_line))
    for start, following in pairwise([*starts, ((), total, total)]):
        yield *start, following[1]


class _Side:
    """One clone's version, and what became in it of each note of the base."""

    def __init__(self, base: _Version, version: _Version) -> None:
        self._base, self._notes = base, version.notes
        self.sections = _under_old_names(base, version)
        self._kept = {
            titles: matching_lines(_pieces(base.sections.get(titles)), section.pieces)
            for titles, section in self.sections.items()
        }
        self.kept = {
            _Place(titles, n) for titles, each in self._kept.items() for n in each.values()
        }
        """The places in the base whose pieces are still there."""
        self._new = {
            _Place(titles, n): self._notes[piece]
            for titles, section in self.sections.items()
            for n, piece in enumerate(section.pieces)
            if n not in self._kept[titles] and piece in self._notes
        }

    def claim_successors(self, gone: Sequence[_Place]) -> dict[_Place, list[_Place]]:
        """For these places of the base, the new notes that stand for theirs. Sure signs first."""
        found: dict[_Place, list[_Place]] = {}
        for is_sign in (_has_same_words, _has_same_source, _is_reworded, None):
            for place in (place for place in gone if place not in found):
                old = self._base.notes[self._base.sections[place.section].pieces[place.number]]
                fitting = (
                    new
                    for new, note in self._new.items()
                    if (is_sign(old, note) if is_sign else self._is_in_place_of(new, place))
                )
                if successor := next(fitting, None):
                    found[place] = self._claim(successor)
        return found

    def _claim(self, place: _Place) -> list[_Place]:
        """A note that was struck comes with its replacement, which stands right below it."""
        note, below = self._new.pop(place), _Place(place.section, place.number + 1)
        is_replaced = note.struck and not note.comment.is_removed
        if is_replaced and below in self._new and not self._new[below].struck:
            return [place, *self._claim(below)]
        return [place]

    def _is_in_place_of(self, new: _Place, old: _Place) -> bool:
        kept = self._kept[new.section].items()
        return new.section == old.section and all(
            (here < new.number) == (there < old.number) for here, there in kept
        )

    def texts(self, places: Sequence[_Place]) -> list[tuple[_Titles, str]]:
        return [(titles, self.sections[titles].pieces[n]) for titles, n in places]

    def put(self, places: Sequence[_Place], text: str) -> None:
        for titles, number in places:
            self.sections[titles].pieces[number], text = text, ""


def _has_same_words(old: Note, new: Note) -> bool:
    return old.text == new.text


def _has_same_source(old: Note, new: Note) -> bool:
    return not set(old.sources).isdisjoint(new.sources)


def _is_reworded(old: Note, new: Note) -> bool:
    return 3 * len(old.terms & new.terms) >= len(old.terms | new.terms) > 0


def _under_old_names(base: _Version, version: _Version) -> dict[_Titles, _Section]:
    """A new section that has most of the notes of one that is gone is that one, renamed."""
    gone = {
        titles: each for titles, each in base.sections.items() if titles not in version.sections
    }
    sections = {}
    for titles, section in version.sections.items():
        notes = version.notes.keys() & section.pieces if titles not in base.sections else set()
        was = (
            name
            for name, old in gone.items()
            if 2 * len(notes.intersection(old.pieces)) > len(base.notes.keys() & old.pieces)
        )
        name = next(was, titles) if notes else titles
        gone.pop(name, None)
        sections[name] = section
    return sections


def _mark_conflicts(base: _Version, ours: _Side, theirs: _Side) -> None:
    """Where both sides have changed a note differently, put one conflict for the two results."""
    places = [
        _Place(titles, n)
        for titles, section in base.sections.items()
        for n, piece in enumerate(section.pieces)
        if piece in base.notes
    ]
    if not (contested := [p for p in places if p not in ours.kept and p not in theirs.kept]):
        return
    mine, other = (
        side.claim_successors([place for place in places if place not in side.kept])
        for side in (ours, theirs)
    )
    for place in contested:
        own, their = mine.get(place, []), other.get(place, [])
        results = ours.texts(own), theirs.texts(their)
        if results[0] != results[1]:
            block = conflict(*("".join(text for _, text in each) for each in results))
            ours.put(own, block)
            theirs.put(their, "" if own else block)


def _order(*versions: Mapping[_Titles, _Section]) -> list[_Titles]:
    """All sections of either side: ours as they stand, and each other one after its forerunner."""
    base, ours, theirs = versions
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


def _merge_section(*versions: _Section | None) -> _Section:
    base, ours, theirs = versions
    body = _merge_body(*map(_pieces, versions))
    if not ours or not theirs:
        section = ours or theirs or _Section("", [], "")
        is_deleted = base and not "".join(body).strip()
        return _Section("", [], "") if is_deleted else section._replace(pieces=body)
    old = base.heading.strip() if base else theirs.heading.strip()
    mine, other = ours.heading.strip(), theirs.heading.strip()
    if len({old, mine, other}) == 3:
        return _Section(conflict(ours.heading, theirs.heading), body, ours.gap)
    heading = theirs.heading if mine == old != other else ours.heading
    return _Section(heading, body, (ours.gap or theirs.gap) if body else "")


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


def _pieces(section: _Section | None) -> list[str]:
    return section.pieces if section else []
