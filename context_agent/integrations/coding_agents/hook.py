"""What one event of a client leads to: storing what is new, and giving what is worth giving."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from context_agent.context.shared_memory import SharedMemory
from context_agent.errors import ContextAgentError, warn
from context_agent.integrations.coding_agents.briefing import Briefing
from context_agent.integrations.coding_agents.client import Client, Step
from context_agent.integrations.coding_agents.clients import CLIENTS
from context_agent.integrations.coding_agents.packing import Known
from context_agent.integrations.coding_agents.state import KNOWN, STORED, UNSTORED, HookState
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
    project: Path
    memory: SharedMemory
    take_notes: Callable[[str, Sequence[str]], None]
    """Gets a stored session's id, and the ids of its new prompts."""

    @property
    def _state(self) -> HookState:
        return HookState(self.project, self.client.name)

    def handle(self, step: Step, event: Record) -> str:
        """The text for the model, which is mostly none."""
        name = session_name(self.client.name, label(event, "session_id"))
        if step is Step.STORE:
            self._store(name, event)
            self._state.delete(UNSTORED, name)
            return ""
        known, compactions = Known(**self._state.read(KNOWN, name)), self.client.compactions(event)
        is_compacted = step is Step.COMPACTED or event.get("source") == "compact"
        if is_compacted or compactions > known.compactions:
            known = Known(since=time.time(), compactions=compactions)
        briefing, parts = Briefing(self.memory, name, known), []
        if step is Step.START or (step is Step.PROMPT and not known.is_briefed):
            self._catch_up(event["session_id"])
            parts.append(briefing.brief())
        if step is Step.PROMPT:
            where = {key: event.get(key) for key in ("session_id", "transcript_path")}
            self._state.write(UNSTORED, name, where)  # its turn may end with no event
            parts.append(
                briefing.matches(without_tagged_blocks(without_wrappers(label(event, "prompt"))))
            )
        self._state.write(KNOWN, name, vars(known))
        is_fork = event.get("source") == "fork"  # which has its original's brief
        return "" if is_fork else "\n".join(filter(None, parts))

    def _catch_up(self, own_id: str) -> None:
        """Store the turns of other sessions that ended with no event, in any client."""
        for other in (replace(self, client=client) for client in CLIENTS.values()):
            for event in other._state.all(UNSTORED):
                try:
                    if event["session_id"] != own_id:
                        other.handle(Step.STORE, event)
                except (ContextAgentError, OSError) as error:  # there may still be a brief to give
                    warn(f"the session {event['session_id']} was not stored: {error}")

    def _store(self, name: str, event: Record) -> None:
        """What has come in once stays out, even if the user deletes the stored session.

        The transcript is read from its start, as a late reply may repeat early private text.
        """
        if not (transcript := self.client.transcript_of(event, Place(name, lambda _: None))):
            return
        from context_agent.sessions.intake import SessionWriter

        transcript.session_id = label(event, "session_id")
        transcript.end_with(label(event, "last_assistant_message"), now())
        writer, ids = SessionWriter(self.memory.store), [each.id for each in transcript.messages]
        holders = self._state.read(STORED, name) or writer.holders(self.client.name)
        updates = transcript.add_to(writer, holders)
        self._state.write(STORED, name, dict.fromkeys(map(str, ids), ""))
        for update in updates:
            if prompts := [str(m.id) for m in update.messages if m.role == "user"]:
                self.take_notes(update.session.id, prompts[-_MOST_NOTED:])
