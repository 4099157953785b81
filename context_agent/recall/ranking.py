"""Ranking in two steps: BM25 over the whole index, then a closer look around its best matches.

The second step has the same size however large the store is. Each signal in it is one function.
"""

from typing import NamedTuple

import numpy as np

from context_agent.recall import weights
from context_agent.recall.clues import Clue, Evidence
from context_agent.recall.index import Index
from context_agent.recall.postings import Array

REACH = 8
"""How many passages to each side can explain a passage."""
PAUSE = 24 * 3600
"""A silence longer than this ends a conversation, even within one session."""

_LEAST_SEEDS = 200
_MOST_OF_A_MESSAGE = 10
_SHORT_CHARS = 100


class Scene(NamedTuple):
    """The passages around the best matches, in the order said."""

    rows: Array
    """Their entries in the index's table."""
    talk: Array
    """A number that is the same for passages that follow each other in one conversation."""
    gains: Array
    """What each clue (a row) gives each passage (a column)."""


def rank(
    index: Index, evidence: Evidence, wanted: Array, limit: int, with_neighbours: bool
) -> tuple[Array, Array]:
    """The best of the `wanted` positions and their scores, best first."""
    matches, scores = plain_scores(index, evidence, wanted)
    if not len(matches) or limit < 1:
        return matches[:0], scores[:0]
    enough = max(_LEAST_SEEDS, limit // 2 if with_neighbours else limit)
    seeds = matches[_best(index, matches, scores, enough, with_neighbours)]
    positions = _around(seeds, len(wanted))
    scene = _scene(index, positions, evidence.clues)
    scores = neighbours(scene) * evidence.voices[scene.rows["voice"]] * brevity(scene)
    is_seed = np.isin(positions, seeds, kind="table")
    if with_neighbours:  # those in a match's own conversation, that is
        scores *= wanted[positions] & np.isin(scene.talk, scene.talk[is_seed], kind="table")
        scores *= variety(scene, scores)
        scores[scores < weights.FLOOR * scores.max()] = 0
    else:
        scores *= is_seed
    positions, scores = positions[scores > 0], scores[scores > 0]
    best = _best(index, positions, scores, limit, with_neighbours)
    return positions[best], scores[best]


def plain_scores(index: Index, evidence: Evidence, wanted: Array) -> tuple[Array, Array]:
    """The position of every match, and its score from its own words, date and speaker."""
    sums, leads = np.zeros(index.used, np.float32), np.zeros(index.used, bool)
    for clue in evidence.clues:
        np.add.at(sums, clue.rows, clue.gains)
    for rows in evidence.leads:
        leads[rows] = True
    positions = np.flatnonzero(leads[index.order.rows] & wanted)
    rows = index.order.rows[positions]
    return positions, sums[rows] * evidence.voices[index.table["voice"][rows]]


def neighbours(scene: Scene) -> Array:
    """Each passage's own gains, or where it lacks a clue, a share of a neighbour's."""
    before = weights.FROM_BEFORE * _carried_on(scene.gains, scene.talk)
    after = weights.FROM_AFTER * _carried_on(scene.gains[:, ::-1], scene.talk[::-1])[:, ::-1]
    return np.asarray(np.maximum(scene.gains, np.maximum(before, after)).sum(axis=0, dtype=float))


def brevity(scene: Scene) -> Array:
    """A long message has more chances to match by accident."""
    return np.asarray((1 + scene.rows["whole"] / _SHORT_CHARS) ** -weights.BREVITY)


def variety(scene: Scene, scores: Array) -> Array:
    """A second passage of one message adds less than the first of another."""
    message = _numbered(scene.talk, scene.rows["anchor"])
    best = np.maximum.reduceat(scores, np.flatnonzero(np.diff(message, prepend=-1)))
    return np.where(scores < best[message], weights.FURTHER_PASSAGE, 1)


def _carried_on(gains: Array, talk: Array) -> Array:
    """For each column, the best gains within REACH before it, faded by their distance."""
    carried = np.zeros(gains.shape, np.float32)
    carried[:, 1:] = gains[:, :-1] * (talk[1:] == talk[:-1])
    step = 1
    while step < REACH:  # each round doubles the distance covered
        share = (talk[step:] == talk[:-step]) * np.float32(weights.FADE**step)
        carried[:, step:] = np.maximum(carried[:, step:], carried[:, :-step] * share)
        step *= 2
    return carried


def _around(seeds: Array, total: int) -> Array:
    near = np.sort((seeds[:, None] + np.arange(-REACH, REACH + 1)).clip(0, total - 1), axis=None)
    return near[np.diff(near, prepend=-1) > 0]


def _scene(index: Index, positions: Array, clues: list[Clue]) -> Scene:
    numbers = index.order.rows[positions]
    rows = index.table.take(numbers)
    columns = np.full(index.used, -1, np.int32)
    columns[numbers] = np.arange(len(numbers))
    gains = np.zeros((len(clues), len(numbers)), np.float32)
    for own, clue in zip(gains, clues, strict=True):
        found = columns[clue.rows]
        inside = np.flatnonzero(found >= 0)
        own[found[inside]] = clue.gains[inside]
    pauses = np.cumsum(abs(np.diff(rows["time"], prepend=0)) > PAUSE)
    gaps = positions - np.arange(len(positions))
    return Scene(rows, _numbered(rows["thread"], gaps, pauses), gains)


def _numbered(*columns: Array) -> Array:
    """A number for each entry, which goes up wherever any column differs from the entry before."""
    changes = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return np.append(0, changes.cumsum())


def _best(index: Index, positions: Array, scores: Array, most: int, for_prompt: bool) -> Array:
    """Where the highest scores are. The newer wins a tie; no text or message floods the rest."""
    looked_at, enough = 2 * most, most
    while True:
        least = np.partition(scores, -looked_at)[-looked_at] if looked_at < len(scores) else 0
        top = np.flatnonzero(scores >= least)[::-1]
        rows = index.table.take(index.order.rows[positions[top]])
        order = np.lexsort((-rows["time"], -scores[top]))
        if for_prompt:
            order = order[_among_first(rows["digest"][order], 1)]
        message = _numbered(index.order.ends.searchsorted(positions[top], "right"), rows["anchor"])
        order = order[_among_first(message[order], _MOST_OF_A_MESSAGE if for_prompt else 1)]
        if len(order) >= enough or len(top) == len(scores):
            return top[order[:most]]
        # Digging through repeats costs ever more, so each round settles for less.
        looked_at, enough = 4 * len(top), max(2, enough // 4)


def _among_first(keys: Array, count: int) -> Array:
    """Whether each key is one of the first `count` of its value."""
    by_key = keys.argsort(kind="stable")
    kept = np.ones(len(keys), bool)
    kept[by_key[count:]] = keys[by_key[count:]] != keys[by_key[:-count]]
    return kept
