"""What a Markdown file holds: its notes with their ids, and how it is laid out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from context_agent.errors import Finding
from context_agent.notes.format.note import Note, text_id
from context_agent.notes.format.scan import Scan, rescan, scan
from context_agent.notes.format.source import read_source

IN_CONFLICT = "In a merge conflict, so it may not be true"
"""Ends the `context` of each note between conflict markers, and so goes wherever that is shown."""

_MOST_EARLIER = 4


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
    replaced = defaultdict(list)
    for note in notes:
        if note.struck and not note.comment.is_removed:
            replaced[note.plain_id].append(note)
    for note in notes:
        if uses[key := note.plain_id] > 1 and not note.struck:
            repeats[key, note.context] += 1
            key = text_id(note, note.context, repeats[key, note.context])
        if note.struck or (key == note.id and not note.comment.replaces):
            yield note
        else:
            yield note.with_links(key, _predecessors(note, replaced))


def _predecessors(note: Note, replaced: Mapping[str, list[Note]]) -> tuple[Note, ...]:
    """The struck notes that a note's comment names, and those that they name in turn."""
    found = [note]
    for each in found:
        for alike in filter(None, map(replaced.get, each.comment.replaces)):
            # The same words may have been struck twice.
            old = max(
                alike, key=lambda n: (n.comment.replaced == each.date, -abs(n.line - each.line))
            )
            if len(found) <= _MOST_EARLIER and old not in found:
                found.append(old)
    return tuple(found[1:])
