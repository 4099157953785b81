"""Ranking a small collection that is held in memory, such as notes or skills."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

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
    """BM25 over a fixed list of texts. Of those that `similar` has too, none is analysed again."""

    def __init__(self, texts: Sequence[str], similar: "Ranker | None" = None) -> None:
        self.texts = texts
        self._copies: Counter[str] = Counter(texts)
        self._counts: dict[str, dict[str, int]] = dict(similar._counts) if similar else {}
        """For each text, how often it has each of its terms."""
        self._lengths: dict[str, int] = dict(similar._lengths) if similar else {}
        self._holders: dict[str, tuple[str, ...]] = dict(similar._holders) if similar else {}
        self._remove({text for text in self._counts if text not in self._copies})
        self._add([text for text in self._copies if text not in self._counts])
        self._average_length = sum(map(self._lengths.__getitem__, texts)) / max(len(texts), 1)

    def rank(self, query: str) -> list[tuple[int, float]]:
        """The index and score of each text that matches, best first.

        A match holds a term of the query that is not vague, or if there is none, all its terms.
        """
        if not self._holders:
            return []
        wanted = set(terms(query))
        near = set(chain.from_iterable(near_terms(query, self._examples).values()))
        if content := {term for term in wanted | near if not is_vague(term)}:
            found = self._holding(content)
        else:
            found = {text for text in self._holding(wanted) if self._counts[text].keys() >= wanted}
        if not found:
            return []
        places = [index for index, text in enumerate(self.texts) if text in found]
        matches, exact = [self.texts[index] for index in places], wanted & self._holders.keys()
        bm25 = _okapi(
            [self._counts[text] for text in matches],
            [self._lengths[text] for text in matches],
            self._average_length,
            {term: self._idf(term) for term in exact | near},
        )
        scores = bm25.get_scores(sorted(exact))
        scores += weights.NEAR_SPELLING * bm25.get_scores(sorted(near))
        return sorted(zip(places, scores.tolist(), strict=True), key=lambda match: -match[1])

    def _remove(self, texts: set[str]) -> None:
        for term in {term for text in texts for term in self._counts[text]}:
            if rest := tuple(text for text in self._holders.pop(term) if text not in texts):
                self._holders[term] = rest
        for text in texts:
            del self._counts[text], self._lengths[text]

    def _add(self, texts: Iterable[str]) -> None:
        added: dict[str, list[str]] = defaultdict(list)
        for text in texts:
            found = terms(text)
            self._counts[text], self._lengths[text] = dict(Counter(found)), len(found)
            for term in self._counts[text]:
                added[term].append(text)
        for term, holders in added.items():
            self._holders[term] = (*self._holders.get(term, ()), *holders)

    def _holding(self, wanted: Iterable[str]) -> set[str]:
        return set(chain.from_iterable(self._holders.get(term, ()) for term in wanted))

    def _idf(self, term: str) -> float:
        return idf(sum(map(self._copies.__getitem__, self._holders[term])), len(self.texts))

    def _examples(self, wanted: Sequence[str]) -> dict[str, list[str]]:
        """For each term, the first texts that hold it."""
        examples = {}
        for term in filter(self._holders.__contains__, wanted):
            holders = self._holders[term]
            if len(holders) > 1:
                in_order = filter(set(holders).__contains__, self.texts)
                examples[term] = list(islice(in_order, EXAMPLES))
            else:
                examples[term] = list(holders) * min(self._copies[holders[0]], EXAMPLES)
        return examples


def _okapi(
    counts: Sequence[Mapping[str, int]],
    lengths: Sequence[int],
    average_length: float,
    idfs: Mapping[str, float],
) -> Any:
    """Scores some texts of a collection, by the statistics of all of it."""
    from rank_bm25 import BM25Okapi  # which imports multiprocessing

    bm25 = BM25Okapi.__new__(BM25Okapi)  # its constructor would count the terms again
    bm25.k1, bm25.b, bm25.avgdl, bm25.idf = K1, B, average_length, idfs
    bm25.corpus_size, bm25.doc_freqs, bm25.doc_len = len(counts), counts, lengths
    return bm25
