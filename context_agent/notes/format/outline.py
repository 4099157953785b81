"""What a Markdown file holds: its notes with their ids, and how it is laid out."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from context_agent.errors import Finding
from context_agent.notes.format.note import Note, text_id
from context_agent.notes.format.scan import Scan, rescan, scan
from context_agent.notes.format.source import read_source

IN_CONFLICT = "In a merge conflict, so it may not be true"
"""Ends the `context` of each note between conflict markers, and so goes wherever that is shown."""

_MOST_EARLIER = 4
_MOST_COMPARED = 20


class Outline(NamedTuple):
    """What a file's text holds."""

    text: str
    notes: tuple[Note, ...]
    """Struck ones too."""
    problems: tuple[Finding, ...]
    scan: Scan
    """Its headings and labels, and all that is needed to parse only what an edit changes."""


@dataclass
class NoteFile:
    """A file's text while it is being changed. Only what has changed is parsed again."""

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
    if earlier and (earlier.text, earlier.scan.source.path) == (text, path):
        return earlier
    source = read_source(text, path)
    scanned = rescan(earlier.scan, source) if earlier else scan(source)
    problems, found = source.problems, scanned.notes
    if scanned.open_fence:
        problem = "this code fence is never closed. Close or delete it."
        problems += (Finding(path, scanned.open_fence, problem),)
    if ends := source.comment_ends:
        # A note is moved or deleted with all of its comment, as half of one would become memory.
        found = [
            replace(n, last_line=ends[n.last_line]) if n.last_line in ends else n for n in found
        ]
    if conflicts := source.conflicts:
        found = [_disputed(n) if any(n.line in each for each in conflicts) else n for n in found]
    notes = tuple(_identified(found))
    # The next parse starts from the finished notes, which keep what was worked out about them.
    kept = scanned._replace(notes=notes) if found is scanned.notes else scanned
    return Outline(text, notes, problems, kept)


def _disputed(note: Note) -> Note:
    return replace(note, context=(*note.context, IN_CONFLICT), is_loose=False)


def _identified(notes: Sequence[Note]) -> Iterator[Note]:
    """The notes, with each that is not struck given its id and the notes that it replaced."""
    uses, repeats = Counter(note.plain_id for note in notes if not note.struck), Counter[object]()
    strikes = _Strikes(notes)
    for note in notes:
        if uses[key := note.plain_id] > 1 and not note.struck:
            repeats[key, note.context] += 1
            key = text_id(note, note.context, repeats[key, note.context])
        earlier = () if note.struck else strikes.before(note)
        is_as_it_was = note.struck or (key == note.id and not earlier and not note.earlier)
        yield note if is_as_it_was else note.with_links(key, earlier)


class _Strikes:
    """A file's struck notes, by the notes that took their places."""

    def __init__(self, notes: Sequence[Note]) -> None:
        self._by_id: dict[str, list[Note]] = defaultdict(list)
        self._unnamed: dict[datetime.date | None, list[Note]] = defaultdict(list)
        """By the day of the strike, those that no note's comment names."""
        named = {key for note in notes for key in note.comment.replaces}
        for note in notes:
            if note.struck and not note.comment.is_removed:
                self._by_id[note.plain_id].append(note)
                if note.comment.replaced and note.plain_id not in named:
                    self._unnamed[note.comment.replaced].append(note)

    def before(self, note: Note) -> tuple[Note, ...]:
        """The struck notes that this one replaced, and those that they replaced in turn."""
        found = [note]
        for each in found:
            for old in self._replaced_by(each):
                if len(found) <= _MOST_EARLIER and old not in found:
                    found.append(old)
        return tuple(found[1:])

    def _replaced_by(self, note: Note) -> list[Note]:
        if not note.comment.replaces:
            # The first stores have no `replaces=`. There a successor was written on the day of the
            # strike, below it, and has a word in common with it.
            same_day = self._unnamed.get(note.date, []) if note.source else []
            above = [old for old in same_day if old.line < note.line][-_MOST_COMPARED:]
            return [old for old in above if old.terms & note.terms][-1:]

        def fit(old: Note) -> tuple[bool, int]:  # the same words may have been struck twice
            return old.comment.replaced == note.date, -abs(old.line - note.line)

        named = filter(None, map(self._by_id.get, note.comment.replaces))
        return [max(alike, key=fit) for alike in named]
