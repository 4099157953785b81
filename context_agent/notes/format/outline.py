"""What a Markdown file holds: its notes with their ids, and how it is laid out.

A file is read in parts, of a few list items each, and a part that an edit has left as it was is
not parsed again. With 2,000 notes, parsing them all would triple what a saved note costs.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from context_agent.errors import Finding
from context_agent.notes.format.note import Note, text_id
from context_agent.notes.format.reader import NoteReader, ReaderState, Section
from context_agent.notes.format.source import NoteSource, find_parts, read_source

IN_CONFLICT = "In a merge conflict, so it may not be true"
"""Ends the `context` of each note between conflict markers, and so goes wherever that is shown."""

_MOST_EARLIER = 4
_MOST_COMPARED = 20


class _Part(NamedTuple):
    """What some lines held, when they last stood after line `start`."""

    start: int
    notes: slice
    sections: Sequence[Section]
    """Their lines count from the part's start, and so does `open_fence`."""
    open_fence: int | None
    state: ReaderState
    """The state after it."""


class _Parts(NamedTuple):
    by_text: dict[tuple[ReaderState, str, str], _Part]
    notes: Sequence[Note]


class Outline(NamedTuple):
    """What a file's text holds."""

    path: str
    text: str
    notes: tuple[Note, ...]
    """Struck ones too."""
    problems: tuple[Finding, ...]
    sections: list[Section]
    conflicts: list[range]
    ends_in_section: bool
    """Whether a note at the end of the file would fall under a heading."""
    parts: _Parts


@dataclass
class NoteFile:
    """A file's text, which may be changed, and what it then holds."""

    path: str
    text: str
    latest: dict[str, Outline] = field(default_factory=dict)
    """The outline that was last read of each path, which other readers may share."""

    @property
    def outline(self) -> Outline:
        outline = read_outline(self.text, self.path, self.latest.get(self.path))
        self.latest[self.path] = outline
        return outline

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.outline.notes

    def note_on(self, line: int) -> Note:
        return next(note for note in self.notes if note.line == line)


def read_outline(text: str, path: str, earlier: Outline | None = None) -> Outline:
    """`earlier` only saves work. Raises LimitError for a file past a limit."""
    if earlier and (earlier.path, earlier.text) == (path, text):
        return earlier
    source = read_source(text, path)
    parts, in_order = _read_parts(source, path, earlier.parts if earlier else _Parts({}, ()))
    problems, found, conflicts = source.problems, parts.notes, source.conflicts
    if (last := in_order[-1]).open_fence is not None:
        problem = "this code fence is never closed. Close or delete it."
        problems += (Finding(path, last.start + last.open_fence + 1, problem),)
    if ends := source.comment_ends:
        # A note is moved or deleted with all of its comment, as half of one would become memory.
        found = [n.with_(last_line=ends[n.last_line]) if n.last_line in ends else n for n in found]
    if conflicts:
        found = [_disputed(n) if any(n.line in each for each in conflicts) else n for n in found]
    notes = tuple(_identified(found))
    if found is parts.notes:  # the finished notes keep what is later worked out about them
        parts = parts._replace(notes=notes)
    sections = [
        each._replace(line=each.line + part.start, last_line=each.last_line + part.start)
        for part in in_order
        for each in part.sections
    ]
    is_in_section = last.state.is_in_section
    return Outline(path, text, notes, problems, sections, conflicts, is_in_section, parts)


def _read_parts(source: NoteSource, path: str, known: _Parts) -> tuple[_Parts, list[_Part]]:
    plain, markdown = source.plain.split("\n"), source.markdown.split("\n")
    cuts, has_title = find_parts(source.markdown)
    state = ReaderState(path, source.date, has_title)
    by_text, in_order, notes = {}, [], list[Note]()
    for start, end in pairwise(cuts):
        text, first = "\n".join(markdown[start:end]), len(notes)
        key = state, text, "\n".join(plain[start:end])
        if old := known.by_text.get(key):
            notes += _shifted(known.notes[old.notes], start - old.start)
            layout = old.sections, old.open_fence, old.state
        else:
            reader = NoteReader(text, plain, start, state)
            notes += reader.read()
            layout = reader.sections, reader.open_fence, reader.state
        by_text[key] = part = _Part(start, slice(first, len(notes)), *layout)
        in_order.append(part)
        state = part.state
    return _Parts(by_text, notes), in_order


def _shifted(notes: Sequence[Note], by: int) -> Sequence[Note]:
    return [n.with_(line=n.line + by, last_line=n.last_line + by) for n in notes] if by else notes


def _disputed(note: Note) -> Note:
    return replace(note, context=(*note.context, IN_CONFLICT), is_loose=False)


def _identified(notes: Sequence[Note]) -> Iterator[Note]:
    """The notes, with each that is not struck given its id and the notes that it replaced."""
    uses, repeats = Counter(note.plain_id for note in notes if not note.struck), Counter[object]()
    named = {key for note in notes for key in note.comment.replaces}
    strikes: dict[object, list[Note]] = defaultdict(list)  # by id, or by day if no note names them
    for old in (note for note in notes if note.struck and not note.comment.is_removed):
        if name := old.plain_id if old.plain_id in named else old.comment.replaced:
            strikes[name].append(old)
    for note in notes:
        if uses[key := note.plain_id] > 1 and not note.struck:
            repeats[key, note.context] += 1
            key = text_id(note, note.context, repeats[key, note.context])
        is_successor = not note.struck and (note.comment.replaces or note.date in strikes)
        earlier = _earlier(note, strikes) if is_successor else ()
        is_as_it_was = note.struck or (key == note.id and not earlier and not note.earlier)
        yield note if is_as_it_was else note.with_(id=key, earlier=earlier)


def _earlier(note: Note, strikes: Mapping[object, list[Note]]) -> tuple[Note, ...]:
    """The struck notes that this one replaced, and those that they replaced in turn."""
    found = [note]
    for each in found:
        for old in _replaced_by(each, strikes):
            if len(found) <= _MOST_EARLIER and old not in found:
                found.append(old)
    return tuple(found[1:])


def _replaced_by(note: Note, strikes: Mapping[object, list[Note]]) -> list[Note]:
    if not note.comment.replaces:
        # The first stores have no `replaces=`. There a successor was written on the day of the
        # strike, below it, and has a word in common with it.
        same_day = strikes.get(note.date, []) if note.source else []
        above = [old for old in same_day if old.line < note.line][-_MOST_COMPARED:]
        return [old for old in above if old.terms & note.terms][-1:]

    def fit(old: Note) -> tuple[bool, int]:  # the same words may have been struck twice
        return old.comment.replaced == note.date, -abs(old.line - note.line)

    return [max(strikes[key], key=fit) for key in note.comment.replaces if key in strikes]
