"""Keeping a conversation with one store, where each run chooses its own.

A checkpointer knows a thread by its id alone, and keeps the input of a run that failed. If two
users have the same id, it hands each one's messages to the other, whose store would then keep them.
So a run's first step marks the thread and its input, or takes the input out again if the run is to
be refused. That step must not raise, as the graph would then drop its update.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import dropwhile
from typing import Annotated, Any, NamedTuple, NotRequired

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    RemoveMessage,
    ToolMessage,
)
from langchain_core.runnables.config import ensure_config

from context_agent.context.chosen_stores import ChosenStores
from context_agent.errors import ArgumentError, needs_extra
from context_agent.integrations.langchain.messages import is_made_up

with needs_extra("langchain", "MemoryMiddleware"):
    from langchain.agents.middleware.types import AgentState, PrivateStateAttr
    from langgraph.channels.untracked_value import UntrackedValue

_OWNERS, _REFUSAL = "context_agent_owners", "context_agent_refusal"


class OwnedState(AgentState[Any]):
    """The thread has a mark of its own, as other middleware may replace any message."""

    context_agent_owners: NotRequired[Annotated[dict[str, str], PrivateStateAttr]]
    context_agent_refusal: NotRequired[Annotated[str, UntrackedValue, PrivateStateAttr]]


class ThreadOwner(NamedTuple):
    """An agent and its store. Agents of one graph may share messages, and have a store each."""

    agent: str
    store: str

    @classmethod
    def of(cls, stores: ChosenStores, state: Mapping[str, Any], runtime: Any) -> "ThreadOwner":
        """The owner of the run in progress. An `ArgumentError` if the thread is another's."""
        if refusal := state.get(_REFUSAL):
            raise ArgumentError(refusal)
        agent = ensure_config()["metadata"].get("lc_agent_name", "agent")
        owner = cls(_digest(agent), _digest(stores.name_for(getattr(runtime, "context", None))))
        marks = [state.get(_OWNERS, {}), *map(_marks, state["messages"])]
        if any(each.get(owner.agent, owner.store) != owner.store for each in marks):
            raise ArgumentError(
                "This thread holds messages or replies from a run with another store. A "
                "checkpointer keeps users apart only by thread_id, so give each user ids of their "
                "own."
            )
        return owner

    def mark(self, messages: Iterable[BaseMessage]) -> None:
        for message in messages:
            if isinstance(message, AIMessage | HumanMessage):
                marks = {**_marks(message), self.agent: self.store}
                message.response_metadata = {**message.response_metadata, _OWNERS: marks}


def claim_thread(stores: ChosenStores, state: Mapping[str, Any], runtime: Any) -> dict[str, Any]:
    """The update that starts a run. It opens no store, so that no fault of one can prevent it."""
    try:
        owner = ThreadOwner.of(stores, state, runtime)
    except ArgumentError as error:
        removals = [RemoveMessage(str(each.id)) for each in _input_among(state["messages"])]
        return {"messages": removals, _REFUSAL: str(error)}
    requests = [  # copies, as the caller may send the same object for another user
        each.model_copy()
        for each in state["messages"]
        if isinstance(each, HumanMessage) and owner.agent not in _marks(each)
    ]
    owner.mark(requests)
    return {"messages": requests, _OWNERS: {**state.get(_OWNERS, {}), owner.agent: owner.store}}


def _input_among(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """What follows the last marked message and its tools' results, and any that reused an id."""
    start = max((n + 1 for n, each in enumerate(messages) if _marks(each)), default=0)
    if not start:  # the thread may be older than this middleware, and its exchanges must stay
        replies = (n + 1 for n, each in enumerate(messages) if isinstance(each, AIMessage))
        start = max(replies, default=0)
        earlier = []
    else:
        earlier = [m for m in messages[:start] if isinstance(m, HumanMessage) and not _marks(m)]
    latest = dropwhile(lambda each: isinstance(each, ToolMessage), messages[start:])
    return [each for each in (*earlier, *latest) if not is_made_up(each)]


def _marks(message: BaseMessage) -> dict[str, str]:
    marks = message.response_metadata.get(_OWNERS)
    return marks if isinstance(marks, dict) else {}


def _digest(name: object) -> str:
    return hashlib.sha256(ascii(name).encode()).hexdigest()[:16]
