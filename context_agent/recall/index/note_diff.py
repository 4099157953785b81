"""Which passages of a note file an edit has left alone, so that only the rest is indexed."""

from collections.abc import Sequence
from itertools import chain, pairwise, repeat

import numpy as np

from context_agent.recall.index.index import Kept
from context_agent.recall.index.reading import Passage, note_passages
from context_agent.store.formats.note import Note


class IndexedNotes:
    """The notes of one file as they were last indexed."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}
        """For each note's `content_digest`, its number in the file."""
        self._lines = np.zeros(1, int)
        self._ends = np.zeros(1, int)
        """How many passages come before each note, and then how many there are."""

    def update(self, notes: Sequence[Note]) -> list[Kept | list[Passage]]:
        """Take these to be the file's notes now, and return the pieces that make its passages."""
        contents = [note.content_digest for note in notes]
        numbers = dict(zip(contents, range(len(notes)), strict=True))
        old = np.fromiter(map(self._numbers.get, contents, repeat(-1)), int, len(notes))
        if len(numbers) < len(notes):  # of several that are alike, only one can keep the passages
            old[np.setdiff1d(np.arange(len(notes)), list(numbers.values()))] = -1
        lines = np.array([note.line for note in notes] + [0])  # the last is for the number -1
        shifts = lines[:-1] - self._lines[old]
        sizes = self._ends[old + 1] - self._ends[old]
        is_new = old < 0
        stays_next = (np.diff(old) == 1) & (np.diff(shifts) == 0) & ~is_new[:-1]
        goes_on = stays_next | (is_new[:-1] & is_new[1:])
        firsts = [0, *(np.flatnonzero(~goes_on) + 1).tolist()] if notes else []
        pieces: list[Kept | list[Passage]] = []
        for first, end in pairwise([*firsts, len(notes)]):
            if is_new[first]:
                by_note = [list(note_passages(note)) for note in notes[first:end]]
                sizes[first:end] = list(map(len, by_note))
                pieces.append(list(chain.from_iterable(by_note)))
            else:
                span = self._ends[[old[first], old[end - 1] + 1]].tolist()
                pieces.append(Kept(span[0], span[1], int(shifts[first])))
        self._numbers, self._lines, self._ends = numbers, lines, np.append(0, sizes.cumsum())
        return pieces
