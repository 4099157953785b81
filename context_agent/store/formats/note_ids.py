"""Giving each of a file's notes its id, and the struck notes that it replaced."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import is_

from context_agent.store.formats.note import Note, text_id

_MOST_EARLIER = 4
_MOST_COMPARED = 20


def identified(notes: Sequence[Note]) -> tuple[Note, ...]:
    """One file's notes, with each that is not struck given its id and its predecessors.

    A note that has the right ones already, from before an edit, stays the same object.
    """
    uses = Counter(note.plain_id for note in notes if not note.struck)
    copied, repeats = {key for key, count in uses.items() if count > 1}, Counter[object]()
    # Most notes have no links, and their id from before an edit. A struck one never has an id.
    pending = {
        n: note
        for n, note in enumerate(notes)
        if note.id != note.plain_id or note.comment.replaces or note.earlier or note.id in copied
    }
    predecessors, result = _Predecessors(list(pending.values())), list(notes)
    if unnamed := predecessors.unnamed:
        pending = dict(enumerate(notes))
    for n, note in pending.items():
        if note.struck:
            continue
        if (key := note.plain_id) in copied:
            repeats[key, note.context] += 1
            key = text_id(note, note.context, repeats[key, note.context])
        if note.comment.replaces or note.earlier or note.date in unnamed:
            earlier = predecessors.of(note)
            if key != note.id or not _are_same(earlier, note.earlier):
                result[n] = note.with_links(key, earlier)
        elif key != note.id:
            result[n] = note.with_links(key, ())
    return tuple(result)


def _are_same(some: Sequence[Note], others: Sequence[Note]) -> bool:
    return len(some) == len(others) and all(map(is_, some, others))


class _Predecessors:
    """Finds the struck notes that a note's comment names, and those that they name in turn."""

    def __init__(self, notes: Sequence[Note]) -> None:
        self._by_id: dict[str, list[Note]] = defaultdict(list)
        self.unnamed: dict[datetime.date | None, list[Note]] = defaultdict(list)
        """By the day of the strike, those that no note names."""
        named = {key for note in notes for key in note.comment.replaces}
        for note in notes:
            if note.struck and not note.comment.is_removed:
                self._by_id[note.plain_id].append(note)
                if note.comment.replaced and note.plain_id not in named:
                    self.unnamed[note.comment.replaced].append(note)

    def of(self, note: Note) -> tuple[Note, ...]:
        found, lines = [note], {note.line}
        for each in found:
            if len(found) <= _MOST_EARLIER and (each.comment.replaces or self.unnamed):
                new = [old for old in self._direct(each) if old.line not in lines]
                found += new
                lines.update([old.line for old in new])
        return tuple(found[1 : _MOST_EARLIER + 1])

    def _direct(self, note: Note) -> list[Note]:
        if not note.comment.replaces:
            # Format 1 has strikes that no note names. Such a successor was written on the day of
            # the strike, below it, and has a word in common with it.
            if not note.source or not (same_day := self.unnamed.get(note.date)):
                return []
            above = [old for old in same_day if old.line < note.line][-_MOST_COMPARED:]
            return [old for old in above if old.terms & note.terms][-1:]

        def fit(old: Note) -> tuple[bool, int]:  # the same words may have been struck twice
            return old.comment.replaced == note.date, -abs(old.line - note.line)

        named = filter(None, map(self._by_id.get, note.comment.replaces))
        return [max(each, key=fit) if len(each) > 1 else each[0] for each in named]
