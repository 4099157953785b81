"""The work after a reply: when it is due, and how its results reach the store.

It never costs the reply: a failure is a warning. A model's answer takes time, so its result is
stored only if nothing that it rests on was cleared, restored, erased or edited in the meantime.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from context_agent.config import AgentConfig
from context_agent.errors import ContextAgentError, warn
from context_agent.memory.notes import FILES, NoteChange, NoteStore
from context_agent.messages import Message
from context_agent.models.calls import ask
from context_agent.models.model import Model, ModelRequest, Usage
from context_agent.prompt.window import fit_window
from context_agent.runtime.flow import Flow, blocking
from context_agent.runtime.jobs import TimeUp, deadline_in
from context_agent.runtime.progress import SavedNotice
from context_agent.sessions.session import Session, Summary
from context_agent.sessions.state_store import SessionStateStore, warn_on_failure
from context_agent.store import layout
from context_agent.store.versions import StoreVersion
from context_agent.upkeep import note_taker
from context_agent.upkeep.cues import cued_changes
from context_agent.upkeep.note_taker import Exchange
from context_agent.upkeep.proposals import Proposal
from context_agent.upkeep.summary import Summariser

_MOST_FOLDED = 100
"""Exchanges. Of a longer backlog, as after an import, the older part is left to recall."""


@dataclass
class Upkeep:
    """The note taking and summarising that follow one turn."""

    state_store: SessionStateStore
    model: Model
    budget: int
    config: AgentConfig
    step: Callable[[str], None]
    deadline: float | None
    """Without one, each call may take `max_turn_seconds`."""
    saved: list[NoteChange] = field(default_factory=list)
    """Grows by each change that is made to the notes."""

    @property
    def session(self) -> Session:
        return self.state_store.session

    def keep_cues(self, said: str, message_id: str) -> Flow[None]:
        """Needs no model, and so is never left to the background."""
        if changes := cued_changes(said):
            yield from self._guarded(
                "a note was not saved", blocking(self._note, changes, message_id)
            )

    def after_reply(
        self,
        exchange: Exchange | None,
        message_id: str,
        version: StoreVersion,
        window_room: int | None,
    ) -> Flow[None]:
        """`version` are the store's from the start of the turn."""
        if exchange and self.model.does_upkeep:
            yield from self._guarded(
                "no notes were taken", self._notes(exchange, message_id, version)
            )
        if window_room is not None:
            yield from self._guarded("the summary was not updated", self.fold(window_room))
        yield from blocking(warn_on_failure, self.state_store.save_changes)

    def fold(self, window_room: int, *, now: bool = False) -> Flow[int]:
        """Fold the older messages if that is due or wanted `now`, and return how many they were."""
        summariser = Summariser(self.model, self.budget, self.config)
        version, old, messages = yield from blocking(self._not_summarised, now)
        older = summariser.older(messages) if now else summariser.due(messages)
        kept = fit_window(messages, window_room, self.config.token_counter, self.config.window_size)
        if overflow := len(messages) - len(kept):  # the next prompt would have no room for these
            older = max(overflow, summariser.older(messages))
        if not older:
            return 0
        self.step("Summarising")
        text = yield from summariser.summarise(
            old.text, messages[:older], self._deadline(), self.state_store.add_usage
        )
        stored = yield from blocking(self._store_summary, version, old, text, messages[:older])
        return older if stored else 0

    def _not_summarised(self, again: bool) -> tuple[StoreVersion, Summary, list[Message]]:
        version, summary = self.session.store.version(), self.session.summary()
        if again and not summary.text:
            history = self.session.transcript.recent(_MOST_FOLDED)
        else:
            history = self.session.since(summary, max(_MOST_FOLDED, 2 * self.config.window_size))
        return version, summary, [said.message for said in history]

    def _store_summary(
        self, version: StoreVersion, old: Summary, text: str, folded: Sequence[Message]
    ) -> bool:
        with self.session.store.lock():
            if self.session.was_reset_since(version) or self.session.summary() != old:
                return False
            unseen = {message.content for message in folded}
            for said in self.session.transcript.backwards():
                unseen.discard(said.message.content)
                if not unseen:
                    self.session.replace_summary(old, text, folded[-1])
                    return True
            return False

    def _notes(self, exchange: Exchange, message_id: str, version: StoreVersion) -> Flow[None]:
        notes = yield from blocking(NoteStore(self.session.store).current)
        if not (yield from blocking(note_taker.worth_a_call, exchange, notes)):
            return
        self.step("Taking notes")
        budget, count = self.budget, self.config.token_counter

        def answer(request: ModelRequest) -> Flow[str]:
            reply = yield from ask(self.model, request, count, self._deadline())
            self.state_store.add_usage(reply.usage or Usage())
            return reply.text

        def fits(request: ModelRequest) -> bool:
            return self.model.measure(request, count) <= budget

        def store(proposals: list[Proposal]) -> None:
            changes = note_taker.verify(proposals, exchange, notes)
            with self.session.store.lock():
                was_reset = partial(self.session.was_reset_since, version)
                if wanted := [each for each in changes if not was_reset(FILES[each.kind])]:
                    self._note(wanted, message_id)

        if proposals := (
            yield from note_taker.propose(exchange, notes, answer, fits, budget, count)
        ):
            yield from blocking(store, proposals)

    def _note(self, changes: Sequence[NoteChange], message_id: str) -> None:
        source = layout.source_of(self.session.folder, message_id)
        if made := NoteStore(self.session.store).apply(changes, source):
            self.saved += made
            self.step(SavedNotice.of(*made))

    def _deadline(self) -> float:
        return self.deadline or deadline_in(self.config.max_turn_seconds)

    def _guarded(self, consequence: str, flow: Flow[Any]) -> Flow[None]:
        try:
            yield from flow
        except TimeUp:
            warn(f"{consequence}: the turn reached max_turn_seconds")
        except Exception as error:  # noqa: BLE001  (reported, since the reply must not be lost)
            cause = error if isinstance(error, ContextAgentError) else repr(error)
            warn(f"{consequence}: {cause}")
