"""Which skills go into the prompt. All state is on the instance, and no file is changed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from context_agent.skills.catalog import Catalog
from context_agent.skills.matcher import SkillMatcher
from context_agent.skills.request import SkillRequest, words_of
from context_agent.skills.skill import Skill

if TYPE_CHECKING:
    from context_agent.recall.semantic.search import SemanticSearch


class SkillRouter:
    """Chooses the skills for each request, and keeps them through its follow-ups."""

    def __init__(
        self,
        catalog: Catalog,
        max_active: int,
        enabled: bool,
        semantic: SemanticSearch | None = None,
    ) -> None:
        self.enabled = enabled
        self.forced: set[str] = set()
        self.blocked: set[str] = set()
        self._catalog = catalog
        self._max_active = max_active
        self._chosen: list[str] = []
        self._topic: frozenset[str] = frozenset()
        self._matching: tuple[Mapping[str, Skill], SkillMatcher] | None = None
        self._semantic = semantic

    def choose(self, request: str) -> list[Skill]:
        """The forced skills, then those that this request calls for or follows up on."""
        if not self.enabled:
            self.forget_topic()
            return []
        skills = self._catalog.skills()
        asked = SkillRequest(request)
        matcher = self._matcher(skills)
        # A remark or a general question may be on a skill's subject, and still not call for it.
        semantic = self._semantic if asked.is_work else None
        leads = matcher.meanings.leads(asked.text, semantic) if semantic else {}
        if matched := matcher.match(asked, self.blocked, leads):
            self._chosen = [name for name in matched if name not in self.forced][: self._max_active]
            about = [asked.text, *(skills[name].description for name in self._chosen)]
            self._topic = frozenset().union(*words_of(" ".join(about)))
        elif not asked.continues(self._topic):
            self.forget_topic()
        return self._active(skills)

    def active(self) -> list[Skill]:
        """The forced skills, then those chosen for the last request. None while not enabled."""
        return self._active(self._catalog.skills()) if self.enabled else []

    def force(self, name: str) -> Skill:
        """Put a skill into every prompt."""
        skill = self._catalog.find(name)
        self.blocked.discard(skill.name)
        self.forced.add(skill.name)
        return skill

    def block(self, name: str) -> Skill:
        """Keep a skill out of every prompt."""
        skill = self._catalog.find(name)
        self.forced.discard(skill.name)
        self.blocked.add(skill.name)
        return skill

    def forget_topic(self) -> None:
        """Carry nothing over to the next request."""
        self._chosen, self._topic = [], frozenset()

    def _active(self, skills: Mapping[str, Skill]) -> list[Skill]:
        names = dict.fromkeys([*sorted(self.forced), *self._chosen])
        return [skills[name] for name in names if name in skills and name not in self.blocked]

    def _matcher(self, skills: Mapping[str, Skill]) -> SkillMatcher:
        if self._matching is None or self._matching[0] is not skills:
            self._matching = skills, SkillMatcher(skills.values())
        return self._matching[1]
