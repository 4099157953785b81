"""Which of a search's hits are strong enough to interrupt a coding agent with.

A chat is better off with a doubtful excerpt than with none. Here each one stays in a long context,
so the words that a prompt shares with one exchange must be too rare to have met by chance.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from context_agent.patterns import lazy_pattern
from context_agent.recall.bm25 import idf
from context_agent.recall.hits import Hit
from context_agent.recall.query import content_terms_of, ends_of
from context_agent.recall.recall import Recall
from context_agent.text.terms import terms

# Evidence is counted in rare words: one that a single passage holds is worth a little under 1.
ENOUGH = 1.9
_SHARE = 0.5
"""What is added for holding all of the prompt's words."""
_LEAST_SHARE = 0.12
"""A long prompt shares a few words with anything."""
_REPEATS = 3
"""BM25's k1. It is high, as an exchange repeats the word for its subject."""
_NOTE = 1.5
"""The factor for a note, which says a thing once, and was saved to be found."""
_ASKED = 1.0
"""What is added if the prompt asks about "us", as nothing but the memory can answer that."""
_UNSEEN_PASSAGES = 200
"""Counted as stored, or in a new store every word would be common."""

_JUDGED_PASSAGES = 6
_MOST_MATCHES = 3
_MATCH_CHARS = 1100
_ASKS_ABOUT_US = lazy_pattern(
    r"(?i)\b(?:wh(?:at|ich|y|ere|en|o)|how|did)\b[^.?!\n]{0,60}\b(?:we|our|did (?:you|I))\b"
)
_CALL = lazy_pattern(r'[\w.:-]+\(\{"(?:command|path)": ')


def strong_matches(prompt: str, hits: Sequence[Hit], recall: Recall) -> Iterator[list[Hit]]:
    """The best first. Each is a note, or an exchange with what was said around it."""
    rarities = _rarities(content_terms_of(ends_of(prompt)), recall)
    groups: dict[tuple[str, int], list[Hit]] = {}
    for hit in hits:
        groups.setdefault((hit.path, hit.exchange or hit.anchor), []).append(hit)
    head_start = _ASKED if _ASKS_ABOUT_US.search(ends_of(prompt)) else 0
    judged = [(_evidence(group, rarities), group) for group in groups.values()]
    judged.sort(key=lambda pair: -pair[0])
    for evidence, group in judged[:_MOST_MATCHES]:
        if evidence + head_start >= ENOUGH:
            yield _with_surroundings(group, hits, rarities)


def is_call(hit: Hit) -> bool:
    return bool(_CALL.match(hit.text))


def _rarities(words: set[str], recall: Recall) -> dict[str, float]:
    holding, total = recall.frequencies(sorted(words))
    total += _UNSEEN_PASSAGES
    return {word: idf(max(count, 1), total) / idf(0, total) for word, count in holding.items()}


def _evidence(group: Sequence[Hit], rarities: Mapping[str, float]) -> float:
    counts = Counter(term for hit in group[:_JUDGED_PASSAGES] for term in terms(hit.text))
    shared = {word: rarity for word, rarity in rarities.items() if counts[word]}
    if not shared or (share := sum(shared.values()) / sum(rarities.values())) < _LEAST_SHARE:
        return 0
    # Only a rare word gains by being repeated: "test" is all over a session, whatever its subject.
    weight = sum(
        rarity * (counts[word] * (_REPEATS + 1) / (counts[word] + _REPEATS)) ** rarity
        for word, rarity in shared.items()
    )
    return weight * (1 if group[0].role else _NOTE) + _SHARE * share


def _with_surroundings(
    group: Sequence[Hit], hits: Sequence[Hit], rarities: Mapping[str, float]
) -> list[Hit]:
    """What was settled often stands in the exchange next to the one that matches."""
    first = group[0]
    around = [h for h in hits if first.role and h.path == first.path and h not in group]
    around.sort(key=lambda hit: abs(hit.line - first.line))
    around = [hit for hit in around if hit.exchange == around[0].exchange]
    worth_showing = [
        hit
        for hit in (*group, *around)
        if not is_call(hit) or len(rarities.keys() & terms(hit.text)) > 1
    ]
    sizes = accumulate(len(hit.text) for hit in worth_showing)
    fitting = [hit for hit, size in zip(worth_showing, sizes, strict=True) if size <= _MATCH_CHARS]
    return sorted(fitting, key=lambda hit: (hit.line, hit.offset))
