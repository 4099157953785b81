"""What an agent works with from turn to turn: its model, tools, skills, memory and open session."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import astuple
from typing import Any

from context_agent.config import AgentConfig
from context_agent.context.state_manager import OpenSession
from context_agent.errors import describe, warn
from context_agent.memory.memory import Memory
from context_agent.memory.notes import NoteChange
from context_agent.memory.report import PromptReport
from context_agent.models.model import Model
from context_agent.models.resolve import resolve_model
from context_agent.prompt.inputs import PromptInputs, gather
from context_agent.prompt.packing import budget_for
from context_agent.runtime.flow import Flow, blocking, run
from context_agent.runtime.progress import Progress
from context_agent.sessions.clearing import MemoryPart, clear
from context_agent.sessions.session import Session
from context_agent.sessions.state_store import SessionStateStore, warn_on_failure
from context_agent.skills.catalog import Catalog
from context_agent.skills.router import SkillRouter
from context_agent.store.versions import StoreVersion
from context_agent.tools.toolbox import Toolbox
from context_agent.upkeep.note_taker import Exchange
from context_agent.upkeep.upkeep import Upkeep


class Conversation:
    def __init__(
        self,
        model: Model,
        toolbox: Toolbox,
        config: AgentConfig,
        memory: Memory,
        folder: str,
        progress: Progress,
        upkeep_model: Model | None = None,
    ) -> None:
        self.model, self.toolbox, self.config = model, toolbox, config
        self.memory, self.progress = memory, progress
        self.catalog = Catalog(memory._store, config.skill_dirs)
        self.router = SkillRouter(self.catalog, config.max_active_skills, config.enable_skills)
        self.last_saved: list[NoteChange] = []
        self.upkeep_model = upkeep_model
        self._background: ThreadPoolExecutor | None = None
        self.open_session = OpenSession(memory._store, folder, config)
        self._use(model)

    @property
    def state_store(self) -> SessionStateStore:
        return self.open_session.state_store

    @property
    def session(self) -> Session:
        return self.state_store.session

    @property
    def budget(self) -> int:
        return self.state_store.state.conversation.max_tokens

    @property
    def scope(self) -> str | None:
        """The folder that recall is confined to. A sub-agent shares that of its session."""
        confined = self.config.recall_scope == "session"
        return "/".join(self.session.folder.split("/")[:2]) if confined else None

    def switch_model(self, llm: Any) -> None:
        self._use(resolve_model(llm))

    def lower_budget(self, model: Model, budget: int) -> None:
        """Keep to a size that the model has taken, after it refused a larger one."""
        if model is self.model:
            self.state_store.state.conversation.max_tokens = budget

    def switch_session(self, session_id: str) -> None:
        self.open_session.switch(session_id)
        self.router.forget_topic()

    def gather(self, request: str, session: Session) -> PromptInputs:
        skills = self.router.choose(request)
        return gather(request, session, self.memory._recall, self.config, self.scope, skills)

    def explain(self, report: PromptReport, version: StoreVersion) -> None:
        """Keep a prompt's report for `!why`. `version` are the store's from before it was built."""
        self.memory._last_prompt = report
        self.memory._erasure_before_prompt = version.erasure

    def call_off_erasure(self) -> None:
        self.memory._to_erase = None

    def clear(self, parts: MemoryPart) -> bool:
        """Whether there was anything to clear."""
        had_text = clear(parts, self.session)
        if MemoryPart.CHAT in parts:
            self.router.forget_topic()
            if self.session.info().get("thoughts"):
                self.session.update_info(lambda _: {"thoughts": []})
        self.let_go()
        return had_text

    def let_go(self) -> None:
        """Drop what is held in memory of text that has been cleared or erased."""
        warn_on_failure(self.state_store.reload)
        self.last_saved = []

    def upkeep(self, state_store: SessionStateStore, deadline: float | None = None) -> Upkeep:
        own = self.upkeep_model
        model, budget = (own, budget_for(own, self.config)) if own else (self.model, self.budget)
        step = self.progress.step
        return Upkeep(
            state_store.session, model, budget, self.config, step, state_store.add_usage, deadline
        )

    def keep_up(
        self,
        state_store: SessionStateStore,
        exchange: Exchange | None,
        message_id: str,
        version: StoreVersion,
        window_room: int | None,
        deadline: float | None = None,
    ) -> Flow[None]:
        """A turn's upkeep: now and by `deadline`, or else in the background, in order.

        Without an `exchange` no notes are taken, and without `window_room` nothing is folded.
        """
        in_background = self.config.background_upkeep
        upkeep = self.upkeep(state_store, None if in_background else deadline)
        self.last_saved = upkeep.saved
        if exchange:  # redacted first, as a note could reword a secret's label
            exchange = Exchange(*map(state_store.session.store.redact, astuple(exchange)))
            yield from upkeep.keep_cues(exchange.said, message_id)

        def work() -> Flow[None]:
            calls = state_store.state.usage.cumulative.calls
            yield from upkeep.after_reply(exchange, message_id, version, window_room)
            if state_store.state.usage.cumulative.calls != calls:
                yield from blocking(warn_on_failure, state_store.save)

        if in_background:
            self._background = self._background or ThreadPoolExecutor(1, "context-agent-upkeep")
            self._background.submit(run, work()).add_done_callback(_report_failure)
        elif deadline is None or time.monotonic() < deadline:
            yield from work()

    def wait_for_upkeep(self) -> None:
        background, self._background = self._background, None
        if background:
            background.shutdown()

    def close(self) -> None:
        try:
            self.wait_for_upkeep()
            self.open_session.leave()
        finally:
            self.memory.close()

    def _use(self, model: Model) -> None:
        self.model, state = model, self.state_store.state
        state.current_model = model.name
        state.conversation.max_tokens = budget_for(model, self.config)


def _report_failure(upkeep: Future[None]) -> None:
    if error := upkeep.exception():
        warn(f"upkeep failed: {describe(error)}")
