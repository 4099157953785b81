"""Searching several indexes as if they were one.

BM25 weighs a word by how rare it is, so scores from indexes of different sizes mean different
things. Here each index is scored with the counts of all of them, and meaning on one scale.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from context_agent.recall import weights
from context_agent.recall.hits import Hit
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.query import Query
from context_agent.recall.ranking import rank
from context_agent.recall.scoring import QueryScores, best_by_words, score_query, with_meaning
from context_agent.recall.strength import strengths
from context_agent.recall.window import hits_at

if TYPE_CHECKING:
    from context_agent.recall.semantic.space import Closeness

_BARE_CHARS = 20


@dataclass(frozen=True)
class Shard:
    """One index as a search sees it."""

    index: Index
    wanted: Array
    """For each of its extents, whether a hit may lie in it."""
    closeness: "Closeness | None"
    source: str | None = None
    """The label of the source that it is of. None for the user's own store."""


def search_shards(
    shards: Sequence[Shard], query: Query, limit: int, with_neighbours: bool
) -> list[Hit]:
    """The best hits of all. Among equals, those of an earlier shard come first."""
    indexes = [shard.index for shard in shards]
    scores = [
        score_query(index, query, with_neighbours, indexes[:n] + indexes[n + 1 :])
        for n, index in enumerate(indexes)
    ]
    if near := [shard.closeness.similarities.max() for shard in shards if shard.closeness]:
        best = best_by_words(indexes, scores)
        scores = [
            with_meaning(scored, shard.closeness, best, max(near)) if shard.closeness else scored
            for shard, scored in zip(shards, scores, strict=True)
        ]
    found = [
        _hits(shard, scored, query, limit, with_neighbours)
        for shard, scored in zip(shards, scores, strict=True)
    ]
    return found[0] if len(found) == 1 else _merged(found, with_neighbours)[:limit]


def _hits(
    shard: Shard, scored: QueryScores, query: Query, limit: int, with_neighbours: bool
) -> list[Hit]:
    positions, scores = rank(shard.index, scored, shard.wanted, limit, with_neighbours)
    hits = hits_at(shard.index, positions, scores, query.zone)
    if with_neighbours and hits:
        closeness = shard.closeness and shard.closeness.above_the_noise()
        found = strengths(shard.index, scored, closeness, positions).tolist()
        for hit, strength in zip(hits, found, strict=True):
            hit.strength = strength
    if shard.source:
        for hit in hits:
            hit.source, hit.path = shard.source, f"{shard.source}:{hit.path}"
    return hits


def _merged(found: Sequence[list[Hit]], for_prompt: bool) -> list[Hit]:
    """A prompt gets no weak hit, and no text that an earlier shard has too."""
    merged: list[Hit] = []
    for hits in found:
        known = {hit.text for hit in merged if len(hit.text) > _BARE_CHARS} if for_prompt else ()
        merged += [hit for hit in hits if hit.text not in known]
    merged.sort(key=lambda hit: -hit.score)
    least = weights.FLOOR * merged[0].score if merged and for_prompt else 0
    return [hit for hit in merged if hit.score >= least]
