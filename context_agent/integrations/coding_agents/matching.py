"""Which stored words are on the same subject as a text. It is search, so it may guess.

A chat is better off with a doubtful excerpt than with none. Here each one stays in a long context,
so the shared words must be too rare to have met by chance. Rarity goes by sessions: the word for a
subject fills a few of them, while "fix" or "first" is spread thinly over all.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, groupby

from context_agent.integrations.coding_agents.turns import is_call
from context_agent.recall.bm25 import idf
from context_agent.recall.hits import Hit
from context_agent.recall.query import content_terms_of, ends_of
from context_agent.recall.recall import Recall
from context_agent.text.terms import terms

# Evidence is counted in rare words. One that a single session holds is worth about 0.6.
_ENOUGH, _SAME_SUBJECT = 1.05, 0.7
"""Talk needs the first. A note, which is one line and was saved to be found, needs the second."""
_REPEATS = 3
"""BM25's k1. It is high, as talk repeats the word for its subject. A note counts as so many."""
_UNSEEN_FILES = 60
"""Counted as stored, or in a new store every word would be common."""
_FOCUS = 0.3
"""The power of a match's share of the prompt. A long prompt shares a few words with anything."""


def strong_matches(prompt: str, hits: Sequence[Hit], recall: Recall) -> list[Hit]:
    """The best first: notes, and of each session a passage of the turn that matches most."""
    weights = _weights(content_terms_of(ends_of(prompt)), recall)
    best: dict[str, Hit] = {}
    judged = [(_evidence(chain(*parts), weights), parts) for parts in _candidates(hits)]
    for evidence, parts in sorted(judged, key=lambda pair: -pair[0]):
        if evidence >= (_ENOUGH if parts[0][0].role else _SAME_SUBJECT):
            hit, *_ = max(parts, key=lambda part: _evidence(part, weights))
            best.setdefault(hit.path if hit.role else hit.place, hit)
    return list(best.values())


def later_words(subject: Collection[str], since: datetime, recall: Recall) -> list[Hit]:
    """What the user has said on these terms from that time on, newest first."""
    weights = _weights(subject, recall)
    # The commonest words add next to nothing, and take the longest to look up.
    rare = {word: weight for word, weight in weights.items() if weight > _SAME_SUBJECT / 10}
    is_in_reach = sum(rare.values()) >= _SAME_SUBJECT
    return recall.said_since(since, rare, _SAME_SUBJECT) if is_in_reach else []


def _weights(words: Collection[str], recall: Recall) -> dict[str, float]:
    holding, total = recall.frequencies(sorted(words))
    total += _UNSEEN_FILES
    return {word: (idf(max(n, 1), total) / idf(0, total)) ** 2 for word, n in holding.items()}


def _candidates(hits: Iterable[Hit]) -> Iterator[list[list[Hit]]]:
    """Each note, and each turn with the next one that matches: a subject is often named late."""
    said = sorted((hit for hit in hits if not is_call(hit)), key=lambda h: (h.path, h.position))
    for _, file in groupby(said, lambda hit: hit.path):
        parts = [list(each) for _, each in groupby(file, lambda hit: hit.exchange or hit.anchor)]
        for n, part in enumerate(parts):
            yield parts[n : n + 2] if part[0].role else [part]


def _evidence(hits: Iterable[Hit], weights: Mapping[str, float]) -> float:
    counts: Counter[str] = Counter()
    for hit in hits:
        counts.update(dict.fromkeys(weights.keys() & terms(hit.text), 1 if hit.role else _REPEATS))
    if not counts:
        return 0
    share = sum(weights[word] for word in counts) / sum(weights.values())
    found = sum(weights[word] * n * (_REPEATS + 1) / (n + _REPEATS) for word, n in counts.items())
    return found * math.pow(share, _FOCUS)
