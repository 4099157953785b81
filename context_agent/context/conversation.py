"""`Conversation`: an open session, with all that lasts from one of its turns to the next."""

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Self

from context_agent.config import AgentConfig, checked_config
from context_agent.context.background import BackgroundQueue
from context_agent.context.shared_memory import SharedMemory
from context_agent.models.model import ExternalModel, Model
from context_agent.notes.changes import NoteChange
from context_agent.notes.notebook import Notebook
from context_agent.prompt.packing import budget_for
from context_agent.runtime import flow
from context_agent.runtime.progress import Progress
from context_agent.sessions.clearing import MemoryPart, clear
from context_agent.sessions.live import LiveSession, warn_on_failure
from context_agent.sessions.state import Status, TaskState, Todo
from context_agent.skills.catalog import Catalog
from context_agent.skills.router import SkillRouter
from context_agent.store import layout

if TYPE_CHECKING:
    from context_agent.context.upkeep import Upkeep
    from context_agent.notes.tidy import TidyPlan


class Conversation:
    """A session's model and budget, its skills, its state and its upkeep."""

    def __init__(
        self,
        memory: SharedMemory,
        folder: str,
        config: AgentConfig,
        progress: Progress,
        upkeep_model: Model | None,
    ) -> None:
        self.memory, self.config, self.progress = memory, config, progress
        self.session = self._open(folder)
        self.model: Model = ExternalModel()
        self.upkeep_model = upkeep_model
        self.catalog = Catalog(memory.store, config.skill_dirs)
        self.router = SkillRouter(
            self.catalog, config.max_active_skills, config.enable_skills, memory.recall.semantic
        )
        self.background = BackgroundQueue()
        self.last_saved: list[NoteChange] = []
        memory.attach(self)
        memory.store.caches.register(self._drop_text)

    @classmethod
    def open(
        cls,
        storage_dir: str | os.PathLike[str],
        session_id: str,
        config: AgentConfig | None = None,
        progress_callback: Callable[[str], object] | None = None,
    ) -> Self:
        """Open a store and a session in it. Nothing is written until each argument is checked."""
        config, progress = checked_config(config), Progress(callback=progress_callback)
        folder, upkeep_model = layout.session_folder(session_id), upkeep_model_of(config)
        memory = SharedMemory.configured(storage_dir, config, progress_callback)
        opened = cls(memory, folder, config, progress, upkeep_model)
        warn_on_failure(opened.session.ensure)
        return opened

    def close(self) -> None:
        try:
            self.background.wait()
            self._leave()
        finally:
            self.memory.close()

    @property
    def budget(self) -> int:
        return self.session.state.conversation.max_tokens

    @property
    def scope(self) -> str | None:
        """The session that recall is confined to, if it is. A sub-agent shares its caller's."""
        return self.session.folder.split("/")[1] if self.config.recall_scope == "session" else None

    def use_model(self, model: Model, budget: int | None = None) -> None:
        """Build prompts for this model from now on, within `budget` or else what suits it."""
        self.model, state = model, self.session.state
        state.current_model = model.name or state.current_model
        state.conversation.max_tokens = budget or budget_for(model, self.config)

    def switch(self, session_id: str, *, reload: bool = False) -> None:
        """Go on in another session. With `reload`, the present one too is read from its files."""
        folder = layout.session_folder(session_id)
        if is_other := folder != self.session.folder:
            self._leave()
        if is_other or reload:
            budget, self.session = self.budget, self._open(folder)
            warn_on_failure(self.session.ensure)
            self.use_model(self.model, budget)
        self.router.forget_topic()

    def clear(self, parts: MemoryPart) -> bool:
        """Clear these parts, and return whether there was anything to clear."""
        had_text = clear(parts, self.session)
        if MemoryPart.CHAT in parts:
            self.router.forget_topic()
            if self.session.info().get("thoughts"):
                self.session.update_info(lambda _: {"thoughts": []})
        self.reload_state()
        self.last_saved = []
        return had_text

    def reload_state(self) -> None:
        """Read the session's state again, after a clear or an erasure has changed its files."""
        warn_on_failure(self.session.reload)

    def upkeep(self, session: LiveSession, deadline: float | None = None) -> "Upkeep":
        from context_agent.context.upkeep import Upkeep  # slow to import, and `prepare` needs none

        own = self.upkeep_model
        model, budget = (own, budget_for(own, self.config)) if own else (self.model, self.budget)
        step = self.progress.step
        return Upkeep(session, self.memory, model, budget, self.config, step, deadline)

    def complete_tidy(self, plan: "TidyPlan") -> None:
        flow.run(self.upkeep(self.session).complete_tidy(plan))

    def wait_for_upkeep(self) -> None:
        self.background.wait()

    def _open(self, folder: str) -> LiveSession:
        session = LiveSession(self.memory.store, folder, self.config)
        session.state.task = TaskState(session, partial(_todos, self.memory.notebook))
        return session

    def _drop_text(self) -> None:
        self.last_saved = []
        self.router.forget_topic()

    def _leave(self) -> None:
        self.session.save_changes()
        if self.session.state.status is Status.ACTIVE:
            self.session.state.status = Status.PAUSED


def upkeep_model_of(config: AgentConfig) -> Model | None:
    if config.upkeep_llm is None:
        return None
    from context_agent.models.resolve import resolve_model

    return resolve_model(config.upkeep_llm, "upkeep_llm")


def _todos(notebook: Notebook) -> list[Todo]:
    notes = (note for note in notebook.current() if note.category == "todo")
    return [Todo(n.text, "completed" if n.kind == "done" else "pending", n.place) for n in notes]
