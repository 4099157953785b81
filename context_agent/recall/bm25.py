"""Ranking a small collection that is held in memory, such as notes or skills."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from rank_bm25 import BM25Okapi

from context_agent.text.terms import is_vague, terms

K1, B = 1.2, 0.75


def idf(holding: int, total: int) -> float:
    """Lucene's weight for a term. Okapi's own is zero or negative in a tiny collection."""
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


class Ranker:
    """BM25 over a fixed list of texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        corpus = [terms(text) for text in texts]
        self._bm25 = BM25Okapi(corpus, k1=K1, b=B) if any(corpus) else None
        if self._bm25:
            holding = Counter(chain.from_iterable(self._bm25.doc_freqs))
            self._bm25.idf = {term: idf(count, len(corpus)) for term, count in holding.items()}

    def rank(self, query: str) -> list[tuple[int, float]]:
        """The index and score of each text that matches, best first.

        A match holds a term of the query that is not vague, or if there is none, all its terms.
        """
        if self._bm25 is None:
            return []
        wanted = set(terms(query))
        content = {term for term in wanted if not is_vague(term)}
        scores = self._bm25.get_scores(sorted(wanted & self._bm25.idf.keys())).tolist()
        matches = [
            (index, score)
            for index, (score, held) in enumerate(zip(scores, self._bm25.doc_freqs, strict=True))
            if score > 0 and (held.keys() & content if content else held.keys() >= wanted)
        ]
        return sorted(matches, key=lambda match: -match[1])
