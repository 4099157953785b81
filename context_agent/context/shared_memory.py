"""The `Memory` that open sessions share, and that keeps them in step with what is done to it."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self
from weakref import WeakSet

from context_agent.config import AgentConfig
from context_agent.memory.memory import Memory
from context_agent.memory.report import PromptReport
from context_agent.memory.sources.sources import Sources
from context_agent.notes.changes import Refusal
from context_agent.notes.notebook import Notebook
from context_agent.notes.tidy import TidyPlan
from context_agent.runtime.fork import ForkSafeLock
from context_agent.store.store import Store
from context_agent.store.versions import StoreVersion

if TYPE_CHECKING:
    from context_agent.recall.recall import Recall


class _OpenSession(Protocol):
    def wait_for_upkeep(self) -> None: ...

    def reload_state(self) -> None: ...

    def complete_tidy(self, plan: TidyPlan) -> None: ...


class SharedMemory(Memory):
    """A `Memory` whose undo and erasure wait for its sessions' upkeep, and clear their caches.

    The members that it adds are for this package alone.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._sessions: WeakSet[_OpenSession] = WeakSet()
        self._sessions_lock = ForkSafeLock()
        super().__init__(*args, **kwargs)  # last, as it may finish an interrupted erasure

    @classmethod
    def configured(
        cls,
        storage_dir: str | os.PathLike[str],
        config: AgentConfig,
        progress_callback: Callable[[str], object] | None = None,
    ) -> Self:
        return cls(
            storage_dir,
            redact_secrets=config.redact_secrets,
            embeddings=config.embeddings,
            sources=config.sources,
            timezone=config.timezone,
            progress_callback=progress_callback,
        )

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

    def attach(self, session: _OpenSession) -> None:
        with self._sessions_lock:
            self._sessions.add(session)

    def keep_report(self, report: PromptReport, version: StoreVersion) -> None:
        """Keep a prompt's report for `why`. `version` is the store's from before it was built."""
        self._last_prompt, self._refused = (report, version), ()

    def keep_refusals(self, refused: Sequence[Refusal]) -> None:
        """Have `why` list these too, with any that are still to be added."""
        self._refused = refused

    @property
    def is_about_to_tidy(self) -> bool:
        return isinstance(self._unconfirmed, TidyPlan)

    def cancel_unconfirmed(self) -> None:
        self._unconfirmed = None

    def _finish_pending_writes(self) -> None:
        for session in self._open_sessions():
            session.wait_for_upkeep()

    def _complete_tidy(self, plan: TidyPlan) -> None:
        if sessions := self._open_sessions():
            sessions[0].complete_tidy(plan)

    def _drop_caches(self) -> None:
        super()._drop_caches()
        for session in self._open_sessions():
            session.reload_state()

    def _open_sessions(self) -> list[_OpenSession]:
        with self._sessions_lock:
            return list(self._sessions)
