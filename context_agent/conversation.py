"""What an agent works with from turn to turn: its model, tools, skills, memory and open session."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from context_agent.config import AgentConfig
from context_agent.errors import describe, warn
from context_agent.flow import Flow, blocking, run
from context_agent.memory import Memory
from context_agent.models.model import Model
from context_agent.models.resolve import resolve_model
from context_agent.notebook import NoteChange
from context_agent.progress import Progress
from context_agent.prompt.packing import budget_for
from context_agent.sessions.books import Books, keep_books
from context_agent.sessions.clearing import Part, clear
from context_agent.sessions.manager import existing_session
from context_agent.sessions.session import Session
from context_agent.sessions.state import SessionState, Status
from context_agent.skills.catalog import Catalog
from context_agent.skills.router import SkillRouter
from context_agent.store import layout
from context_agent.tools.toolbox import Toolbox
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
        self.books = self._open(folder)

    @property
    def session(self) -> Session:
        return self.books.session

    @property
    def session_state(self) -> SessionState:
        return self.books.state

    @property
    def scope(self) -> str | None:
        """The folder that recall is confined to. A sub-agent shares that of its session."""
        confined = self.config.recall_scope == "session"
        return "/".join(self.session.folder.split("/")[:2]) if confined else None

    def switch_model(self, llm: Any) -> None:
        self.model = resolve_model(llm)
        self._show_model(self.books.state)

    def switch_session(self, session_id: str) -> None:
        folder = layout.session_folder(session_id)
        if folder != self.session.folder:
            self._leave()
            self.books = self._open(folder)
            self.router.forget_topic()

    def load_session(self, session_id: str) -> None:
        if existing_session(self.session.store, session_id).folder == self.session.folder:
            self.books = self._open(self.session.folder)
        self.switch_session(session_id)

    def save_session(self) -> None:
        self.books.save(with_thoughts=True)
        self.books.state.status = Status.SAVED

    def clear(self, parts: Part) -> bool:
        """Whether there was anything to clear."""
        had_text = clear(parts, self.session)
        self.let_go()
        if Part.CHAT in parts:
            self.router.forget_topic()
        return had_text

    def let_go(self) -> None:
        """Drop what is held in memory of text that has been cleared or erased."""
        keep_books(self.books.catch_up)
        self.last_saved = []

    def upkeep(self, books: Books) -> Upkeep:
        model = self.upkeep_model or self.model
        return Upkeep(books.session, model, self.config, self.progress.step, books.spend, [])

    def do_upkeep(self, work: Flow[Any], books: Books) -> Flow[None]:
        """Do the work and store what it cost: now, or in the background, in the order given."""

        def flow() -> Flow[None]:
            calls = books.state.usage.cumulative.calls
            yield from work
            if books.state.usage.cumulative.calls != calls:
                yield from blocking(keep_books, books.save)

        if not self.config.background_upkeep:
            yield from flow()
            return
        self._background = self._background or ThreadPoolExecutor(1, "context-agent-upkeep")
        self._background.submit(run, flow()).add_done_callback(_report_failure)

    def wait_for_upkeep(self) -> None:
        background, self._background = self._background, None
        if background:
            background.shutdown()

    def close(self) -> None:
        try:
            self.wait_for_upkeep()
            self._leave()
        finally:
            self.memory.close()

    def _open(self, folder: str) -> Books:
        books = Books(Session(self.memory._store, folder), self.config)
        keep_books(books.session.ensure)
        self._show_model(books.state)
        books.state.status = Status.CONFIGURED
        return books

    def _leave(self) -> None:
        keep_books(self.books.save_changes)
        if self.books.state.status is Status.ACTIVE:
            self.books.state.status = Status.PAUSED

    def _show_model(self, state: SessionState) -> None:
        state.current_model = self.model.name
        state.conversation.max_tokens = budget_for(self.model, self.config)


def _report_failure(upkeep: Future[None]) -> None:
    if error := upkeep.exception():
        warn(f"upkeep failed: {describe(error)}")
