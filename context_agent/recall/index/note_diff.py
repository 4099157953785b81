"""Which passages of a note file an edit has left alone, so that only the rest is indexed."""

from collections.abc import Hashable, Sequence
from itertools import pairwise, repeat

import numpy as np

from context_agent.recall.index.index import Kept
from context_agent.recall.index.reading import Passage, note_passages
from context_agent.store.formats.note import Note


class IndexedNotes:
    """The notes of one file as they were last indexed."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        """For all that a note's passages are made of, its number in the file."""
        self._lines = np.zeros(1, int)
        self._ends = np.zeros(1, int)
        """How many passages come before each note, and then how many there are."""

    def update(self, notes: Sequence[Note]) -> list[Kept | list[Passage]]:
        """Take these to be the file's notes now, and return the pieces that make its passages."""
        contents = [
            (n.text, n.context, n.status, n.date, _texts(n.earlier) if n.earlier else ())
            for n in notes
        ]
        numbers: dict[Hashable, int] = dict(zip(contents, range(len(notes)), strict=True))
        old = np.fromiter(map(self._numbers.get, contents, repeat(-1)), int, len(notes))
        if len(numbers) < len(notes):  # of several that are alike, only one can keep the passages
            old[np.setdiff1d(np.arange(len(notes)), list(numbers.values()))] = -1
        lines = np.array([*(note.line for note in notes), 0])  # the last is for the number -1
        shifts = lines[:-1] - self._lines[old]
        sizes = self._ends[old + 1] - self._ends[old]
        is_apart = (np.diff(old) != 1) | (np.diff(shifts) != 0) | (old[:-1] < 0)
        firsts = [0, *(np.flatnonzero(is_apart) + 1).tolist()] if notes else []
        pieces: list[Kept | list[Passage]] = []
        for first, end in pairwise([*firsts, len(notes)]):
            if old[first] < 0:
                pieces.append(passages := list(note_passages(notes[first])))
                sizes[first] = len(passages)
            else:
                span = self._ends[[old[first], old[end - 1] + 1]].tolist()
                pieces.append(Kept(span[0], span[1], int(shifts[first])))
        self._numbers, self._lines, self._ends = numbers, lines, np.append(0, sizes.cumsum())
        return pieces


def _texts(notes: Sequence[Note]) -> tuple[str, ...]:
    return tuple(note.text for note in notes)
