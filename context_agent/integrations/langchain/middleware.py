"""`MemoryMiddleware`: recall, a transcript and notes for any agent made by `create_agent`.

What is recalled goes into a copy of the model's request, and never into the graph's state. What is
stored is read from that state, and so has been through the other middleware's redactions.
"""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, NamedTuple, NotRequired, TypeVar

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables.config import ensure_config, var_child_runnable_config

from context_agent.config import ADDED_PROMPT, SYSTEM_PROMPT, AgentConfig, checked_config
from context_agent.context.branch import Branch
from context_agent.context.chosen_stores import ChosenStores, StoreChooser
from context_agent.context.conversation import Conversation, upkeep_model_of
from context_agent.context.delivery import Delivery
from context_agent.context.shared_memory import SharedMemory
from context_agent.context.turn import GivenReply, Prepared, Turn, put_off_notes
from context_agent.errors import ArgumentError, needs_extra
from context_agent.integrations.langchain.messages import conversation_in, is_made_up
from context_agent.integrations.langchain.model_call import ModelCall
from context_agent.integrations.langchain.replay import Replay
from context_agent.integrations.langchain.request import RequestWithMemory
from context_agent.integrations.langchain.thread_owner import OwnedState, ThreadOwner, claim_thread
from context_agent.messages import INTERRUPTED, Message
from context_agent.models.rejections import rejects_content, status_after
from context_agent.models.resolve import resolve_model
from context_agent.prompt.inputs import PromptInputs
from context_agent.prompt.packing import Prompt
from context_agent.runtime import flow
from context_agent.runtime.flow import Abandoned, Flow, blocking
from context_agent.runtime.fork import ForkSafeLock
from context_agent.runtime.progress import Progress
from context_agent.sessions.live import warn_on_failure
from context_agent.sessions.session import Session
from context_agent.store import layout
from context_agent.store.backends.view import with_views
from context_agent.text.blobs import without_blobs

with needs_extra("langchain", "MemoryMiddleware"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
    from langchain.agents.middleware.types import PrivateStateAttr

K = TypeVar("K")
V = TypeVar("V")

_BY_THE_MODEL = "context_agent_reply"
"""The key in a reply's metadata by which a resumed run knows that a model gave it."""
_INPUTS = "context_agent_inputs"
_MOST_OPEN = 1_000
"""Sessions, and turns that never ended. Past this, those unused for longest are dropped."""


class _State(OwnedState):
    context_agent_inputs: NotRequired[Annotated[list[str], PrivateStateAttr]]
    """The id of the last input of the thread's previous run, and of this run."""


class _Run(NamedTuple):
    memory: SharedMemory
    session: Session
    replay: Replay
    owner: ThreadOwner | None
    """None if all runs have the same store."""
    has_own_session: bool
    """Otherwise what its history lacks may be another conversation's."""

    @property
    def key(self) -> tuple[SharedMemory, str, str | None]:
        return self.memory, self.session.folder, self.replay.requests[-1].id

    @property
    def request(self) -> Message:
        requests = self.replay.requests
        return replace(requests[-1], content="\n\n".join(each.content for each in requests))

    def branch(self) -> Branch | None:
        return self.replay.branch() if self.has_own_session else None

    def follow_branch(self) -> None:
        if branch := self.branch():
            branch.follow()


@dataclass
class _OpenTurn:
    """A turn between its first model call and its end."""

    conversation: Conversation
    prepared: Prepared
    prompt: Prompt | None
    """None once text has been erased, which it may hold."""
    is_wary: bool
    """Whether the prompt leaves out the requests that were rejected before."""
    is_answered: bool = False

    def drop_text(self) -> None:
        self.prompt = None


class _GraphsReply(GivenReply):
    """The end of a run. It takes no notes if it was ended or resumed without a model call."""

    def __init__(self, turn: Turn, replay: Replay, asked_model: bool) -> None:
        ran_anew = asked_model and len(replay.turn) > 2
        super().__init__(
            replay.turn, may_repeat=not ran_anew, earlier=replay.earlier, takes_notes=asked_model
        )
        self._turn, self._replay = turn, replay

    def save(self, last: Message) -> None:
        self._replay.finish()
        recorder, stored_id = self._turn.recorder, self._replay.stored_id(self._replay.requests[-1])
        recorder.request = replace(recorder.request, id=stored_id)

    def deliver(self, last: Message) -> Flow[None]:
        self._turn.lock.release()  # runs that share a session do not wait for each other's upkeep
        yield from ()


class MemoryMiddleware(AgentMiddleware[Any, Any, Any]):
    """Gives an agent a long-term memory. One instance serves any number of threads at once.

    Args:
        storage_dir: One user's store: a folder, or a `postgresql://` URL. Or a function from a
            run's `context` to either, which gives each user a store of their own.
        session_id: The session of every run. Without it, each `thread_id` has its own.
        config: As for `ContextAgent`. `max_context_tokens` bounds what is added to a request.
    """

    state_schema = _State

    def __init__(
        self,
        storage_dir: str | os.PathLike[str] | StoreChooser,
        session_id: str | None = None,
        config: AgentConfig | None = None,
    ) -> None:
        config = checked_config(config)
        if config.system_prompt == SYSTEM_PROMPT:  # the agent has its own instructions
            config = replace(config, system_prompt=ADDED_PROMPT)
        self._config, self._upkeep_model = config, upkeep_model_of(config)
        self._folder = None if session_id is None else layout.session_folder(session_id)
        self._sessions: dict[tuple[SharedMemory, str], Conversation] = {}
        self._turns: dict[tuple[SharedMemory, str, str | None], _OpenTurn] = {}
        self._lock = ForkSafeLock()
        open_memory = partial(SharedMemory.configured, config=config)
        self._stores = (
            ChosenStores(storage_dir, open_memory, self._drop_sessions)
            if callable(storage_dir)
            else open_memory(storage_dir)
        )

    @property
    def memory(self) -> SharedMemory:
        """The one store's `Memory`."""
        if isinstance(self._stores, ChosenStores):
            raise ArgumentError("Each run has its own store. Use memory_for(context).")
        return self._stores

    def memory_for(self, context: Any) -> SharedMemory:
        """The `Memory` of the runs that have this context."""
        stores = self._stores
        return stores.memory_for(context) if isinstance(stores, ChosenStores) else stores

    def before_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        stores = self._stores
        claim = claim_thread(stores, state, runtime) if isinstance(stores, ChosenStores) else {}
        given = [each.id for each in conversation_in(state["messages"][-1:])]
        return claim | {_INPUTS: [*state.get(_INPUTS, [""])[-1:], *given]}

    async def abefore_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        if not (run := self._run(request.state, request.runtime)):
            return handler(request)
        return flow.run(with_views(self._ask(run, request, handler)))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        if not (run := await asyncio.to_thread(self._run, request.state, request.runtime)):
            return await handler(request)
        return await flow.arun(with_views(self._ask(run, request, handler)))

    def after_agent(self, state: Any, runtime: Any) -> None:
        if run := self._run(state, runtime):
            with _outside_the_graph():
                flow.run(with_views(self._finish(run, state["messages"][-1])))

    async def aafter_agent(self, state: Any, runtime: Any) -> None:
        if run := await asyncio.to_thread(self._run, state, runtime):
            with _outside_the_graph():
                await flow.arun(with_views(self._finish(run, state["messages"][-1])))

    def close(self) -> None:
        """Wait for upkeep in the background, and free the index's memory."""
        self._stores.close()

    def _run(self, state: Any, runtime: Any) -> _Run | None:
        """Where the run in progress belongs. None if no user has said anything in it."""
        owner = None
        if isinstance(self._stores, ChosenStores):
            owner = ThreadOwner.of(self._stores, state, runtime)
            # Other middleware may have added a request, or replaced one.
            owner.mark(each for each in state["messages"] if each.type == "human")
        config, memory = ensure_config(), self.memory_for(getattr(runtime, "context", None))
        thread = config["configurable"].get("thread_id")
        agent = str(config["metadata"].get("lc_agent_name", "agent"))
        name = "global_session" if thread is None else layout.safe_name(str(thread))
        session = Session(memory.store, self._folder or layout.session_folder(name))
        # An agent that runs within a tool inherits the thread, but its requests are a model's.
        if "|tools:" in f"|{config['configurable'].get('checkpoint_ns')}":
            session = session.sub_agent(agent)
        replay = Replay(session, name, conversation_in(state["messages"]))
        replay.withhold_input(state.get(_INPUTS, [""])[0])
        is_own = thread is not None and not self._folder and not session.depth
        return _Run(memory, session, replay, owner, is_own) if replay.requests else None

    def _ask(
        self, run: _Run, request: ModelRequest[Any], handler: Callable[[Any], Any]
    ) -> Flow[ModelResponse[Any]]:
        call = ModelCall(handler, (yield from self._recall(run, request)))
        if held := (yield from blocking(_held_response, run, request)):
            return held
        try:
            yield call
            if call.error and rejects_content(call.error):
                less = yield from self._recall(run, request, wary=True)
                if less.messages != call.request.messages:
                    yield (call := ModelCall(handler, less))
        except Abandoned:
            yield from blocking(warn_on_failure, run.replay.record)
            raise
        yield from blocking(self._after_call, run, call)
        if call.error and not call.response:
            raise call.error
        response: ModelResponse[Any] = call.request.sign(call.response)
        return response

    def _recall(
        self, run: _Run, request: ModelRequest[Any], wary: bool = False
    ) -> Flow[RequestWithMemory]:
        """Recalls once for a turn, so that the prompt starts alike in each round of tools."""
        opened, config = self._turns.get(run.key), self._config
        wary = wary or bool(opened and opened.is_wary)
        sendable = partial(run.replay.withheld.left_out_of, wary=wary)
        is_current = opened and opened.prepared.version == (yield from blocking(run.memory.version))
        if opened and is_current and opened.is_wary == wary and (prompt := opened.prompt):
            return RequestWithMemory.of(request, prompt, sendable)

        def not_in_the_graph(inputs: PromptInputs) -> PromptInputs:
            inputs = run.replay.without_held(inputs.without_rejected() if wary else inputs)
            if branch := run.branch():
                inputs = branch.hidden_from(inputs)
            # What other middleware has summarised stays out.
            return replace(inputs, history=[]) if any(map(is_made_up, request.messages)) else inputs

        turn = Turn((yield from blocking(self._conversation, run)), run.request)
        turn.conversation.use_model((yield from blocking(resolve_model, request.model)))
        # The agent owns its own messages, so the budget bounds only what is added.
        own = config.token_counter(without_blobs(turn.request.content))
        prompt = yield from turn.prepare(config.max_context_tokens + own, not_in_the_graph)
        # If the agent holds the whole history, nobody would read a summary.
        room = turn.window_room if turn.inputs.history else None
        opened = _OpenTurn(turn.conversation, Prepared(turn.version, room), prompt, wary)
        run.memory.store.caches.register(opened.drop_text)
        self._keep(self._turns, run.key, opened)
        return RequestWithMemory.of(request, prompt, sendable)

    def _conversation(self, run: _Run) -> Conversation:
        key, config = (run.memory, run.session.folder), self._config
        conversation = self._sessions.get(key) or Conversation(
            run.memory, run.session.folder, config, Progress(), self._upkeep_model
        )
        if oldest := self._keep(self._sessions, key, conversation):
            oldest.wait_for_upkeep()
        return conversation

    def _after_call(self, run: _Run, call: ModelCall) -> None:
        """A turn that may yet break off is stored as far as it got. Others are stored whole."""
        results = call.response.result if call.response else []
        replies = [each for each in results if isinstance(each, AIMessage)]
        _mark(run, replies if call.was_answered else [])
        if call.was_answered:
            warn_on_failure(run.follow_branch)
        is_calling = bool(replies and replies[-1].tool_calls)
        if opened := self._turns.get(run.key):
            opened.is_answered = call.was_answered and not is_calling
        if call.error or is_calling:
            status = status_after(call.error) if call.error else INTERRUPTED
            warn_on_failure(partial(run.replay.record, status))
            if call.error and status == INTERRUPTED:
                request_id = run.replay.stored_id(run.replay.requests[-1])
                put_off_notes(run.session, self._config, request_id)
        # A turn that is under way keeps its prompt, which the model's thinking depends on.
        if call.error and run.replay.turn[-1].role == "user":
            self._turns.pop(run.key, None)

    def _finish(self, run: _Run, last: BaseMessage) -> Flow[str]:
        opened = self._turns.pop(run.key, None)
        is_answered = _BY_THE_MODEL in last.response_metadata or (opened and opened.is_answered)
        if not is_answered and last.type != "tool":
            yield from blocking(warn_on_failure, run.replay.give_up)
            return ""
        if opened:
            turn = Turn(opened.conversation, run.request, opened.prepared)
        else:
            turn = Turn((yield from blocking(self._conversation, run)), run.request)
        return (yield from turn.run(_GraphsReply(turn, run.replay, bool(opened)), within_tool=True))

    def _drop_sessions(self, closed: SharedMemory) -> None:
        with self._lock:
            for key in [key for key in self._sessions if key[0] is closed]:
                del self._sessions[key]

    def _keep(self, kept: dict[K, V], key: K, value: V) -> V | None:
        """Returns the value that had to make room."""
        with self._lock:
            kept.pop(key, None)
            kept[key] = value
            return kept.pop(next(iter(kept))) if len(kept) > _MOST_OPEN else None


def _held_response(run: _Run, request: ModelRequest[Any]) -> ModelResponse[Any] | None:
    """The stored reply, if this run is the retry of one that timed out during upkeep."""
    if len(run.replay.turn) > 1 or request.response_format:  # only the text of a reply is stored
        return None
    sent = next(m for m in reversed(request.state["messages"]) if m.type == "human")
    if any(block["type"] != "text" for block in sent.content_blocks):
        return None  # the transcript cannot tell one image or file from another
    held = Delivery(run.session, run.replay.requests[-1]).held
    if not held:
        return None
    reply = AIMessage(held[-1].content)
    _mark(run, [reply])
    return ModelResponse([reply])


def _mark(run: _Run, replies: list[AIMessage]) -> None:
    for reply in replies:
        reply.response_metadata[_BY_THE_MODEL] = True
    if run.owner:
        run.owner.mark(replies)


@contextmanager
def _outside_the_graph() -> Iterator[None]:
    """Model calls in the block inherit no callbacks, and so reach none of the graph's streams."""
    token = var_child_runnable_config.set(None)
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)
