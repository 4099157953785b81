"""The `Memory` that open sessions share."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self

from context_agent.config import AgentConfig
from context_agent.memory.contents import Contents
from context_agent.memory.memory import Memory, OpenSession
from context_agent.memory.sources.sources import Sources
from context_agent.notes.changes import Refusal
from context_agent.notes.notebook import Notebook
from context_agent.store.store import Store
from context_agent.store.versions import StoreVersion

if TYPE_CHECKING:
    from context_agent.recall.recall import Recall


class SharedMemory(Memory):
    """A `Memory` with the members that are for this package alone."""

    _skill_dirs: Sequence[str | os.PathLike[str]] | None = None
    """None if no skills are in use."""

    @classmethod
    def configured(
        cls,
        storage_dir: str | os.PathLike[str],
        config: AgentConfig,
        progress_callback: Callable[[str], object] | None = None,
    ) -> Self:
        memory = cls(
            storage_dir,
            redact_secrets=config.redact_secrets,
            embeddings=config.embeddings,
            sources=config.sources,
            timezone=config.timezone,
            progress_callback=progress_callback,
        )
        memory._skill_dirs = config.skill_dirs if config.enable_skills else None
        return memory

    def index(self) -> None:
        from context_agent.skills.catalog import Catalog
        from context_agent.skills.matcher import SkillMatcher

        if self._skill_dirs is not None and (semantic := self._recall.semantic):
            skills = Catalog(self._store, self._skill_dirs).skills().values()
            semantic.open().order(SkillMatcher(skills).meanings.texts)
        super().index()

    @property
    def store(self) -> Store:
        return self._store

    @property
    def notebook(self) -> Notebook:
        return self._notes

    @property
    def recall(self) -> "Recall":
        return self._recall

    @property
    def sources(self) -> Sources:
        return self._sources

    def version(self) -> StoreVersion:
        """The store's. An erasure since, in it or in a source, has then cleared the caches."""
        self._sources.notice_erasures()
        return self._store.version()

    def attach(self, session: OpenSession) -> None:
        with self._sessions_lock:
            self._sessions.add(session)

    def keep_report(self, report: Contents, version: StoreVersion) -> None:
        """Keep a prompt's report for `why`. `version` is the store's from before it was built."""
        self._last_prompt, self._refused = (report, version), ()

    def keep_refusals(self, refused: Sequence[Refusal]) -> None:
        """Have `why` list these too, with any that are still to be added."""
        self._refused = refused

    @property
    def is_about_to_tidy(self) -> bool:
        return isinstance(self._unconfirmed, list)

    def cancel_unconfirmed(self) -> None:
        self._unconfirmed = None
