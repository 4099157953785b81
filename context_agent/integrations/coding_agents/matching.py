"""Which stored sentences are worth a coding agent's attention. It is search, so it may guess.

A chat is better off with a doubtful excerpt than with none. Here each one stays in a long context,
so the words that a prompt shares with a stretch of talk must be too rare to have met by chance.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from heapq import nlargest
from itertools import accumulate

from context_agent.patterns import lazy_pattern
from context_agent.recall.bm25 import idf
from context_agent.recall.hits import Hit
from context_agent.recall.query import content_terms_of, ends_of
from context_agent.recall.recall import Recall
from context_agent.store.layout import DECISIONS
from context_agent.text.sentences import sentence_spans
from context_agent.text.terms import terms

# Evidence is counted in rare words: one that a single passage holds is worth a little under 1.
_ENOUGH = 1.6
_RUNNER_UP = 0.7
"""The share of the best match's evidence with which a weaker one comes along."""
_LEAST_SHARE = 0.12
"""A long prompt shares a few words with anything."""
_REPEATS = 3
"""BM25's k1. It is high, as a conversation repeats the word for its subject."""
_USUAL_CHARS = 800
"""A longer stretch has more chances to hold a word."""
_NOTE, _DECISION = 1.5, 2.1
"""Factors. A note says a thing once, and a decision that is found here had no room in the brief."""
_UNSEEN_PASSAGES = 200
"""Counted as stored, or in a new store every word would be common."""
_REACH = 8
"""Passages to each side of a hit. What was settled seldom stands where the subject is named."""
_MOST_MATCHES, _MATCH_CHARS = 3, 550


_LEAST_TERMS, _LONGEST_CONCLUSION = 5, 200
_PROMPTS_PER_CONCLUSION = 4
_CALL = lazy_pattern(r'[\w.:-]+\(\{"(?:command|path)": ')
_FILE_NAME = lazy_pattern(r"\w\w\.[a-z]{1,4}\b")


def strong_matches(prompt: str, hits: Sequence[Hit], recall: Recall) -> Iterator[list[Hit]]:
    """The best first. Each is a note, or the best sentences of a stretch of a session."""
    holding, total = recall.frequencies(sorted(content_terms_of(ends_of(prompt))))
    total += _UNSEEN_PASSAGES
    rarities = {word: idf(max(n, 1), total) / idf(0, total) for word, n in holding.items()}
    judged = [(_evidence(group, rarities), group) for group in _stretches(hits)]
    judged.sort(key=lambda pair: -pair[0])
    for evidence, group in judged[:_MOST_MATCHES]:
        if judged[0][0] >= _ENOUGH and evidence >= min(_ENOUGH, _RUNNER_UP * judged[0][0]):
            yield _best_sentences(group, rarities) if group[0].role else group[:1]


def conclusions(conversations: Iterable[Sequence[Hit]]) -> list[Hit]:
    """The sentences of each that are most likely to hold beyond it. The pithiest come first."""
    chosen = []
    for passages in conversations:
        task = min(hit.position for hit in passages)  # which is done by now
        said = _sentences(hit for hit in passages if hit.position != task and not is_call(hit))
        most = 1 + sum(hit.role == "user" for hit in passages) // _PROMPTS_PER_CONCLUSION
        chosen += [each for each in nlargest(most, said, _weight) if _weight(each) >= _LEAST_TERMS]
    return sorted(chosen, key=lambda each: -_weight(each) / len(each.text))


def is_call(hit: Hit) -> bool:
    return bool(_CALL.match(hit.text))


def _weight(sentence: Hit) -> float:
    """By its form alone. The user's answers count most, as they correct and decide.

    A reply mostly opens with what was done, and so does a sentence that names a file. The
    repository shows those things anyway.
    """
    text = sentence.text
    if len(text) > _LONGEST_CONCLUSION or "?" in text or "？" in text:
        return 0
    said = len(content_terms_of(text))
    if sentence.role == "user":
        return 2 * said if said >= _LEAST_TERMS else 0
    is_prose = text.endswith((".", "。"))
    return said / (1 + (not sentence.offset) + bool(_FILE_NAME.search(text))) * is_prose


def _sentences(passages: Iterable[Hit]) -> Iterator[Hit]:
    """The user's passages stay whole, as their sentences are too terse to be read alone."""
    for hit in passages:
        is_whole = hit.role == "user" or is_call(hit)
        for start, end in [(0, len(hit.text))] if is_whole else sentence_spans(hit.text):
            line, text = hit.line + hit.text.count("\n", 0, start), hit.text[start:end].strip()
            yield replace(hit, text=text, line=line, offset=hit.offset + start)


def _stretches(hits: Sequence[Hit]) -> list[list[Hit]]:
    """Each hit joins the best one that is near it, or of the same note."""
    groups: list[list[Hit]] = []
    for hit in hits:
        for group in (each for each in groups if each[0].path == hit.path):
            is_near = hit.role and abs(hit.position - group[0].position) <= _REACH
            if is_near or hit.anchor == group[0].anchor:
                group.append(hit)
                break
        else:
            groups.append([hit])
    return groups


def _evidence(group: Sequence[Hit], rarities: Mapping[str, float]) -> float:
    counts = Counter(term for hit in group for term in terms(hit.text))
    shared = {word: rarity for word, rarity in rarities.items() if counts[word]}
    if sum(shared.values()) <= _LEAST_SHARE * sum(rarities.values()):
        return 0
    damping = _REPEATS * max(1, sum(len(hit.text) for hit in group) / _USUAL_CHARS) ** 0.5
    # Only a rare word gains by being repeated: "test" is all over a session, whatever its subject.
    weight: float = sum(
        rarity**1.5 * (counts[word] * (_REPEATS + 1) / (counts[word] + damping)) ** rarity
        for word, rarity in shared.items()
    )
    return weight * (1 if group[0].role else _DECISION if group[0].path == DECISIONS else _NOTE)


def _best_sentences(group: Sequence[Hit], rarities: Mapping[str, float]) -> list[Hit]:
    """Those that match or conclude, in the order said."""

    def worth(sentence: Hit) -> float:
        matched = sum(rarities.get(word, 0) for word in set(terms(sentence.text)))
        return matched / (1 + is_call(sentence)) + _weight(sentence) / _LEAST_TERMS

    ranked = sorted(filter(worth, _sentences(group)), key=worth, reverse=True)
    sizes = accumulate(len(each.text) for each in ranked)
    fitting = [each for each, size in zip(ranked, sizes, strict=True) if size <= _MATCH_CHARS]
    return sorted(fitting or ranked[:1], key=lambda each: (each.position, each.offset))
