"""The work after a reply: when it is due, and how its results reach the store.

It never costs the reply: a failure is a warning. A model's answer takes time, so its result is
stored only if nothing that it rests on was cleared, restored, erased or edited in the meantime.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from context_agent.config import AgentConfig
from context_agent.context.shared_memory import SharedMemory
from context_agent.context.summary import Summariser
from context_agent.errors import ContextAgentError, warn
from context_agent.messages import Message
from context_agent.models.model import Model
from context_agent.notes.taking.exchange import Exchange
from context_agent.notes.taking.model import UpkeepModel
from context_agent.notes.taking.prompt import topics_in
from context_agent.notes.taking.taker import NoteTaker
from context_agent.notes.taking.tidying import file_notes, reword_notes
from context_agent.notes.tidy import TidyPlan
from context_agent.prompt.window import fit_window
from context_agent.runtime.flow import Flow, blocking
from context_agent.runtime.jobs import TimeUp, deadline_in
from context_agent.sessions.live import LiveSession
from context_agent.sessions.session import Summary
from context_agent.store.formats.struck import as_memory
from context_agent.store.versions import StoreVersion

_MOST_FOLDED = 100
"""Exchanges. Of a longer backlog, as after an import, the older part is left to recall."""


@dataclass
class Upkeep:
    """The note taking and summarising that follow one turn."""

    session: LiveSession
    memory: SharedMemory
    model: Model
    budget: int
    config: AgentConfig
    step: Callable[[str], None]
    deadline: float | None
    """Without one, each call may take `max_turn_seconds`."""

    def note_taker(self, exchange: Exchange, version: StoreVersion) -> NoteTaker:
        notebook, semantic = self.memory.notebook, self.memory.recall.semantic
        model = self._note_model()
        return NoteTaker(self.session, notebook, exchange, version, model, semantic, self.step)

    def follow_cues(self, taker: NoteTaker) -> Flow[None]:
        """Needs no model, and is never put off."""
        yield from _guarded("a note was not saved", blocking(taker.follow_cues))

    def after_reply(self, taker: NoteTaker | None, window_room: int | None) -> Flow[None]:
        if taker:
            if self.model.does_upkeep:
                yield from _guarded("no notes were taken", taker.take())
            taker.report_unheeded()
        if window_room is not None:
            yield from _guarded("the summary was not updated", self.fold(window_room))
        yield from blocking(self.session.save_changes)

    def complete_tidy(self, plan: TidyPlan) -> Flow[None]:
        """Add the wordings and topics that take a model, as far as it gives them."""
        if self.model.does_upkeep:
            model = self._note_model()
            rewording = reword_notes(plan, self.session.store, model)
            filing = file_notes(plan, topics_in(plan.staying), model)
            for done, work in ("reworded", rewording), ("filed", filing):
                if not (yield from _guarded(f"not all notes were {done}", work)):
                    plan.has_model_failed = True

    def fold(self, window_room: int, *, now: bool = False) -> Flow[int]:
        """Fold the older messages if that is due or wanted `now`, and return how many they were."""
        zone = self.session.store.zone
        summariser = Summariser(self.model, self.budget, self.config, zone)
        version, old, messages = yield from blocking(self._not_summarised, now)
        older = summariser.older(messages) if now else summariser.due(messages)
        kept = fit_window(messages, window_room, self.config.token_counter, self.config.window_size)
        if overflow := len(messages) - len(kept):  # the next prompt would have no room for these
            older = max(overflow, summariser.older(messages))
        if not older:
            return 0
        self.step("Summarising")
        store = self.session.store
        previous = store.redact(as_memory(old.text))
        said = [store.redact_message(message) for message in messages[:older]]
        text = yield from summariser.summarise(
            previous, said, self._deadline(), self.session.add_usage, old.day(zone)
        )
        stored = yield from blocking(self._store_summary, version, old, text, messages[:older])
        return older if stored else 0

    def _not_summarised(self, again: bool) -> tuple[StoreVersion, Summary, list[Message]]:
        version, summary = self.session.store.version(), self.session.summary()
        if again and not summary.text:
            history = self.session.transcript.recent(_MOST_FOLDED)
        else:
            history = self.session.since(summary, max(_MOST_FOLDED, 2 * self.config.window_size))
        return version, summary, [each.message for each in history]

    def _store_summary(
        self, version: StoreVersion, old: Summary, text: str, folded: Sequence[Message]
    ) -> bool:
        with self.session.store.lock():
            if self.session.was_reset_since(version) or self.session.summary() != old:
                return False
            unseen = {message.content for message in folded}
            for stored in self.session.transcript.backwards():
                unseen.discard(stored.message.content)
                if not unseen:
                    self.session.replace_summary(old, text, folded[-1])
                    return True
            return False

    def _note_model(self) -> UpkeepModel:
        count, add_usage = self.config.token_counter, self.session.add_usage
        redact = self.session.store.redact_message
        return UpkeepModel(self.model, self.budget, count, self._deadline, add_usage, redact)

    def _deadline(self) -> float:
        return self.deadline or deadline_in(self.config.max_turn_seconds)


def _guarded(consequence: str, flow: Flow[Any]) -> Flow[bool]:
    """Returns whether the flow ran to its end."""
    try:
        yield from flow
    except TimeUp:
        warn(f"{consequence}: the turn reached max_turn_seconds")
    except Exception as error:  # noqa: BLE001  (reported, since the reply must not be lost)
        cause = error if isinstance(error, ContextAgentError) else repr(error)
        warn(f"{consequence}: {cause}")
    else:
        return True
    return False
