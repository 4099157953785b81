"""`StateManager`: the public view of an open session's state."""

import asyncio
import os

from context_agent.context.conversation import Conversation
from context_agent.sessions.manager import existing_session
from context_agent.sessions.state import (
    ConversationState,
    RuntimeState,
    SessionState,
    Status,
    TaskState,
    UsageState,
)


class StateManager:
    """One session's state. There is no shared instance, so one process can serve many users."""

    def __init__(
        self,
        storage_dir: str | os.PathLike[str] | Conversation = ".context_agent",
        session_id: str = "global_session",
    ) -> None:
        if not isinstance(storage_dir, Conversation):  # an agent passes its own
            storage_dir = Conversation.open(storage_dir, session_id)
        self._open = storage_dir

    @property
    def session(self) -> SessionState:
        return self._open.session.state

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
        await asyncio.to_thread(self._open.session.save, with_thoughts=True)
        self.session.status = Status.SAVED

    async def load_session(self, session_id: str) -> None:
        """Go on with a session that exists, as it is stored."""
        await asyncio.to_thread(existing_session, self._open.memory.store, session_id)
        await asyncio.to_thread(self._open.switch, session_id, reload=True)
