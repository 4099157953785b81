"""`MemoryMiddleware`: recall, a transcript and notes for any agent made by `create_agent`.

What is recalled goes into a copy of the model's request, and never into the graph's state. What is
stored is read from that state, and so has been through the other middleware's redactions.
"""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from langchain_core.runnables.config import ensure_config, var_child_runnable_config

from context_agent.config import SYSTEM_PROMPT, AgentConfig, require
from context_agent.context.session_memory import Conversation
from context_agent.errors import needs_extra
from context_agent.integrations.guest_turn import Additions, GuestTurn
from context_agent.integrations.langchain.messages import conversation_in, is_made_up, with_text
from context_agent.integrations.langchain.replay import Replay
from context_agent.memory.memory import Memory
from context_agent.models.langchain import to_langchain
from context_agent.models.plain_text import without_native_tools
from context_agent.models.resolve import resolve_model
from context_agent.runtime import flow
from context_agent.runtime.progress import Progress
from context_agent.sessions.session import Session
from context_agent.sessions.state_store import warn_on_failure
from context_agent.store import layout
from context_agent.tools.toolbox import Toolbox

with needs_extra("langchain", "MemoryMiddleware"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse

K = TypeVar("K")
V = TypeVar("V")

_INSTRUCTIONS = (
    "You have a long-term memory. Use what you recall when it helps, and trust newer over older. "
    "Do not invent memories."
)
_MOST_OPEN = 1_000
"""Sessions, and turns that never ended. Past this, those unused for longest are let go."""


class _Run(NamedTuple):
    session: Session
    replay: Replay
    is_sub_agent: bool

    @property
    def key(self) -> tuple[str, str | None]:
        return self.session.folder, self.replay.requests[-1].id


class MemoryMiddleware(AgentMiddleware[Any, Any, Any]):
    """Gives an agent a long-term memory. One instance serves any number of threads at once.

    Args:
        storage_dir: The store's folder, or a `postgresql://` URL.
        session_id: The session of every run. Without it, each `thread_id` has its own.
        config: As for `ContextAgent`. `max_context_tokens` bounds what is added to a request.
    """

    def __init__(
        self,
        storage_dir: str | os.PathLike[str] = ".context_agent",
        session_id: str | None = None,
        config: AgentConfig | None = None,
    ) -> None:
        require("config", config, isinstance(config, AgentConfig | None), "an AgentConfig")
        config = config or AgentConfig()
        if config.system_prompt == SYSTEM_PROMPT:  # the agent has a character of its own
            config = replace(config, system_prompt=_INSTRUCTIONS)
        has_own = config.upkeep_llm is not None
        self._upkeep_model = resolve_model(config.upkeep_llm, "upkeep_llm") if has_own else None
        self._config = config
        self._folder = None if session_id is None else layout.session_folder(session_id)
        self.memory = Memory(storage_dir, redact_secrets=config.redact_secrets)
        self._conversations: dict[str, Conversation] = {}
        self._turns: dict[tuple[str, str | None], GuestTurn] = {}
        self._lock = threading.Lock()

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        enriched, response = self._recall(request), None
        try:
            return (response := handler(enriched))
        finally:
            self._after_call(request, response)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        enriched, response = await asyncio.to_thread(self._recall, request), None
        try:
            return (response := await handler(enriched))
        finally:
            await asyncio.to_thread(self._after_call, request, response)

    def after_agent(self, state: Any, runtime: Any) -> None:
        run = self._run(state)
        with _outside_the_graph():
            flow.run(self._finish(run))

    async def aafter_agent(self, state: Any, runtime: Any) -> None:
        run = await asyncio.to_thread(self._run, state)
        with _outside_the_graph():
            await flow.arun(self._finish(run))

    def close(self) -> None:
        """Wait for upkeep in the background, and free the index's memory."""
        for conversation in list(self._conversations.values()):
            conversation.wait_for_upkeep()
        self.memory.close()

    def _run(self, state: Any) -> _Run | None:
        """Where the run in progress belongs. None if no user has said anything in it."""
        config = ensure_config()
        thread = config["configurable"].get("thread_id")
        name = "global_session" if thread is None else layout.safe_name(str(thread))
        session = Session(self.memory._store, self._folder or layout.session_folder(name))
        # An agent that runs within a tool inherits the thread, but its requests are a model's.
        is_sub_agent = "|tools:" in f"|{config['configurable'].get('checkpoint_ns')}"
        if is_sub_agent:
            session = session.sub_agent(str(config["metadata"].get("lc_agent_name", "agent")))
        replay = Replay(session, conversation_in(state["messages"]))
        return _Run(session, replay, is_sub_agent) if replay.requests else None

    def _recall(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        if not (run := self._run(request.state)):
            return request
        turn = self._turns.get(run.key)
        if not turn or turn.version != run.session.store.version():
            conversation = self._conversation(run.session.folder, request.model)
            # Messages that other middleware has summarised away are not put back.
            wants_window = not any(map(is_made_up, request.messages))
            turn = GuestTurn(conversation, run.replay, wants_window=wants_window)
            self._keep(self._turns, run.key, turn)
        return _enriched(request, turn.additions)

    def _after_call(self, request: ModelRequest[Any], response: ModelResponse[Any] | None) -> None:
        """A turn that may yet break off is stored as far as it got. Others are stored whole."""
        replies = [m for m in response.result if isinstance(m, AIMessage)] if response else []
        is_final = replies and not replies[-1].tool_calls
        if not is_final and (run := self._run(request.state)):
            warn_on_failure(run.replay.record)
            if not response:
                self._turns.pop(run.key, None)

    def _finish(self, run: _Run | None) -> flow.Flow[None]:
        if run and (turn := self._turns.pop(run.key, None)):
            yield from turn.finish(run.replay, takes_notes=not run.is_sub_agent)
        elif run:  # no model was called, so there is none to take notes
            yield from flow.blocking(run.replay.finish)

    def _conversation(self, folder: str, llm: Any) -> Conversation:
        if conversation := self._conversations.get(folder):
            conversation.switch_model(llm)
        else:
            model, config, memory = resolve_model(llm), self._config, self.memory
            conversation = Conversation(
                model, Toolbox(None), config, memory, folder, Progress(), self._upkeep_model
            )
        if oldest := self._keep(self._conversations, folder, conversation):
            oldest.wait_for_upkeep()
        return conversation

    def _keep(self, kept: dict[K, V], key: K, value: V) -> V | None:
        """Returns the value that had to make room."""
        with self._lock:
            kept.pop(key, None)
            kept[key] = value
            return kept.pop(next(iter(kept))) if len(kept) > _MOST_OPEN else None


def _enriched(request: ModelRequest[Any], additions: Additions) -> ModelRequest[Any]:
    messages: list[Any] = list(request.messages)
    if asked := [n for n, message in enumerate(messages) if isinstance(message, HumanMessage)]:
        messages[asked[-1]] = with_text(messages[asked[-1]], before=additions.context)
    window = additions.window if request.tools else without_native_tools(additions.window, ())
    start = _leading_instructions(messages)
    messages[start:start] = map(to_langchain, window)
    system = request.system_message
    if start:  # many providers take only one system message
        messages[start - 1] = with_text(messages[start - 1], after=additions.system)
    elif additions.system:
        system = with_text(system or SystemMessage(""), after=additions.system)
    return request.override(messages=messages, system_message=system)


def _leading_instructions(messages: list[AnyMessage]) -> int:
    return next((n for n, each in enumerate(messages) if not isinstance(each, SystemMessage)), 0)


@contextmanager
def _outside_the_graph() -> Iterator[None]:
    """Model calls in the block inherit no callbacks, and so reach none of the graph's streams."""
    token = var_child_runnable_config.set(None)
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)
