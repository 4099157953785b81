"""The session that is open: its state, and leaving it for another."""

import asyncio
import os

from context_agent.config import AgentConfig
from context_agent.sessions.manager import existing_session
from context_agent.sessions.session import Session
from context_agent.sessions.state import (
    ConversationState,
    RuntimeState,
    SessionState,
    Status,
    TaskState,
    UsageState,
)
from context_agent.sessions.state_store import SessionStateStore, warn_on_failure
from context_agent.store import layout
from context_agent.store.store import Store


class OpenSession:
    def __init__(self, store: Store, folder: str, config: AgentConfig) -> None:
        self._store, self._config = store, config
        self.state_store = self._open(folder)

    def switch(self, session_id: str) -> None:
        if (folder := layout.session_folder(session_id)) != self.state_store.session.folder:
            self.leave()
            self._reopen(folder)

    def load(self, session_id: str) -> None:
        if existing_session(self._store, session_id).folder == self.state_store.session.folder:
            self._reopen(self.state_store.session.folder)
        self.switch(session_id)

    def save(self) -> None:
        self.state_store.save(with_thoughts=True)
        self.state_store.state.status = Status.SAVED

    def leave(self) -> None:
        warn_on_failure(self.state_store.save_changes)
        if self.state_store.state.status is Status.ACTIVE:
            self.state_store.state.status = Status.PAUSED

    def _open(self, folder: str) -> SessionStateStore:
        state_store = SessionStateStore(Session(self._store, folder), self._config)
        warn_on_failure(state_store.session.ensure)
        state_store.state.status = Status.CONFIGURED
        return state_store

    def _reopen(self, folder: str) -> None:
        old, self.state_store = self.state_store.state, self._open(folder)
        self.state_store.state.current_model = old.current_model
        self.state_store.state.conversation.max_tokens = old.conversation.max_tokens


class StateManager:
    """One session's state. There is no shared instance, so one process can serve many users."""

    def __init__(
        self,
        storage_dir: str | os.PathLike[str] = ".context_agent",
        session_id: str = "global_session",
    ) -> None:
        folder = layout.session_folder(session_id)
        self._open = OpenSession(Store.open(storage_dir), folder, AgentConfig())

    @property
    def session(self) -> SessionState:
        return self._open.state_store.state

    @property
    def conversation(self) -> ConversationState:
        return self.session.conversation

    @property
    def task(self) -> TaskState:
        return self.session.task

    @property
    def runtime(self) -> RuntimeState:
        return self.session.runtime

    @property
    def usage(self) -> UsageState:
        return self.session.usage

    def update_token_count(self) -> int:
        """The tokens in the window. Only messages that were not counted before are counted."""
        return self.conversation.total_tokens

    async def save_session(self) -> None:
        """Save now, thoughts included. Each turn and `close()` save the rest by themselves."""
        await asyncio.to_thread(self._open.save)

    async def load_session(self, session_id: str) -> None:
        """Go on with a session that exists, as it is stored."""
        await asyncio.to_thread(self._open.load, session_id)


def manager_of(open_session: OpenSession) -> StateManager:
    """The manager of a session that an agent has opened."""
    manager = StateManager.__new__(StateManager)
    manager._open = open_session
    return manager
