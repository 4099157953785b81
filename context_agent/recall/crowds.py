"""Keeping many passages of one sort from filling the results.

A scheduled job says much the same every night, each paragraph of a manual is found by its title,
and a tool may read a hundred files with one word in them. The best of such a crowd keeps its score,
and each further one counts less, so that the one thing that a person said still gets a place.
"""

import numpy as np

from context_agent.recall import weights
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.window import said_by


def crowding(index: Index, positions: Array, rows: Array) -> Array:
    """A factor for each of these passages, which come best first."""
    is_output, is_reply = said_by(index, rows, "tool"), said_by(index, rows, "assistant")
    is_document = index.order.documents()[index.order.extents_at(positions)]
    before = index.entries(np.maximum(positions - 1, 0))
    is_reply &= (rows["offset"] == 0) & (before["length"] > 1)  # a bare "go on" is no job
    places = [
        places_among_equals(rows["likeness"]),
        is_reply * places_among_equals(before["likeness"] * is_reply),
        is_output * is_output.cumsum(),
    ]
    if is_document.any():
        in_its_file = is_document * places_among_equals(index.order.files_at(positions))
        among_files = is_document * (in_its_file == 1).cumsum()  # a folder has a name too
        places += [in_its_file, among_files]
    return in_a_crowd(np.max(places, axis=0))


def in_a_crowd(places: Array) -> Array:
    return np.asarray((places / weights.CROWD).clip(1) ** -weights.CROWDING)


def places_among_equals(keys: Array) -> Array:
    """For each key, 1 if it is the first of its value, 2 if it is the second, and so on."""
    by_key = keys.argsort(kind="stable")
    in_order, places = keys[by_key], np.empty(len(keys), np.intp)
    places[by_key] = np.arange(1, len(keys) + 1) - in_order.searchsorted(in_order)
    return places
