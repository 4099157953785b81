"""One turn, whoever asks the model: `ContextAgent`, a caller's own loop or a LangChain graph.

`Turn.prepare` and `Turn.run` give the order of the steps. They are flows (`runtime/flow.py`): they
do no I/O, but yield requests for a sync or an async driver to carry out.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from context_agent.config import AgentConfig
from context_agent.context.conversation import Conversation
from context_agent.context.delivery import Delivery
from context_agent.context.gathering import gather
from context_agent.context.session_lock import SessionLock
from context_agent.errors import StoreError, warn
from context_agent.messages import Message, was_refused
from context_agent.prompt.inputs import PromptInputs
from context_agent.prompt.packing import Prompt, PromptBuilder
from context_agent.runtime.flow import Abandoned, Cancelled, Flow, blocking
from context_agent.sessions.live import warn_on_failure
from context_agent.sessions.recorder import TurnRecorder
from context_agent.sessions.session import Session, Summary
from context_agent.store import layout
from context_agent.store.backends.view import with_views
from context_agent.store.versions import StoreVersion
from context_agent.text.blobs import warn_of_blobs


class Responder(ABC):
    """Where a turn's reply comes from: the agent's loop, or a caller who has it already."""

    deadline: float | None = None
    """When upkeep has to end, as a time of `time.monotonic`."""
    earlier: Sequence[Message] = ()
    """What was said before the request, if the caller keeps the history."""
    takes_notes = True

    def repeats(self, delivery: Delivery) -> bool:
        """Whether this is the retry of the exchange that is held."""
        return True

    @abstractmethod
    def answer(self) -> Flow[Message]:
        """The turn's last message."""

    @abstractmethod
    def save(self, last: Message) -> None:
        """Append to the transcript what it still lacks of the turn."""

    def deliver(self, last: Message) -> Flow[None]:
        """Do what comes between the saving of the reply and upkeep."""
        yield from ()

    def break_off(self) -> None:  # noqa: B027  (only a reply that is made here can be cut short)
        """Store what there is of a turn that failed or was left."""


class GivenReply(Responder):
    """What followed the request, from a caller who has asked the model. `store` appends it."""

    def __init__(
        self,
        messages: Sequence[Message],
        store: Callable[[Sequence[Message]], None] = lambda _: None,
        *,
        may_repeat: bool = False,
        earlier: Sequence[Message] = (),
        takes_notes: bool = True,
    ) -> None:
        self._messages, self._store, self._may_repeat = messages, store, may_repeat
        self.earlier, self.takes_notes = earlier, takes_notes

    def repeats(self, delivery: Delivery) -> bool:
        return self._may_repeat and delivery.holds(self._messages[-1])

    def answer(self) -> Flow[Message]:
        yield from ()
        return self._messages[-1]

    def save(self, last: Message) -> None:
        self._store(self._messages)


class Prepared(NamedTuple):
    """What the second half of a turn has to know of the first. It holds none of the user's text."""

    version: StoreVersion | None
    window_room: int | None


class Turn:
    """One request in the session that is open now, even if a stream is read only later."""

    recorder: TurnRecorder
    inputs: PromptInputs
    _summary: Summary
    version: StoreVersion
    """The store's at the start. What is worked out from text that was erased since is dropped."""

    def __init__(
        self, conversation: Conversation, request: Message, prepared: Prepared | None = None
    ) -> None:
        self.conversation, self.config = conversation, conversation.config
        self.session = conversation.session
        self.request, self._prepared = request, prepared
        self.lock = SessionLock(self.session, self.config)
        self.window_room = prepared.window_room if prepared else None
        """The tokens that the next prompt will have for its window. None: make no summary."""

    def prepare(
        self, budget: int, narrow: Callable[[PromptInputs], PromptInputs] = lambda inputs: inputs
    ) -> Flow[Prompt]:
        """The first half alone, for a caller who asks the model. It stores no message."""
        with self.lock:
            yield from self.lock.acquire(within_tool=True)
            yield from blocking(self.read_session)
            yield from blocking(self.recall)
            self.inputs = yield from blocking(narrow, self.inputs)
            builder = PromptBuilder(self.inputs, self.conversation.model, self.config)
            return (yield from blocking(self.build_prompt, builder, budget))

    def run(self, responder: Responder, *, within_tool: bool = False) -> Flow[str]:
        """Get the reply, store the exchange, and run upkeep. Returns the reply."""
        with self.lock:
            yield from self.lock.acquire(within_tool=within_tool)
            yield from blocking(self.read_session)
            delivery = yield from blocking(Delivery, self.session, self.request)
            try:
                if delivery.held and (yield from blocking(responder.repeats, delivery)):
                    return (yield from self._redeliver(responder, delivery))
                last = yield from responder.answer()  # the agent recalls and builds prompts here
                yield from blocking(self.store, partial(responder.save, last), _reply_in(last))
                yield from responder.deliver(last)
                yield from self._run_upkeep(responder, last, responder.earlier)
                yield from blocking(self.session.save_if_due)
            except (Exception, Abandoned, KeyboardInterrupt) as cause:
                yield from blocking(self._break_off, responder, delivery, cause)
                raise
        return _reply_in(last)

    def read_session(self) -> None:
        session, version = self.session, self.session.store.version()
        warn_on_failure(partial(self.session.reload, version))
        try:
            session.transcript.roll_over()  # first, so that a long file is indexed only once
        except StoreError as error:
            warn(f"{session.transcript.path} was not rolled over: {error}")
        self._summary = session.summary()
        window = session.window(self._summary, self.config.window_size)
        self.recorder = TurnRecorder(session, self.request, window, version)
        self.version = (self._prepared and self._prepared.version) or version

    def recall(self) -> None:
        conversation, request = self.conversation, self.recorder.request
        warn_of_blobs(request.content)
        self.inputs = gather(
            conversation.memory,
            self.session,
            self.config,
            request,
            self._summary,
            self.recorder.history,
            conversation.router.choose(request.content),
            conversation.scope,
        )

    def build_prompt(
        self, builder: PromptBuilder, budget: int, rounds: Sequence[Message] = ()
    ) -> Prompt:
        """The next prompt. Its report is kept for `why`, unless it is a sub-agent's."""
        prompt = builder.pack(budget, rounds)
        self.window_room = prompt.window_room
        if not self.session.depth:
            self.conversation.memory.keep_report(prompt.report, self.version)
        return prompt

    def store(self, save_messages: Callable[[], None], reply: str | None = None) -> None:
        """Store the messages, and then the bookkeeping, whose failure is only a warning."""
        try:
            save_messages()
        except StoreError as error:
            error.reply = reply
            raise
        files = *layout.NOTE_FILES, self.session.path(layout.SUMMARY)
        warn_on_failure(partial(self.session.store.ensure, *files))
        self.session.save_soon()

    def _run_upkeep(
        self, responder: Responder, last: Message, earlier: Sequence[Message], later: bool = False
    ) -> Flow[None]:
        """Take notes and summarise: by the responder's deadline, or else in the background."""
        from context_agent.notes.taking.exchange import Exchange  # `prepare` imports no upkeep

        conversation, config, deadline = self.conversation, self.config, responder.deadline
        later = later or config.background_upkeep
        upkeep = conversation.upkeep(self.session, None if later else deadline)
        conversation.last_saved = []
        # A sub-agent's requests are a model's words, so it takes no notes.
        is_on = config.enable_structured_notes and responder.takes_notes and not self.session.depth
        taker = None
        if is_on and not was_refused([last]):
            past = earlier or [stored.message for stored in self.recorder.history]
            exchange = Exchange.of(self.session, self.recorder.request, past)
            taker = upkeep.note_taker(exchange, self.version)
            conversation.last_saved = taker.saved
            conversation.memory.keep_refusals(taker.refused)
            yield from upkeep.follow_cues(taker)
        room = self.window_room if config.enable_compaction else None
        work = upkeep.after_reply(taker, room)
        if later:
            conversation.background.submit(with_views(work))
        elif deadline is None or time.monotonic() < deadline:
            yield from work

    def _redeliver(self, responder: Responder, delivery: Delivery) -> Flow[str]:
        """The held reply. Its upkeep goes to the background, or the retry would time out too."""
        request, *_, last = held = delivery.held
        earlier = [stored.message for stored in self.recorder.history[: -len(held)]]
        self.recorder.request, self.window_room = request, None
        # With nothing earlier, the request keeps the reply from counting as what came before.
        yield from self._run_upkeep(responder, last, earlier or [request], later=True)
        yield from blocking(warn_on_failure, delivery.release)
        return last.content

    def _break_off(self, responder: Responder, delivery: Delivery, cause: BaseException) -> None:
        try:
            responder.break_off()
        finally:
            self.session.save_if_due()
        if isinstance(cause, Cancelled):
            warn_on_failure(delivery.hold)


def put_off_notes(session: Session, config: AgentConfig, request_id: str | None) -> None:
    """Leave a request that is stored without a reply to the upkeep of the session's next turn."""
    from context_agent.notes.taking.backlog import Backlog  # `prepare` imports no upkeep

    if request_id and config.enable_structured_notes and not session.depth:
        warn_on_failure(partial(Backlog(session).add_unanswered, request_id))


def _reply_in(last: Message) -> str:
    return last.content if last.role == "assistant" else ""
