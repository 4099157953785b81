"""What one event of a client leads to: storing what is new, and giving what is worth giving."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from context_agent.context.shared_memory import SharedMemory
from context_agent.errors import ContextAgentError, warn
from context_agent.integrations.coding_agents.briefing import Briefing, Known
from context_agent.integrations.coding_agents.client import Client, Step
from context_agent.integrations.coding_agents.clients import CLIENTS
from context_agent.integrations.coding_agents.state import SESSIONS, UNSTORED, HookState
from context_agent.integrations.coding_agents.transcript import session_name
from context_agent.messages import now
from context_agent.models.json_fields import Record, label
from context_agent.sessions.found import Place
from context_agent.text.wrappers import without_tagged_blocks, without_wrappers

_MOST_NOTED = 20
"""Prompts at a time. More are new only when a session from before the setup is resumed."""


@dataclass
class Hook:
    client: Client
    store: str
    """Its folder or URL."""
    memory: SharedMemory
    take_notes: Callable[[str, Sequence[str]], None]
    """Gets a stored session's id, and the ids of its new prompts."""

    @property
    def _state(self) -> HookState:
        return HookState(self.store, self.client.name)

    def handle(self, step: Step, event: Record) -> str:
        """The text for the model, which is mostly none."""
        name = session_name(self.client.name, label(event, "session_id"))
        if step is Step.STORE:
            self._store(event)
            self._state.delete(UNSTORED, name)
            return ""
        if step is Step.PROMPT:  # its turn may end with no event
            where = {key: event.get(key) for key in ("session_id", "transcript_path")}
            self._state.write(UNSTORED, name, where)
        known = self._known(name)
        text = self._give(step, event, known)
        self._state.write(SESSIONS, name, known.as_record())
        return text

    def _give(self, step: Step, event: Record, known: Known) -> str:
        compactions, source = self.client.compactions(event), event.get("source")
        if step is Step.COMPACTED or source == "compact" or compactions > known.compactions:
            known.start_afresh(time.time(), compactions)
        if step is Step.COMPACTED or source == "fork":
            known.is_fresh_fork = source == "fork"
            return ""
        if not known.is_briefed and not known.since:
            with _warned_of(event):
                for original in self._store(event):
                    known.take_over(self._known(original))
        if known.is_fresh_fork:  # Claude Code writes its transcript only after the first prompt
            known.is_fresh_fork = False
            return ""
        briefing, parts = Briefing(self.memory, known), []
        if step is Step.START or not known.is_briefed:
            self._catch_up(event["session_id"])
            parts.append(briefing.brief())
        if step is Step.PROMPT:
            typed = without_tagged_blocks(without_wrappers(label(event, "prompt")))
            parts.append(briefing.matches(typed))
        return "\n".join(filter(None, parts))

    def _known(self, name: str) -> Known:
        return Known.of(name, self._state.read(SESSIONS, name))

    def _catch_up(self, own_id: str) -> None:
        """Store the turns of other sessions that ended with no event, in any client."""
        self._state.drop_old_sessions()
        for other in (replace(self, client=client) for client in CLIENTS.values()):
            for event in other._state.all(UNSTORED):
                if event["session_id"] != own_id:
                    with _warned_of(event):
                        other.handle(Step.STORE, event)

    def _store(self, event: Record) -> set[str]:
        """Store what is new in a session's transcript. Returns the sessions that it forks."""
        session_id = label(event, "session_id")
        if not (transcript := self.client.transcript_of(event, Place(session_id, lambda _: None))):
            return set()
        from context_agent.integrations.coding_agents.storing import TranscriptWriter
        from context_agent.sessions.intake import SessionWriter

        transcript.session_id = session_id
        transcript.end_with(label(event, "last_assistant_message"), now())
        writer = TranscriptWriter(SessionWriter(self.memory.store))
        for update in writer.add(transcript):
            if prompts := [str(m.id) for m in update.messages if m.role == "user"]:
                self.take_notes(update.session.id, prompts[-_MOST_NOTED:])
        return writer.originals(transcript)


@contextmanager
def _warned_of(event: Record) -> Iterator[None]:
    """A store that cannot be written may still have something to give."""
    try:
        yield
    except (ContextAgentError, OSError) as error:
        warn(f"the session {event['session_id']} was not stored: {error}")
