"""Keeping a conversation with one store, where each run chooses its own.

A checkpointer knows a thread by its id alone. If two users have the same id, it hands the first
one's messages to the second, whose store would then keep them. So each reply is marked.
"""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from langchain_core.messages import AIMessage, BaseMessage

from context_agent.errors import ArgumentError
from context_agent.store.backends.storage import Storage

_KEY = "context_agent_store"


class ThreadOwner(NamedTuple):
    """An agent and its store. Agents of one graph may share messages, and have a store each."""

    agent: str
    store: str

    @classmethod
    def of(cls, agent: str, storage: Storage) -> "ThreadOwner":
        """Only the end of the location counts, so that the stores can move to another host."""
        if storage.root:
            name = "/".join([part for part in storage.root.parts if part[0] != "."][-2:])
        else:
            name = storage.location.partition("#")[2]
        return cls(_digest(agent), _digest(name))

    def mark(self, messages: Iterable[BaseMessage]) -> None:
        for message in messages:
            if isinstance(message, AIMessage):
                message.response_metadata[_KEY] = f"{self.agent} {self.store}"

    def check(self, messages: Iterable[BaseMessage]) -> None:
        for message in messages:
            agent, _, store = str(message.response_metadata.get(_KEY, "")).partition(" ")
            if agent == self.agent and store != self.store:
                raise ArgumentError(
                    "This thread holds replies from a run with another store. A checkpointer keeps "
                    "users apart only by thread_id, so give each user ids of their own."
                )


def _digest(name: str) -> str:
    return hashlib.sha256(ascii(name).encode()).hexdigest()[:12]
