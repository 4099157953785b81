"""Keeping a note file's list of superseded lines up to date; see `formats/superseded.py`."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from context_agent.errors import LimitError
from context_agent.store import git
from context_agent.store.formats.document import decode
from context_agent.store.formats.note import Note
from context_agent.store.formats.note_edits import remove_notes
from context_agent.store.formats.notes import Outline, ReadOutline, read_outline
from context_agent.store.formats.superseded import (
    ERASED,
    KEYED,
    MOVED,
    REST,
    hash_of,
    origin_of,
    read_superseded,
    rest_entries,
    unguessable,
    write_superseded,
)
from context_agent.store.merge_marks import with_merge_marks
from context_agent.store.store import Revision, Store

_MERGED = {name.lower() for name in git.MERGED_NOTE_FILES}


def with_superseded(store: Store, revision: Revision, *, is_erasure: bool = False) -> Revision:
    """The revision, made ready for a merge if git may come to merge its file."""
    path, before, after = revision
    if path.lower() not in _MERGED or not after:
        return revision
    old = decode(path, before)
    is_listed = read_superseded(old.text) or git.is_in_repository(store.storage)
    if is_listed and not (new := decode(path, after)).binary_line:
        with suppress(LimitError):  # a file too large to be read as notes can still be cleared
            read = store.notes.outline
            outline = read(old.text, path)
            text = _without_returned(outline, new.text, path, read)
            if not is_erasure:
                text = with_merge_marks(outline, text, path, read)
            text = _listed(old.text, text, outline, read(text, path), is_erasure=is_erasure)
            return Revision(path, before, new.encode(text))
    return revision


def without_restored(text: str, before: str, after: str, path: str, read: ReadOutline) -> str:
    """For an undo from `after` to `before`: the text, no longer listing the notes that return."""
    if path.lower() not in _MERGED or not (superseded := read_superseded(text)):
        return text
    were, are = ({hash_of(n): n for n in read(each, path).notes} for each in (before, after))
    restored = were.keys() - are.keys()
    restored |= {origin_of(were[each]) for each in restored if not each.startswith(KEYED)}
    return write_superseded(text, (entry for entry in superseded if entry[0] not in restored))


def without_guessable(text: str, path: str, *, is_copy: bool) -> str:
    """For an erasure: the text without the hashes that could be those of the erased text.

    `path` is that of the file, or for a copy in the history that of its original.
    """
    if path.lower() not in _MERGED or not (superseded := read_superseded(text)):
        return text
    notes: Sequence[Note] = ()
    with suppress(LimitError):  # then no hash is known to be another note's
        notes = () if is_copy else read_outline(text, path).notes
    kept = unguessable(superseded, notes)
    return text if kept == superseded else write_superseded(text, kept)


def _without_returned(old: Outline, text: str, path: str, read: ReadOutline) -> str:
    """A double no longer looks like one if the change was to the note that it doubles."""
    if not old.returned:
        return text
    new, stale, dropped = read(text, path), Counter(map(_placed, old.returned)), []
    for note in (*new.returned, *new.notes):
        if stale[_placed(note)]:
            stale[_placed(note)] -= 1
            dropped.append(note)
    return remove_notes(text, dropped)


def _placed(note: Note) -> tuple[str, str | None]:
    return hash_of(note), note.topic


def _listed(before: str, after: str, old: Outline, new: Outline, *, is_erasure: bool) -> str:
    notes = [*new.notes, *new.returned]  # what is listed and still here, this change wrote anew
    were, are = (dict(zip(map(hash_of, each), each, strict=True)) for each in (old.notes, notes))
    arrived = [note for key, note in are.items() if key not in were]
    superseded = [entry for entry in read_superseded(after) if not entry[0].startswith(REST)]
    became = {}
    for key, note in were.items():
        if key not in are:
            successor = None if is_erasure else _successor(note, arrived)
            became[key] = hash_of(successor) if successor else ""
            # A line with no comment of ours may well be typed again, as a weekly task is.
            is_ours = note.comment.date or (successor and successor.struck)
            if note.comment.key or (is_ours and not is_erasure):
                superseded.append((key, ERASED if is_erasure else became[key]))
            is_moved = successor and successor.text == note.text and successor.topic != note.topic
            if note.comment.key and is_moved:
                superseded.append((MOVED + key, became[key]))
    superseded = [(key, to) for key, to in superseded if not key.startswith(MOVED) or to in are]
    # What led to a note that has changed again now leads to its successor.
    current = [(key, became.get(to, to)) for key, to in superseded if key not in are]
    rests = rest_entries(read_superseded(before), old.notes, notes, is_erasure=is_erasure)
    return write_superseded(after, [*current, *rests])


def _successor(note: Note, arrived: Sequence[Note]) -> Note | None:
    origin = note.comment.date, note.sources
    same_words = (each for each in arrived if each.text == note.text)
    same_origin = (each for each in arrived if (each.comment.date, each.sources) == origin)
    return next(same_words, None) or next(same_origin, None)
