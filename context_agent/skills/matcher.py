"""Which skills a request calls for, judged by their names and descriptions.

BM25 puts the skills in order, but some skill always comes first. So each must also show more
evidence than chance would give a request and a description of their lengths. With embeddings,
being the nearest skill in meaning is evidence too.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from context_agent.patterns import lazy_pattern
from context_agent.recall.bm25 import Ranker, idf
from context_agent.skills.meaning import SkillMeanings
from context_agent.skills.request import (
    Intent,
    SkillRequest,
    Word,
    is_for_memory,
    plain_text,
    words_of,
)
from context_agent.skills.skill import Skill
from context_agent.text.sentences import split_sentences

# Evidence is counted in shared words: an ordinary word that few skills have counts as one.
_KEY_WORD = 1.5
_CUE = 1.0
_NEIGHBOURS = 0.5
_NEEDED = {Intent.TASK: 2.25, Intent.STATEMENT: 2.75, Intent.MEMORY: math.inf}
_MOST_PARTS = 50
_FREE_PAIRINGS = 200
_PER_DOUBLING = 0.4
_SMALLEST_CATALOG = 30  # below this, that two skills share a word says little about the word

# A skill's lead is its similarity to the request, less that of the nearest everyday request.
_LEAST_LEAD = -0.05
"""Meaning is evidence from this lead on. It is below 0, so that a tie counts for something."""
_PER_LEAD = 30
"""The shared words that a lead of 1 is worth. So one of 0.025 is enough for a task by itself."""
_FAR_BEHIND = -0.2
"""With a lead this low, the request is an everyday one that happens to share the skill's words."""
_WORDS_BESIDE_MEANING = 0.5
"""What is left of a shared word, which also makes the meanings nearer and would count twice."""

_DESCRIPTION_CHARS = 4_000
_EXCLUSION = lazy_pattern(
    r"\b(?:(?:do not|don't|never|should not|not to be) (?:be )?(?:use|trigger|activate|invoke|load)"
    r"|not (?:meant |intended )?for\b|skip(?::| when| for| if)).*?(?:[.;](?= |$)|$)",
    re.IGNORECASE,
)
_QUOTED = lazy_pattern(r"""["“]([^"“”]{2,80})["”]|(?<!\w)['‘]([^'‘’]{2,80})['’](?!\w)""")


@dataclass(frozen=True)
class _Profile:
    """What a skill is matched by."""

    text: str
    """The name and description, without what they say the skill is not for."""
    terms: frozenset[str]
    name_terms: frozenset[str]
    key_terms: frozenset[str]
    """Those that the description repeats, or quotes alone."""
    neighbours: frozenset[tuple[str, str]]
    cues: tuple[tuple[Word, ...], ...]
    """The name, and each single word that the description quotes."""
    phrases: tuple[str, ...]
    """What the description quotes, and a name of several words. Any one of them is enough."""
    parts: tuple[str, ...]
    """The texts that give its meaning: its examples, those phrases, and its sentences."""

    @classmethod
    def of(cls, skill: Skill) -> "_Profile":
        name = skill.name.replace("-", " ")
        description = _EXCLUSION.sub("", skill.description[:_DESCRIPTION_CHARS])
        quoted = [name, *(plain_text(a or b) for a, b in _QUOTED.findall(description))]
        cues = [tuple(words_of(text)) for text in quoted if text == name or " " not in text]
        text = f"{name}\n{description}"
        words = words_of(text)
        counts = Counter(term for word in words_of(_QUOTED.sub("", description)) for term in word)
        repeated = {term for term, count in counts.items() if count > 1}
        phrases = [text for text in quoted if " " in text]
        sentences = split_sentences(_QUOTED.sub("", description).rstrip(", ."))
        return cls(
            text,
            frozenset().union(*words),
            frozenset().union(*cues[0]),
            frozenset(repeated).union(*(word for cue in cues for word in cue)),
            frozenset(pair for a, b in pairwise(words) for pair in product(a, b)),
            tuple(cue for cue in cues if cue),
            tuple(f" {plain_text(text)} " for text in phrases),
            tuple(dict.fromkeys([*sentences, *phrases, *skill.examples]))[:_MOST_PARTS] or (name,),
        )

    def is_quoted_in(self, request: SkillRequest) -> bool:
        """A question about the past is left to the memory, unless a skill quotes that question."""
        plain = f" {request.plain} "
        return any(
            request.intent is not Intent.MEMORY or is_for_memory(phrase.strip())
            for phrase in self.phrases
            if phrase in plain
        )


class SkillMatcher:
    """Matches single requests against a fixed set of skills."""

    def __init__(self, skills: Sequence[Skill]) -> None:
        self._names = [skill.name for skill in skills]
        self._profiles = [_Profile.of(skill) for skill in skills]
        self._ranker = Ranker([profile.text for profile in self._profiles])
        self._rarity = _rarities([profile.terms for profile in self._profiles])
        self._name_rarity = _rarities([profile.name_terms for profile in self._profiles])
        pairs = zip(skills, self._profiles, strict=True)
        self.meanings = SkillMeanings([(skill, profile.parts) for skill, profile in pairs])

    def match(
        self, request: SkillRequest, without: Collection[str], leads: Mapping[str, float]
    ) -> list[str]:
        """The names of the skills that the request calls for, best first.

        `leads` are those of `meanings`, or empty if words alone decide.
        """
        evidence = [self._evidence(request, profile) for profile in self._profiles]
        # Ranking tries other spellings, which is slow, and most requests call for no skill anyway.
        if not any(self._passing(request, [max(each, 0) for each in evidence], leads)):
            return []
        scores = dict(self._ranker.rank(request.text))
        evidence = [each if index in scores else 0 for index, each in enumerate(evidence)]
        passed = [
            (quoted, meaning + scores.get(index, 0.0), index)
            for quoted, meaning, index in self._passing(request, evidence, leads)
        ]
        names: list[str] = []
        explained: set[Word] = set()
        for quoted, _, index in sorted(passed, key=lambda found: found[:2], reverse=True):
            shared = {word for word in request.words if word & self._profiles[index].terms}
            # A further skill must answer to a part of the request that the others leave open.
            if self._names[index] not in without and (quoted or not names or shared - explained):
                names.append(self._names[index])
                explained |= shared
        return names

    def _passing(
        self, request: SkillRequest, by_words: Sequence[float], leads: Mapping[str, float]
    ) -> Iterator[tuple[bool, float, int]]:
        """For each skill with enough evidence: if it is quoted, what meaning adds, its index."""
        nearest = max(leads, key=leads.__getitem__, default=None)
        for index, (name, words) in enumerate(zip(self._names, by_words, strict=True)):
            quoted = self._profiles[index].is_quoted_in(request)
            if not leads:
                meaning, evidence = 0.0, words
            elif name == nearest:
                meaning = _PER_LEAD * max(leads[name] - _LEAST_LEAD, 0)
                evidence = _WORDS_BESIDE_MEANING * words + meaning
                if leads[name] > _FAR_BEHIND:  # meaning agrees, so it takes nothing from the words
                    evidence = max(evidence, words)
            else:  # meaning points to another skill
                meaning, evidence = 0.0, _WORDS_BESIDE_MEANING * words
            if quoted or evidence >= _NEEDED[request.intent]:
                yield quoted, meaning, index

    def _evidence(self, request: SkillRequest, profile: _Profile) -> float:
        """What the shared words are worth, beyond chance."""
        shared = list(dict.fromkeys(filter(None, (word & profile.terms for word in request.words))))
        if not shared:
            return 0
        evidence = sum(max(self._weight(term, profile) for term in word) for word in shared)
        evidence += len(shared) / len(request.words)
        evidence += _NEIGHBOURS * sum(
            not profile.neighbours.isdisjoint(product(a, b)) for a, b in pairwise(request.words)
        )
        said = frozenset().union(*shared)
        if any(all(word & said for word in cue) for cue in profile.cues):
            evidence += _CUE
        pairings = len(request.words) * len(profile.terms)
        chance = _PER_DOUBLING * math.log2(max(pairings / _FREE_PAIRINGS, 1))
        return evidence - chance

    def _weight(self, term: str, profile: _Profile) -> float:
        if term in profile.name_terms:
            return self._name_rarity[term] * _KEY_WORD
        return self._rarity[term] * (_KEY_WORD if term in profile.key_terms else 1)


def _rarities(skills: Sequence[frozenset[str]]) -> dict[str, float]:
    """For each term, 1 if a single skill has it, and less the more do."""
    total = max(len(skills), _SMALLEST_CATALOG)
    holding = Counter(term for terms in skills for term in terms)
    return {term: idf(count, total) / idf(1, total) for term, count in holding.items()}
