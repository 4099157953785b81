"""Ranking a small collection that is held in memory, such as notes or skills."""

import math
from collections.abc import Sequence
from itertools import chain

from rank_bm25 import BM25Okapi

from context_agent.recall import weights
from context_agent.text.spelling import EXAMPLES, near_terms
from context_agent.text.terms import is_vague, terms

K1, B = 1.2, 0.75

_MOST_RELATED = 10


def idf(holding: int, total: int) -> float:
    """Lucene's weight for a term. Okapi's own is zero or negative in a tiny collection."""
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def with_related(
    ranked: Sequence[tuple[int, float]], similarities: Sequence[float]
) -> list[tuple[int, float]]:
    """A `Ranker`'s result, with the few texts that are nearest in meaning added or moved up."""
    scores, best = dict(ranked), max((score for _, score in ranked), default=1)
    nearest = sorted(enumerate(similarities), key=lambda each: -each[1])[:_MOST_RELATED]
    for index, similarity in nearest:
        if similarity >= weights.RELATED:
            share = similarity / max(nearest[0][1], 2 * weights.RELATED)
            scores[index] = scores.get(index, 0) + weights.MEANING * share * best
    return sorted(scores.items(), key=lambda match: -match[1])


class Ranker:
    """BM25 over a fixed list of texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        corpus = [terms(text) for text in texts]
        self._bm25 = BM25Okapi(corpus, k1=K1, b=B) if any(corpus) else None
        self._holders: dict[str, list[str]] = {}
        for text, found in zip(texts, corpus, strict=True):
            for term in set(found):
                self._holders.setdefault(term, []).append(text)
        if self._bm25:
            self._bm25.idf = {t: idf(len(held), len(corpus)) for t, held in self._holders.items()}

    def rank(self, query: str) -> list[tuple[int, float]]:
        """The index and score of each text that matches, best first.

        A match holds a term of the query that is not vague, or if there is none, all its terms.
        """
        if self._bm25 is None:
            return []
        wanted = set(terms(query))
        near = set(chain.from_iterable(near_terms(query, self._examples).values()))
        content = {term for term in wanted | near if not is_vague(term)}
        exact = self._bm25.get_scores(sorted(wanted & self._holders.keys()))
        scores = (exact + weights.NEAR_SPELLING * self._bm25.get_scores(sorted(near))).tolist()
        matches = [
            (index, score)
            for index, (score, held) in enumerate(zip(scores, self._bm25.doc_freqs, strict=True))
            if score > 0 and (held.keys() & content if content else held.keys() >= wanted)
        ]
        return sorted(matches, key=lambda match: -match[1])

    def _examples(self, wanted: Sequence[str]) -> dict[str, list[str]]:
        return {term: self._holders[term][:EXAMPLES] for term in wanted if term in self._holders}
