"""The users' open stores, and the upkeep that is still running in them."""

import threading
from concurrent import futures
from dataclasses import dataclass, replace
from functools import partial
from weakref import WeakValueDictionary

from context_agent.config import AgentConfig
from context_agent.context.background import BackgroundQueue
from context_agent.context.chosen_stores import ChosenStores
from context_agent.context.conversation import Conversation, upkeep_model_of
from context_agent.context.shared_memory import SharedMemory
from context_agent.errors import ArgumentError, StoreError
from context_agent.models.model import Model
from context_agent.runtime.progress import Progress
from context_agent.server.tokens import store_of
from context_agent.sessions.session import Session
from context_agent.store import layout

_MOST_WAIT = 5.0


class _Queue(BackgroundQueue):
    """One user's upkeep, in the order of their turns."""

    def __init__(self) -> None:
        super().__init__()
        self.turn_lock = threading.Lock()

    def wait(self, seconds: float | None = _MOST_WAIT) -> None:
        """A request holds a thread that others need, so a slow note taker is not waited for."""
        if self._last:
            futures.wait([self._last], seconds)


@dataclass(frozen=True)
class User:
    """One user's memory, for the length of a request."""

    memory: SharedMemory
    location: str
    config: AgentConfig
    upkeep: _Queue
    upkeep_model: Model | None

    def session(self, session_id: str) -> Session:
        return Session(self.memory.store, layout.session_folder(session_id))

    def conversation(
        self, session: Session, config: AgentConfig | None = None, model: Model | None = None
    ) -> Conversation:
        """It writes nothing yet. `model` takes the notes, unless the server has one for that."""
        config, model = config or self.config, self.upkeep_model or model
        conversation = Conversation(self.memory, session.folder, config, Progress(), model)
        conversation.background = self.upkeep
        return conversation


class Users:
    """Opens stores by their users' names. Only those that were used last stay open."""

    def __init__(self, directory: str, config: AgentConfig) -> None:
        # A client has its own instructions, and should not wait for notes to be taken.
        self._config = replace(config, enable_skills=False, background_upkeep=True)
        self._store_of, self._model = partial(store_of, directory), upkeep_model_of(config)
        self._stores = ChosenStores(self._store_of, partial(SharedMemory.configured, config=config))
        self._queues: WeakValueDictionary[str, _Queue] = WeakValueDictionary()
        """A queue lasts as long as a request or its own work holds it."""
        self._lock = threading.Lock()

    def open(self, name: str) -> User:
        try:
            memory = self._stores.memory_for(name)
        except ArgumentError as error:  # the fault lies with the server's folder, not the request
            raise StoreError(str(error)) from error
        with self._lock:
            queue = self._queues.setdefault(name, _Queue())
        return User(memory, self._store_of(name), self._config, queue, self._model)

    def close(self) -> None:
        with self._lock:
            queues = list(self._queues.values())
        for queue in queues:
            queue.wait(None)
        self._stores.close()
