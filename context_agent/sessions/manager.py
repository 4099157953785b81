"""Sessions as a whole, for use with or without an agent: create, list, save, load, delete."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

from context_agent.config import require, require_text
from context_agent.errors import ArgumentError, StoreError, warn
from context_agent.messages import Message, new_id, now
from context_agent.sessions.agent_state import AgentState
from context_agent.sessions.clearing import MemoryPart, revisions_to_clear
from context_agent.sessions.session import Session, session_ids
from context_agent.sessions.window import SlidingWindowConversationManager
from context_agent.store import layout
from context_agent.store.formats.transcript import parse_time
from context_agent.store.history import History
from context_agent.store.store import Revision, Store
from context_agent.store.transcript import Transcript
from context_agent.text.display import printable, snippet
from context_agent.text.tokens import Counter, estimate_tokens


@dataclass(frozen=True)
class SessionInfo:
    """One line of the list of sessions."""

    session_id: str
    agent_id: str | None = None
    title: str = ""
    """The title that it was imported with, or else its latest request."""
    created_at: datetime | None = None
    last_modified: datetime | None = None

    def __str__(self) -> str:
        return self.line(None)

    def line(self, zone: tzinfo | None) -> str:
        time = f"{self.last_modified.astimezone(zone):%Y-%m-%d %H:%M}" if self.last_modified else ""
        return f"{printable(self.session_id):<24}  {time:<16}  {snippet(self.title, 50)}".rstrip()


class FileSessionManager:
    """Creates, lists, saves, loads and deletes the sessions of a store."""

    def __init__(self, storage_dir: str | os.PathLike[str] = ".context_agent") -> None:
        self._store = Store.open(storage_dir)

    def create_session(self, agent_id: str) -> SessionInfo:
        require_text("agent_id", agent_id)
        session = self._session(f"{now():%Y%m%d-%H%M%S}-{new_id()[:6]}")
        session.ensure()
        session.update_info(lambda _: {"agent_id": agent_id})
        return describe_session(session)

    def list_sessions(self) -> list[SessionInfo]:
        """Every session, the most recently used first."""
        return list_sessions(self._store)

    def delete_session(self, session_id: str) -> None:
        """Delete all of a session's files. `Memory.undo` brings them back."""
        session = existing_session(self._store, session_id)

        def plan() -> tuple[str, list[Revision]]:
            revisions = [Revision(p, self._store.storage.read(p), None) for p in session.files()]
            return f"deleted session {session_id}", revisions

        with self._store.lock():
            self._store.bump_version(session.transcript.path)
            History(self._store).commit(plan)

    def save_agent_state(self, session_id: str, state: AgentState) -> None:
        require("state", state, isinstance(state, AgentState), "an AgentState")
        session = self._session(session_id)
        session.save_agent_state(state)
        session.ensure()

    def load_agent_state(self, session_id: str) -> AgentState:
        return existing_session(self._store, session_id).agent_state()

    def save_conversation(self, session_id: str, messages: Iterable[Message]) -> None:
        """Make these the session's messages. If that drops stored ones, it can be undone."""
        session, wanted = self._session(session_id), list(messages)
        for message in wanted:
            require("messages", message, isinstance(message, Message), "Message objects")
        transcript = session.transcript
        with self._store.lock():
            session.ensure()
            stored = transcript.messages()
            if [transcript.storable(message) for message in wanted[: len(stored)]] == stored:
                transcript.append([message.stamped() for message in wanted[len(stored) :]])
            else:
                self._replace(session, [message.stamped() for message in wanted])
            session.update_info(lambda _: {})

    def load_conversation(self, session_id: str) -> list[Message]:
        transcript = existing_session(self._store, session_id).transcript
        return [transcript.attachments.load(message) for message in transcript.messages()]

    def close(self) -> None:
        """Release the connections to a database. A folder needs no closing."""
        self._store.storage.close()

    def _replace(self, session: Session, messages: list[Message]) -> None:
        """The summary and the checkpoint were made from the old messages, and go with them."""
        store, transcript = self._store, session.transcript

        def plan() -> tuple[str, list[Revision]]:
            archives = [Revision(p, store.storage.read(p), None) for p in transcript.archives()]
            chat = store.revise(store.find(transcript.path), transcript.render(messages))
            derived = revisions_to_clear(MemoryPart.SUMMARY | MemoryPart.CHECKPOINT, session)
            images = transcript.attachments.revisions_to_keep_only(messages)
            revisions = [chat, *archives, *images, *derived]
            return f"replaced the conversation in {session.folder}", revisions

        store.bump_version(transcript.path)
        History(store).commit(plan)
        session.update_info(lambda _: {"summary": {}})  # none of these messages has been folded

    def _session(self, session_id: str) -> Session:
        return Session(self._store, layout.session_folder(session_id))


class PersistentSlidingWindowConversationManager(SlidingWindowConversationManager):
    """A window over a session's `chat.md`, which keeps every message that was ever added."""

    def __init__(
        self,
        session_id: str,
        window_size: int = 20,
        persistence_dir: str | os.PathLike[str] = ".context_agent/sessions",
        *,
        max_tokens: int | None = None,
        token_counter: Counter = estimate_tokens,
    ) -> None:
        super().__init__(window_size, max_tokens=max_tokens, token_counter=token_counter)
        self.session_id = layout.check_name("session_id", session_id)
        sessions = Path(persistence_dir)
        # In a store's own `sessions` folder, this has to take the same lock as the store's agents.
        if sessions.name == layout.SESSIONS:
            store, folder = Store.open(sessions.parent), layout.session_folder(session_id)
        else:
            store, folder = Store.open(sessions), session_id
        self._transcript = Transcript(store, folder)
        for said in self._transcript.recent(window_size):
            super().add_message(said.message)

    def add_message(self, message: Message) -> None:
        require("message", message, isinstance(message, Message), "a Message")
        self._transcript.append([stamped := message.stamped()])
        super().add_message(stamped)


def existing_session(store: Store, session_id: str) -> Session:
    session = Session(store, layout.session_folder(session_id))
    if not session.files():
        raise ArgumentError(f"There is no session {session_id!r} in {store.storage.location}.")
    return session


def list_sessions(store: Store) -> list[SessionInfo]:
    folders = (f"{layout.SESSIONS}/{name}" for name in session_ids(store))
    found = [describe_session(Session(store, folder)) for folder in folders]
    return sorted(found, key=lambda s: s.last_modified.timestamp() if s.last_modified else 0)[::-1]


def describe_session(session: Session) -> SessionInfo:
    try:
        info = session.info()
    except StoreError as error:  # a newer format, say, which must not hide the other sessions
        warn(str(error))
        info = {}
    latest = [said.message for said in session.transcript.recent(1)]
    return SessionInfo(
        session.id,
        info.get("agent_id"),
        str(info.get("title") or (latest[0].content if latest else "")),
        parse_time(str(info.get("created_at"))),
        parse_time(str(info.get("last_modified"))) or (latest[-1].timestamp if latest else None),
    )
