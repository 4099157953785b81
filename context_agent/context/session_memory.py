"""`SessionMemory`: the one path between a conversation and the store."""

import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

from context_agent import limits
from context_agent.config import AgentConfig, checked_config
from context_agent.context.delivery import Delivery
from context_agent.context.prepared import PreparedContext
from context_agent.context.session_lock import SessionLock
from context_agent.context.shared_memory import SharedMemory
from context_agent.context.turn import Turn
from context_agent.errors import ArgumentError
from context_agent.memory.note_changes import NoteChange
from context_agent.messages import Message
from context_agent.models.message_reader import image_blocks, read_reply, read_request
from context_agent.models.model import ExternalModel, Model
from context_agent.models.resolve import resolve_model
from context_agent.prompt.markup import defuse
from context_agent.prompt.packing import Prompt, PromptBuilder, PromptInputs, budget_for
from context_agent.runtime import flow
from context_agent.runtime.flow import Flow, blocking
from context_agent.runtime.progress import Progress
from context_agent.sessions.clearing import MemoryPart, clear
from context_agent.sessions.session import Session
from context_agent.sessions.state import Status
from context_agent.sessions.state_store import SessionStateStore, warn_on_failure
from context_agent.skills.catalog import Catalog
from context_agent.skills.router import SkillRouter
from context_agent.store import layout
from context_agent.store.backends.view import with_views
from context_agent.store.formats.note import Note
from context_agent.store.versions import StoreVersion
from context_agent.text.blobs import warn_of_blobs
from context_agent.upkeep.background import BackgroundQueue
from context_agent.upkeep.exchange import Exchange
from context_agent.upkeep.upkeep import Upkeep

_MOST_PREPARED = 100


class SessionMemory:
    """One session's memory, for any loop: `prepare` before the model's call, `record` after it.

    `ContextAgent` and the LangChain middleware run on it too, through the members below `close`,
    which are not part of the public API. They may pass a store and a session that are open.

    Args:
        storage_dir: The store's folder, or a `postgresql://` URL.
        session_id: The session to start or resume.
        config: The settings. Notes and summaries are written by `config.upkeep_llm`.
        progress_callback: Gets one short string for each step of indexing and upkeep.
    """

    def __init__(
        self,
        storage_dir: str | os.PathLike[str] | SharedMemory = ".context_agent",
        session_id: str | Session = "global_session",
        config: AgentConfig | None = None,
        *,
        progress_callback: Callable[[str], object] | None = None,
    ) -> None:
        # Every argument is checked before anything is written.
        self.config = config = checked_config(config)
        self.progress = Progress(callback=progress_callback)
        session = session_id
        folder = session.folder if isinstance(session, Session) else layout.session_folder(session)
        llm = config.upkeep_llm
        self.upkeep_model = None if llm is None else resolve_model(llm, "upkeep_llm")
        if not isinstance(storage_dir, SharedMemory):
            storage_dir = SharedMemory.configured(storage_dir, config, progress_callback)
        self.memory = storage_dir
        self.catalog = Catalog(self.memory.store, config.skill_dirs)
        self.router = SkillRouter(
            self.catalog,
            config.max_active_skills,
            config.enable_skills,
            self.memory.recall.semantic,
        )
        self.model: Model = ExternalModel()
        self.last_saved: list[NoteChange] = []
        self.state_store = self._open(folder)
        self._background = BackgroundQueue()
        self._prepared: dict[int, tuple[StoreVersion, int]] = {}
        """For the hash of each message that is prepared and not recorded: how its turn began."""
        self.memory.attach(self)
        self.memory.store.caches.register(self._drop_text)

    def prepare(self, message: Any) -> PreparedContext:
        """The prompt for the user's message. It calls no model, and stores nothing."""
        return flow.run(with_views(self._prepare(message)))

    async def aprepare(self, message: Any) -> PreparedContext:
        return await flow.arun(with_views(self._prepare(message)))

    def record(self, message: Any, reply: Any) -> None:
        """Store an exchange, then run upkeep. `reply` is text, or the turn's messages."""
        flow.run(with_views(self._record(message, reply)))

    async def arecord(self, message: Any, reply: Any) -> None:
        await flow.arun(with_views(self._record(message, reply)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Wait for upkeep in the background, save the state, and free the index's memory."""
        try:
            self._background.close()
            self._leave()
        finally:
            self.catalog.close()
            self.memory.close()

    @property
    def session(self) -> Session:
        return self.state_store.session

    @property
    def budget(self) -> int:
        return self.state_store.state.conversation.max_tokens

    @property
    def scope(self) -> str | None:
        """The session that recall is confined to, if it is. A sub-agent shares its caller's."""
        return self.session.folder.split("/")[1] if self.config.recall_scope == "session" else None

    def use_model(self, model: Model, budget: int | None = None) -> None:
        """Build prompts for this model from now on, within `budget` or else what suits it."""
        self.model, state = model, self.state_store.state
        state.current_model = model.name or state.current_model
        state.conversation.max_tokens = budget or budget_for(model, self.config)

    def switch(self, session_id: str, *, reload: bool = False) -> None:
        """Go on in another session. With `reload`, the present one too is read from its files."""
        folder = layout.session_folder(session_id)
        if is_other := folder != self.session.folder:
            self._leave()
        if is_other or reload:
            budget, self.state_store = self.budget, self._open(folder)
            self.use_model(self.model, budget)
        self.router.forget_topic()

    def clear(self, parts: MemoryPart) -> bool:
        """Clear these parts, and return whether there was anything to clear."""
        had_text = clear(parts, self.session)
        if MemoryPart.CHAT in parts:
            self.router.forget_topic()
            if self.session.info().get("thoughts"):
                self.session.update_info(lambda _: {"thoughts": []})
        self.reload_state()
        self.last_saved = []
        return had_text

    def reload_state(self) -> None:
        """Read the session's state again, after a clear or an erasure has changed its files."""
        warn_on_failure(self.state_store.reload)

    def gather(self, turn: Turn) -> PromptInputs:
        skills = self.router.choose(turn.recorder.request.content)
        return turn.gather(self.memory, skills, self.scope)

    def build_prompt(
        self, turn: Turn, builder: PromptBuilder, budget: int, rounds: Sequence[Message] = ()
    ) -> Prompt:
        """The turn's next prompt. Its report is kept for `why`, unless it is a sub-agent's."""
        prompt = builder.pack(budget, rounds)
        turn.window_room = prompt.window_room
        if not turn.session.depth:
            self.memory.keep_report(prompt.report, turn.version)
        return prompt

    def upkeep(self, state_store: SessionStateStore, deadline: float | None = None) -> Upkeep:
        own = self.upkeep_model
        model, budget = (own, budget_for(own, self.config)) if own else (self.model, self.budget)
        return Upkeep(
            state_store,
            model,
            budget,
            self.config,
            self.progress.step,
            deadline,
            self.memory.recall.semantic,
        )

    def run_upkeep(
        self,
        turn: Turn,
        exchange: Exchange | None,
        deadline: float | None = None,
        *,
        later: bool = False,
    ) -> Flow[None]:
        """Take notes on `exchange`, and summarise: by `deadline`, or else in the background."""
        config = self.config
        later = later or config.background_upkeep
        upkeep = self.upkeep(turn.state_store, None if later else deadline)
        self.last_saved = upkeep.saved
        # A sub-agent's requests are a model's words, so it takes no notes.
        takes_notes = config.enable_structured_notes and not turn.session.depth
        if takes_notes and exchange:
            self.memory.keep_refusals(upkeep.refused)
            yield from upkeep.follow_cues(exchange)
        room = turn.window_room if config.enable_compaction else None
        work = upkeep.after_reply(exchange if takes_notes else None, turn.version, room)
        if later:
            self._background.submit(with_views(work))
        elif deadline is None or time.monotonic() < deadline:
            yield from work

    def redeliver(self, state_store: SessionStateStore, delivery: Delivery) -> Flow[str]:
        """The held reply. Its upkeep goes to the background, or the retry would time out too."""
        request, reply = delivery.held[0], delivery.held[-1].content

        def finish() -> Flow[str]:
            turn = yield from blocking(Turn, state_store, self.config, request)
            earlier = [stored.message for stored in turn.recorder.history[: -len(delivery.held)]]
            # With nothing earlier, the request keeps the reply from counting as what came before.
            exchange = turn.exchange(delivery.held[-1], earlier or [request])
            yield from self.run_upkeep(turn, exchange, later=True)
            yield from blocking(warn_on_failure, delivery.release)
            return reply

        return delivery.holding_on_timeout(finish())

    def choose_topics(self, loose: Sequence[Note], notes: Sequence[Note]) -> dict[Note, str]:
        return flow.run(self.upkeep(self.state_store).choose_topics(loose, notes))

    def wait_for_upkeep(self) -> None:
        self._background.wait()

    def _prepare(self, message: Any) -> Flow[PreparedContext]:
        request, state_store = _checked_request(message), self.state_store
        self.memory.cancel_unconfirmed()
        warn_of_blobs(request.content)

        def build() -> PreparedContext:
            turn = Turn(state_store, self.config, request)
            builder = PromptBuilder(self.gather(turn), self.model, self.config)
            prompt = self.build_prompt(turn, builder, self.budget)
            self._prepared[hash(request.content)] = turn.version, prompt.window_room
            if len(self._prepared) > _MOST_PREPARED:
                self._prepared.pop(next(iter(self._prepared)))
            return PreparedContext(prompt, self.memory.store, image_blocks(message, request))

        with SessionLock(state_store.session, self.config) as lock:
            yield from lock.acquire(within_tool=True)
            return (yield from blocking(build))

    def _record(self, message: Any, reply: Any) -> Flow[None]:
        request, state_store = _checked_request(message), self.state_store
        messages = [each.stamped() for each in _without_request(request, read_reply(reply))]
        text = messages[-1].content if messages[-1].role == "assistant" else ""
        self.memory.cancel_unconfirmed()

        def store() -> Flow[None]:
            turn = yield from blocking(Turn, state_store, self.config, request)
            unprepared = turn.version, self.budget
            turn.version, turn.window_room = self._prepared.pop(hash(request.content), unprepared)
            yield from blocking(turn.finish, partial(turn.recorder.save_whole, messages), text)
            yield from self.run_upkeep(turn, turn.exchange(messages[-1]))

        with SessionLock(state_store.session, self.config) as lock:
            yield from lock.acquire()
            delivery = yield from blocking(Delivery, state_store.session, request)
            if delivery.holds(messages[-1]):
                yield from self.redeliver(state_store, delivery)
            else:
                yield from delivery.holding_on_timeout(state_store.saving_when_due(store()))

    def _drop_text(self) -> None:
        self.last_saved = []
        self.router.forget_topic()

    def _open(self, folder: str) -> SessionStateStore:
        state_store = SessionStateStore(Session(self.memory.store, folder), self.config)
        warn_on_failure(state_store.session.ensure)
        state_store.state.status = Status.CONFIGURED
        return state_store

    def _leave(self) -> None:
        warn_on_failure(self.state_store.save_changes)
        if self.state_store.state.status is Status.ACTIVE:
            self.state_store.state.status = Status.PAUSED


def _checked_request(message: Any) -> Message:
    request = read_request(message)
    limits.check("message", len(request.content), limits.MESSAGE_CHARS, "characters")
    return request


def _without_request(request: Message, messages: list[Message]) -> list[Message]:
    """A turn's messages may start with the request, as the user typed it or as it was sent."""
    first, words = messages[0], request.content
    if first.role == "user":
        if first.content != words and not first.content.endswith(
            (f"\n\n{words}", f"\n\n{defuse(words)}")
        ):
            raise ArgumentError("reply[0] is another user message than `message`")
        messages = messages[1:]
    if not messages:
        raise ArgumentError("reply must hold what followed the user's message")
    return messages
