"""Which skills a request calls for, judged by their names and descriptions.

BM25 puts the skills in order, but some skill always comes first. So each must also show more
evidence than chance would give a request and a description of their lengths. With embeddings,
being the nearest skill in meaning is evidence too.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import TYPE_CHECKING

from context_agent.caches import cached_property
from context_agent.patterns import lazy_pattern
from context_agent.recall.bm25 import Ranker, idf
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

if TYPE_CHECKING:
    from context_agent.skills.meaning import SkillMeanings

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


class _Profile:
    """What a skill is matched by: its name and description, less what they say it is not for."""

    def __init__(self, skill: Skill) -> None:
        self.skill, name = skill, skill.name.replace("-", " ")
        description = _EXCLUSION.sub("", skill.description[:_DESCRIPTION_CHARS])
        quoted = [name, *(plain_text(a or b) for a, b in _QUOTED.findall(description))]
        self.text, self.unquoted = f"{name}\n{description}", _QUOTED.sub("", description)
        self.phrases = [plain_text(text) for text in quoted if " " in text]
        """What the description quotes, and a name of several words. Any one of them is enough."""
        self.cues = [words_of(text) for text in quoted if text == name or " " not in text]
        """The name, and each single word that the description quotes."""
        words = words_of(self.text)
        self.terms, self.name_terms = frozenset().union(*words), frozenset().union(*self.cues[0])
        self.neighbours = {pair for a, b in pairwise(words) for pair in product(a, b)}
        counts = Counter(term for word in words_of(self.unquoted) for term in word)
        repeated = {term for term, count in counts.items() if count > 1}
        self.key_terms = repeated.union(*(word for cue in self.cues for word in cue))

    def parts(self) -> list[str]:
        """The texts that give its meaning."""
        parts = [*split_sentences(self.unquoted.rstrip(", .")), *self.phrases, *self.skill.examples]
        return list(dict.fromkeys(parts))[:_MOST_PARTS] or [self.skill.name]

    def is_quoted_in(self, request: SkillRequest) -> bool:
        """A question about the past is left to the memory, unless a skill quotes that question."""
        found = (phrase for phrase in self.phrases if f" {phrase} " in f" {request.plain} ")
        return any(request.intent is not Intent.MEMORY or is_for_memory(each) for each in found)


class SkillMatcher:
    """Matches single requests against a fixed set of skills."""

    def __init__(self, skills: Collection[Skill]) -> None:
        self._profiles = [_Profile(skill) for skill in skills if skill.automatic]
        self._rarity = _rarities([profile.terms for profile in self._profiles])
        self._name_rarity = _rarities([profile.name_terms for profile in self._profiles])

    @cached_property
    def meanings(self) -> "SkillMeanings":
        from context_agent.skills.meaning import SkillMeanings

        return SkillMeanings([(profile.skill, profile.parts()) for profile in self._profiles])

    @cached_property
    def _ranker(self) -> Ranker:
        return Ranker([profile.text for profile in self._profiles])

    def match(
        self, request: SkillRequest, without: Collection[str], leads: Mapping[str, float]
    ) -> list[str]:
        """The names of the skills that the request calls for, best first.

        `leads` are those of `meanings`, or empty if words alone decide.
        """
        passed = list(self._passing(request, leads))
        # Ranking tries other spellings, which is slow, and few requests call for two skills.
        scores = dict(self._ranker.rank(request.text)) if len(passed) > 1 else {}
        passed.sort(key=lambda each: (each[0], each[1] + scores.get(each[2], 0)), reverse=True)
        names: list[str] = []
        explained: set[Word] = set()
        for quoted, _, index in passed:
            profile = self._profiles[index]
            shared = {word for word in request.words if word & profile.terms}
            # A further skill must answer to a part of the request that the others leave open.
            if profile.skill.name not in without and (quoted or not names or shared - explained):
                names.append(profile.skill.name)
                explained |= shared
        return names

    def _passing(
        self, request: SkillRequest, leads: Mapping[str, float]
    ) -> Iterator[tuple[bool, float, int]]:
        """For each skill with enough evidence: if it is quoted, what meaning adds, its index."""
        nearest = max(leads, key=leads.__getitem__, default=None)
        for index, profile in enumerate(self._profiles):
            words = self._evidence(request, profile)
            meaning, evidence = 0.0, _WORDS_BESIDE_MEANING * words if leads else words
            if profile.skill.name == nearest:
                meaning = _PER_LEAD * max(leads[nearest] - _LEAST_LEAD, 0)
                evidence += meaning
                if leads[nearest] > _FAR_BEHIND:  # meaning agrees, so the words count in full
                    evidence = max(evidence, words)
            if (quoted := profile.is_quoted_in(request)) or evidence >= _NEEDED[request.intent]:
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
        if any(cue and all(word & said for word in cue) for cue in profile.cues):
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
