"""What a Markdown file holds: its notes with their ids, and how it is laid out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from context_agent.errors import Finding, warn
from context_agent.store.formats.note import Note
from context_agent.store.formats.note_headings import Section
from context_agent.store.formats.note_ids import identified, sharing_an_id
from context_agent.store.formats.note_reader import placed_under
from context_agent.store.formats.note_scan import Scan, rescan, scan
from context_agent.store.formats.note_source import read_source
from context_agent.store.formats.superseded import split_returned
from context_agent.store.formats.topic_ends import find_strays, may_have_ends


class Outline(NamedTuple):
    """What a file holds, and how it is laid out."""

    notes: tuple[Note, ...]
    problems: tuple[Finding, ...]
    ends_in_section: bool
    """Whether a note added at the end would fall under a heading that does not describe it."""
    sections: tuple[Section, ...]
    labels: tuple[int, ...]
    """The lines of the paragraphs that introduce a list, a table or a code block."""
    returned: tuple[Note, ...]
    """The old lines that a git merge has brought back, which are not among `notes`."""
    strays: tuple[Note, ...]
    """Those of `notes` that a git merge has put under another heading than their own."""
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
    if strays := _strays(scanned, found):
        found = [strays.get(note.line, note) for note in found]
    alike = sharing_an_id(found)
    counted, returned = split_returned(found, alike, text)
    notes = identified(counted, sharing_an_id(counted) if returned else alike)
    return Outline(
        notes,
        problems,
        scanned.last_state.is_in_section,
        tuple(scanned.sections),
        tuple(scanned.labels),
        tuple(map(_unidentified, returned)),
        tuple(_unidentified(note) for note in counted if note.line in strays) if strays else (),
        scanned._replace(notes=_carried_over(scanned.notes, counted, notes)),
    )


def _strays(scanned: Scan, notes: Sequence[Note]) -> dict[int, Note]:
    """By its line, each note that a merge has misplaced, as it reads under its own heading."""
    plain, labels_from = scanned.source.plain, scanned.labels_from
    if not may_have_ends(plain):
        return {}
    titles = {each.line: each.title for each in scanned.sections if each.line in labels_from}
    found, placed = find_strays(notes, plain.split("\n"), titles), {}
    for note in (note for note in notes if note.line in found):
        wrong, own = (labels_from[line] if line else [] for line in found[note.line])
        context = (*(label for _, label in own), *note.context[len(wrong) :])
        placed[note.line] = placed_under(note, own, context, scanned.title_level)
    return placed


def _unidentified(note: Note) -> Note:
    return replace(note, id="", earlier=())


def _carried_over(
    scanned: Sequence[Note], counted: Sequence[Note], notes: Sequence[Note]
) -> Sequence[Note]:
    """The scanned notes as the next parse starts from them: where possible, the finished objects.

    So a note that an edit does not touch keeps its id, and whatever was worked out about it.
    """
    if counted is scanned:
        return notes
    finished = dict(zip(map(id, counted), notes, strict=True))
    return [finished.get(id(note), note) for note in scanned]
