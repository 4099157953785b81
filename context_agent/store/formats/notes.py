"""What a Markdown file holds: its notes with their ids, and how it is laid out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from context_agent.errors import Finding, warn
from context_agent.store.formats.note import Note
from context_agent.store.formats.note_headings import Section
from context_agent.store.formats.note_ids import identified
from context_agent.store.formats.note_scan import Scan, rescan, scan
from context_agent.store.formats.note_source import read_source

IN_CONFLICT = "In a merge conflict, so it may not be true"
"""Ends the `context` of each note between conflict markers, and so goes wherever that is shown."""


class Outline(NamedTuple):
    """What a file holds, and how it is laid out."""

    notes: tuple[Note, ...]
    problems: tuple[Finding, ...]
    ends_in_section: bool
    """Whether a note added at the end would fall under a heading that does not describe it."""
    sections: tuple[Section, ...]
    labels: tuple[int, ...]
    """The lines of the paragraphs that introduce a list, a table or a code block."""
    scan: Scan
    """What `read_outline` needs to parse only the part that an edit changes."""


ReadOutline = Callable[[str, str], Outline]
"""From a file's text and path to its outline: `read_outline`, or a store's `notes.outline`."""


def parse_notes(text: str, path: str) -> tuple[Note, ...]:
    """Every note in a file, struck ones too. Raises LimitError for a file past a limit."""
    outline = read_outline(text, path)
    for problem in outline.problems:
        warn(problem)
    return outline.notes


def read_outline(text: str, path: str, earlier: Outline | None = None) -> Outline:
    """`earlier` is the outline of another text of this file. It saves work, and changes nothing."""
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
    notes = identified(found)
    return Outline(
        notes,
        problems,
        scanned.last_state.is_in_section,
        tuple(scanned.sections),
        tuple(scanned.labels),
        scanned._replace(notes=_carried_over(scanned.notes, found, notes)),
    )


def _disputed(note: Note) -> Note:
    return replace(note, context=(*note.context, IN_CONFLICT), is_loose=False)


def _carried_over(
    scanned: Sequence[Note], found: Sequence[Note], notes: Sequence[Note]
) -> Sequence[Note]:
    """The scanned notes as the next parse starts from them: where possible, the finished objects.

    So a note that an edit does not touch keeps its id, and whatever was worked out about it.
    """
    if found is scanned:
        return notes
    finished = dict(zip(map(id, found), notes, strict=True))
    return [finished.get(id(note), note) for note in scanned]
