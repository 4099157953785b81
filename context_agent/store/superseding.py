"""Keeping a note file's list of superseded lines up to date; see `formats/superseded.py`."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from context_agent.errors import LimitError
from context_agent.store import git
from context_agent.store.formats.document import decode
from context_agent.store.formats.note import Note
from context_agent.store.formats.note_edits import remove_notes
from context_agent.store.formats.notes import read_outline
from context_agent.store.formats.superseded import key_of, read_superseded, write_superseded
from context_agent.store.store import Revision, Store

_MERGED = {name.lower() for name in git.MERGED_NOTE_FILES}


def with_superseded(store: Store, revision: Revision) -> Revision:
    """The revision, also listing the lines that it ends, if git may come to merge its file."""
    path, before, after = revision
    if path.lower() not in _MERGED or not before or not after:
        return revision
    old, new = decode(path, before), decode(path, after)
    is_listed = read_superseded(new.text) or git.is_in_repository(store.storage)
    if is_listed and not new.binary_line:
        with suppress(LimitError):  # a file too large to be read as notes can still be cleared
            return Revision(path, before, new.encode(_updated(old.text, new.text, path)))
    return revision


def without_restored(text: str, before: str, after: str, path: str) -> str:
    """For an undo from `after` to `before`: the text, no longer listing the notes that return."""
    if path.lower() not in _MERGED or not (superseded := read_superseded(text)):
        return text
    were, are = ({*map(key_of, read_outline(each, path).notes)} for each in (before, after))
    restored = were - are
    return write_superseded(text, {k: new for k, new in superseded.items() if k not in restored})


def _updated(before: str, after: str, path: str) -> str:
    old, new = read_outline(before, path), read_outline(after, path)
    superseded, notes = read_superseded(after), list(new.notes)
    stale, dropped = Counter(map(key_of, old.returned)), []
    for note in new.returned:
        if stale[key := key_of(note)]:
            stale[key] -= 1
            dropped.append(note)
        else:  # this change has written the same line anew
            superseded.pop(key, None)
            notes.append(note)
    were, are = ({key_of(note): note for note in each} for each in (old.notes, notes))
    arrived = [note for key, note in are.items() if key not in were]
    became = {}
    for key, note in were.items():
        if key not in are:
            successor = _successor(note, arrived)
            became[key] = key_of(successor) if successor else ""
            # A line with no comment of ours may well be typed again, as a weekly task is.
            if note.comment.date or (successor and successor.struck):
                superseded[key] = became[key]
    # What led to a note that has changed again now leads to its successor.
    chained = {key: became.get(successor, successor) for key, successor in superseded.items()}
    current = {key: successor for key, successor in chained.items() if key not in are}
    return write_superseded(remove_notes(after, dropped), current)


def _successor(note: Note, arrived: Sequence[Note]) -> Note | None:
    origin = note.comment.date, note.sources
    same_words = (each for each in arrived if each.text == note.text)
    same_origin = (each for each in arrived if (each.comment.date, each.sources) == origin)
    return next(same_words, None) or next(same_origin, None)
