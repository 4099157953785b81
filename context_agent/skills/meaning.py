"""How near a request is to each skill in meaning, beside how near it is to everyday requests.

Any request is a little like any description, as both ask for something. So what a skill has in
common with requests that need no skill is taken out of its meaning.
"""

from collections.abc import Mapping, Sequence

from context_agent.recall.semantic.cache import Origin
from context_agent.recall.semantic.search import SemanticSearch
from context_agent.skills.skill import Skill
from context_agent.store import layout

_EVERYDAY = (
    "Write a text",
    "Write some code",
    "Translate this",
    "Explain this subject",
    "Recommend something",
    "Repair something at home",
    "Calculate this",
    "Summarise a book",
    "Tell me a fact",
    "Book or order something",
    "Cook a meal",
    "Improve my writing",
    "Let's chat",
    "Health and exercise advice",
)
_EVERYDAY_SHARE = 0.7
_UNRELATED = 0.2


class SkillMeanings:
    """The meanings of a fixed set of skills, each given by some texts."""

    def __init__(self, texts: Sequence[tuple[Skill, Sequence[str]]]) -> None:
        self.texts = dict.fromkeys(_EVERYDAY, Origin.ELSEWHERE)
        self._blends: dict[str, Mapping[str, float]] = {}
        against = dict.fromkeys(_EVERYDAY, -_EVERYDAY_SHARE / len(_EVERYDAY))
        for skill, own in texts:
            is_stored = skill.origin.startswith(f"{layout.SKILLS}/")
            self.texts |= dict.fromkeys(own, Origin.SKILL if is_stored else Origin.ELSEWHERE)
            self._blends[skill.name] = against | dict.fromkeys(own, 1 / len(own))

    def leads(self, request: str, semantic: SemanticSearch) -> dict[str, float]:
        """By how much each skill is nearer than any everyday request. Empty if that is unknown."""
        blends = [*self._blends.values(), *({text: 1.0} for text in _EVERYDAY)]
        found = semantic.blend_similarities(request, self.texts, blends) if self._blends else []
        everyday = max([_UNRELATED, *found[len(self._blends) :]])
        return {name: own - everyday for name, own in zip(self._blends, found, strict=False)}
